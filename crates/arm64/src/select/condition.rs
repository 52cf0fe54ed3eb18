//! Comparisons and what depends on them. The flags never outlive the code for one operation: each use of a comparison
//! makes it again.

use codegen::FlagEffect;
use codegen::mir::{Operands, add_operand};
use ir::{Bounds, Cond, Op, Ty, Value};
use regalloc2::{Operand, VReg};

use super::integer::{extending, with_number};
use super::{Form, Isel, ZERO, form, size};
use crate::inst::{Inst, Number};
use crate::isa::{Branch, Cc, FIELDS, forms, immediate};

/// Two booleans of which the second is a comparison of integers that `CCMP` can make.
struct Chain {
    first: Value,
    second: (Cond, Value, Value),
    /// Both must hold, and not just one.
    is_conjunction: bool,
}

fn integer_condition(cond: Cond) -> Cc {
    match cond {
        Cond::Eq => Cc::EQ,
        Cond::Ne => Cc::NE,
        Cond::Lt => Cc::LT,
        Cond::Le => Cc::LE,
        Cond::Below => Cc::LO,
        Cond::BelowEq => Cc::LS,
    }
}

fn is_signed(cond: Cond) -> bool {
    matches!(cond, Cond::Lt | Cond::Le)
}

impl Isel<'_, '_> {
    /// Prepares a branch that is taken if a boolean holds, and gives the register that it tests, if any.
    pub(crate) fn branch(&mut self, value: Value) -> (Branch, Option<VReg>) {
        if let Some(inner) = self.negation_of(value) {
            let (branch, tested) = self.branch(inner);
            return (branch.negated(), tested);
        }
        let direct = match self.comparison(value) {
            Some((cond, x, y)) => self.direct_branch(cond, x, y),
            None => self.open_chain(value).is_none().then_some((Branch::if_bit_set(0), value)),
        };
        match direct {
            Some((branch, tested)) => (branch, Some(self.reg(tested))),
            None => (Branch::on(self.flags(value)), None),
        }
    }

    /// A branch on one bit of a value or on all of them, which needs no comparison.
    fn direct_branch(&self, cond: Cond, x: Value, y: Value) -> Option<(Branch, Value)> {
        let (ty, sign) = (self.ty(x), Branch::if_bit_set(self.ty(x).bits() - 1));
        let (if_zero, tested) = match (cond, self.func.as_const(x), self.func.as_const(y)) {
            _ if ty.is_float() => return None,
            (Cond::Lt, _, Some(0)) | (Cond::Le, _, Some(-1)) => return Some((sign, x)),
            (Cond::Le, Some(0), _) | (Cond::Lt, Some(-1), _) => return Some((sign.negated(), y)),
            (Cond::Eq | Cond::Ne, _, Some(0)) => match self.single_bit(x) {
                Some((source, bit)) => (Branch::if_bit_set(bit).negated(), source),
                None if ty.bits() >= 32 || self.is_zero_extended(x) => (Branch::if_zero(size(ty)), x),
                None => return None,
            },
            _ => return None,
        };
        Some((if cond == Cond::Eq { if_zero } else { if_zero.negated() }, tested))
    }

    /// Sets the flags from a boolean, and gives the condition that means true.
    fn flags(&mut self, value: Value) -> Cc {
        match (self.negation_of(value), self.comparison(value), self.open_chain(value)) {
            (Some(inner), ..) => self.flags(inner).negated(),
            (_, Some((cond, x, y)), _) if self.ty(x).is_float() => self.compare_floats(cond, x, y),
            (_, Some((cond, x, y)), _) => self.compare_integers(cond, x, y),
            (_, _, Some(chain)) => self.compare_in_turn(chain),
            _ => self.test_low_bits(value, 1, Cc::NE),
        }
    }

    fn test_low_bits(&mut self, x: Value, count: u32, cc: Cc) -> Cc {
        let mask = immediate::mask((1 << count) - 1, 0).unwrap_or_default();
        let test = self.on_values(forms::with_immediate(forms::TST) | mask, &[x]);
        self.compare(test);
        cc
    }

