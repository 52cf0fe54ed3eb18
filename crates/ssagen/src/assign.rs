//! Declarations and assignments.

use ir::Shape;
use tree::{BinaryOp, Builtin, Const, Expr, ExprKind, LocalId};
use types::{Basic, Kind, Type};

use crate::place::Place;
use crate::{Builder, Val, array_len};

/// Whether two expressions without calls name the same variable.
pub(crate) fn same_place(a: &Expr, b: &Expr) -> bool {
    use ExprKind::*;
    match (&a.kind, &b.kind) {
        (Local(a), Local(b)) => a == b,
        (Global(a), Global(b)) => a == b,
        (Const(x), Const(y)) => x == y && a.ty == b.ty,
        (Deref(a), Deref(b)) => same_place(a, b),
        (Field(a, i), Field(b, j)) => i == j && same_place(a, b),
        (Index(a, i), Index(b, j)) => same_place(a, b) && same_place(i, j),
        _ => false,
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn declare_stmt(&mut self, id: LocalId, value: Option<&'a Expr>) {
        match value {
            Some(value) if self.lives_in_memory(id) => {
                self.prepare(value);
                let address = self.allocate_local(id);
                self.initialize(address, 0, value);
                self.bind_address(id, address);
            }
            _ => {
                let value = value.map(|value| self.value(value));
                self.declare(id, value.as_ref());
            }
        }
    }

    /// The map and key of `m[k]`.
    fn map_element(&self, e: &'a Expr) -> Option<(&'a Expr, &'a Expr)> {
        let ExprKind::Index(map, key) = &e.kind else { return None };
        matches!(self.ty(map.ty).under(), Kind::Map(..)).then_some((map, key))
    }

    /// Where an assignment writes. A map gains the key now.
    fn target(&mut self, e: &'a Expr) -> Place {
        match self.map_element(e) {
            Some((map, key)) => {
                let (value, key) = (self.eval(map)[0], self.eval(key));
                Place::Memory(self.at(e, |this| this.map_slot(this.ty(map.ty), value, &key)), 0)
            }
            None if matches!(e.kind, ExprKind::Blank) => Place::Values(Val::new()),
            None => self.place(e),
        }
    }

    fn assign_value(&mut self, target: &'a Expr, value: &Val) {
        let place = self.target(target);
        self.write(self.ty(target.ty), &place, value);
    }

    pub(crate) fn assign(&mut self, targets: &'a [Expr], values: &'a [Expr]) {
        targets.iter().for_each(|target| self.prepare(target));
        if let ([target], [value]) = (targets, values) {
            return self.assign_one(target, value);
        }
        values.iter().for_each(|value| self.prepare(value));
        targets.iter().for_each(|target| self.freeze(target));
        let values: Vec<_> = values.iter().map(|value| self.eval_stable(value, true)).collect();
        targets.iter().zip(&values).for_each(|(target, value)| self.assign_value(target, value));
    }

    fn assign_one(&mut self, target: &'a Expr, value: &'a Expr) {
        let ty = self.ty(value.ty);
        let in_scalars = matches!(target.kind, ExprKind::Local(id) if !self.lives_in_memory(id));
        if let ExprKind::Builtin(builtin @ (Builtin::Append | Builtin::AppendSlice), args) = &value.kind
            && !in_scalars
            && same_place(target, &args[0])
            && !args[1..].iter().any(|arg| matches!(arg.kind, ExprKind::Builtin(Builtin::Make, _)))
        {
            // The arguments may panic or change the target, so they are evaluated before it is found.
            args[1..].iter().for_each(|arg| self.prepare(arg));
            if self.map_element(target).is_some() {
                args[1..].iter().for_each(|arg| _ = self.hoist(arg));
            }
            let place = self.target(target);
            let home = if let Place::Memory(address, offset) = place { Some((address, offset)) } else { None };
            let result = self.at(value, |this| this.append(*builtin, args, home));
            if home.is_none() {
                self.write(ty, &place, &result);
            }
            return;
        }

        self.prepare(value);
        // `s = s[:n]` changes only the length, which spares a write barrier.
        if let ExprKind::Slice { operand, low, max: None, .. } = &value.kind
            && low.as_ref().is_none_or(|low| matches!(low.kind, ExprKind::Const(Const::Int(0))))
            && !in_scalars
            && same_place(target, operand)
            && self.map_element(target).is_none()
            && let Place::Memory(address, offset) = self.target(target)
        {
            let len = self.eval(value)[1];
            return self.store(Basic::Int.ty(), address, offset + 8, &[len]);
        }
        if self.is_header_data(target) {
            let pointer = self.pointer_from_number(value);
            let place = self.target(target);
            return self.write(Basic::UnsafePointer.ty(), &place, &[pointer]);
        }
        let is_zero = matches!(&value.kind, ExprKind::Zero)
            || matches!(&value.kind, ExprKind::Struct(fields) if fields.is_empty());
        if is_zero && Shape::of(ty) == Shape::Memory {
            if let Place::Memory(address, offset) = self.target(target) {
                let address = self.c.offset(address, offset);
                self.c.zero(ty, address);
            }
            return;
        }
        // Adding a key can move the element being copied. Arrays behind converted slices can overlap in part.
        let is_pointed_at = |e: &Expr| matches!(e.kind, ExprKind::Deref(_));
        let is_variable = |e: &Expr| matches!(e.kind, ExprKind::Local(_) | ExprKind::Global(_));
        let may_overlap = array_len(ty).is_some()
            && (is_pointed_at(target) || is_pointed_at(value))
            && !(is_variable(target) || is_variable(value));
        let value = self.eval_stable(value, may_overlap || self.map_element(target).is_some());
        self.assign_value(target, &value);
    }

    /// Evaluates the operands of a target, so that assignments before it do not change which variable it is.
    fn freeze(&mut self, target: &'a Expr) {
        match &target.kind {
            ExprKind::Field(operand, _) => self.freeze(operand),
            ExprKind::Deref(pointer) => _ = self.hoist(pointer),
            ExprKind::Index(operand, index) => {
                if array_len(self.ty(operand.ty)).is_some() {
                    self.freeze(operand)
                } else {
                    _ = self.hoist(operand)
                }
                self.hoist(index);
            }
            _ => {}
        }
    }

    pub(crate) fn assign_tuple(&mut self, targets: &'a [Expr], tuple: &'a Expr) {
        targets.iter().for_each(|target| self.prepare(target));
        let values = self.value(tuple);
        let types: &[Type] = if let Kind::Tuple(types) = self.ty(tuple.ty).kind() { types } else { &[] };
        targets.iter().for_each(|target| self.freeze(target));
        for ((target, value), &ty) in targets.iter().zip(crate::function::split(&values, types)).zip(types) {
            if !matches!(target.kind, ExprKind::Blank) {
                let to = self.ty(target.ty);
                let value = if to.is_interface() { self.convert(ty, to, value) } else { value };
                self.assign_value(target, &value);
            }
        }
    }

    pub(crate) fn assign_op(&mut self, op: BinaryOp, target: &'a Expr, operand: &'a Expr) {
        let (ty, operand_ty) = (self.ty(target.ty), self.ty(operand.ty));
        self.prepare(target);
        self.prepare(operand);
        if let Some((map, key)) = self.map_element(target) {
            self.hoist(map);
            self.hoist(key);
            let operand = self.hoist(operand);
            // A panic must leave the map without the key.
            if matches!(op, BinaryOp::Div | BinaryOp::Rem | BinaryOp::Shl | BinaryOp::Shr) {
                let any = self.zero_value(ty);
                self.arithmetic(op, ty, &any, operand_ty, &operand);
            }
        }
        let place = self.target(target);
        let (old, operand) = (self.read(ty, &place), self.eval(operand));
        let new = self.arithmetic(op, ty, &old, operand_ty, &operand);
        self.write(ty, &place, &new);
    }
}
