//! Register allocation, by regalloc2.

use std::cell::RefCell;

use regalloc2::checker::Checker;
use regalloc2::{
    Algorithm, Block, Ctx, Inst, InstRange, MachineEnv, Operand, Output, PRegSet, RegClass, RegallocOptions, VReg,
};

use crate::Target;
use crate::mir::{Kind, Mir};

/// The checker's time is quadratic, so debug builds run it on functions of up to this many instructions.
const MAX_CHECKED: usize = 400;

thread_local! {
    /// Only its memory is kept from one function to the next.
    static CONTEXT: RefCell<Ctx> = RefCell::default();
}

pub(crate) fn allocate<T: Target, R>(
    mir: &Mir<T>,
    env: &MachineEnv,
    then: impl FnOnce(&Output) -> Result<R, String>,
) -> Result<R, String> {
    let check = cfg!(debug_assertions) && mir.insts.len() <= MAX_CHECKED;
    let options = RegallocOptions { verbose_log: false, validate_ssa: check, algorithm: Algorithm::Ion };
    // Taken out of its cell, so that a panic leaves no half-used context behind.
    let mut context = CONTEXT.take();
    regalloc2::run_with_ctx(mir, env, &options, &mut context)
        .map_err(|error| format!("register allocation failed: {error}"))?;
    crate::copies::remove(mir, &mut context.output);
    let output = &context.output;
    if check {
        let mut checker = Checker::new(mir, env);
        checker.prepare(output);
        checker.run().map_err(|errors| format!("register allocation is wrong: {errors:?}"))?;
    }
    let result = then(output);
    CONTEXT.set(context);
    result
}

impl<T: Target> regalloc2::Function for Mir<T> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].preds
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Return | Kind::Trap)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_) | Kind::Table(_) | Kind::Recoverable)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.operands_of(&self.insts[inst.index()])
    }

    /// Not even for calls: nothing lives across them.
    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.vregs.len()
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float { self.widest_float.bytes() as usize / 8 } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
