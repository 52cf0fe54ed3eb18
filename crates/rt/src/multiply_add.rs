//! Fuses `x*y + z`, on processors that are known to have the instruction.
//!
//! The language allows this wherever no conversion rounds the product, and it changes results, so the choice follows
//! gc's for the processor.

use ir::{Block, Cfg, Cursor, Dominators, Effect, Function, Fusion, Loops, Op, SecondaryMap, Value};

/// Where an instruction is: its block, and how many checks, writes and calls precede it there.
type Stretch = (Block, u32);

struct Survey {
    uses: SecondaryMap<Value, u32>,
    stretches: SecondaryMap<Value, Option<Stretch>>,
    loops: Loops,
}

/// Runs before lowering, which removes [`Op::Rounded`].
pub fn fuse_multiply_adds(func: &mut Function, fusion: Fusion) {
    match fusion {
        Fusion::Never => {}
        Fusion::SomeSums => fuse_some_sums(func),
        Fusion::SumsAndDifferences => func.blocks.keys().for_each(|block| fuse_sums_and_differences(func, block)),
    }
}

/// Of two products, one that is not negated is fused if there is one, and otherwise the second.
fn fuse_sums_and_differences(func: &mut Function, block: Block) {
    let is_sum = |func: &Function, inst: Value| matches!(func[inst].op, Op::Add | Op::Sub) && func[inst].ty.is_float();
    if !func[block].insts.iter().any(|&inst| is_sum(func, inst)) {
        return;
    }
    let mut c = Cursor::new(func, block);
    for inst in std::mem::take(&mut c.func[block].insts) {
        let sides = [1, 0].into_iter().filter(|_| is_sum(c.func, inst));
        let products = sides.filter_map(|side| Some((side, signed_product(c.func, c.func[inst].args[side])?)));
        if let Some((side, ([x, y], is_negated))) = products.min_by_key(|(_, (_, is_negated))| *is_negated) {
            c.loc = c.func[inst].loc;
            let (subtracts, addend) = (c.func[inst].op == Op::Sub, c.func[inst].args[1 - side]);
            let x = if is_negated != (subtracts && side == 1) { c.unary(Op::Neg, x) } else { x };
            let addend = if subtracts && side == 0 { c.unary(Op::Neg, addend) } else { addend };
            (c.func[inst].op, c.func[inst].args) = (Op::FusedMulAdd, [x, y, addend][..].into());
        }
        c.func[block].insts.push(inst);
    }
}

/// The factors of a product without their negations, and whether the value is the negative of their product.
fn signed_product(func: &Function, value: Value) -> Option<([Value; 2], bool)> {
    let mut is_negated = false;
    let mut unsigned = |value: Value| {
        is_negated ^= func[value].op == Op::Neg;
        if func[value].op == Op::Neg { func[value].args[0] } else { value }
    };
    let product = &func[unsigned(value)];
    let factors = (product.op == Op::Mul).then(|| [0, 1].map(|side| unsigned(product.args[side])))?;
    Some((factors, is_negated))
}

fn fuse_some_sums(func: &mut Function) {
    let is_sum = |&inst: &Value| func[inst].op == Op::Add && func[inst].ty.is_float();
    let sums = Vec::from_iter(func.insts().filter(is_sum));
    if sums.is_empty() {
        return;
    }
    let survey = Survey::new(func);
    for sum in sums {
        let (left, right) = (func[sum].args[0], func[sum].args[1]);
        let fuses = |&(product, _): &(Value, Value)| func[product].op == Op::Mul && !survey.reads_memory(func, product);
        if let Some((product, addend)) = [(left, right), (right, left)].into_iter().find(fuses)
            && !survey.reads_memory(func, sum)
        {
            func[sum].args = func[product].args.iter().copied().chain([addend]).collect();
            func[sum].op = Op::FusedMulAdd;
        }
    }
}

impl Survey {
    fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let mut survey = Self { uses: SecondaryMap::new(), stretches: SecondaryMap::new(), loops };
        for &block in &cfg.order {
            let mut effects = 0;
            for &value in func[block].params.iter().chain(&func[block].insts) {
                let op = func[value].op;
                effects += u32::from(matches!(op.effect(), Effect::Checks | Effect::Writes) && op != Op::NilCheck);
                survey.stretches[value] = Some((block, effects));
                func[value].args.iter().for_each(|&arg| survey.uses[arg] += 1);
            }
            func[block].exit.uses().for_each(|value| survey.uses[value] += 1);
        }
        survey
    }

    /// Whether one operand is loaded for this instruction alone, and the other may be overwritten by the result.
    fn reads_memory(&self, func: &Function, inst: Value) -> bool {
        let loop_of = |value: Value| self.stretches[value].map(|(block, _)| self.loops.innermost(block));
        let (x, y) = (func[inst].args[0], func[inst].args[1]);
        [(x, y), (y, x)].into_iter().any(|(load, other)| {
            matches!(func[load].op, Op::Load { .. })
                && self.stretches[load] == self.stretches[inst]
                && self.uses[load] == 1
                && self.uses[other] == 1
                && loop_of(other).unwrap_or_default() == loop_of(inst).unwrap_or_default()
        })
    }
}
