//! Makes random functions that always end, with the shapes that the passes look for.

use fastrand::Rng;
use ir::{
    Abi, Attrs, Bounds, Cond, Cursor, ExitKind, Frame, Function, Op, Origin, Sym, SymKind, Ty, Value, Var, Variables,
};
use types::{Basic, Type};

const INTEGERS: [Ty; 4] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64];
const CONDS: [Cond; 6] = [Cond::Eq, Cond::Ne, Cond::Lt, Cond::Le, Cond::Below, Cond::BelowEq];
pub(crate) const PARAMS: usize = 4;

/// Mostly small numbers, and those next to a power of two.
pub(crate) fn number(rng: &mut Rng) -> i64 {
    match rng.u8(..8) {
        0..4 => rng.i64(-3..12),
        4 => rng.i64(..) >> rng.u32(..64),
        5 => (1i64 << rng.u32(..64)).wrapping_add(rng.i64(-2..2)),
        _ => (-1i64 << (8 * (1 << rng.u32(..4)) - 1)).wrapping_add(rng.i64(-3..3)),
    }
}

/// A function of a buffer and [`PARAMS`] numbers, that returns as many.
pub(crate) fn function(rng: &mut Rng) -> Function {
    let sym = Sym::new(SymKind::Extern { name: "f".into(), abi: Abi::Internal });
    let frame =
        Frame { func: sym, files: &[], pos: Default::default(), wrapper: false, unpreemptible: false, call: None };
    let numbers = vec![Basic::Int64.ty(); PARAMS];
    let sig = Type::func([vec![Basic::UnsafePointer.ty()], numbers.clone()].concat(), numbers);
    let mut func = Function::new(frame, sig, Attrs::default());
    let params = func[Function::ENTRY].params.clone();
    let usual = if rng.bool() { Ty::I64 } else { INTEGERS[rng.usize(..4)] };
    let mut this = Generator {
        rng,
        c: Cursor::new(&mut func, Function::ENTRY),
        vars: Variables::default(),
        state: Vec::new(),
        objects: Vec::new(),
        usual,
    };
    for &param in &params[1..] {
        let (var, value) = (this.vars.declare(usual), this.c.resize(param, usual, true));
        this.vars.set(Function::ENTRY, var, value);
        this.state.push(var);
    }
    let local = this.c.emit(Op::New { ty: object_type(), origin: Origin::Expression }, Ty::Ptr, &[]);
    this.objects = vec![params[0], this.c.offset(params[0], 32), local];
    this.statements(3);
    let results: Vec<_> = (0..PARAMS).map(|index| this.variable(index, Ty::I64)).collect();
    this.c.exit(ExitKind::Return, &results, []);
    this.vars.finish(&mut func);
    func
}

fn object_type() -> Type {
    Basic::Int64.ty().array(4)
}

