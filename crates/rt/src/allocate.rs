//! Objects in the frame and on the heap.

use ir::{Blob, Callee, Cond, Cursor, Helper, Op, Shape, Sym, SymKind, Ty, Value};
use tree::DeclName;
use types::{Basic, Field, Kind, Type};

use crate::Lowering;

/// The largest object that has its pointers described in its span. These have an allocator for each size class.
const MAX_HEADERLESS: u64 = 512;
/// Smaller objects without pointers share blocks of this size.
const TINY_SIZE: u64 = 16;
/// A slice of unknown size that does not escape is in the frame when it fits in this many bytes.
pub(crate) const SMALL_SLICE: u64 = 32;
/// The same for one whose size has a proved limit. All of this room is zeroed each time.
const BOUNDED_SLICE: u64 = 1024;

/// The room that the runtime gives an object of up to [`MAX_HEADERLESS`] bytes.
fn slot_size(ty: Type) -> u64 {
    match ty.size() {
        size @ ..TINY_SIZE if !ty.has_pointers() => size,
        size @ ..=32 => size.next_multiple_of(8),
        size @ ..=256 => size.next_multiple_of(16),
        size => size.next_multiple_of(32),
    }
}

/// The number of elements that the frame needs for a `MakeSlice`, if no run of it can need more.
pub fn fixed_room(func: &ir::Function, elem: Type, operands: &[Value]) -> Option<u64> {
    let most = operands
        .get(2)
        .and_then(|&most| func.as_const(most))
        .filter(|&most| (most as u64).saturating_mul(elem.size()) <= BOUNDED_SLICE);
    func.as_const(operands[1]).or(most).map(|room| room as u64)
}

pub(crate) fn entry_points() -> impl Iterator<Item = String> {
    ["panicmakeslicelen", "panicmakeslicecap"].map(String::from).into_iter()
}

/// The memory of a closure: its code, then one word for each capture.
pub fn closure_type(func: &ir::Function, captures: &[Value]) -> Type {
    let words = captures.iter().map(|&word| if func[word].ty == Ty::Ptr { Ty::Ptr } else { Ty::I64 });
    let field = |(index, ty): (usize, Ty)| Field::synthetic(&format!("X{index}"), ty.go_type());
    Type::new(Kind::Struct(std::iter::once(Ty::I64).chain(words).enumerate().map(field).collect()))
}

pub fn fill_closure(c: &mut Cursor<'_>, address: Value, code: Sym, captures: &[Value]) {
    let code = (0, c.static_address(code));
    fill(c, address, std::iter::once(code).chain((0..).map(ir::capture_offset).zip(captures.iter().copied())));
}

/// Stores the pointers last and together, so that they share one test of the write barrier.
fn fill(c: &mut Cursor<'_>, address: Value, parts: impl Iterator<Item = (i32, Value)>) {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_by_key(|&(_, part)| c.ty(part) == Ty::Ptr);
    parts.into_iter().for_each(|(offset, part)| c.store(address, offset, part));
}

