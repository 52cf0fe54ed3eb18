//! Keeps long-lived values free to take any register.
//!
//! The allocator tries to give one register to a whole *web*: the virtual registers that block parameters and two-address
//! instructions connect. If operands in a web demand particular registers, it cuts the web up, and after two cuts keeps
//! it in memory, even in a hot loop. It also reads the web again for each member. In a large web, such an operand therefore
//! gets a copy of its own.

use regalloc2::{Operand, OperandConstraint, OperandKind, VReg};

use crate::Target;
use crate::mir::{Kind, Mir};

const LARGE_WEB: usize = 12;

pub(crate) fn detach_fixed_operands<T: Target>(mir: &mut Mir<T>) {
    if mir.vregs.len() < LARGE_WEB {
        return;
    }
    let mut webs = Webs::new(mir);
    let mut copies = Vec::new();
    for inst in 0..mir.insts.len() {
        for index in mir.insts[inst].operands.clone().map(|index| index as usize) {
            let operand = mir.operands[index];
            if !matches!(operand.constraint(), OperandConstraint::FixedReg(_)) || !webs.is_large(operand.vreg()) {
                continue;
            }
            let own = mir.new_vreg(mir.vregs[operand.vreg().vreg()].ty);
            mir.operands[index] = Operand::new(own, operand.constraint(), operand.kind(), operand.pos());
            let (before, to, from) = match operand.kind() {
                OperandKind::Use => (inst, own, operand.vreg()),
                OperandKind::Def => (inst + 1, operand.vreg(), own),
            };
            let copy = mir.make(Kind::Move, &[Operand::reg_def(to), Operand::reg_use(from)], mir.insts[inst].loc);
            copies.push((before, copy));
        }
    }
    crate::split::insert(mir, copies);
}

/// A forest, with a tree for each web.
struct Webs {
    parents: Vec<usize>,
    /// Of the tree that each root has.
    sizes: Vec<usize>,
}

impl Webs {
    fn new<T: Target>(mir: &Mir<T>) -> Self {
        let mut webs = Self { parents: (0..mir.vregs.len()).collect(), sizes: vec![1; mir.vregs.len()] };
        for operands in mir.insts.iter().map(|inst| mir.operands_of(inst)) {
            for operand in operands {
                if let OperandConstraint::Reuse(input) = operand.constraint() {
                    webs.connect(operand.vreg(), operands[input].vreg());
                }
            }
        }
        for block in mir.blocks.iter().filter(|block| !block.args.is_empty()) {
            let params = &mir.blocks[block.succs[0].index()].params;
            block.args.iter().zip(params).for_each(|(&arg, &param)| webs.connect(arg, param));
        }
        webs
    }

    fn root(&mut self, vreg: VReg) -> usize {
        let mut node = vreg.vreg();
        while self.parents[node] != node {
            self.parents[node] = self.parents[self.parents[node]];
            node = self.parents[node];
        }
        node
    }

    fn connect(&mut self, a: VReg, b: VReg) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[a] = b;
            self.sizes[b] += self.sizes[a];
        }
    }

    fn is_large(&mut self, vreg: VReg) -> bool {
        let root = self.root(vreg);
        self.sizes[root] >= LARGE_WEB
    }
}
