//! What every AArch64 processor can do.

use ir::{Fusion, Op, Processor, Support, Ty, VectorUnit};

use crate::Arm64;
use crate::select::neon;

impl Processor for Arm64 {
    fn support(&self, op: Op) -> Support {
        if matches!(op, Op::DivWide | Op::MatchBytes | Op::ByteSigns) { Support::Never } else { Support::Always }
    }

    fn fusion(&self) -> Fusion {
        Fusion::SumsAndDifferences
    }

    fn keeps_loads_in_order(&self) -> bool {
        false
    }

    fn vector_units(&self) -> Vec<VectorUnit> {
        vec![VectorUnit { ty: Ty::V128, flag: None, cost: neon::cost }]
    }
}
