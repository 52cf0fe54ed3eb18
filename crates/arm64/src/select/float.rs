//! Floating point.

use ir::{Op, Rounding, Ty, Value};

use super::{Form, Isel, size};
use crate::isa::forms;

impl Isel<'_, '_> {
    /// None for any other operation.
    pub(super) fn float_arithmetic(&mut self, value: Value) -> Option<Form> {
        let inst = Some(&self.func[value]).filter(|inst| inst.ty.is_float())?;
        let precision = size(inst.ty);
        let bits = match (inst.op, &inst.args[..]) {
            (Op::Neg, &[x]) if let Some([x, y]) = self.foldable(x, Op::Mul) => {
                return Some(self.on_values(forms::FNMUL | precision, &[x, y]));
            }
            (Op::Mul, &[x, y]) => {
                let (factors, is_negated) = self.factors(x, y);
                return Some(self.on_values(if is_negated { forms::FNMUL } else { forms::FMUL } | precision, &factors));
            }
            (Op::FusedMulAdd, &[x, y, addend]) => {
                let (([x, y], negates_product), (addend, negates_addend)) = (self.factors(x, y), self.unsigned(addend));
                let bits = match (negates_product, negates_addend) {
                    (false, false) => forms::FMADD,
                    (true, false) => forms::FMSUB,
                    (true, true) => forms::FNMADD,
                    (false, true) => forms::FNMSUB,
                };
                return Some(self.on_values(bits | precision, &[x, y, addend]));
            }
            (Op::FloatResize, &[x]) if self.ty(x) != inst.ty => {
                let bits = if inst.ty == Ty::F64 { forms::FCVT_TO_DOUBLE } else { forms::FCVT_TO_SINGLE };
                return Some(self.on_values(bits, &[x]));
            }
            (Op::FloatResize, _) => forms::FMOV,
            (Op::Add, _) => forms::FADD,
            (Op::Sub, _) => forms::FSUB,
            (Op::Div, _) => forms::FDIV,
            (Op::FloatMin, _) => forms::FMIN,
            (Op::FloatMax, _) => forms::FMAX,
            (Op::Neg, _) => forms::FNEG,
            (Op::Abs, _) => forms::FABS,
            (Op::Sqrt, _) => forms::FSQRT,
            (Op::Round(Rounding::Even), _) => forms::FRINTN,
            (Op::Round(Rounding::Up), _) => forms::FRINTP,
            (Op::Round(Rounding::Down), _) => forms::FRINTM,
            (Op::Round(Rounding::Zero), _) => forms::FRINTZ,
            (Op::Round(Rounding::Away), _) => forms::FRINTA,
            _ => return None,
        };
        Some(self.on_values(bits | precision, &inst.args))
    }

    /// A value without its negation, and whether it had one.
    fn unsigned(&self, value: Value) -> (Value, bool) {
        let inst = &self.func[value];
        if inst.op == Op::Neg { (inst.args[0], true) } else { (value, false) }
    }

    fn factors(&self, x: Value, y: Value) -> ([Value; 2], bool) {
        let (x, y) = (self.unsigned(x), self.unsigned(y));
        ([x.0, y.0], x.1 != y.1)
    }

    /// Between an integer and a float.
    pub(super) fn conversion(&mut self, value: Value, x: Value) -> Form {
        let bits = match self.func[value].op {
            Op::IntToFloat => forms::SCVTF,
            Op::UintToFloat => forms::UCVTF,
            Op::FloatToInt => forms::FCVTZS,
            Op::FloatToUint => forms::FCVTZU,
            _ if self.ty(x).is_float() => forms::FMOV_TO_INTEGER,
            _ => forms::FMOV_FROM_INTEGER,
        };
        self.on_values(bits | size(self.ty(value)) | size(self.ty(x)), &[x])
    }
}
