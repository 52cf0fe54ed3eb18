//! Fuses `x*y + z`, on processors that are known to have the instruction.
//!
//! The language allows this wherever no conversion rounds the product, and it changes results, so the choice follows
//! gc's: sums only, never differences, and not where gc would rather take an operand straight from memory.

use ir::{Block, Cfg, Dominators, Effect, Function, Loops, Op, SecondaryMap, Value};

/// Where an instruction is: its block, and how many checks, writes and calls precede it there.
type Stretch = (Block, u32);

struct Survey {
    uses: SecondaryMap<Value, u32>,
    stretches: SecondaryMap<Value, Option<Stretch>>,
    loops: Loops,
}

/// Runs before lowering, which removes [`Op::Rounded`].
pub fn fuse_multiply_adds(func: &mut Function) {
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
