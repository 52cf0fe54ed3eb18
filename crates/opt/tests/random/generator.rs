//! Makes random functions, with the shapes that the passes look for.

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
        elements: Vec::new(),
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
    /// Inside a loop over arrays, what it has read. Expressions then use these and no variables.
    elements: Vec<Value>,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn variable(&mut self, index: usize, ty: Ty) -> Value {
        let value = match self.elements.len() {
            0 => self.vars.get(self.c.func, self.c.block, self.state[index]),
            count => self.elements[self.rng.usize(..count)],
        };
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
        let choice =
            if self.elements.is_empty() { self.rng.u8(..16) } else { self.pick(&[0, 3, 3, 3, 9, 11, 12, 13, 13]) };
        match choice {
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
                let op = self.pick(
                    &[Op::Neg, Op::Not, Op::BitLen, Op::TrailingZeros][..if self.elements.is_empty() { 4 } else { 2 }],
                );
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
            match self.rng.u8(..if depth == 0 { 8 } else { 17 }) {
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
                12..14 => self.repeat(depth - 1),
                _ => self.sweep(),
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

    /// A number up to `mask` that the optimizer cannot know, or now and then one that it can.
    fn small(&mut self, mask: i64) -> Value {
        let value = if self.rng.u8(..6) == 0 { self.c.word(self.rng.i64(0..8)) } else { self.expression(Ty::I64, 0) };
        self.c.binary_imm(Op::And, value, mask)
    }

    /// A counted loop over arrays that may overlap, and may be too short.
    fn sweep(&mut self) {
        let ty = if self.rng.bool() { Ty::I64 } else { self.pick(&INTEGERS) };
        let arrays = [(); 3].map(|()| {
            let (distance, offset) = (self.pick(&[0, 0, 300, 700]), self.small(15));
            let start = self.c.binary_imm(Op::Add, offset, distance);
            let most_cut = self.pick(&[7, 7, 63]);
            let (cut, full) = (self.small(most_cut), self.c.word(140));
            let element = if self.rng.bool() { self.usual } else { self.pick(&INTEGERS) };
            (self.c.binary(Op::PtrAdd, self.objects[0], start), self.c.binary(Op::Sub, full, cut), element)
        });
        let (step, low, high) = (self.pick(&[1, 1, 1, 1, 2, 3, -1]), self.small(3), self.small(127));
        let (low, high, invariant) =
            (self.c.resize(low, ty, true), self.c.resize(high, ty, true), self.expression(self.usual, 0));
        let ((head, index), done) = (self.c.join_block(&[ty]), self.c.new_block());
        self.c.enter(head, &[if step > 0 { low } else { high }]);
        let cond = self.pick(&[Cond::Lt, Cond::Lt, Cond::Le, Cond::Below, Cond::Ne][..if step == 1 { 5 } else { 4 }]);
        let more = if step > 0 { self.c.cmp(cond, index[0], high) } else { self.c.cmp(cond, low, index[0]) };
        self.c.jump_unless(more, done, &[]);

        let wide = self.c.resize(index[0], Ty::I64, self.rng.bool());
        self.elements = vec![invariant, index[0]];
        for round in 0..self.rng.u8(2..5) {
            let ((array, len, element), shift) = (self.pick(&arrays), self.pick(&[0, 0, 0, 1, 2, -1]));
            let at =
                if self.rng.u8(..8) == 0 { self.c.word(shift + 1) } else { self.c.binary_imm(Op::Add, wide, shift) };
            self.c.loc.pos.line += 1;
            self.c.effect(Op::BoundsCheck { kind: Bounds::Index, signed: true }, &[at, len]);
            let offset = self.c.binary_imm(Op::Mul, at, element.bytes().into());
            let address = self.c.binary(Op::PtrAdd, array, offset);
            if round == 0 || self.rng.bool() {
                let loaded = self.c.load(element, address, 0);
                self.elements.extend([loaded; 3]);
            } else {
                let value = self.maybe(element, None);
                self.c.store(address, 0, value);
            }
        }
        if self.rng.bool() {
            let var = self.state[self.rng.usize(..PARAMS)];
            let old = self.vars.get(self.c.func, self.c.block, var);
            let new = self.maybe(self.usual, Some(old));
            self.vars.set(self.c.block, var, new);
        }
        self.elements.clear();
        let next = self.c.binary_imm(Op::Add, index[0], step);
        self.c.jump(head, &[next]);
        self.c.block = done;
    }

    /// A value that may depend on a branch or two; with an accumulator, that combined with one.
    fn maybe(&mut self, ty: Ty, accumulator: Option<Value>) -> Value {
        let (join, merged) = self.c.join_block(&[ty]);
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let (condition, early) = (self.condition(), accumulator.unwrap_or_else(|| self.expression(ty, 1)));
            self.c.jump_if(condition, join, &[early]);
        }
        let (mut value, op) =
            (self.expression(ty, 2), self.pick(&[Op::Add, Op::Sub, Op::Xor, Op::Or, Op::And, Op::Select]));
        if let Some(old) = accumulator {
            let cond = self.pick(&CONDS);
            let keeps = self.c.cmp(cond, old, value);
            value = if op == Op::Select { self.c.select(keeps, old, value) } else { self.c.binary(op, old, value) };
        }
        self.c.enter(join, &[value]);
        merged[0]
    }
}
