//! Generated programs with loops, tables, calls and more live values than registers, against the interpreter.

use ir::{Block, Callee, Cond, Cursor, Edge, ExitKind, Function, Op, Ty, Value, Var, Variables};

use crate::harness::{Image, Random, code, function, levels, signature, typed};
use crate::model;

const TYPES: [Ty; 6] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::I64, Ty::F64];

/// More integers than there are argument registers.
fn callee_params() -> Vec<Ty> {
    TYPES.repeat(3)
}

/// Mixes its arguments, and so overwrites every register that carries one.
fn callee() -> Function {
    typed("mix", signature(&callee_params(), &callee_params()), |c, params| {
        let partners = params.iter().cycle().skip(TYPES.len());
        params.iter().zip(partners).map(|(&x, &y)| c.binary(Op::Sub, x, y)).collect()
    })
}

struct Generator<'c, 'a> {
    c: &'c mut Cursor<'a>,
    random: Random,
    variables: Variables,
    all: Vec<(Var, Ty)>,
    array: Value,
    /// Where a statement may jump out to.
    exits: Vec<Block>,
}

impl Generator<'_, '_> {
    fn variable(&mut self, ty: Ty) -> Var {
        let candidates: Vec<Var> = self.all.iter().filter(|known| known.1 == ty).map(|known| known.0).collect();
        self.random.pick(&candidates)
    }

    fn get(&mut self, var: Var) -> Value {
        self.variables.get(self.c.func, self.c.block, var)
    }

    fn element(&mut self) -> (Value, i32) {
        let index = self.expression(Ty::I64, 0);
        let index = self.c.binary_imm(Op::And, index, 3);
        let index = self.c.binary_imm(Op::Add, index, self.random.pick(&[0, 1]));
        let offset = self.c.binary_imm(Op::Mul, index, self.random.pick(&[1, 2, 8, 12]));
        (self.c.binary(Op::PtrAdd, self.array, offset), self.random.pick(&[0, 8]))
    }

    fn condition(&mut self) -> Value {
        let ty = self.random.pick(&TYPES);
        let (x, y) = (self.expression(ty, 1), self.expression(ty, 0));
        self.c.cmp(self.random.pick(&[Cond::Ne, Cond::Lt, Cond::Le]), x, y)
    }

    fn expression(&mut self, ty: Ty, depth: u32) -> Value {
        let choice = if depth == 0 { 0 } else { self.random.below(12) };
        match choice {
            1 if ty.is_float() => self.c.func.float(ty, self.random.pick(&[0.0, 0.5, -3.0])),
            1 => self.c.int(ty, self.random.pick(&[0, 1, -1, 255, 0x1234_5678_9abc])),
            2 => {
                let (condition, x, y) = (self.condition(), self.expression(ty, depth - 1), self.expression(ty, 0));
                self.c.select(condition, x, y)
            }
            3 | 4 => {
                let from = if ty.is_float() { Ty::I32 } else { self.random.pick(&TYPES[..4]) };
                let x = self.expression(from, depth - 1);
                if ty.is_float() { self.c.emit(Op::IntToFloat, ty, &[x]) } else { self.c.resize(x, ty, choice == 3) }
            }
            5 if ty.is_int() => {
                let (address, offset) = self.element();
                self.c.load(ty, address, offset)
            }
            6 if ty.is_int() => {
                let (x, y) = (self.expression(ty, depth - 1), self.expression(ty, depth - 1));
                let op = self.random.pick(&[Op::Shl, Op::Shr, Op::Sar, Op::RotateLeft, Op::Div, Op::URem]);
                let y = self.c.binary_imm(Op::And, y, i64::from(ty.bits()) - 1);
                let y = if matches!(op, Op::Div | Op::URem) { self.c.binary_imm(Op::Or, y, 1) } else { y };
                self.c.binary(op, x, y)
            }
            7.. => {
                let ops = [Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::And, Op::Or];
                let op = self.random.pick(&ops[..if ty.is_float() { 2 } else { 6 }]);
                let (x, y) = (self.expression(ty, depth - 1), self.expression(ty, depth - 1));
                self.c.binary(op, x, y)
            }
            _ => {
                let var = self.variable(ty);
                self.get(var)
            }
        }
    }

    fn assign(&mut self, value: Value) {
        let var = self.variable(self.c.ty(value));
        self.variables.set(self.c.block, var, value);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..=self.random.below(4) {
            let ty = self.random.pick(&TYPES);
            match self.random.below(if depth == 0 { 7 } else { 12 }) {
                0 => {
                    let args: Vec<Value> = callee_params().into_iter().map(|ty| self.expression(ty, 0)).collect();
                    let results = self.c.call_scalars(Callee::Static(code("mix")), &args, &callee_params());
                    let kept = self.random.pick(&results);
                    self.assign(kept);
                }
                1 if ty.is_int() => {
                    let ((address, offset), x) = (self.element(), self.expression(ty, 1));
                    let old = self.c.load(ty, address, offset);
                    let new = self.c.binary(self.random.pick(&[Op::Add, Op::Sub, Op::Xor, Op::Mul]), old, x);
                    self.c.store(address, offset, new);
                }
                2 => {
                    let (condition, exit) = (self.condition(), self.random.pick(&self.exits));
                    self.c.jump_unless(condition, exit, &[]);
                }
                3 => {
                    let value = self.expression(ty, 0);
                    self.c.effect(Op::KeepAlive, &[value]);
                }
                7..=9 => self.alternatives(depth - 1),
                10.. => self.repeat(depth - 1),
                _ => {
                    let value = self.expression(ty, 3);
                    self.assign(value);
                }
            }
        }
    }