impl Lowering<'_> {
    fn runtime_variable(&mut self, name: &str) -> Value {
        self.c.address(self.world.global(DeclName { pkg: "runtime".into(), name: name.into() }))
    }

    /// Zeroed memory.
    pub(crate) fn allocate(&mut self, ty: Type, on_heap: bool) -> Value {
        if ty.size() == 0 {
            return self.runtime_variable("zerobase");
        }
        if !on_heap {
            let slot = self.c.slot(ty);
            self.c.zero(ty, slot);
            return slot;
        }
        if !self.fast || ty.size() > MAX_HEADERLESS {
            let descriptor = self.c.descriptor(ty);
            return self.call(Helper::NewObject.name(), &[descriptor], &[Ty::Ptr])[0];
        }
        let name = if ty.has_pointers() { "mallocgcObject" } else { "mallocgcData" };
        let slot = Basic::Uint8.ty().array(slot_size(ty));
        let allocator = self.world.func(DeclName { pkg: "runtime".into(), name: name.into() }, &[slot]);
        let descriptor = ty.has_pointers().then(|| self.c.descriptor(ty));
        self.c.call_scalars(Callee::Static(allocator), descriptor.as_slice(), &[Ty::Ptr])[0]
    }

    pub(crate) fn boxed(&mut self, ty: Type, parts: &[Value], on_heap: bool) -> Value {
        let Shape::Scalars(scalars) = Shape::of(ty) else { unreachable!("only scalars are boxed") };
        if ty.size() != 0 && parts.iter().all(|&part| self.c.func[part].op.is_constant()) {
            let mut blob = Blob { bytes: vec![0; ty.size() as usize], addresses: Vec::new() };
            for (scalar, &part) in scalars.iter().zip(parts) {
                let size = scalar.ty.bytes() as usize;
                match self.c.func[part].op {
                    Op::Addr(sym, offset) => blob.addresses.push((scalar.offset, sym, offset.into())),
                    Op::Const(bits) => {
                        blob.bytes[scalar.offset as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size])
                    }
                    _ => {}
                }
            }
            return self.c.address(Sym::new(SymKind::Constant(Box::new(blob))));
        }

        // The runtime shares the boxes of small numbers and of empty strings and slices.
        let types: Vec<_> = scalars.iter().map(|scalar| scalar.ty).collect();
        let helper = match types[..] {
            [Ty::I8] if ty.size() == 1 => {
                let (table, index) = (self.runtime_variable("staticuint64s"), self.c.resize(parts[0], Ty::I64, false));
                let offset = self.c.binary_imm(Op::Shl, index, 3);
                return self.c.binary(Op::PtrAdd, table, offset);
            }
            _ if !on_heap => None,
            [only] if u64::from(only.bytes()) == ty.size() && only != Ty::Ptr => {
                let bits = self.c.reinterpret(parts[0], Ty::int(ty.size()));
                let helper = [Helper::Box16, Helper::Box32, Helper::Box64][ty.size().ilog2() as usize - 1];
                return self.call(helper.name(), &[bits], &[Ty::Ptr])[0];
            }
            _ if ty.is(Basic::is_string) => Some(Helper::BoxString),
            [Ty::Ptr, ..] if matches!(ty.under(), Kind::Slice(_)) => Some(Helper::BoxSlice),
            _ => None,
        };
        if let Some(helper) = helper {
            return self.call(helper.name(), parts, &[Ty::Ptr])[0];
        }
        let address = self.allocate(ty, on_heap);
        fill(&mut self.c, address, scalars.iter().map(|scalar| scalar.offset as i32).zip(parts.iter().copied()));
        address
    }

    pub(crate) fn make_closure(&mut self, code: Sym, captures: &[Value], on_heap: bool) -> Value {
        let address = self.allocate(closure_type(self.c.func, captures), on_heap);
        fill_closure(&mut self.c, address, code, captures);
        address
    }

    pub(crate) fn make_slice(&mut self, elem: Type, operands: &[Value], on_heap: bool) -> Value {
        let (len, cap) = (operands[0], operands[1]);
        let on_the_heap = |this: &mut Self| {
            let descriptor = this.c.descriptor(elem);
            this.call(Helper::MakeSlice.name(), &[descriptor, len, cap], &[Ty::Ptr])[0]
        };
        let in_the_frame = |this: &mut Self, room: u64| {
            let (negative, too_long) = (this.c.cmp_imm(Cond::Lt, len, 0), this.c.cmp(Cond::Lt, cap, len));
            for (condition, panic) in [(negative, "panicmakeslicelen"), (too_long, "panicmakeslicecap")] {
                this.c.effect(Op::PanicIf(this.world.runtime_func(panic)), &[condition]);
            }
            this.allocate(elem.array(room), false)
        };
        let room = SMALL_SLICE.checked_div(elem.size()).unwrap_or(0);
        match fixed_room(self.c.func, elem, operands) {
            _ if on_heap => on_the_heap(self),
            Some(room) => in_the_frame(self, room),
            None if room == 0 => on_the_heap(self),
            None => {
                let ((join, array), large) = (self.c.join_block(&[Ty::Ptr]), self.c.new_block());
                let fits = self.c.cmp_imm(Cond::BelowEq, cap, room as i64);
                self.c.jump_unless(fits, large, &[]);
                let small = in_the_frame(self, room);
                self.c.jump(join, &[small]);
                self.c.block = large;
                let large = on_the_heap(self);
                self.c.enter(join, &[large]);
                array[0]
            }
        }
    }
}
