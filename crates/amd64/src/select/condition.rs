//! Comparisons and what depends on them. The flags never outlive the code for one operation: each use of a comparison
//! makes it again.

use iced_x86::Mnemonic;
use ir::{Bounds, Cond, Op, Ty, Value};
use regalloc2::Operand;

use super::{Isel, Opd, plain};
use crate::inst::{Cc, Inst, Size};

impl Isel<'_, '_> {
    /// Sets the flags from a boolean, and gives the condition that means true.
    pub(crate) fn condition(&mut self, value: Value) -> Cc {
        self.test_boolean(value, self.has_one_use(value))
    }

    /// `once` says that no other code computes the value, so that it may read memory itself.
    fn test_boolean(&mut self, value: Value, once: bool) -> Cc {
        if let Some(inner) = self.negation_of(value) {
            return self.test_boolean(inner, once && self.has_one_use(inner)).negated();
        }
        match self.comparison(value) {
            Some((cond, x, y)) if self.ty(x).is_float() => self.compare_floats(cond, x, y, once),
            Some((cond, x, y)) => self.compare(cond, x, y, once),
            None => self.compare_with(value, 0, once, Cc::Ne),
        }
    }

    /// Puts a comparison, or the negation of one, in a register.
    pub(super) fn boolean(&mut self, value: Value) {
        let (cc, to) = (self.condition(value), self.output(value));
        let (first, second, combine) = match cc {
            Cc::FloatEq => (Cc::Eq, Cc::NoParity, Mnemonic::And),
            Cc::FloatNe => (Cc::Ne, Cc::Parity, Mnemonic::Or),
            _ => return self.op(cc.set(), &[Opd::Def(to, Size::B)]),
        };
        let (x, y) = (self.temp(Ty::I8), self.temp(Ty::I8));
        self.op(first.set(), &[Opd::Def(x, Size::B)]);
        self.op(second.set(), &[Opd::Def(y, Size::B)]);
        self.op(combine, &[Opd::Update(to, x, Size::B), Opd::Use(y, Size::B)]);
    }

    fn compare(&mut self, cond: Cond, x: Value, y: Value, once: bool) -> Cc {
        let cc = match cond {
            Cond::Eq => Cc::Eq,
            Cond::Ne => Cc::Ne,
            Cond::Lt => Cc::Less,
            Cond::Le => Cc::LessEq,
            Cond::Below => Cc::Below,
            Cond::BelowEq => Cc::BelowEq,
        };
        let rank = |value| (self.immediate(value).is_some(), self.sinkable(value).is_some());
        let (x, y, cc) = if rank(x) > rank(y) { (y, x, cc.swapped()) } else { (x, y, cc) };
        if let Some(imm) = self.immediate(y) {
            return self.compare_with(x, imm, once, cc);
        }
        let size = Size::of(self.ty(x));
        let opds = [Opd::Use(self.reg(x), size), self.compared(y, size, once)];
        self.op(Mnemonic::Cmp, &opds);
        cc
    }

    fn compared(&mut self, value: Value, size: Size, once: bool) -> Opd {
        if once { self.source(value, size) } else { self.register(value, size) }
    }

    fn compare_with(&mut self, x: Value, imm: i32, once: bool, cc: Cc) -> Cc {
        let size = Size::of(self.ty(x));
        if imm == 0
            && matches!(cc, Cc::Eq | Cc::Ne)
            && let Some([a, b]) = self.foldable(x, Op::And)
        {
            let any_set = self.test_bits(a, b, once);
            return if cc == Cc::Ne { any_set } else { any_set.negated() };
        }
        match self.compared(x, size, once) {
            Opd::Any(x, _) | Opd::Use(x, _) if imm == 0 => self.op(Mnemonic::Test, &[Opd::Use(x, size), Opd::Again]),
            x => self.op(Mnemonic::Cmp, &[x, Opd::Imm(imm.into())]),
        }
        cc
    }