    fn alternatives(&mut self, depth: u32) {
        let (first, second, join) = (self.c.new_block(), self.c.new_block(), self.c.new_block());
        self.c.func[second].cold = self.random.below(3) == 0;
        if self.random.below(4) == 0 {
            let index = self.expression(Ty::I64, 1);
            let index = self.c.binary_imm(Op::And, index, 3);
            self.c.exit(ExitKind::Table, &[index], [first, second, join, first].map(|to| Edge::new(to, &[])));
        } else {
            let condition = self.condition();
            self.c.branch(condition, first, second);
        }
        for block in [first, second] {
            self.c.block = block;
            self.statements(depth);
            self.c.enter(join, &[]);
        }
    }

    /// Sometimes with a second way in, which makes the loop irreducible.
    fn repeat(&mut self, depth: u32) {
        let (header, body, exit) = (self.c.new_block(), self.c.new_block(), self.c.new_block());
        let (counter, rounds) = (self.variables.declare(Ty::I64), self.c.word(3));
        self.variables.set(self.c.block, counter, rounds);
        if self.random.below(5) == 0 {
            let condition = self.condition();
            self.c.jump_if(condition, body, &[]);
        }
        self.c.enter(header, &[]);
        let left = self.get(counter);
        let next = self.c.binary_imm(Op::Sub, left, 1);
        self.variables.set(header, counter, next);
        let goes_on = self.c.cmp_imm(Cond::Ne, left, 0);
        self.c.branch(goes_on, body, exit);
        self.c.block = body;
        self.exits.extend([header, exit]);
        self.statements(depth);
        self.exits.truncate(self.exits.len() - 2);
        self.c.jump(header, &[]);
        self.c.block = exit;
    }
}

fn program(seed: u64) -> Function {
    let mut variables = Variables::default();
    let mut func = function(&[Ty::I64; 2], &[Ty::I64; 2], |c, params| {
        let array_type = Ty::I64.go_type().array(8);
        let (array, end) = (c.slot(array_type), c.new_block());
        c.zero(array_type, array);
        let mut all = Vec::new();
        for (ty, index) in TYPES.repeat(1 + seed as usize % 5).into_iter().zip(1..) {
            let mixed = c.binary_imm(Op::Mul, params[index as usize % 2], index * 0x1f3d_5b79);
            let value = if ty.is_float() { c.emit(Op::IntToFloat, ty, &[mixed]) } else { c.resize(mixed, ty, false) };
            all.push((variables.declare(ty), ty));
            variables.set(c.block, all[all.len() - 1].0, value);
        }
        let random = Random(seed);
        let mut generator =
            Generator { c, random, variables: std::mem::take(&mut variables), all, array, exits: vec![end] };
        (0..3).for_each(|_| generator.statements(3));
        generator.c.enter(end, &[]);
        let mut sums = [params[0]; 2];
        for (var, ty) in generator.all.clone() {
            let (value, c) = (generator.get(var), &mut *generator.c);
            let bits =
                if ty.is_float() { c.emit(Op::FloatToInt, Ty::I64, &[value]) } else { c.resize(value, Ty::I64, false) };
            let scaled = c.binary_imm(Op::Mul, sums[0], 31);
            sums[0] = c.binary(Op::Add, scaled, bits);
        }
        for offset in (0..64).step_by(8) {
            let word = generator.c.load(Ty::I64, array, offset);
            sums[1] = generator.c.binary(Op::Sub, word, sums[1]);
        }
        variables = generator.variables;
        sums.into()
    });
    variables.finish(&mut func);
    func.resolve_copies();
    func
}

#[test]
fn generated_programs_agree_with_the_interpreter() {
    let callee = callee();
    for seed in 0..400 {
        let (func, level) = (program(seed), levels()[seed as usize % levels().len()]);
        let image = Image::link(&[&func, &callee], level, &[]);
        let mut random = Random(!seed);
        for _ in 0..8 {
            let args = [random.next(), random.next()];
            let got = image.call(&args).map(|word| word as i64);
            assert_eq!(got[..], model::run(&[&func, &callee], 0, &args), "seed {seed}\n{func}{}", image.listing);
        }
    }
}

#[test]
fn branches_reach_across_any_distance() {
    for length in 20..50 {
        let func = function(&[Ty::I64; 2], &[Ty::I64], |c, params| {
            let (header, carried) = c.join_block(&[Ty::I64; 2]);
            c.enter(header, params);
            let (exit, done) = (c.new_block(), c.cmp_imm(Cond::Eq, carried[1], 0));
            c.jump_if(done, exit, &[]);
            let sum = (0..length).fold(carried[0], |sum, _| c.binary_imm(Op::Add, sum, 2));
            let left = c.binary_imm(Op::Sub, carried[1], 1);
            c.jump(header, &[sum, left]);
            c.block = exit;
            vec![carried[0]]
        });
        assert_eq!(Image::of(&func, 1).call(&[1, 5])[0], 1 + 10 * length);
    }
}
