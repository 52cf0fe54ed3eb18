//! Lists how a function moves function values and interfaces between the places that hold them. The program solves
//! these lists together, to tell the likely targets of each indirect call.
//!
//! Empty interfaces and errors are not followed: they are everywhere, and few hot calls go through them.

use base::Pos;
use ir::Sym;
use serde::{Deserialize, Serialize};
use tree::{Builtin, Comm, DeclName, Expr, ExprKind, LocalId, Stmt, StmtKind, TypeRef, VarInit};
use types::{Ident, Kind, Type};
use world::World;

use crate::call::ident;

/// A place that holds values, or where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cell {
    /// Of the function whose list this is.
    Local(u32),
    /// Counted from the last, so that a receiver makes no difference.
    Param(Sym, u32),
    Result(Sym, u32),
    Capture(Sym, u32),
    /// Of all structs of this underlying type.
    Field(Type, u32),
    Global(Sym),
    /// All that is reached by pointer, index or channel, and has this underlying type.
    Elements(Type),

    Boxed(Type),
    Code(Sym),
    Unknown,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Flows {
    /// From and to.
    pub moves: Vec<(Cell, Cell)>,
    pub calls: Vec<IndirectCall>,
}

#[derive(Serialize, Deserialize)]
pub struct IndirectCall {
    pub pos: Pos,
    pub callee: Cell,
    /// None for a function value.
    pub method: Option<Ident>,
    /// The type of the interface or of the function.
    pub ty: Type,
    /// With their numbers in [`Cell::Param`] and [`Cell::Result`].
    pub args: Vec<(u32, Cell)>,
    pub results: Vec<(u32, Cell)>,
}

struct Tracer<'a> {
    world: &'a World,
    sym: Sym,
    types: &'a [Type],
    /// The cell of each local, and then of each result of an indirect call.
    locals: Vec<Cell>,
    func: Option<&'a tree::Func>,
    flows: Flows,
}

pub(crate) fn of_function(world: &World, sym: Sym, types: &[Type], func: &tree::Func) -> Flows {
    let mut locals = Vec::from_iter((0..func.locals.len() as u32).map(Cell::Local));
    func.params.iter().rev().zip(0..).for_each(|(id, place)| locals[id.0 as usize] = Cell::Param(sym, place));
    func.results.iter().zip(0..).for_each(|(id, place)| locals[id.0 as usize] = Cell::Result(sym, place));
    func.captures.iter().zip(0..).for_each(|(id, place)| locals[id.0 as usize] = Cell::Capture(sym, place));
    let mut tracer = Tracer { world, sym, types, locals, func: Some(func), flows: Flows::default() };
    tracer.stmts(func.body.as_deref().unwrap_or_default());
    tracer.flows
}

/// What the linker puts in a package-level variable.
pub fn of_variable(world: &World, decl: DeclName) -> Flows {
    let (unit, sym) = (world.var_unit(decl), world.global(decl));
    let mut tracer = Tracer { world, sym, types: &unit.types, locals: Vec::new(), func: None, flows: Flows::default() };
    if let (VarInit::Static(value), true) = (&unit.decl.init, unit.types.iter().any(|&ty| is_followed(ty))) {
        let value = tracer.value(value);
        tracer.add(value, Some(Cell::Global(sym)));
    }
    tracer.flows
}

fn is_followed(ty: Type) -> bool {
    match ty.under() {
        Kind::Func(_) => true,
        Kind::Interface(iface) => iface.methods.iter().any(|method| method.ident.name != "Error"),
        _ => false,
    }
}

fn elements(ty: Type) -> Option<Cell> {
    is_followed(ty).then(|| Cell::Elements(ty.underlying()))
}

/// What a value of type `from` becomes by a conversion or an assertion.
fn converted(value: Option<Cell>, from: Type, to: Type) -> Option<Cell> {
    match (from.is_interface(), to.is_interface()) {
        _ if !is_followed(to) => None,
        (false, true) => Some(Cell::Boxed(from)),
        (was, is) if was == is && is_followed(from) => value,
        _ => Some(Cell::Unknown),
    }
}

