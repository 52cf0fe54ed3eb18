//! Variables and the other things that can be read, written or pointed at.

use ir::{Bounds, Op, Origin, Shape, Ty, Value, Var};
use smallvec::SmallVec;
use tree::{Expr, ExprKind, LocalId};
use types::{Basic, Kind, Type};

use crate::{Builder, Val, array_len, elem_of, one};

#[derive(Clone)]
pub(crate) enum Storage {
    /// One SSA variable for each scalar.
    Scalars(SmallVec<[Var; 4]>),
    /// The SSA variable holds the address. Each declaration that runs gives it a new one.
    Memory(Var),
}

#[derive(Clone)]
pub(crate) enum Place {
    Vars(SmallVec<[Var; 4]>),
    /// Scalars that are in no variable.
    Values(Val),
    Memory(Value, i64),
}

impl Place {
    pub(crate) fn of_value(ty: Type, value: Val) -> Self {
        if Shape::of(ty) == Shape::Memory { Self::Memory(value[0], 0) } else { Self::Values(value) }
    }

    pub(crate) fn field(self, of: Type, index: usize) -> Self {
        let count = |field: &types::Field| Shape::of(field.ty).value_count();
        let range = || {
            let start: usize = of.fields()[..index].iter().map(count).sum();
            start..start + count(&of.fields()[index])
        };
        match self {
            Self::Vars(vars) => Self::Vars(vars[range()].into()),
            Self::Values(values) => Self::Values(values[range()].into()),
            Self::Memory(address, offset) => Self::Memory(address, offset + of.field_offset(index) as i64),
        }
    }
}

impl<'a> Builder<'a> {
    pub(crate) fn local_type(&self, id: LocalId) -> Type {
        self.ty(self.locals[id.0 as usize].ty)
    }

    pub(crate) fn lives_in_memory(&self, id: LocalId) -> bool {
        self.is_captured_by_address(id) || self.is_named(id)
    }

    pub(crate) fn is_captured_by_address(&self, id: LocalId) -> bool {
        self.locals[id.0 as usize].address_taken || Shape::of(self.local_type(id)) == Shape::Memory
    }

    pub(crate) fn get(&mut self, var: Var) -> Value {
        self.vars.get(self.c.func, self.c.block, var)
    }

    pub(crate) fn set(&mut self, var: Var, value: Value) {
        self.vars.set(self.c.block, var, value);
    }

    /// A new SSA variable with this value.
    pub(crate) fn var_of(&mut self, value: Value) -> Var {
        let var = self.vars.declare(self.c.ty(value));
        self.set(var, value);
        var
    }

    pub(crate) fn bind_address(&mut self, id: LocalId, address: Value) {
        self.note_address(id, address);
        match self.storage[id.0 as usize] {
            Some(Storage::Memory(var)) => self.set(var, address),
            _ => self.storage[id.0 as usize] = Some(Storage::Memory(self.var_of(address))),
        }
    }

    /// Allocates the zeroed memory of a variable.
    pub(crate) fn allocate_local(&mut self, id: LocalId) -> Value {
        let local = &self.locals[id.0 as usize];
        // gc refuses a runtime in which a variable escapes, so none does.
        let origin = if self.c.func.attrs.runtime { Origin::Frame } else { Origin::Variable(local.name) };
        let outer = std::mem::replace(&mut self.c.loc.pos, local.pos);
        let address = self.c.emit(Op::New { ty: self.ty(local.ty), origin }, Ty::Ptr, &[]);
        self.c.loc.pos = outer;
        address
    }

    /// Starts a new variable with the value, or else zero.
    pub(crate) fn declare(&mut self, id: LocalId, value: Option<&Val>) {
        let ty = self.local_type(id);
        if self.lives_in_memory(id) {
            let address = self.allocate_local(id);
            if let Some(value) = value {
                self.store(ty, address, 0, value);
            }
            return self.bind_address(id, address);
        }
        let value = value.cloned().unwrap_or_else(|| self.zero_value(ty));
        match self.storage[id.0 as usize].clone() {
            Some(Storage::Scalars(vars)) => self.write(ty, &Place::Vars(vars), &value),
            _ => self.storage[id.0 as usize] = Some(Storage::Scalars(value.iter().map(|&v| self.var_of(v)).collect())),
        }
    }

