//! Calls and method values.

use base::Name;
use ir::{Callee, Op, Origin, Shape, Sym, SymKind, Ty, Value, Values};
use tree::{Const, DeclName, Expr, ExprKind, MethodRef};
use types::{Basic, Ident, Pkg, Type};

use crate::function::split;
use crate::interface::ITAB_METHODS;
use crate::{Builder, Val, one};

/// The paths that call these are rare.
const RARELY_CALLED: [&str; 7] = [
    "runtime.rarely",
    "internal/runtime/maps.rarely",
    "runtime.throw",
    "runtime.fatal",
    "internal/runtime/maps.fatal",
    "log.Fatal",
    "log.Fatalf",
];

/// An array of many more operands would be on the heap, which must not point into a frame.
const MAX_LENT: u64 = 1024;

pub(crate) fn ident(method: &MethodRef) -> Ident {
    Ident { name: method.name, pkg: method.pkg.map(|(path, name)| Pkg { path, name }) }
}

impl<'a> Builder<'a> {
    pub(crate) fn call(&mut self, callee: &'a Expr, args: &'a [Expr]) -> Val {
        let sig = self.ty(callee.ty).underlying();
        self.prepare(callee);
        args.iter().for_each(|arg| self.prepare(arg));
        let mut operands = Values::new();
        let mut declared = None;
        let target = match &callee.kind {
            ExprKind::Func(name, type_args) => {
                if let Some(result) = self.intrinsic(*name, sig, args) {
                    return result;
                }
                if name.pkg == "fmt"
                    && let Some(results) = self.constant_format(&name.name, args)
                {
                    return results;
                }
                declared = Some((*name, &self.world.func_unit(*name).decl.funcs[0]));
                let target = self.world.func(*name, &self.type_list(type_args));
                let attrs = self.c.func.attrs;
                if self.options.fast_paths
                    && attrs.runtime
                    && !attrs.fast_path
                    && let Some(fast) = self.world.fast_path(target)
                {
                    declared = None;
                    fast
                } else {
                    target
                }
            }
            ExprKind::Method(method) if self.ty(method.receiver).is_interface() => {
                self.note_reflection(method, args.get(1));
                operands.extend(args.iter().flat_map(|arg| self.eval(arg)));
                return self.call_interface(self.ty(method.receiver), ident(method), &operands);
            }
            ExprKind::Method(method) => self.method_symbol(method, args.get(1)),
            _ => {
                operands.extend(std::iter::once(callee).chain(args).flat_map(|e| self.eval(e)));
                return self.c.call(Callee::Closure, sig, &operands);
            }
        };
        let disguised = self.disguised_pointers(target, args);
        if declared.is_some_and(|(name, _)| name.pkg == "fmt") {
            self.lend_operands(args);
        }
        // `unique.Make` keeps only a copy of a string, and its users count on `Make(string(bytes))` making no other.
        let borrows = declared.is_some_and(|(name, _)| name.pkg == "unique" && name.name == "Make");
        operands.extend(args.iter().flat_map(|arg| if borrows { self.eval_borrowed(arg) } else { self.eval(arg) }));
        // Without a body, the declaration is the contract, whatever the code behind it seems to do. A finalizer is
        // attached to a bare address.
        let mut callee = Callee::Static(target);
        match declared {
            Some((_, func)) if func.body.is_none() && func.pragmas.noescape => callee = Callee::Borrowing(target),
            Some((name, func)) if func.body.is_none() || (name.pkg == "runtime" && name.name == "SetFinalizer") => {
                let params = sig.signature().map_or(&[][..], |sig| &sig.params);
                params.iter().zip(split(&operands, params)).for_each(|(&ty, value)| self.escape(ty, &value));
            }
            _ => {}
        }
        if RARELY_CALLED.contains(&&*target.name()) && self.c.block != ir::Function::ENTRY {
            self.c.mark_cold();
        }
        let results = self.c.call(callee, sig, &operands);
        self.keep_alive(&disguised, false);
        match sig.signature().map(|sig| &sig.results[..]) {
            Some(&[only]) => self.arrived(only, results),
            _ => results,
        }
    }

    /// Boxes in the frame the operands of a `fmt` call that are numbers or strings without methods. `fmt` can keep an
    /// operand only by calling its methods, or by following a pointer in it.
    fn lend_operands(&mut self, args: &'a [Expr]) {
        let Some(ExprKind::SliceLit(..=MAX_LENT, operands)) = args.last().map(|last| &last.kind) else { return };
        for (_, operand) in operands.iter().filter(|_| !self.c.func.attrs.unoptimized) {
            let ExprKind::Convert(value) = &operand.kind else { continue };
            let (ty, iface) = (self.ty(value.ty), self.ty(operand.ty));
            let is_plain =
                ty.basic().is_some() && ty.size() > 1 && !ty.is_direct_interface() && ty.method_set().is_empty();
            if is_plain && iface.is_empty_interface() && !matches!(value.kind, ExprKind::Const(_)) {
                self.lent.insert(std::ptr::from_ref(&**value));
            }
        }
    }