    fn compare_integers(&mut self, cond: Cond, x: Value, y: Value) -> Cc {
        let (ty, signed, cc) = (self.ty(x), is_signed(cond), integer_condition(cond));
        if matches!(cond, Cond::Eq | Cond::Ne) && self.func.as_const(y) == Some(0) {
            let is_exact = |&[_, mask]: &[Value; 2]| ty.bits() >= 32 || self.func.as_const(mask).is_some();
            if let Some([a, b]) = self.foldable(x, Op::And).filter(is_exact) {
                let test = self.logical(forms::TST | size(ty), a, b);
                self.compare(test);
                return cc;
            } else if ty.bits() < 32 {
                return self.test_low_bits(x, ty.bits(), cc);
            }
        }
        let ordered = if ty.bits() >= 32 { self.commute(x, y) } else { self.constant_last(x, y) };
        let (cc, (x, y)) = (if ordered.0 == x { cc } else { cc.swapped() }, ordered);
        let x = self.widened(x, signed);
        let comparison = match self.widened_constant(y, signed) {
            _ if ty.bits() >= 32 => self.arithmetic(forms::CMP | size(ty), x, y),
            Some(number) => {
                with_number(forms::CMP, x, number).unwrap_or_else(|| form(forms::CMP, &[x, self.number(number)]))
            }
            None if !signed && self.is_zero_extended(y) => form(forms::CMP, &[x, self.reg(y)]),
            None => form(forms::CMP | extending(ty, signed), &[x, self.reg(y)]),
        };
        self.compare(comparison);
        cc
    }

    /// A constant as [`Self::widened`] would have it in a register.
    fn widened_constant(&self, value: Value, signed: bool) -> Option<i64> {
        let (ty, number) = (self.ty(value), self.func.as_const(value)?);
        Some(if signed || ty.bits() >= 32 { number } else { ty.unsigned(number) as i64 })
    }

    /// None of these conditions but `NE` holds for a NaN.
    fn compare_floats(&mut self, cond: Cond, x: Value, y: Value) -> Cc {
        let (is_zero, precision) = (|value| self.func.as_const(value) == Some(0), size(self.ty(x)));
        let swaps = is_zero(x);
        let comparison = match (swaps, is_zero(y)) {
            (true, _) => self.on_values(forms::FCMP_ZERO | precision, &[y]),
            (_, true) => self.on_values(forms::FCMP_ZERO | precision, &[x]),
            _ => self.on_values(forms::FCMP | precision, &[x, y]),
        };
        self.compare(comparison);
        match (cond, swaps) {
            (Cond::Lt, false) => Cc::MI,
            (Cond::Le, false) => Cc::LS,
            (Cond::Lt, true) => Cc::GT,
            (Cond::Le, true) => Cc::GE,
            _ => integer_condition(cond),
        }
    }

    /// A chain that nothing else needs the outcome of.
    fn open_chain(&self, value: Value) -> Option<Chain> {
        self.chain(value).filter(|_| self.has_one_use(value) && self.is_nearby(value))
    }

    fn chain(&self, value: Value) -> Option<Chain> {
        let (inst, constant) = (&self.func[value], |value| self.func.as_const(value));
        let is_comparison = |value: Value| matches!(self.func[value].op, Op::Cmp(_));
        let (first, second, is_conjunction) = match (inst.op, &inst.args[..]) {
            (Op::And | Op::Or, &[x, y]) if is_comparison(x) && is_comparison(y) => (x, y, inst.op == Op::And),
            (Op::Select, &[first, second, otherwise]) if constant(otherwise) == Some(0) => (first, second, true),
            (Op::Select, &[first, then, second]) if constant(then) == Some(1) => (first, second, false),
            _ => return None,
        };
        let second = self.comparison(second).filter(|&(_, x, _)| self.has_one_use(second) && !self.ty(x).is_float())?;
        Some(Chain { first, second, is_conjunction })
    }