    /// Gives the condition that the two have a bit in common.
    fn test_bits(&mut self, x: Value, y: Value, once: bool) -> Cc {
        let (ty, (x, y)) = (self.ty(x), self.commute(x, y));
        let (size, wide) = (Size::of(ty), Size::widened(ty));
        let mask = self.func.as_const(y).map(|mask| ty.unsigned(mask));
        let shifted = self.foldable(x, Op::Shr).or(self.foldable(x, Op::Sar)).filter(|_| mask == Some(1));
        let selected = |word, bit| self.single_bit(bit).map(|count| [word, count]);
        if let Some([word, count]) = shifted.or(selected(x, y)).or(selected(y, x)) {
            let count = match self.func.as_const(count) {
                Some(count) => Opd::Imm((count as u32 % ty.bits()).into()),
                None => Opd::Use(self.count_register(count, wide), wide),
            };
            let word = self.reg(word);
            self.op(Mnemonic::Bt, &[Opd::Use(word, wide), count]);
            return Cc::Below;
        }
        let opds = match mask {
            Some(mask @ ..=0xffff_ffff) => {
                let narrow = if mask <= 0xff { Size::B } else { Size::D };
                let x = match self.sinkable(x).filter(|_| once && narrow <= size) {
                    Some(location) => Opd::Memory(self.address(location), narrow),
                    None => self.register(x, narrow),
                };
                [x, Opd::Imm(mask as i64)]
            }
            Some(mask) if mask.is_power_of_two() => {
                let opds = [Opd::Use(self.reg(x), size), Opd::Imm(mask.trailing_zeros().into())];
                self.op(Mnemonic::Bt, &opds);
                return Cc::Below;
            }
            _ => match self.immediate(y) {
                Some(imm) => [self.compared(x, size, once), Opd::Imm(imm.into())],
                None => [self.compared(y, size, once), Opd::Use(self.reg(x), size)],
            },
        };
        self.op(Mnemonic::Test, &opds);
        Cc::Ne
    }

    fn compare_floats(&mut self, cond: Cond, x: Value, y: Value, once: bool) -> Cc {
        // A NaN sets the flags as "below" does, so order is tested as "above".
        let ((x, y), cc) = match cond {
            Cond::Eq => (self.commute(x, y), Cc::FloatEq),
            Cond::Ne => (self.commute(x, y), Cc::FloatNe),
            Cond::Lt | Cond::Below => ((y, x), Cc::Above),
            Cond::Le | Cond::BelowEq => ((y, x), Cc::AboveEq),
        };
        let size = Size::of(self.ty(x));
        let first = if self.func.as_const(x) == Some(0) { Opd::Zero } else { Opd::Use(self.reg(x), size) };
        let second = if once || self.func[y].op.is_constant() { self.float_source(y) } else { self.register(y, size) };
        self.op(if size == Size::D { Mnemonic::Ucomiss } else { Mnemonic::Ucomisd }, &[first, second]);
        match cc {
            Cc::FloatEq if x == y => Cc::NoParity,
            Cc::FloatNe if x == y => Cc::Parity,
            _ => cc,
        }
    }

    pub(super) fn choose(&mut self, value: Value, condition: Value, then: Value, otherwise: Value) {
        let (ty, to) = (self.ty(value), self.output(value));
        // A loop's variable had best stay in its register.
        let is_variable = |value: Value| self.func[value].op == Op::Param;
        let overwrite_then =
            self.dies(then) && (!self.dies(otherwise) || (is_variable(then) && !is_variable(otherwise)));
        let (then, otherwise) = (self.reg(then), self.reg(otherwise));
        let cc = self.condition(condition);
        let swap = cc == Cc::FloatEq || (overwrite_then && cc != Cc::FloatNe);
        let (cc, then, mut otherwise) = if swap { (cc.negated(), otherwise, then) } else { (cc, then, otherwise) };
        if ty.is_float() {
            let operands = [Operand::reg_reuse_def(to, 1), Operand::reg_use(otherwise), Operand::reg_use(then)];
            return self.push(Inst::SelectFloat(cc), &operands);
        }
        let size = Size::widened(ty);
        if cc == Cc::FloatNe {
            let partial = self.temp(ty);
            self.op(Cc::Parity.cmov(), &[Opd::Update(partial, otherwise, size), Opd::Any(then, size)]);
            otherwise = partial;
        }
        let cc = if cc == Cc::FloatNe { Cc::Ne } else { cc };
        self.op(cc.cmov(), &[Opd::Update(to, otherwise, size), Opd::Any(then, size)]);
    }

    pub(super) fn bounds_check(&mut self, kind: Bounds, signed: bool, index: Value, limit: Value) {
        let fixed_index = self.immediate(index);
        let opds = match fixed_index {
            Some(index) => [self.source(limit, Size::Q), Opd::Imm(index.into())],
            None => [Opd::Use(self.reg(index), Size::Q), self.source_or_immediate(limit, Size::Q)],
        };
        let (compare, operands) = plain(Mnemonic::Cmp, &opds);
        self.push(Inst::BoundsCheck { compare, swapped: fixed_index.is_some(), kind, signed }, &operands);
    }
}
