//! Appends code to a function.

use smallvec::SmallVec;
use types::Type;

use crate::{Block, Callee, Cond, Edge, Exit, ExitKind, Function, Loc, Op, Shape, Sym, Ty, Value, Values};

/// The end of a block, and the location that new instructions get.
pub struct Cursor<'a> {
    pub func: &'a mut Function,
    pub block: Block,
    pub loc: Loc,
}

impl<'a> Cursor<'a> {
    pub fn new(func: &'a mut Function, block: Block) -> Self {
        let loc = Loc { pos: func.frames[0].pos, frame: 0 };
        Self { func, block, loc }
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.func[value].ty
    }

    pub fn emit(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.func.make(op, ty, args, self.loc);
        self.func[self.block].insts.push(value);
        value
    }

    /// Emits an instruction that gives no value.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, Ty::Void, args);
    }

    pub fn int(&mut self, ty: Ty, value: i64) -> Value {
        self.func.int(ty, value)
    }

    pub fn word(&mut self, value: i64) -> Value {
        self.int(Ty::I64, value)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Ty::I8, value.into())
    }

    pub fn nil(&mut self) -> Value {
        self.int(Ty::Ptr, 0)
    }

    pub fn address(&mut self, sym: Sym) -> Value {
        self.func.address(sym)
    }

    /// An address that the collector need not see.
    pub fn static_address(&mut self, sym: Sym) -> Value {
        self.func.constant(Op::Addr(sym, 0), Ty::I64)
    }

    pub fn descriptor(&mut self, ty: Type) -> Value {
        self.static_address(Sym::descriptor(ty))
    }

    /// An operation whose result has the type of its first operand.
    pub fn unary(&mut self, op: Op, x: Value) -> Value {
        self.emit(op, self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.emit(op, self.ty(x), &[x, y])
    }

    pub fn binary_imm(&mut self, op: Op, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.binary(op, x, y)
    }

    pub fn cmp(&mut self, cond: Cond, x: Value, y: Value) -> Value {
        self.emit(Op::Cmp(cond), Ty::I8, &[x, y])
    }

    pub fn cmp_imm(&mut self, cond: Cond, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.cmp(cond, x, y)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        self.binary_imm(Op::Xor, condition, 1)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.emit(Op::Select, self.ty(then), &[condition, then, otherwise])
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, x: Value, to: Ty, signed: bool) -> Value {
        let from = self.ty(x);
        if let Some(bits) = self.func.as_const(x) {
            return self.int(to, if signed { bits } else { from.unsigned(bits) as i64 });
        }
        match to.bytes().cmp(&from.bytes()) {
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Less => self.emit(Op::Truncate, to, &[x]),
            std::cmp::Ordering::Greater => self.emit(if signed { Op::SignExtend } else { Op::ZeroExtend }, to, &[x]),
        }
    }

    /// Keeps a float from being fused into a later sum. Any other value is given back.
    pub fn rounded(&mut self, x: Value) -> Value {
        let is_exact = matches!(self.func[x].op, Op::Const(_) | Op::IntToFloat | Op::UintToFloat);
        if is_exact || !self.ty(x).is_float() { x } else { self.unary(Op::Rounded, x) }
    }

    /// The same bits as another type of the same size.
    pub fn reinterpret(&mut self, x: Value, to: Ty) -> Value {
        match (self.ty(x), to) {
            (from, _) if from == to => x,
            _ if self.func[x].op == Op::Const(0) => self.int(to, 0),
            (Ty::Ptr, Ty::I64) => self.emit(Op::PtrToInt, to, &[x]),
            (Ty::I64, Ty::Ptr) => self.emit(Op::IntToPtr, to, &[x]),
            (Ty::Ptr, _) | (_, Ty::Ptr) => {
                let word = self.reinterpret(x, Ty::I64);
                self.reinterpret(word, to)
            }
            _ => self.emit(Op::Bitcast, to, &[x]),
        }
    }

    pub fn offset(&mut self, address: Value, offset: i64) -> Value {
        if offset == 0 {
            return address;
        }
        let offset = self.word(offset);
        self.binary(Op::PtrAdd, address, offset)
    }

    pub fn load(&mut self, ty: Ty, address: Value, offset: i32) -> Value {
        self.emit(Op::Load { offset, constant: false }, ty, &[address])
    }

    pub fn load_constant(&mut self, ty: Ty, address: Value, offset: i32) -> Value {
        self.emit(Op::Load { offset, constant: true }, ty, &[address])
    }

    /// A store of a pointer asks for a write barrier; a later pass drops the ones that are not needed.
    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
        self.effect(Op::Store { offset, barrier: self.ty(value) == Ty::Ptr }, &[address, value]);
    }

    pub fn copy(&mut self, ty: Type, to: Value, from: Value) {
        self.effect(Op::Move { ty, barrier: ty.has_pointers() }, &[to, from]);
    }

    pub fn zero(&mut self, ty: Type, address: Value) {
        self.effect(Op::Zero { ty, barrier: ty.has_pointers() }, &[address]);
    }

    pub fn slot(&mut self, ty: Type) -> Value {
        self.emit(Op::Slot { ty, pinned: false }, Ty::Ptr, &[])
    }

    /// Emits an operation with several results, and reads them all.
    pub fn tuple(&mut self, op: Op, results: &[Ty], args: &[Value]) -> Values {
        let tuple = self.emit(op, Ty::Tuple, args);
        results.iter().zip(0..).map(|(&ty, index)| self.emit(Op::Result(index), ty, &[tuple])).collect()
    }

    pub fn call(&mut self, callee: Callee, sig: Type, args: &[Value]) -> Values {
        let results = Shape::value_types(sig.signature().map_or(&[], |sig| &sig.results));
        self.tuple(Op::Call { callee, sig }, &results, args)
    }

    /// Calls a function whose parameters and results are given as scalars only.
    pub fn call_scalars(&mut self, callee: Callee, args: &[Value], results: &[Ty]) -> Values {
        let params = args[callee.leading_operands()..].iter().map(|&arg| self.ty(arg).go_type()).collect();
        self.call(callee, Type::func(params, results.iter().map(|ty| ty.go_type()).collect()), args)
    }

    pub fn new_block(&mut self) -> Block {
        self.func.new_block()
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.func.new_block();
        self.func[block].cold = true;
        block
    }

    /// A new block with parameters of these types.
    pub fn join_block(&mut self, types: &[Ty]) -> (Block, Values) {
        let block = self.func.new_block();
        (block, types.iter().map(|&ty| self.func.add_param(block, ty)).collect())
    }

    pub fn exit(&mut self, kind: ExitKind, args: &[Value], edges: impl IntoIterator<Item = Edge>) {
        self.func[self.block].exit = Exit { kind, args: args.into(), edges: SmallVec::from_iter(edges), loc: self.loc };
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.exit(ExitKind::Jump, &[], [Edge::new(to, args)]);
    }

    /// Jumps to a block and goes on there.
    pub fn enter(&mut self, block: Block, args: &[Value]) {
        self.jump(block, args);
        self.block = block;
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.exit(ExitKind::Branch, &[condition], [Edge::new(then, &[]), Edge::new(otherwise, &[])]);
    }

    /// Leaves for `to` if the condition holds, and goes on in a new block.
    pub fn jump_if(&mut self, condition: Value, to: Block, args: &[Value]) {
        let next = self.new_block();
        self.exit(ExitKind::Branch, &[condition], [Edge::new(to, args), Edge::new(next, &[])]);
        self.block = next;
    }

    /// Leaves for `to` unless the condition holds, and goes on in a new block.
    pub fn jump_unless(&mut self, condition: Value, to: Block, args: &[Value]) {
        let next = self.new_block();
        self.exit(ExitKind::Branch, &[condition], [Edge::new(next, &[]), Edge::new(to, args)]);
        self.block = next;
    }

    /// Says that the current block is rarely reached.
    pub fn mark_cold(&mut self) {
        self.func[self.block].cold = true;
    }
}

impl Ty {
    /// A Go type that is held as this one scalar.
    pub fn go_type(self) -> Type {
        use types::Basic::*;
        match self {
            Self::I8 => Uint8,
            Self::I16 => Uint16,
            Self::I32 => Uint32,
            Self::I64 => Uintptr,
            Self::Ptr => UnsafePointer,
            Self::F32 => Float32,
            Self::F64 => Float64,
            Self::Void | Self::V128 | Self::V256 | Self::Tuple => Invalid,
        }
        .ty()
    }
}
