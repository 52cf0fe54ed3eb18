//! Where Go's two calling conventions put arguments and results.
//!
//! The caller's argument area holds the stack arguments, then the stack results, then room to spill the register
//! arguments. The stack ABI is the register ABI without registers.

use ir::{Abi, Scalar, Shape, Ty};
use regalloc2::{MachineEnv, PReg};
use smallvec::SmallVec;
use types::{PTR_SIZE, Signature, Type};

use crate::frame::{MAX_FRAME, too_large};

pub struct Registers {
    /// For arguments and results, in order.
    pub integers: &'static [PReg],
    pub floats: &'static [PReg],
    /// Holds the closure at a call.
    pub context: PReg,
    /// What the prologue may overwrite, of those that are allocated.
    pub scratch: Option<PReg>,
    pub allocatable: MachineEnv,
}

/// How one SSA value is passed. Offsets are in the argument area.
#[derive(Clone, Copy)]
pub enum Passing {
    /// `spill` is meaningful for arguments only.
    Register {
        reg: PReg,
        ty: Ty,
        spill: u32,
    },
    Stack {
        ty: Ty,
        offset: u32,
    },
    /// The SSA value is an address, and what it points at is passed.
    Memory {
        ty: Type,
        offset: u32,
    },
    /// The same, but in the first of these integer and float registers.
    Spread {
        ty: Type,
        registers: [&'static [PReg]; 2],
        spill: u32,
    },
}

impl Passing {
    /// Each register that it takes, with its type and its place in the spill area.
    pub(crate) fn registers(self) -> SmallVec<[(PReg, Ty, u32); 1]> {
        match self {
            Self::Register { reg, ty, spill } => SmallVec::from_buf([(reg, ty, spill)]),
            Self::Spread { ty, mut registers, spill } => {
                let scalars = Shape::in_registers(ty, registers.map(<[PReg]>::len)).unwrap_or_default();
                scalars
                    .iter()
                    .map(|scalar| (take(&mut registers, scalar.ty), scalar.ty, spill + scalar.offset))
                    .collect()
            }
            Self::Stack { .. } | Self::Memory { .. } => SmallVec::new(),
        }
    }
}

pub struct Assignment {
    pub params: SmallVec<[Passing; 8]>,
    pub results: SmallVec<[Passing; 4]>,
    /// Each Go parameter, and its place on the stack or in the spill area.
    pub(crate) declared: SmallVec<[(Type, u32); 6]>,
    pub(crate) spill_start: u32,
    pub(crate) size: u32,
}

impl Assignment {
    pub(crate) fn new(registers: &Registers, abi: Abi, sig: &Signature) -> Result<Self, String> {
        if abi == Abi::Stack { Self::on_stack(sig) } else { Self::with([registers.integers, registers.floats], sig) }
    }

    pub(crate) fn on_stack(sig: &Signature) -> Result<Self, String> {
        Self::with([&[], &[]], sig)
    }

    fn with(registers: [&'static [PReg]; 2], sig: &Signature) -> Result<Self, String> {
        if sig.params.iter().chain(&sig.results).fold(0, |sum, ty| ty.size().saturating_add(sum)) >= MAX_FRAME {
            return Err(too_large());
        }
        let (params, results, declared) = Default::default();
        let mut this = Self { params, results, declared, spill_start: 0, size: 0 };
        let mut spilled = SmallVec::<[_; 6]>::new();
        let mut free = registers;
        for &ty in &sig.params {
            let first = this.params.len();
            let offset = assign(ty, &mut free, &mut this.size, &mut this.params);
            if offset.is_none() {
                spilled.push((this.declared.len(), first..this.params.len()));
            }
            this.declared.push((ty, offset.unwrap_or(0)));
        }
        this.end_section();
        free = registers;
        for &ty in &sig.results {
            assign(ty, &mut free, &mut this.size, &mut this.results);
        }
        this.end_section();
        this.spill_start = this.size;
        for (index, values) in spilled {
            let start = reserve(&mut this.size, this.declared[index].0);
            this.declared[index].1 = start;
            for passing in &mut this.params[values] {
                if let Passing::Register { spill, .. } | Passing::Spread { spill, .. } = passing {
                    *spill += start;
                }
            }
        }
        this.end_section();
        Ok(this)
    }

    fn end_section(&mut self) {
        self.size = self.size.next_multiple_of(PTR_SIZE as u32);
    }
}

/// Passes a value wholly in registers, or else on the stack at the offset that is returned.
fn assign(ty: Type, free: &mut [&'static [PReg]; 2], size: &mut u32, out: &mut impl Extend<Passing>) -> Option<u32> {
    let Shape::Scalars(scalars) = Shape::of(ty) else {
        if let Some(scalars) = Shape::in_registers(ty, free.map(<[PReg]>::len)) {
            out.extend([Passing::Spread { ty, registers: *free, spill: 0 }]);
            scalars.iter().for_each(|scalar| _ = take(free, scalar.ty));
            return None;
        }
        let offset = reserve(size, ty);
        out.extend([Passing::Memory { ty, offset }]);
        return Some(offset);
    };
    let floats = scalars.iter().filter(|scalar| scalar.ty.is_float()).count();
    if scalars.is_empty() || scalars.len() - floats > free[0].len() || floats > free[1].len() {
        let offset = reserve(size, ty);
        out.extend(scalars.iter().map(|scalar| Passing::Stack { ty: scalar.ty, offset: offset + scalar.offset }));
        return Some(offset);
    }
    let in_register =
        |scalar: &Scalar| Passing::Register { reg: take(free, scalar.ty), ty: scalar.ty, spill: scalar.offset };
    out.extend(scalars.iter().map(in_register));
    None
}

fn take(free: &mut [&[PReg]; 2], ty: Ty) -> PReg {
    *free[usize::from(ty.is_float())].split_off_first().expect("the registers have been counted")
}

fn reserve(size: &mut u32, ty: Type) -> u32 {
    let offset = size.next_multiple_of(ty.align() as u32);
    *size = offset + ty.size() as u32;
    offset
}
