//! Keeps long-lived values free to take any register.
//!
//! The allocator tries to give one register to a whole *web*: the virtual registers that block parameters and two-address
//! instructions connect. If operands in a web demand particular registers, it cuts the web up, and after two cuts keeps
//! it in memory, even in a hot loop. It also reads the web again for each member. In a large web, such an operand therefore
//! gets a copy of its own, and so does a small loop.

use base::{HashMap, HashSet};
use regalloc2::{Operand, OperandConstraint, OperandKind, RegClass, VReg};

use crate::Target;
use crate::mir::{Inst, Kind, Mir};

const LARGE_WEB: usize = 12;
/// In instructions. A larger loop has too few registers for copies.
const SMALL_LOOP: usize = 60;

pub(crate) fn detach<T: Target>(mir: &mut Mir<T>) {
    if mir.vregs.len() < LARGE_WEB {
        return;
    }
    let mut webs = Webs::new(mir);
    for find_copies in [detach_loops, detach_fixed_operands] {
        let mut copies = Vec::new();
        find_copies(mir, &mut webs, &mut copies);
        if !copies.is_empty() {
            crate::split::insert(mir, copies);
        }
    }
}

fn copy<T: Target>(mir: &mut Mir<T>, to: VReg, from: VReg, near: usize) -> Inst<T> {
    mir.make(Kind::Move, &[Operand::reg_def(to), Operand::reg_use(from)], mir.insts[near].loc)
}

/// Gives each small loop without calls its own copies of what it reads from large webs.
fn detach_loops<T: Target>(mir: &mut Mir<T>, webs: &mut Webs, copies: &mut Vec<(usize, Inst<T>)>) {
    for header in 0..mir.blocks.len() {
        let block = &mir.blocks[header];
        let (Some(end), false) = (block.loop_end, block.cold) else { continue };
        let (insts, mut entries) =
            (block.insts.start..mir.blocks[end - 1].insts.end, block.preds.iter().filter(|pred| pred.index() < header));
        let (Some(entry), None) = (entries.next(), entries.next()) else { continue };
        let is_innermost = || mir.blocks[header..end].iter().all(|block| block.header == Some(header));
        if insts.len() > SMALL_LOOP || !is_innermost() || mir.insts[insts.clone()].iter().any(Inst::is_call) {
            continue;
        }
        let jump = mir.blocks[entry.index()].insts.end - 1;
        let operands =
            Vec::from_iter(mir.insts[insts].iter().flat_map(|inst| inst.operands.clone()).map(|index| index as usize));
        let defined = operands
            .iter()
            .map(|&index| mir.operands[index])
            .filter(|operand| operand.kind() == OperandKind::Def)
            .map(Operand::vreg);
        let inner = HashSet::from_iter(
            defined.chain(mir.blocks[header..end].iter().flat_map(|block| block.params.iter().copied())),
        );
        let mut own = HashMap::default();
        for index in operands {
            let (operand, outer) = (mir.operands[index], mir.operands[index].vreg());
            if outer.class() == RegClass::Int && !inner.contains(&outer) && webs.is_large(outer) {
                let vreg = *own.entry(outer).or_insert_with(|| {
                    let vreg = mir.new_vreg(mir.vregs[outer.vreg()].ty);
                    copies.push((jump, copy(mir, vreg, outer, jump)));
                    vreg
                });
                mir.operands[index] = Operand::new(vreg, operand.constraint(), operand.kind(), operand.pos());
            }
        }
    }
}

fn detach_fixed_operands<T: Target>(mir: &mut Mir<T>, webs: &mut Webs, copies: &mut Vec<(usize, Inst<T>)>) {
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
            copies.push((before, copy(mir, to, from, inst)));
        }
    }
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
        if vreg.vreg() >= self.parents.len() {
            return false;
        }
        let root = self.root(vreg);
        self.sizes[root] >= LARGE_WEB
    }
}
