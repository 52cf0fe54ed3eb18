//! Local variables, and the choice between copying one into a closure and sharing it.
//!
//! Code is read once, in the order in which it runs, with a clock that ticks at each event. A variable can be copied
//! unless it is assigned inside a closure, after a capture, or before one in a region that may repeat without
//! declaring the variable anew.

use base::{HashMap, Name, Pos};
use check::EntityId;
use syntax::ast::NodeId;
use tree::{Const, Expr, ExprKind, Func, Local, LocalId, StmtKind};
use types::{Kind, Type};

use crate::builder::{Builder, type_set};

/// Copying a larger variable costs more than reaching it through a pointer.
const MAX_COPIED_BYTES: u64 = 128;

/// A variable of the source, or a temporary. It has a local in its own function and in each closure that captures it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Var(u32);

#[derive(Default)]
pub(crate) struct Variables {
    all: Vec<Variable>,
    by_entity: HashMap<EntityId, Var>,
    clock: u32,
    /// When each of the enclosing regions that may repeat began.
    repeating: Vec<u32>,
}

struct Variable {
    /// The index of the frame that declares it.
    depth: usize,
    /// Its locals, by index of function. The declared one is first.
    locals: Vec<(u32, LocalId)>,
    declared_at: u32,
    assigned_at: u32,
    /// When it was last captured or its address taken; 0 for never.
    exposed_at: u32,
    captured: bool,
    never_copy: bool,
    shared: bool,
    /// The constant that it is declared with.
    first_value: Option<Const>,
}

impl Variables {
    pub(crate) fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    fn get(&mut self, var: Var) -> &mut Variable {
        &mut self.all[var.0 as usize]
    }

    /// What follows may run again.
    pub(crate) fn begin_repeating(&mut self) {
        let now = self.tick();
        self.repeating.push(now);
    }

    pub(crate) fn mark(&self) -> usize {
        self.repeating.len()
    }

    /// Ends the regions that began after the mark was taken.
    pub(crate) fn end_repeating(&mut self, mark: usize) {
        self.repeating.truncate(mark);
    }

    /// For a result, which `return` assigns.
    pub(crate) fn never_copy(&mut self, var: Var) {
        self.get(var).never_copy = true;
    }

    /// From here on the name stands for a new variable, which no closure has captured.
    pub(crate) fn renew(&mut self, var: Var) {
        self.get(var).captured = false;
    }

    pub(crate) fn is_shared(&self, var: Var) -> bool {
        self.all[var.0 as usize].shared
    }

    pub(crate) fn is_exposed_since(&self, var: Var, time: u32) -> bool {
        self.all[var.0 as usize].exposed_at > time
    }

    pub(crate) fn mark_shared(&self, funcs: &mut [Func]) {
        for &(func, local) in self.all.iter().filter(|variable| variable.shared).flat_map(|variable| &variable.locals) {
            funcs[func as usize].locals[local.0 as usize].address_taken = true;
        }
    }

    pub(crate) fn mark_constant(&self, funcs: &mut [Func]) {
        let is_fixed = |variable: &&Variable| !variable.shared && variable.assigned_at == variable.declared_at;
        for variable in self.all.iter().filter(|variable| variable.locals.len() > 1).filter(is_fixed) {
            for &(func, local) in &variable.locals {
                funcs[func as usize].locals[local.0 as usize].constant.clone_from(&variable.first_value);
            }
        }
    }

    fn capture(&mut self, var: Var) {
        let variable = &mut self.all[var.0 as usize];
        let outermost = self.repeating.get(self.repeating.partition_point(|&start| start < variable.declared_at));
        variable.exposed_at = self.clock + 1;
        variable.captured = true;
        variable.shared |= variable.never_copy || outermost.is_some_and(|&start| variable.assigned_at > start);
    }
}

