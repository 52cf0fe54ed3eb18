//! Computes once what instruction selection has made several times, or in every round of a loop: constants, and the
//! parts of addresses. It is for targets whose instructions cannot hold these themselves.
//!
//! A part of an address may be a number that only the stack's present place gives meaning, so nothing but constants is
//! kept across a call.

use std::hash::Hash;

use base::HashMap;
use ir::Ty;
use regalloc2::{Operand, OperandConstraint, OperandKind, RegClass, VReg};
use smallvec::SmallVec;

use crate::Target;
use crate::mir::{Inst, Kind, Mir};

/// A result is not kept in its register for more instructions than this.
const WINDOW: usize = 48;
/// How many registers of each class may hold what has been moved ahead of a loop.
const MAX_HOISTED: usize = 12;
/// What runs in fewer of a loop's rounds stays in it.
const MIN_SHARE: f32 = 0.2;

/// An instruction that does nothing but set its first operand from the others.
pub struct Pure<K> {
    /// The same for instructions that differ only in their operands.
    pub key: K,
    /// Its result is the same wherever the stack is.
    pub is_constant: bool,
}

type Computation<K> = (K, Ty, SmallVec<[VReg; 3]>);

/// A loop with one way in, and no call on its usual paths.
struct Host<K> {
    preheader: usize,
    has_cold_calls: bool,
    hoisted: HashMap<Computation<K>, VReg>,
    /// Of integers and of floats.
    counts: [usize; 2],
}

pub fn share_results<T: Target, K: Hash + Eq>(mir: &mut Mir<T>, purity: impl Fn(&T::Inst) -> Option<Pure<K>>) {
    let (is_bound, mut hosts) = (bound_registers(mir), hosts::<T, K>(mir));
    let mut renamed: Vec<Option<VReg>> = vec![None; mir.vregs.len()];
    let mut defined_in = vec![0; mir.vregs.len()];
    let (mut recent, mut moved) = (HashMap::<Computation<K>, (VReg, usize)>::default(), Vec::new());
    for block in 0..mir.blocks.len() {
        let (data, header) = (&mir.blocks[block], mir.blocks[block].header);
        let is_usual = header.is_some_and(|header| data.frequency >= MIN_SHARE * mir.blocks[header].frequency);
        let mut host = header.filter(|_| is_usual && !data.cold).and_then(|at| Some((at, hosts.get_mut(&at)?)));
        data.params.iter().for_each(|param| defined_in[param.vreg()] = block);
        let mut stretch = data.insts.start;
        for index in data.insts.clone() {
            let places = mir.insts[index].operands.clone();
            for operand in &mut mir.operands[places.start as usize..places.end as usize] {
                let vreg = renamed[operand.vreg().vreg()].unwrap_or(operand.vreg());
                *operand = Operand::new(vreg, operand.constraint(), operand.kind(), operand.pos());
                if operand.kind() == OperandKind::Def {
                    defined_in[vreg.vreg()] = block;
                }
            }
            let inst = &mir.insts[index];
            stretch = if inst.is_call() { index } else { stretch };
            let Some(Pure { key, is_constant }) = (if let Kind::Target(own) = &inst.kind { purity(own) } else { None })
            else {
                continue;
            };
            let (operands, ty_of) = (mir.operands_of(inst), |operand: &Operand| mir.vregs[operand.vreg().vreg()].ty);
            let result = operands[0].vreg();
            // A vector must stay between its `Enter` and its `Leave`.
            if is_bound[result.vreg()] || operands.iter().any(|operand| ty_of(operand).is_vector()) {
                continue;
            }
            let computation: Computation<K> =
                (key, ty_of(&operands[0]), operands[1..].iter().map(|operand| operand.vreg()).collect());
            let class = usize::from(result.class() != RegClass::Int);
            if let Some((header, host)) = &mut host
                && (is_constant || !host.has_cold_calls)
                && computation.2.iter().all(|input| defined_in[input.vreg()] < *header)
                && (host.counts[class] < MAX_HOISTED || host.hoisted.contains_key(&computation))
            {
                let first = *host.hoisted.entry(computation).or_insert(result);
                let removed = Inst { kind: Kind::Removed, operands: 0..0, ..mir.insts[index] };
                let inst = std::mem::replace(&mut mir.insts[index], removed);
                if first == result {
                    let jump = mir.blocks[host.preheader].insts.end - 1;
                    moved.push((jump, Inst { loc: mir.insts[jump].loc, ..inst }));
                    host.counts[class] += 1;
                    defined_in[result.vreg()] = host.preheader;
                }
                renamed[result.vreg()] = Some(first);
                continue;
            }
            let (earlier, last_use) = recent.entry(computation).or_insert((result, index));
            if *earlier != result && *last_use >= stretch && index - *last_use <= WINDOW {
                renamed[result.vreg()] = Some(*earlier);
                mir.insts[index].remove();
            } else {
                *earlier = result;
            }
            *last_use = index;
        }
    }
    crate::split::insert(mir, moved);
}

/// The registers that must be a certain one, or that are overwritten. Sharing one of them would only add a copy.
fn bound_registers<T: Target>(mir: &Mir<T>) -> Vec<bool> {
    let mut is_bound = vec![false; mir.vregs.len()];
    mir.blocks.iter().flat_map(|block| &block.args).for_each(|arg| is_bound[arg.vreg()] = true);
    for operands in mir.insts.iter().map(|inst| mir.operands_of(inst)) {
        for operand in operands {
            match operand.constraint() {
                OperandConstraint::FixedReg(_) => is_bound[operand.vreg().vreg()] = true,
                OperandConstraint::Reuse(input) => {
                    [operand, &operands[input]].into_iter().for_each(|tied| is_bound[tied.vreg().vreg()] = true);
                }
                _ => {}
            }
        }
    }
    is_bound
}

/// By their headers.
fn hosts<T: Target, K>(mir: &Mir<T>) -> HashMap<usize, Host<K>> {
    // How many blocks before each make calls, and how many of those are not cold.
    let mut calling = vec![(0, 0)];
    for block in &mir.blocks {
        let (calls, (all, hot)) =
            (mir.insts[block.insts.clone()].iter().any(Inst::is_call), calling[calling.len() - 1]);
        calling.push((all + usize::from(calls), hot + usize::from(calls && !block.cold)));
    }
    let host = |header: usize| {
        let end = mir.blocks[header].loop_end.filter(|&end| calling[end].1 == calling[header].1)?;
        let mut entries =
            mir.blocks[header].preds.iter().map(|pred| pred.index()).filter(|pred| !(header..end).contains(pred));
        let preheader = entries.next().filter(|&pred| pred < header && entries.next().is_none())?;
        let has_cold_calls = calling[end].0 != calling[header].0;
        Some((header, Host { preheader, has_cold_calls, hoisted: HashMap::default(), counts: [0; 2] }))
    };
    (0..mir.blocks.len()).filter_map(host).collect()
}
