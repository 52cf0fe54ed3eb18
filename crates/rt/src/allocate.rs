//! Objects in the frame and on the heap.

use ir::{Blob, Cond, Helper, Op, Shape, Sym, SymKind, Ty, Value};
use tree::DeclName;
use types::{Basic, Field, Kind, Type};

use crate::Lowering;

/// The largest object of each size class for which the runtime has an allocator of its own, from class 1.
const SPECIALIZED_SIZES: [u64; 7] = [8, 16, 24, 32, 48, 64, 80];
/// Smaller objects without pointers share blocks of this size.
const TINY_SIZE: u64 = 16;
/// A slice of unknown size that does not escape is in the frame when it fits in this many bytes.
pub(crate) const SMALL_SLICE: u64 = 32;
/// The same for one whose size has a proved limit. All of this room is zeroed each time.
const BOUNDED_SLICE: u64 = 1024;

fn specialized_allocator(size: u64, has_pointers: bool) -> Option<String> {
    let class = SPECIALIZED_SIZES.iter().position(|&limit| size <= limit)? + 1;
    Some(match has_pointers {
        true => format!("mallocgcSmallScanNoHeaderSC{class}"),
        false if size < TINY_SIZE => "mallocgcTinySC2".to_owned(),
        false => format!("mallocgcSmallNoScanSC{class}"),
    })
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
    let allocators =
        SPECIALIZED_SIZES.into_iter().flat_map(|size| [true, false].map(|scan| specialized_allocator(size, scan)));
    allocators.flatten().chain(["panicmakeslicelen", "panicmakeslicecap"].map(String::from))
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
        match specialized_allocator(ty.size(), ty.has_pointers()).filter(|_| !self.c.func.attrs.runtime) {
            Some(allocator) => {
                let descriptor = if ty.has_pointers() { self.c.descriptor(ty) } else { self.c.word(0) };
                let operands = [self.c.word(ty.size() as i64), descriptor, self.c.bool(true)];
                self.call(&allocator, &operands, &[Ty::Ptr])[0]
            }
            None => {
                let descriptor = self.c.descriptor(ty);
                self.call(Helper::NewObject.name(), &[descriptor], &[Ty::Ptr])[0]
            }
        }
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
        self.fill(address, scalars.iter().map(|scalar| scalar.offset as i32).zip(parts.iter().copied()));
        address
    }

    /// Stores the pointers last and together, so that they share one test of the write barrier.
    fn fill(&mut self, address: Value, parts: impl Iterator<Item = (i32, Value)>) {
        let mut parts: Vec<_> = parts.collect();
        parts.sort_by_key(|&(_, part)| self.c.ty(part) == Ty::Ptr);
        parts.into_iter().for_each(|(offset, part)| self.c.store(address, offset, part));
    }

    pub(crate) fn make_closure(&mut self, code: Sym, captures: &[Value], on_heap: bool) -> Value {
        let words: Vec<_> = std::iter::once(self.c.static_address(code)).chain(captures.iter().copied()).collect();
        let field = |(index, &word): (usize, &Value)| {
            let ty = if self.c.ty(word) == Ty::Ptr { Ty::Ptr } else { Ty::I64 };
            Field::synthetic(&format!("X{index}"), ty.go_type())
        };
        let ty = Type::new(Kind::Struct(words.iter().enumerate().map(field).collect()));
        let address = self.allocate(ty, on_heap);
        self.fill(address, std::iter::once(0).chain((0..).map(ir::capture_offset)).zip(words));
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