impl Builder<'_> {
    /// Makes a variable of the function at `depth`. The caller emits its declaration.
    pub(crate) fn new_var_at(&mut self, depth: usize, name: Name, ty: Type, pos: Pos) -> Var {
        let (var, now) = (Var(self.variables.all.len() as u32), self.variables.tick());
        self.variables.all.push(Variable {
            depth,
            locals: Vec::new(),
            declared_at: now,
            assigned_at: now,
            exposed_at: 0,
            captured: false,
            never_copy: is_large(ty),
            shared: false,
            first_value: None,
        });
        let ty = self.types.add(ty);
        self.add_local(depth, var, Local { name, ty, pos, scope_end: None, address_taken: false, constant: None });
        var
    }

    fn add_local(&mut self, depth: usize, var: Var, local: Local) -> LocalId {
        let frame = &mut self.frames[depth];
        let id = LocalId(frame.vars.len() as u32);
        frame.vars.push(var);
        self.funcs[frame.index as usize].locals.push(local);
        self.variables.get(var).locals.push((frame.index, id));
        id
    }

    pub(crate) fn temp(&mut self, ty: Type, pos: Pos) -> Var {
        self.new_var_at(self.frames.len() - 1, Name::default(), ty, pos)
    }

    /// Makes the variable that an identifier or a clause of a type switch declares.
    pub(crate) fn new_var(&mut self, node: NodeId) -> Var {
        let id = self.checked.entity_at(node).expect("every declared variable has an entity");
        let entity = self.checked.entity(id);
        let var = self.new_var_at(self.frames.len() - 1, entity.name, entity.ty, entity.pos);
        self.variables.by_entity.insert(id, var);
        let local = self.local(var);
        self.frame().scopes.declare(local);
        var
    }

    pub(crate) fn var_of(&self, entity: EntityId) -> Var {
        self.variables.by_entity[&entity]
    }

    pub(crate) fn declare(&mut self, var: Var, value: Option<Expr>, pos: Pos) {
        let local = self.local(var);
        if let Some(Expr { kind: ExprKind::Const(constant), .. }) = &value
            && !self.func().locals[local.0 as usize].name.is_empty()
        {
            self.variables.get(var).first_value = Some(constant.clone());
        }
        self.emit(pos, StmtKind::Declare(local, value));
    }

    /// Declares a temporary with the value.
    pub(crate) fn save(&mut self, value: Expr) -> Var {
        let (var, pos) = (self.temp(self.type_of(&value), value.pos), value.pos);
        self.declare(var, Some(value), pos);
        var
    }

    /// Declares a temporary for each value, and evaluates them as one assignment does.
    pub(crate) fn save_all(&mut self, values: Vec<Expr>, pos: Pos) -> Vec<Var> {
        if values.len() < 2 {
            return values.into_iter().map(|value| self.save(value)).collect();
        }
        let types = Vec::from_iter(values.iter().map(|value| self.type_of(value)));
        let (vars, targets) = self.declare_temps(&types, pos);
        self.emit(pos, StmtKind::Assign(targets, values));
        vars
    }

    pub(crate) fn declare_temps(&mut self, types: &[Type], pos: Pos) -> (Vec<Var>, Vec<Expr>) {
        let declare = |&ty| {
            let var = self.temp(ty, pos);
            self.declare(var, None, pos);
            (var, self.read(var, pos))
        };
        types.iter().map(declare).unzip()
    }

    /// The variable in the current function, which captures it if need be.
    pub(crate) fn local(&mut self, var: Var) -> LocalId {
        self.local_at(self.frames.len() - 1, var)
    }

    fn local_at(&mut self, depth: usize, var: Var) -> LocalId {
        let variable = self.variables.get(var);
        if variable.depth == depth {
            return variable.locals[0].1;
        }
        if let Some(&inner) = self.frames[depth].captured.get(&var) {
            return inner;
        }
        self.variables.capture(var);
        let outer = self.local_at(depth - 1, var);
        let local = self.funcs[self.frames[depth - 1].index as usize].locals[outer.0 as usize].clone();
        let inner = self.add_local(depth, var, local);
        let frame = &mut self.frames[depth];
        frame.captured.insert(var, inner);
        frame.outer_captures.push(outer);
        self.funcs[frame.index as usize].captures.push(inner);
        inner
    }

    pub(crate) fn read(&mut self, var: Var, pos: Pos) -> Expr {
        let local = self.local(var);
        Expr { ty: self.func().locals[local.0 as usize].ty, pos, kind: ExprKind::Local(local) }
    }

    /// Records a store to the place. It comes after the operands of the assignment have been read.
    pub(crate) fn note_assigned(&mut self, place: &Expr) {
        if let Some(var) = self.owner(place) {
            let (now, depth) = (self.variables.tick(), self.frames.len() - 1);
            let variable = self.variables.get(var);
            variable.assigned_at = now;
            variable.shared |= variable.captured || variable.depth != depth;
        }
    }

    pub(crate) fn address_of(&mut self, place: Expr, pos: Pos) -> Expr {
        if let Some(var) = self.owner(&place) {
            self.variables.get(var).shared = true;
            self.variables.get(var).exposed_at = self.variables.tick();
        }
        self.node(self.type_of(&place).pointer(), pos, ExprKind::AddrOf(place.into()))
    }

    /// The local variable whose own memory the place may be part of.
    fn owner(&mut self, mut place: &Expr) -> Option<Var> {
        loop {
            place = match &place.kind {
                ExprKind::Local(local) => return Some(self.frame().vars[local.0 as usize]),
                ExprKind::Field(whole, _) => whole,
                ExprKind::Index(whole, _)
                    if type_set(self.type_of(whole)).any(|ty| matches!(ty.kind(), Kind::Array(..))) =>
                {
                    whole
                }
                _ => return None,
            };
        }
    }
}

fn is_large(ty: Type) -> bool {
    !ty.has_params() && matches!(ty.under(), Kind::Array(..) | Kind::Struct(_)) && ty.size() > MAX_COPIED_BYTES
}