    /// Where the first boolean decides, the flags are set as if the second comparison had agreed with it.
    fn compare_in_turn(&mut self, Chain { first, second: (cond, x, y), is_conjunction }: Chain) -> Cc {
        let (earlier, signed, ordered) = (self.flags(first), is_signed(cond), self.constant_last(x, y));
        let cc = if ordered.0 == x { integer_condition(cond) } else { integer_condition(cond).swapped() };
        let (goes_on, decided) = if is_conjunction { (earlier, cc.negated()) } else { (earlier.negated(), cc) };
        let (bits, x) = (size(self.ty(x)) | goes_on.field() | decided.witness(), self.widened(ordered.0, signed));
        let comparison = match self.widened_constant(ordered.1, signed) {
            Some(number @ 0..32) => form(forms::CCMP_SMALL | bits | (number as u32) << FIELDS[2], &[x]),
            Some(number @ -31..0) => form(forms::CCMN_SMALL | bits | (-number as u32) << FIELDS[2], &[x]),
            _ => form(forms::CCMP | bits, &[x, self.widened(ordered.1, signed)]),
        };
        self.plain(&[], comparison, FlagEffect::Overwrites, true);
        cc
    }

    /// Selects a value that comes from the flags: a `Select`, a comparison, or logic on comparisons. False for others.
    pub(super) fn choose(&mut self, value: Value) -> bool {
        let inst = &self.func[value];
        let negates_comparison = self.negation_of(value).is_some_and(|inner| self.comparison(inner).is_some());
        let cc = match (inst.op, &inst.args[..], self.chain(value)) {
            (_, _, Some(chain)) => self.compare_in_turn(chain),
            (Op::Cmp(_), ..) => self.flags(value),
            (Op::Select, &[condition, then, otherwise], _) => {
                let selection = self.selection(inst.ty, condition, then, otherwise);
                self.define_from_flags(value, selection);
                return true;
            }
            _ if negates_comparison => self.flags(value),
            _ => return false,
        };
        self.set_if(value, cc);
        true
    }

    pub(super) fn set_if(&mut self, value: Value, cc: Cc) {
        self.define_from_flags(value, form(forms::CSET_UNLESS | cc.negated().field(), &[]));
    }

    fn define_from_flags(&mut self, value: Value, form: Form) {
        let to = self.output(value);
        self.plain(&[Operand::reg_def(to)], form, FlagEffect::Keeps, true);
    }

    fn selection(&mut self, ty: Ty, condition: Value, then: Value, otherwise: Value) -> Form {
        let cc = self.flags(condition);
        let (cc, then, (bits, otherwise)) = match (self.computed_choice(then), self.computed_choice(otherwise)) {
            _ if ty.is_float() => (cc, then, (forms::FCSEL, Some(otherwise))),
            (_, Some(computed)) => (cc, then, computed),
            (Some(computed), _) => (cc.negated(), otherwise, computed),
            _ => (cc, then, (forms::CSEL, Some(otherwise))),
        };
        form(bits | size(ty) | cc.field(), &[self.source(then), otherwise.map_or(ZERO, |value| self.source(value))])
    }

    /// The kin of `CSEL` that computes a value as its second choice, and from what. None stands for zero.
    fn computed_choice(&self, value: Value) -> Option<(u32, Option<Value>)> {
        let unary = |op: Op, bits: u32| self.foldable(value, op).map(|[x]| (bits, Some(x)));
        match (self.func.as_const(value), self.foldable(value, Op::Add)) {
            (Some(1), _) => Some((forms::CSINC, None)),
            (Some(-1), _) if self.ty(value).bits() >= 32 => Some((forms::CSINV, None)),
            (_, Some([x, one])) if self.func.as_const(one) == Some(1) => Some((forms::CSINC, Some(x))),
            _ => unary(Op::Not, forms::CSINV).or(unary(Op::Neg, forms::CSNEG)),
        }
    }

    pub(super) fn bounds_check(&mut self, kind: Bounds, signed: bool, index: Value, limit: Value) {
        let small = |value| self.func.as_const(value).filter(|&number| immediate::arithmetic(number).is_some());
        let constants = (small(index).filter(|_| small(limit).is_none()), small(limit));
        let mut operands = Operands::new();
        let [index, limit] = [(index, constants.0), (limit, constants.1)].map(|(value, constant)| match constant {
            Some(number) => Number::Constant(number),
            None => Number::Reg(add_operand(&mut operands, Operand::reg_use(self.reg(value)))),
        });
        self.push(Inst::BoundsCheck { kind, signed, index, limit }, &operands);
    }
}
