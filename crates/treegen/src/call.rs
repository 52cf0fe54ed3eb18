//! Calls, conversions and builtins, and the calls of `go` and `defer`.

use base::Pos;
use check::{Mode, SelectionKind};
use syntax::ast;
use tree::{BinaryOp, Builtin, Expr, ExprKind, StmtKind};
use types::{Basic, Kind, Signature, Type};

use crate::builder::{Builder, core, elem, is_fixed, signature, tuple, type_set};
use crate::expr::default_type;
use crate::func::Purpose;

impl Builder<'_> {
    pub(crate) fn call(&mut self, call: &ast::Call, whole: &ast::Expr) -> Expr {
        let ty = match self.checked.mode(whole) {
            Mode::NoValue => tuple(Vec::new()),
            _ => default_type(self.checked.type_of(whole)),
        };
        let kind = match self.checked.mode(&call.callee) {
            Mode::Type => return self.conversion(&call.args[0], ty, whole.pos),
            Mode::Builtin(builtin) => self.builtin(builtin, call, ty, whole.pos),
            _ => {
                let sig = signature(self.checked.type_of(&call.callee));
                let (callee, receiver) = self.callee(&call.callee, sig);
                let values = self.values(&call.args);
                let args = receiver.into_iter().chain(self.arguments(values, sig, call.spread, whole.pos)).collect();
                ExprKind::Call(callee.into(), args)
            }
        };
        self.node(ty, whole.pos, kind)
    }

    /// A method is called as a method expression, with the receiver as one more argument.
    fn callee(&mut self, callee: &ast::Expr, sig: &Signature) -> (Expr, Option<Expr>) {
        let mut bare = callee.unparen();
        if let ast::ExprKind::Index(generic, indices) = &bare.kind
            && self.checked.mode(&indices[0]) == Mode::Type
        {
            bare = generic.unparen();
        }
        match (&bare.kind, self.checked.selection(bare)) {
            (ast::ExprKind::Selector(operand, _), Some(selected)) if selected.kind == SelectionKind::MethodValue => {
                let (method, receiver) = self.receiver(operand, selected, bare);
                let params = std::iter::once(self.type_of(&receiver)).chain(sig.params.iter().copied()).collect();
                let ty =
                    Type::new(Kind::Func(Signature { params, results: sig.results.clone(), variadic: sig.variadic }));
                (self.node(ty, bare.pos, ExprKind::Method(method)), Some(receiver))
            }
            // The conversion keeps the wrapper of `I.M`, which a traceback shows if the interface is nil.
            (_, Some(selected)) if selected.kind == SelectionKind::MethodExpr && selected.receiver.is_interface() => {
                let method = self.expr(callee);
                (self.node(self.type_of(&method), bare.pos, ExprKind::Convert(method.into())), None)
            }
            _ => (self.expr(callee), None),
        }
    }

    fn arguments(&mut self, values: Vec<Expr>, sig: &Signature, spread: bool, pos: Pos) -> Vec<Expr> {
        let fixed = sig.params.len() - usize::from(sig.variadic && !spread);
        let mut values = values.into_iter();
        let mut args =
            Vec::from_iter(sig.params[..fixed].iter().zip(&mut values).map(|(&ty, arg)| self.convert(arg, ty)));
        if let Some(&slice) = sig.params.get(fixed) {
            let rest = Vec::from_iter((0..).zip(values.map(|arg| self.convert(arg, elem(slice)))));
            let kind = if rest.is_empty() { ExprKind::Zero } else { ExprKind::SliceLit(rest.len() as u64, rest) };
            args.push(self.node(slice, pos, kind));
        }
        args
    }

    /// The values of an expression list. A lone call with several results runs when the first of them is evaluated.
    pub(crate) fn values(&mut self, exprs: &[ast::Expr]) -> Vec<Expr> {
        let mut values = Vec::from_iter(exprs.iter().map(|expr| self.expr(expr)));
        let Some(Kind::Tuple(types)) = values.first().map(|first| self.type_of(first).kind()) else { return values };
        let call = values.remove(0);
        let pos = call.pos;
        let effects = self.collect(|this| {
            (_, values) = this.declare_temps(types, pos);
            this.emit(pos, StmtKind::AssignTuple(values.clone(), call));
        });
        values[0].kind = ExprKind::Seq(effects, values[0].clone().into());
        values
    }

    fn conversion(&mut self, operand: &ast::Expr, ty: Type, pos: Pos) -> Expr {
        if self.checked.mode(operand) == Mode::Nil {
            return self.node(ty, pos, ExprKind::Zero);
        }
        // Converting a number to a type parameter is no constant expression, but must not go through a default type.
        let is_number = |basic: Basic| basic.is_integer() || basic.is_float() || basic.is_complex();
        if let Some(value) = self.checked.constant(operand)
            && type_set(ty).map(|each| each.is(is_number)).min() == Some(true)
        {
            return self.constant(value, ty, pos);
        }
        let value = self.expr(operand);
        // An explicit conversion rounds, even to the operand's own type.
        let rounds = type_set(ty).any(|each| each.is(Basic::is_float) || each.is(Basic::is_complex));
        if self.type_of(&value) == ty && !rounds { value } else { self.node(ty, pos, ExprKind::Convert(value.into())) }
    }

    fn builtin(&mut self, builtin: check::Builtin, call: &ast::Call, ty: Type, pos: Pos) -> ExprKind {
        use check::Builtin as Source;
        let zero = |this: &mut Self, ty| this.node(ty, pos, ExprKind::Zero);
        let builtin = match builtin {
            Source::New if self.checked.mode(&call.args[0]) == Mode::Type => {
                return ExprKind::NewValue(zero(self, elem(ty)).into());
            }
            // The conversion tells `new(T{})` from `&T{}`, which may be static.
            Source::New => {
                let value = self.expr_as(&call.args[0], elem(ty));
                return ExprKind::NewValue(self.node(elem(ty), pos, ExprKind::Convert(value.into())).into());
            }
            Source::Make => return ExprKind::Builtin(Builtin::Make, self.values(&call.args[1..])),
            Source::Sizeof | Source::Alignof => {
                let operand = zero(self, self.checked.type_of(&call.args[0]));
                let builtin = if builtin == Source::Sizeof { Builtin::Sizeof } else { Builtin::Alignof };
                return ExprKind::Builtin(builtin, vec![operand]);
            }
            Source::Offsetof => {
                let selected = self.checked.selection(call.args[0].unparen()).expect("the operand selects a field");
                let whole = zero(self, selected.receiver.pointee().unwrap_or(selected.receiver));
                return ExprKind::Builtin(Builtin::Offsetof, vec![self.fields(whole, &selected.selection.path, pos)]);
            }
            Source::Append if call.spread => Builtin::AppendSlice,
            Source::Append => Builtin::Append,
            Source::Cap => Builtin::Cap,
            Source::Clear => Builtin::Clear,
            Source::Close => Builtin::Close,
            Source::Complex => Builtin::Complex,
            Source::Copy => Builtin::Copy,
            Source::Delete => Builtin::Delete,
            Source::Imag => Builtin::Imag,
            Source::Len => Builtin::Len,
            Source::Max => Builtin::Max,
            Source::Min => Builtin::Min,
            Source::Panic => Builtin::Panic,
            Source::Print => Builtin::Print,
            Source::Println => Builtin::Println,
            Source::Real => Builtin::Real,
            Source::Recover => Builtin::Recover,
            Source::Add => Builtin::UnsafeAdd,
            Source::Slice => Builtin::UnsafeSlice,
            Source::SliceData => Builtin::UnsafeSliceData,
            Source::String => Builtin::UnsafeString,
            Source::StringData => Builtin::UnsafeStringData,
        };
        let values = self.values(&call.args);
        let first = values.first().map(|first| core(self.type_of(first)).kind());
        let args = values.into_iter().enumerate().map(|(index, value)| {
            let wanted = match (builtin, index, first) {
                (Builtin::Append, 1.., _) => elem(ty),
                (Builtin::AppendSlice, 1, _) if matches!(value.kind, ExprKind::Zero) => ty,
                (Builtin::Min | Builtin::Max, ..) | (Builtin::UnsafeAdd, 0, _) => ty,
                (Builtin::Delete, 1, Some(&Kind::Map(key, _))) => key,
                (Builtin::Panic, ..) => Type::any(),
                (Builtin::UnsafeString, 0, _) => Basic::Uint8.ty().pointer(),
                _ => return value,
            };
            self.convert(value, wanted)
        });
        ExprKind::Builtin(builtin, args.collect())
    }

    /// Evaluates the operands of a `go` or `defer` statement's call, and gives a `func()` that makes the call.
    pub(crate) fn postponed_call(&mut self, call: &ast::Expr, purpose: Purpose, pos: Pos) -> Expr {
        let mut call = self.expr(call);
        let plain = Type::func(Vec::new(), Vec::new());
        let mut slots = Vec::new();
        let mut through_interface = false;
        match &mut call.kind {
            ExprKind::Call(callee, _) if core(self.type_of(callee)) == plain => {
                return self.convert((**callee).clone(), plain);
            }
            ExprKind::Call(callee, args) => {
                through_interface =
                    matches!(&callee.kind, ExprKind::Method(method) if self.types.get(method.receiver).is_interface());
                let direct = is_fixed(callee);
                self.operand_slots(callee, false, &mut slots);
                args.iter_mut().for_each(|arg| self.operand_slots(arg, direct, &mut slots));
            }
            ExprKind::Builtin(_, args) => args.iter_mut().for_each(|arg| self.operand_slots(arg, false, &mut slots)),
            _ => unreachable!("the checker accepts only calls here"),
        }
        let take = |slot: &mut &mut Expr| Expr { kind: std::mem::replace(&mut slot.kind, ExprKind::Zero), ..**slot };
        let saved = self.save_all(slots.iter_mut().map(take).collect(), pos);
        if let Some(&receiver) = saved.first().filter(|_| through_interface) {
            let receiver = self.read(receiver, pos);
            self.panic_if_nil(receiver);
        }
        self.begin_closure(purpose, pos, pos);
        slots.into_iter().zip(saved).for_each(|(slot, var)| *slot = self.read(var, slot.pos));
        self.emit(pos, StmtKind::Expr(call));
        self.end_closure(plain)
    }

    /// Finds the parts of an operand that must be computed at the statement rather than at the call.
    fn operand_slots<'e>(&self, operand: &'e mut Expr, direct: bool, slots: &mut Vec<&'e mut Expr>) {
        let is_interface = self.type_of(operand).is_interface();
        // The callee may keep alive a pointer that the call itself converts to an integer.
        let hides_pointer = direct
            && self.type_of(operand).basic() == Some(Basic::Uintptr)
            && matches!(&operand.kind, ExprKind::Convert(inner) if self.type_of(inner).basic() == Some(Basic::UnsafePointer));
        if !hides_pointer && !matches!(operand.kind, ExprKind::SliceLit(..)) {
            return slots.extend((is_interface || !is_fixed(operand)).then_some(operand));
        }
        match &mut operand.kind {
            ExprKind::SliceLit(_, elements) => {
                elements.iter_mut().for_each(|(_, element)| self.operand_slots(element, direct, slots));
            }
            ExprKind::Convert(pointer) => slots.push(pointer),
            _ => {}
        }
    }

    fn panic_if_nil(&mut self, value: Expr) {
        let pos = value.pos;
        let nil = Expr { kind: ExprKind::Zero, ..value };
        let is_nil = self.test(BinaryOp::Eq, value, nil);
        self.emit_if(is_nil, |this| {
            let nil = this.node(Basic::Uint8.ty().pointer(), pos, ExprKind::Zero);
            let fault = this.deref(nil, pos);
            this.discard(fault);
        });
    }
}
