//! Local rewrites and value numbering, in one walk down the dominator tree.
//!
//! An instruction's operands are final when it is reached. The rules run until none applies; then an instruction that
//! equals one that dominates it is replaced by that one, and a check that a dominating check has made is dropped.

mod arithmetic;
mod compare;
mod divide;
pub(crate) mod evaluate;
mod memory;
mod pattern;
mod rules;

use base::HashMap;
use ir::{Block, Callee, Cfg, Dominators, Effect, ExitKind, Function, Helper, Inst, Loc, Op, Ty, Value};

pub(crate) use compare::{decide, is_never_nil};

use crate::Program;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// Escape analysis and range analysis are still to come, so casts and divisions keep their form.
    Early,
    Late,
}

/// Returns whether a branch has been decided.
pub(crate) fn run(func: &mut Function, program: &dyn Program, phase: Phase) -> bool {
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let known = HashMap::with_capacity_and_hasher(func.values.len() / 4, Default::default());
    let mut this = Rewriter {
        func,
        program,
        phase,
        dom: &dom,
        known,
        block: Function::ENTRY,
        loc: Loc::default(),
        out: Vec::new(),
        rule: "",
    };
    let mut decided = false;
    for &block in &dom.preorder {
        decided |= this.rewrite_block(block);
    }
    decided
}

struct Rewriter<'a> {
    func: &'a mut Function,
    program: &'a dyn Program,
    phase: Phase,
    dom: &'a Dominators,
    /// The latest instruction of each form. In preorder, no earlier one can dominate a block that this does not.
    known: HashMap<(Op, Ty, [Option<Value>; 3]), (Value, Block)>,
    block: Block,
    loc: Loc,
    out: Vec<Value>,
    /// The rule being applied, for those who ask why.
    rule: &'static str,
}

/// What a rule has made of an instruction.
enum Outcome {
    /// Another value stands for it.
    Same(Value),
    /// It has a new form, to which more rules may apply.
    Changed,
    /// A check that cannot fail.
    Needless,
}

