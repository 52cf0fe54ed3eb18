//! What each level of `GOAMD64` can do.

use ir::{Fusion, Op, Processor, Rounding, Support, Ty, VectorUnit};

use crate::Amd64;
use crate::select::{avx2, sse2};

impl Processor for Amd64 {
    fn support(&self, op: Op) -> Support {
        let from = |level: u8, flag| if self.level >= level { Support::Always } else { Support::When(flag) };
        match op {
            Op::DivWide | Op::MatchBytes | Op::ByteSigns => Support::Always,
            Op::Round(Rounding::Away) => Support::Never,
            Op::Round(_) => from(2, "x86HasSSE41"),
            Op::PopCount => from(2, "x86HasPOPCNT"),
            Op::FusedMulAdd => from(3, "x86HasFMA"),
            _ => Support::Never,
        }
    }

    fn fusion(&self) -> Fusion {
        if self.level >= 3 { Fusion::SomeSums } else { Fusion::Never }
    }

    fn keeps_loads_in_order(&self) -> bool {
        true
    }

    fn vector_units(&self) -> Vec<VectorUnit> {
        vec![
            VectorUnit { ty: Ty::V256, flag: (self.level < 3).then_some(["X86", "HasAVX2"]), cost: avx2::cost },
            VectorUnit { ty: Ty::V128, flag: None, cost: sse2::cost },
        ]
    }
}