    /// Zeroed memory that no variable names.
    pub(crate) fn temporary(&mut self, ty: Type) -> Value {
        self.c.emit(Op::New { ty, origin: Origin::Variable(base::Name::default()) }, Ty::Ptr, &[])
    }

    /// The address of a value, which is copied to memory if it is not there. Only for reading.
    pub(crate) fn spill(&mut self, ty: Type, value: &Val) -> Value {
        if Shape::of(ty) == Shape::Memory { value[0] } else { self.copy_to_temporary(ty, value) }
    }

    pub(crate) fn copy_to_temporary(&mut self, ty: Type, value: &Val) -> Value {
        let address = self.temporary(ty);
        self.store(ty, address, 0, value);
        address
    }

    /// A value that later writes do not change.
    pub(crate) fn snapshot(&mut self, ty: Type, value: Val) -> Val {
        if Shape::of(ty) == Shape::Memory { one(self.copy_to_temporary(ty, &value)) } else { value }
    }

    pub(crate) fn zero_value(&mut self, ty: Type) -> Val {
        match Shape::of(ty) {
            Shape::Scalars(scalars) => scalars.iter().map(|scalar| self.c.int(scalar.ty, 0)).collect(),
            Shape::Memory => one(self.temporary(ty)),
        }
    }

    /// A base and an offset small enough that a value's scalars can be addressed from it.
    fn near(&mut self, address: Value, offset: i64) -> (Value, i32) {
        if offset < 1 << 30 { (address, offset as i32) } else { (self.c.offset(address, offset), 0) }
    }

    pub(crate) fn load(&mut self, ty: Type, address: Value, offset: i64) -> Val {
        let Shape::Scalars(scalars) = Shape::of(ty) else { return one(self.c.offset(address, offset)) };
        let (address, offset) = self.near(address, offset);
        let value =
            scalars.iter().map(|scalar| self.c.load(scalar.ty, address, offset + scalar.offset as i32)).collect();
        self.arrived(ty, value)
    }

    pub(crate) fn store(&mut self, ty: Type, address: Value, offset: i64, value: &[Value]) {
        let Shape::Scalars(scalars) = Shape::of(ty) else {
            let address = self.c.offset(address, offset);
            return self.c.copy(ty, address, value[0]);
        };
        let (address, offset) = self.near(address, offset);
        // Pointers last and together, so that they share one test of the write barrier.
        for pointers in [false, true] {
            for (scalar, &part) in scalars.iter().zip(value).filter(|(scalar, _)| (scalar.ty == Ty::Ptr) == pointers) {
                self.c.store(address, offset + scalar.offset as i32, part);
            }
        }
    }

    pub(crate) fn read(&mut self, ty: Type, place: &Place) -> Val {
        match place {
            Place::Vars(vars) => vars.iter().map(|&var| self.get(var)).collect(),
            Place::Values(values) => values.clone(),
            &Place::Memory(address, offset) => self.load(ty, address, offset),
        }
    }

    pub(crate) fn write(&mut self, ty: Type, place: &Place, value: &[Value]) {
        match place {
            Place::Vars(vars) => vars.iter().zip(value).for_each(|(&var, &part)| self.set(var, part)),
            Place::Values(_) => {}
            &Place::Memory(address, offset) => self.store(ty, address, offset, value),
        }
    }

    /// The address of a place, as a value of the given pointer type.
    pub(crate) fn pointer_to(&mut self, pointer: Type, place: &Place) -> Value {
        let address = match *place {
            Place::Memory(address, offset) => self.c.offset(address, offset),
            // Only a value of no size has no memory and yet an address.
            _ => self.temporary(elem_of(pointer)),
        };
        self.c.reinterpret(address, if pointer.has_pointers() { Ty::Ptr } else { Ty::I64 })
    }