impl Rewriter<'_> {
    fn rewrite_block(&mut self, block: Block) -> bool {
        self.block = block;
        let mut insts = std::mem::take(&mut self.func[block].insts);
        let mut ends = false;
        for &inst in &insts {
            self.func.resolve_args(inst);
            self.loc = self.func[inst].loc;
            if let Some(other) = self.place(inst).filter(|&other| other != inst) {
                self.func.replace(inst, other);
            } else if compare::always_fails(self.func, inst) {
                ends = true;
                break;
            }
        }
        insts.clear();
        self.func[block].insts = std::mem::replace(&mut self.out, insts);
        if ends {
            // The blocks after this one are visited still, and find the operands that they name unchanged.
            return !std::mem::take(&mut self.func[block].exit).edges.is_empty();
        }
        self.func.resolve_exit(block);
        self.rewrite_exit(block)
    }

    fn rewrite_exit(&mut self, block: Block) -> bool {
        let (ExitKind::Branch | ExitKind::Table, &[operand]) =
            (self.func[block].exit.kind, &self.func[block].exit.args[..])
        else {
            return false;
        };
        let (constant, negated) = (self.func.as_const(operand), self.with_constant(operand, Op::Xor));
        let exit = &mut self.func[block].exit;
        let taken = match (exit.kind, constant, negated) {
            (ExitKind::Branch, Some(holds), _) => usize::from(holds == 0),
            (ExitKind::Table, Some(index), _) if (index as usize) < exit.edges.len() => index as usize,
            (ExitKind::Branch, _, Some((inner, 1))) => {
                exit.args[0] = inner;
                exit.edges.swap(0, 1);
                return false;
            }
            _ => return false,
        };
        self.func.keep_only_edge(block, taken);
        true
    }

    /// Rewrites an instruction and appends it if it is needed. Returns the value that stands for it, if any does.
    fn place(&mut self, inst: Value) -> Option<Value> {
        while let Some(outcome) = self.apply_rules(inst) {
            self.func.explain(inst, |_| self.rule.to_owned());
            match outcome {
                Outcome::Same(other) => return Some(other),
                Outcome::Needless => return None,
                Outcome::Changed => {}
            }
        }
        let data = &self.func[inst];
        let repeatable = match data.op.effect() {
            Effect::Pure | Effect::Guarded => {
                data.ty != Ty::Tuple && !matches!(data.op, Op::Result(_) | Op::Vector(..))
            }
            Effect::Checks => data.ty == Ty::Void,
            _ => false,
        };
        if repeatable {
            let key = (data.op, data.ty, [0, 1, 2].map(|index| data.args.get(index).copied()));
            let entry = self.known.entry(key).or_insert((inst, self.block));
            if entry.0 != inst && self.dom.dominates(entry.1, self.block) {
                let (earlier, has_value) = (entry.0, data.ty != Ty::Void);
                self.func.explain(inst, |_| format!("repeats {earlier}"));
                return has_value.then_some(earlier);
            }
            *entry = (inst, self.block);
        }
        self.out.push(inst);
        Some(inst)
    }

    fn apply_rules(&mut self, inst: Value) -> Option<Outcome> {
        if let Some(bits) = evaluate::constant(self.func, inst, |arg| self.func.as_const(arg)) {
            self.rule = "constant operands";
            return self.constant(inst, bits);
        }
        let data = &self.func[inst];
        if data.op.is_commutative() && !data.ty.is_float() {
            // Constants go right; otherwise any fixed order lets equal values be found.
            let rank =
                |value: Value| (matches!(self.func[value].op, Op::Const(_)), self.func[value].op.is_constant(), value);
            if rank(data.args[0]) > rank(data.args[1]) {
                self.func[inst].args.swap(0, 1);
            }
        }
        let op = self.func[inst].op;
        let (outcome, rule) = match op {
            Op::Copy => (Some(Outcome::Same(self.func[inst].args[0])), "a copy"),
            Op::Vector(..) => return None,
            Op::Select => (self.select(inst), "a simpler choice"),
            Op::NilCheck | Op::BoundsCheck { .. } | Op::PanicIf(_) | Op::Assume => (self.check(inst), "always holds"),
            Op::Call { .. } if self.compares_with_itself(inst) => (Some(Outcome::Needless), "memory equals itself"),
            Op::Result(_) if self.compares_with_itself(self.func[inst].args[0]) => {
                (self.constant(inst, 1), "memory equals itself")
            }
            Op::Call { .. } => (self.memory(inst), "a known target"),
            Op::Load { .. }
            | Op::Store { .. }
            | Op::Move { .. }
            | Op::Zero { .. }
            | Op::PtrAdd
            | Op::PtrToInt
            | Op::IntToPtr
            | Op::KeepAlive => (self.memory(inst), "a known address or offset"),
            _ if self.func[inst].ty.is_float() => (self.float(inst), "the same bits for less work"),
            _ if let Some(outcome) = self.algebra(inst) => return Some(outcome),
            Op::Cmp(cond) => (self.compare(inst, cond), "a simpler comparison"),
            Op::Div | Op::UDiv | Op::Rem | Op::URem => (self.divide(inst), "division by a constant"),
            _ => (self.arithmetic(inst), "a simpler form"),
        };
        self.rule = rule;
        outcome
    }

    /// As generic code does with a string, to test for NaN.
    fn compares_with_itself(&self, call: Value) -> bool {
        let Inst { op, args, .. } = &self.func[call];
        matches!(op, Op::Call { callee: Callee::Helper(Helper::Memequal), .. }) && args[0] == args[1]
    }

    // What rules are written with.

    /// A new instruction before the one being rewritten.
    fn emit(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let inst = self.func.make(op, ty, args, self.loc);
        self.place(inst).unwrap_or(inst)
    }

    fn binary(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.emit(op, self.func[x].ty, &[x, y])
    }

    fn binary_imm(&mut self, op: Op, x: Value, y: i64) -> Value {
        let y = self.func.int(self.func[x].ty, y);
        self.binary(op, x, y)
    }

    fn constant(&mut self, inst: Value, bits: i64) -> Option<Outcome> {
        Some(Outcome::Same(self.func.int(self.func[inst].ty, bits)))
    }

    fn becomes(&mut self, inst: Value, op: Op, args: &[Value]) -> Option<Outcome> {
        (self.func[inst].op, self.func[inst].args) = (op, args.into());
        Some(Outcome::Changed)
    }

    fn becomes_imm(&mut self, inst: Value, op: Op, x: Value, y: i64) -> Option<Outcome> {
        let y = self.func.int(self.func[x].ty, y);
        self.becomes(inst, op, &[x, y])
    }

    fn operand(&self, value: Value, op: Op) -> Option<Value> {
        (self.func[value].op == op).then(|| self.func[value].args[0])
    }

    fn operands(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        (self.func[value].op == op).then(|| (self.func[value].args[0], self.func[value].args[1]))
    }

    /// Matches `x op constant`.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        self.operands(value, op).and_then(|(x, y)| Some((x, self.func.as_const(y)?)))
    }
}