    /// Sends to the heap whatever a value points at.
    pub(crate) fn escape(&mut self, ty: Type, value: &[Value]) {
        if Shape::of(ty) == Shape::Memory {
            return self.c.effect(Op::Escape { contents: true }, value);
        }
        for &part in value {
            if self.c.ty(part) == Ty::Ptr {
                self.c.effect(Op::Escape { contents: false }, &[part]);
            }
        }
    }

    /// The pointers that are passed as `uintptr(p)` to a function that treats them as pointers still.
    fn disguised_pointers(&mut self, target: Sym, args: &'a [Expr]) -> Values {
        let mut pointers = Vec::new();
        for arg in args {
            match &arg.kind {
                ExprKind::SliceLit(_, elems) => {
                    pointers.extend(elems.iter().filter_map(|(_, e)| self.converted_pointer(e)))
                }
                _ => pointers.extend(self.converted_pointer(arg)),
            }
        }
        if pointers.is_empty() {
            return Values::new();
        }
        let escapes = match target.kind() {
            &SymKind::Func { decl, index, .. } => {
                self.world.func_unit(decl).decl.funcs[index as usize].pragmas.uintptrescapes
            }
            _ => false,
        };
        // Keeping them alive is harmless where it is not needed, and covers every way of reaching assembly.
        let values: Values = pointers.into_iter().map(|pointer| self.hoist(pointer)[0]).collect();
        if escapes {
            values.iter().for_each(|&pointer| self.c.effect(Op::Escape { contents: false }, &[pointer]));
        }
        values
    }

    /// `operands` are the two words of the interface, then the arguments.
    pub(crate) fn call_interface(&mut self, iface: Type, ident: Ident, operands: &[Value]) -> Val {
        let methods = iface.interface().map_or(&[][..], |iface| &iface.methods);
        let index = methods.iter().position(|method| method.ident == ident).expect("the checker found the method");
        self.uses.called.push(methods[index]);
        let sig = methods[index].ty.signature().expect("a method has a function type");
        let params = std::iter::once(Basic::UnsafePointer.ty()).chain(sig.params.iter().copied()).collect();

        self.c.effect(Op::NilCheck, &operands[..1]);
        // gc really makes this call, so it fuses nothing across it.
        let mut operands = self.rounded(operands.into());
        operands[0] = self.c.load_constant(Ty::I64, operands[0], ITAB_METHODS + 8 * index as i32);
        let callee = Callee::Method(iface, u16::try_from(index).unwrap_or(u16::MAX));
        let results = self.c.call(callee, Type::func(params, sig.results.clone()), &operands);
        self.rounded(results)
    }

    pub(crate) fn method_symbol(&mut self, method: &MethodRef, first_argument: Option<&Expr>) -> Sym {
        self.note_reflection(method, first_argument);
        self.world.method(self.ty(method.receiver), ident(method), &self.type_list(&method.type_args))
    }

    pub(crate) fn bound_method(&mut self, method: &MethodRef, receiver: &'a Expr) -> Val {
        self.note_reflection(method, None);
        let ty = self.ty(method.receiver);
        let mut captures = self.eval(receiver);
        if ty.is_interface() {
            self.c.effect(Op::NilCheck, &captures[..1]);
        } else if Shape::of(ty) == Shape::Memory {
            let copy = self.c.emit(Op::New { ty, origin: Origin::Expression }, Ty::Ptr, &[]);
            self.store(ty, copy, 0, &captures);
            captures = one(copy);
        }
        let code = self.world.bound_method(ty, ident(method), &self.type_list(&method.type_args));
        self.make_closure(code, false, &captures)
    }

    /// Records a use of reflect's `Method` or `MethodByName`, through whatever type or interface.
    fn note_reflection(&mut self, method: &MethodRef, argument: Option<&Expr>) {
        if !method.may_reflect() {
            return;
        }
        let types::Lookup::Found(found) = self.ty(method.receiver).lookup(ident(method)) else { return };
        let gives_method = found
            .member
            .ty()
            .signature()
            .and_then(|sig| sig.results.first())
            .is_some_and(|result| result.is_named("reflect", "Method") || result.is_named("reflect", "Value"));
        // These functions are written in terms of each other; their callers are what counts.
        let is_implementation = |decl: &DeclName| {
            decl.pkg == "reflect" && (decl.name.ends_with(".Method") || decl.name.ends_with(".MethodByName"))
        };
        if !gives_method || matches!(self.c.func.sym().kind(), SymKind::Func { decl, .. } if is_implementation(decl)) {
            return;
        }
        match argument.map(|argument| &argument.kind) {
            Some(ExprKind::Const(Const::String(name))) => {
                self.uses.named.push(Name::new(&String::from_utf8_lossy(name)))
            }
            _ => self.uses.reflected = true,
        }
    }
}