struct Generator<'a> {
    rng: &'a mut Rng,
    c: Cursor<'a>,
    vars: Variables,
    state: Vec<Var>,
    /// The addresses of 32 bytes each.
    objects: Vec<Value>,
    usual: Ty,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn variable(&mut self, index: usize, ty: Ty) -> Value {
        let value = self.vars.get(self.c.func, self.c.block, self.state[index]);
        self.c.resize(value, ty, self.rng.bool())
    }

    fn panic_if(&mut self, condition: Value) {
        self.c.loc.pos.line += 1;
        self.c.effect(Op::PanicIf(self.c.func.sym()), &[condition]);
    }

    /// An address with room for 8 bytes.
    fn address(&mut self) -> (Value, i32) {
        let object = self.objects[self.rng.usize(..3)];
        if self.rng.u8(..6) != 0 {
            return (object, 8 * self.rng.i32(0..4));
        }
        let index = self.expression(Ty::I64, 1);
        let index = self.c.binary_imm(Op::And, index, 15);
        (self.c.binary(Op::PtrAdd, object, index), self.rng.i32(0..8))
    }

    fn condition(&mut self) -> Value {
        let (x, y, cond) = (self.expression(self.usual, 1), self.expression(self.usual, 1), self.pick(&CONDS));
        let holds = self.c.cmp(cond, x, y);
        if self.rng.u8(..4) == 0 { self.c.not(holds) } else { holds }
    }

    fn expression(&mut self, ty: Ty, depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..3) == 0 {
            let index = self.rng.usize(..PARAMS);
            return if self.rng.u8(..3) == 0 { self.c.int(ty, number(self.rng)) } else { self.variable(index, ty) };
        }
        let (x, y) = (self.expression(ty, depth - 1), self.expression(ty, depth - 1));
        match self.rng.u8(..16) {
            0..3 => self.c.binary_imm(Op::Add, x, number(self.rng)),
            3..7 => {
                let op = self.pick(&[Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor]);
                self.c.binary(op, x, y)
            }
            7..9 => {
                let (op, zero) = (self.pick(&[Op::Div, Op::Rem, Op::UDiv, Op::URem]), self.c.cmp_imm(Cond::Eq, y, 0));
                self.panic_if(zero);
                self.c.binary(op, x, y)
            }
            9..11 => {
                let (op, in_range) =
                    (self.pick(&[Op::Shl, Op::Shr, Op::Sar]), self.c.cmp_imm(Cond::Below, y, ty.bits().into()));
                let (shifted, zero) = (self.c.binary(op, x, y), self.c.int(ty, 0));
                self.c.select(in_range, shifted, zero)
            }
            11 => {
                let op = self.pick(&[Op::Neg, Op::Not, Op::BitLen, Op::TrailingZeros]);
                self.c.unary(op, x)
            }
            12 => {
                let cond = self.pick(&CONDS);
                let first = self.c.cmp(cond, x, y);
                self.c.select(first, x, y)
            }
            13 => {
                let other = self.pick(&INTEGERS);
                let value = self.expression(other, depth - 1);
                self.c.resize(value, ty, self.rng.bool())
            }
            14 => {
                let (address, offset) = self.address();
                self.c.load(ty, address, offset)
            }
            _ => {
                let ((address, offset), count, swapped) =
                    (self.address(), self.rng.i32(1..=ty.bytes() as i32), self.rng.bool());
                (0..count).fold(self.c.int(ty, 0), |whole, index| {
                    let byte = self.c.load(Ty::I8, address, offset + index);
                    let byte = self.c.resize(byte, ty, false);
                    let byte =
                        self.c.binary_imm(Op::Shl, byte, (8 * if swapped { count - 1 - index } else { index }).into());
                    self.c.binary(Op::Or, whole, byte)
                })
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(1..4) {
            match self.rng.u8(..if depth == 0 { 8 } else { 14 }) {
                0..4 => {
                    let depth = self.rng.u32(..4);
                    let value = self.expression(self.usual, depth);
                    self.vars.set(self.c.block, self.state[self.rng.usize(..PARAMS)], value);
                }
                4 => {
                    let (index, limit) = (self.expression(Ty::I64, 1), self.expression(Ty::I64, 1));
                    let (kind, negative) =
                        (self.pick(&[Bounds::Index, Bounds::SliceLen]), self.c.cmp_imm(Cond::Lt, limit, 0));
                    self.panic_if(negative);
                    self.c.loc.pos.line += 1;
                    self.c.effect(Op::BoundsCheck { kind, signed: true }, &[index, limit]);
                }
                5..8 => self.write(),
                8..12 => self.branch(depth - 1),
                _ => self.repeat(depth - 1),
            }
        }
    }

    fn write(&mut self) {
        let (value, (address, offset)) = (self.expression(self.usual, 1), self.address());
        let (to, from) = (self.objects[self.rng.usize(..3)], self.objects[self.rng.usize(..3)]);
        match self.rng.u8(..8) {
            0 => self.c.zero(object_type(), to),
            1 => self.c.copy(object_type(), to, from),
            2 | 3 => {
                let (count, swapped) = (self.rng.i32(1..=self.usual.bytes() as i32), self.rng.bool());
                for index in 0..count {
                    let byte =
                        self.c.binary_imm(Op::Shr, value, (8 * if swapped { count - 1 - index } else { index }).into());
                    let byte = self.c.resize(byte, Ty::I8, false);
                    self.c.store(address, offset + index, byte);
                }
            }
            _ => self.c.store(address, offset, value),
        }
    }

    fn branch(&mut self, depth: u32) {
        let (condition, blocks, done) =
            (self.condition(), [self.c.new_block(), self.c.new_block()], self.c.new_block());
        self.c.branch(condition, blocks[0], blocks[1]);
        for block in blocks {
            self.c.block = block;
            if self.rng.u8(..3) != 0 {
                self.statements(depth);
            }
            self.c.jump(done, &[]);
        }
        self.c.block = done;
    }

    /// A loop over one of the variables, cut short by a second counter.
    fn repeat(&mut self, depth: u32) {
        let ((head, fuel), done, start) = (self.c.join_block(&[Ty::I64]), self.c.new_block(), self.c.word(5));
        self.c.enter(head, &[start]);
        let (index, cond) = (self.rng.usize(..PARAMS), self.pick(&CONDS));
        let (counter, limit) = (self.variable(index, self.usual), self.expression(self.usual, 0));
        let more = if self.rng.bool() { self.c.cmp(cond, counter, limit) } else { self.c.cmp(cond, limit, counter) };
        self.c.jump_unless(more, done, &[]);
        let spent = self.c.cmp_imm(Cond::Le, fuel[0], 0);
        self.c.jump_if(spent, done, &[]);
        self.statements(depth);
        let (counter, step) = (self.variable(index, self.usual), self.pick(&[1, 1, -1, 2, -3]));
        let next = self.c.binary_imm(Op::Add, counter, step);
        self.vars.set(self.c.block, self.state[index], next);
        let left = self.c.binary_imm(Op::Sub, fuel[0], 1);
        self.c.jump(head, &[left]);
        self.c.block = done;
    }
}