impl Tracer<'_> {
    fn ty(&self, ty: TypeRef) -> Type {
        self.types[ty.0 as usize]
    }

    fn type_list(&self, types: &[TypeRef]) -> Vec<Type> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn add(&mut self, from: Option<Cell>, to: Option<Cell>) {
        self.flows.moves.extend(from.zip(to).filter(|(from, to)| from != to));
    }

    fn local_type(&self, id: LocalId) -> Option<Type> {
        Some(self.ty(self.func?.locals[id.0 as usize].ty))
    }

    fn local(&self, id: LocalId) -> Option<Cell> {
        is_followed(self.local_type(id)?).then(|| self.locals[id.0 as usize])
    }

    fn declare_element(&mut self, id: Option<LocalId>) {
        self.add(id.and_then(|id| elements(self.local_type(id)?)), id.and_then(|id| self.local(id)));
    }

    fn store_element(&mut self, e: &Expr) {
        let value = self.value(e);
        self.add(value, elements(self.ty(e.ty)));
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            self.stmt(&stmt.kind);
            stmt.for_each_body(|body| self.stmts(body));
        }
    }

    fn stmt(&mut self, stmt: &StmtKind) {
        use StmtKind::*;
        match stmt {
            Declare(id, Some(value)) => {
                let value = self.value(value);
                self.add(value, self.local(*id));
            }
            Assign(targets, values) => {
                for (target, value) in targets.iter().zip(values) {
                    let (to, from) = (self.value(target), self.value(value));
                    self.add(from, to);
                }
            }
            AssignTuple(targets, values) => {
                let values = match &values.kind {
                    ExprKind::CommaOk(only) => vec![(self.value(only), self.ty(only.ty))],
                    _ => self.call(values),
                };
                for (target, (value, ty)) in targets.iter().zip(values) {
                    let to = self.value(target);
                    self.add(converted(value, ty, self.ty(target.ty)), to);
                }
            }
            Return(values) => {
                for (value, place) in values.iter().zip(0..) {
                    let value = self.value(value);
                    self.add(value, Some(Cell::Result(self.sym, place)));
                }
            }
            Range { key, value, operand, .. } => {
                self.value(operand);
                [*key, *value].into_iter().for_each(|id| self.declare_element(id));
            }
            TypeSwitch { operand, cases, default } => {
                let (value, from) = (self.value(operand), self.ty(operand.ty));
                for id in cases.iter().chain(default).filter_map(|case| case.binding) {
                    self.add(self.local_type(id).and_then(|to| converted(value, from, to)), self.local(id));
                }
            }
            Select { cases, .. } => cases.iter().for_each(|case| match &case.comm {
                Comm::Send(value) => self.store_element(value),
                Comm::Receive { value, .. } => self.declare_element(*value),
            }),
            Send(_, value) => self.store_element(value),
            Expr(e)
            | AssignOp(_, _, e)
            | If { cond: e, .. }
            | Loop { cond: Some(e), .. }
            | Switch { tag: e, .. }
            | Go(e)
            | Defer { func: e, .. } => _ = self.value(e),
            Declare(_, None) | Loop { cond: None, .. } | Label(_) | Goto(_) => {}
        }
    }

    /// Goes through an expression, and gives the cell of its value, if it has one that is followed.
    fn value(&mut self, e: &Expr) -> Option<Cell> {
        use ExprKind::*;
        let ty = self.ty(e.ty);
        match &e.kind {
            Local(id) => return self.local(*id),
            Global(decl) => return is_followed(ty).then(|| Cell::Global(self.world.global(*decl))),
            Func(..) | Method(_) => return self.function(e).map(Cell::Code),
            BoundMethod(method, receiver) => {
                self.value(receiver);
                let args = self.type_list(&method.type_args);
                return Some(Cell::Code(self.world.bound_method(self.ty(method.receiver), ident(method), &args)));
            }
            Closure { func, captures } => return Some(self.closure(*func, captures)),
            Field(holder, index) => {
                self.value(holder);
                return is_followed(ty).then(|| Cell::Field(self.ty(holder.ty).underlying(), *index));
            }
            Deref(_) | Index(..) | Receive(_) => {
                e.for_each_operand(|operand| _ = self.value(operand));
                return elements(ty);
            }
            Convert(x) | Assert(x) => return converted(self.value(x), self.ty(x.ty), ty),
            Call(..) => return self.call(e).first()?.0,
            Seq(stmts, value) => {
                self.stmts(stmts);
                return self.value(value);
            }
            AddrOf(variable) => {
                let (own, shared) = (self.value(variable), elements(self.ty(variable.ty)));
                self.add(own, shared);
                self.add(shared, own);
            }
            Struct(fields) => {
                for (index, value) in fields {
                    let value = self.value(value);
                    self.add(value, value.map(|_| Cell::Field(ty.underlying(), *index)));
                }
            }
            Array(_) | SliceLit(..) | MapLit(_) | NewValue(_) | Builtin(self::Builtin::Append, _) => {
                e.for_each_operand(|operand| self.store_element(operand))
            }
            _ => e.for_each_operand(|operand| _ = self.value(operand)),
        }
        None
    }

    /// The function that an expression names.
    fn function(&self, e: &Expr) -> Option<Sym> {
        match &e.kind {
            ExprKind::Func(decl, args) => Some(self.world.func_entry(*decl, &self.type_list(args))),
            ExprKind::Method(method) => {
                Some(self.world.method(self.ty(method.receiver), ident(method), &self.type_list(&method.type_args)))
            }
            _ => None,
        }
    }

    fn closure(&mut self, index: u32, captures: &[LocalId]) -> Cell {
        let owner = match *self.sym.kind() {
            ir::SymKind::Global { decl, .. } => self.world.func(DeclName { name: "init".into(), ..decl }, &[]),
            _ => self.sym,
        };
        let code = self.world.closure(owner, index);
        for (&id, place) in captures.iter().zip(0..) {
            let (outer, inner) = (self.local(id), Some(Cell::Capture(code, place)));
            self.add(outer, inner);
            self.add(inner.filter(|_| self.func.is_some_and(|func| func.locals[id.0 as usize].address_taken)), outer);
        }
        Cell::Code(code)
    }

    /// Gives each result, with its type.
    fn call(&mut self, e: &Expr) -> Vec<(Option<Cell>, Type)> {
        let ExprKind::Call(callee, args) = &e.kind else {
            if let ExprKind::Seq(stmts, value) = &e.kind {
                self.stmts(stmts);
                return self.call(value);
            }
            return Vec::new();
        };
        let mut ty = self.ty(callee.ty);
        let types = ty.signature().map_or(&[][..], |sig| &sig.results);
        let passed = args.iter().rev().zip(0..).filter_map(|(arg, place)| Some((place, self.value(arg)?)));
        let mut passed = Vec::from_iter(passed);
        let (source, method) = match &callee.kind {
            ExprKind::Method(method) if self.ty(method.receiver).is_interface() => {
                ty = self.ty(method.receiver);
                let receiver = passed.pop_if(|last| last.0 as usize + 1 == args.len());
                (receiver.map(|receiver| receiver.1), Some(ident(method)))
            }
            ExprKind::Func(..) | ExprKind::Method(_) => {
                let matters = !passed.is_empty() || types.iter().any(|&ty| is_followed(ty));
                let target = if matters { self.function(callee) } else { None };
                passed.into_iter().for_each(|(place, arg)| self.add(Some(arg), target.map(|f| Cell::Param(f, place))));
                let result = |(&ty, place)| (target.filter(|_| is_followed(ty)).map(|f| Cell::Result(f, place)), ty);
                return types.iter().zip(0..).map(result).collect();
            }
            _ => (self.value(callee), None),
        };
        let mut results = Vec::new();
        let given = Vec::from_iter(types.iter().zip(0..).map(|(&ty, place)| {
            let cell = is_followed(ty).then_some(Cell::Local(self.locals.len() as u32));
            self.locals.extend(cell);
            results.extend(cell.map(|cell| (place, cell)));
            (cell, ty)
        }));
        let callee = source.unwrap_or(Cell::Unknown);
        self.flows.calls.push(IndirectCall { pos: e.pos, callee, method, ty, args: passed, results });
        given
    }
}
