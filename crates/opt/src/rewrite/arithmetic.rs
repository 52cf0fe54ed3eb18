//! Applies the rules of algebra, and has those that the notation cannot express: changes of width, and floats.

use ir::{Cond, Op, Ty, Value};

use super::Outcome::Same;
use super::pattern::{self, Bindings, Term};
use super::{Outcome, Rewriter, evaluate};

impl Rewriter<'_> {
    pub(super) fn algebra(&mut self, inst: Value) -> Option<Outcome> {
        let ty = self.func[*self.func[inst].args.first()?].ty;
        let (rule, bound) = pattern::find(self.func, inst, ty).filter(|_| ty.is_int())?;
        self.rule = rule.text;
        match &rule.result {
            Term::Apply(op, terms) if rule.result.fold(ty, &bound).is_none() => {
                let args: ir::Values = terms.iter().map(|term| self.build(term, ty, &bound)).collect();
                self.rule = rule.text;
                self.becomes(inst, *op, &args)
            }
            term => Some(Same(self.build(term, ty, &bound))),
        }
    }

    fn build(&mut self, term: &Term, ty: Ty, bound: &Bindings) -> Value {
        match (term.fold(ty, bound), term) {
            (Some(bits), _) => self.func.int(ty, bits),
            (_, &Term::Variable(at)) if let Some(value) = bound.variables[at] => value,
            (_, Term::Apply(op, terms)) => {
                let args: ir::Values = terms.iter().map(|term| self.build(term, ty, bound)).collect();
                self.emit(*op, ty, &args)
            }
            _ => unreachable!("a rule's result names only what its pattern binds"),
        }
    }

    pub(super) fn arithmetic(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty) = (self.func[inst].op, self.func[inst].ty);
        match self.func[inst].args[..] {
            [x] => self.unary(inst, op, ty, x),
            [x, y] => self.by_constant(inst, op, x, self.func.as_const(y)?),
            _ => None,
        }
    }

    fn unary(&mut self, inst: Value, op: Op, ty: Ty, x: Value) -> Option<Outcome> {
        let (inner, source) = (self.func[x].op, self.func[x].args.first().copied());
        match (op, inner) {
            (Op::Bitcast, Op::Bitcast) | (Op::ByteSwap, Op::ByteSwap) => source.map(Same),
            (Op::SignExtend, Op::SignExtend)
            | (Op::SignExtend | Op::ZeroExtend, Op::ZeroExtend)
            | (Op::Truncate, Op::Truncate) => self.becomes(inst, inner, &[source?]),
            (Op::Truncate, Op::SignExtend | Op::ZeroExtend) => match self.func[source?].ty.bytes().cmp(&ty.bytes()) {
                std::cmp::Ordering::Equal => source.map(Same),
                std::cmp::Ordering::Less => self.becomes(inst, inner, &[source?]),
                std::cmp::Ordering::Greater => self.becomes(inst, Op::Truncate, &[source?]),
            },
            (Op::Truncate, Op::And) if self.with_constant(x, Op::And).is_some_and(|(_, mask)| ty.wrap(mask) == -1) => {
                self.becomes(inst, Op::Truncate, &[source?])
            }
            _ => None,
        }
    }

    fn by_constant(&mut self, inst: Value, op: Op, x: Value, c: i64) -> Option<Outcome> {
        let ty = self.func[inst].ty;
        match op {
            Op::Xor
                if c == 1
                    && let Op::Cmp(cond) = self.func[x].op =>
            {
                let (a, b) = (self.func[x].args[0], self.func[x].args[1]);
                // With a NaN, neither `a < b` nor `b <= a` holds.
                let exact = !self.func[a].ty.is_float() || matches!(cond, Cond::Eq | Cond::Ne);
                exact.then(|| self.becomes(inst, Op::Cmp(cond.negated_swapped()), &[b, a]))?
            }
            // Such a shift is never used: the value that a `Select` prefers to it is.
            Op::Shl | Op::Shr | Op::Sar if !(0..ty.bits().into()).contains(&c) => self.constant(inst, 0),
            // One type for constant counts, so that equal shifts are found.
            Op::Shl | Op::Shr | Op::Sar if self.func[self.func[inst].args[1]].ty != ty => {
                self.becomes_imm(inst, op, x, c)
            }
            _ => None,
        }
    }

    /// Only rules that give the same bits for every operand that is not a NaN.
    pub(super) fn float(&mut self, inst: Value) -> Option<Outcome> {
        let (op, ty) = (self.func[inst].op, self.func[inst].ty);
        let number = |this: &Self, value: Value| this.func.as_const(value).map(|bits| evaluate::to_float(ty, bits));
        match (op, &self.func[inst].args[..]) {
            (Op::Neg | Op::Bitcast, &[x]) => self.operand(x, op).map(Same),
            (Op::Mul, &[x, y]) if number(self, y) == Some(2.0) => self.becomes(inst, Op::Add, &[x, x]),
            (Op::Mul, &[x, y]) if number(self, x).is_some() && number(self, y).is_none() => {
                self.becomes(inst, op, &[y, x])
            }
            (Op::Div, &[x, y]) => {
                let power_of_two =
                    number(self, y).filter(|c| c.to_bits() << 12 == 0 && (1e-30..1e30).contains(&c.abs()))?;
                let reciprocal = self.func.float(ty, 1.0 / power_of_two);
                self.becomes(inst, Op::Mul, &[x, reciprocal])
            }
            (Op::FloatResize, &[x]) if ty == Ty::F32 && matches!(self.func[x].op, Op::Sqrt | Op::Abs) => {
                let narrow = self.operand(self.func[x].args[0], Op::FloatResize)?;
                self.becomes(inst, self.func[x].op, &[narrow])
            }
            _ => None,
        }
    }
}