    pub(crate) fn local_place(&mut self, id: LocalId) -> Place {
        if self.storage[id.0 as usize].is_none() {
            // Its declaration was in dead code, and so is this use.
            self.declare(id, None);
        }
        match self.storage[id.0 as usize].clone() {
            Some(Storage::Memory(address)) => Place::Memory(self.get(address), 0),
            Some(Storage::Scalars(vars)) => Place::Vars(vars),
            None => Place::Values(Val::new()),
        }
    }

    pub(crate) fn deref(&mut self, pointer: Value) -> Place {
        self.c.effect(Op::NilCheck, &[pointer]);
        Place::Memory(pointer, 0)
    }

    /// Where an expression's value is. Nil and bounds checks happen now.
    pub(crate) fn place(&mut self, e: &'a Expr) -> Place {
        let ty = self.ty(e.ty);
        if let Some(value) = self.take_hoisted(e) {
            return Place::of_value(ty, value);
        }
        match &e.kind {
            ExprKind::Local(id) => self.local_place(*id),
            ExprKind::Global(name) => Place::Memory(self.c.address(self.world.global(*name)), 0),
            ExprKind::Field(operand, index) => self.place(operand).field(self.ty(operand.ty), *index as usize),
            ExprKind::Deref(operand) => {
                let pointer = self.eval(operand)[0];
                self.at(e, |this| this.deref(pointer))
            }
            ExprKind::Index(operand, index) => self.at(e, |this| this.index_place(operand, index)),
            _ => {
                let value = self.eval(e);
                Place::of_value(ty, value)
            }
        }
    }

    fn index_place(&mut self, operand: &'a Expr, index: &'a Expr) -> Place {
        let ty = self.ty(operand.ty);
        let (place, array) = match ty.under() {
            Kind::Map(..) => return Place::Memory(self.map_lookup(operand, index, false)[0], 0),
            Kind::Array(..) => (self.place(operand), ty),
            &Kind::Pointer(array) => {
                let pointer = self.eval(operand)[0];
                (self.deref(pointer), array)
            }
            _ => {
                let sequence = self.eval(operand);
                let index = self.checked_index(index, sequence[1]);
                return Place::Memory(self.element(elem_of(ty), sequence[0], index), 0);
            }
        };
        let len = array_len(array).unwrap_or(0);
        let limit = self.c.word(len as i64);
        let index = self.checked_index(index, limit);
        let elem = elem_of(array);
        match (place, self.c.func.as_const(index)) {
            (Place::Memory(address, offset), Some(index)) if (index as u64) < len => {
                Place::Memory(address, offset + index * elem.size() as i64)
            }
            (Place::Memory(address, offset), _) => {
                let first = self.c.offset(address, offset);
                Place::Memory(self.element(elem, first, index), 0)
            }
            // The check has failed.
            _ if len == 0 => Place::Memory(self.temporary(elem), 0),
            // The only element, or one of no size.
            (place, _) => place,
        }
    }

    fn checked_index(&mut self, index: &'a Expr, len: Value) -> Value {
        let (index, signed) = self.index_operand(index);
        self.c.effect(Op::BoundsCheck { kind: Bounds::Index, signed }, &[index, len]);
        index
    }

    /// An integer of any type as an `I64`, and whether it is signed.
    pub(crate) fn index_operand(&mut self, e: &'a Expr) -> (Value, bool) {
        let signed = !self.ty(e.ty).is(Basic::is_unsigned);
        let value = self.eval(e)[0];
        (self.c.resize(value, Ty::I64, signed), signed)
    }

    /// The size of `count` elements.
    pub(crate) fn scaled(&mut self, elem: Type, count: Value) -> Value {
        if elem.size() == 1 { count } else { self.c.binary_imm(Op::Mul, count, elem.size() as i64) }
    }

    pub(crate) fn element(&mut self, elem: Type, first: Value, index: Value) -> Value {
        let offset = self.scaled(elem, index);
        self.c.binary(Op::PtrAdd, first, offset)
    }
}
