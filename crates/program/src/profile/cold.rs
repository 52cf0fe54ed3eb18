//! Marks as cold the branches that a profile never saw, in functions that it saw often. Spills and block order then favour
//! the others, and their loops are neither unrolled nor vectorized.
//!
//! It runs after escape analysis, so a branch that turns out to matter costs no allocation.

use std::collections::BTreeMap;

use base::{HashMap, Name};
use ir::{Callee, Cfg, Dominators, Function, Loc, Op, SecondaryMap, Sym};

use super::{Profile, plain, site};
use crate::Program;

/// With less time than this in a function, a line can be missing by chance. It is 30 samples at the usual rate.
const ENOUGH_NANOSECONDS: u64 = 300_000_000;

impl Profile {
    fn lines_of(&self, func: Sym) -> Option<&BTreeMap<i64, u64>> {
        let lines = (!self.lines.is_empty()).then(|| self.lines.get(&plain(&func.origin().name())))??;
        (lines.values().fold(0u64, |sum, &time| sum.saturating_add(time)) >= ENOUGH_NANOSECONDS).then_some(lines)
    }

    /// What [`mark`] depends on, beyond the function.
    pub(crate) fn key_of(&self, func: Sym) -> Option<[u8; 32]> {
        self.lines_of(func).map(|_| self.digest)
    }

    /// Whether the source still has code at the lines that were seen, and the hot calls where they were.
    fn fits(&self, built: &Function, lines: &BTreeMap<i64, u64>) -> bool {
        let offset = |loc: Loc| site(&built.frames[0], loc.pos).1;
        let mut calls = HashMap::<i64, Vec<Option<Name>>>::default();
        calls.entry(0).or_default();
        built.blocks.values().for_each(|block| _ = calls.entry(offset(block.exit.loc)).or_default());
        for inst in built.insts() {
            calls.entry(offset(built[inst].loc)).or_default().extend(match built[inst].op {
                Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } => Some(Some(plain(&sym.name()))),
                op if op.is_indirect_call() || matches!(op, Op::Call { callee: Callee::KnownClosure(_), .. }) => {
                    Some(None)
                }
                _ => None,
            });
        }
        // A compiler adds calls of the runtime, and turns some of the library into instructions.
        let is_written = |callee: &Name| {
            callee.contains('.')
                && !["runtime.", "internal/", "math", "sync/atomic."].iter().any(|start| callee.starts_with(start))
        };
        let matches = |line: &i64| {
            let mut hot = self.callees((built.sym(), *line)).iter().map(|callee| callee.0).filter(is_written);
            calls.get(line).is_some_and(|made| hot.all(|callee| made.contains(&None) || made.contains(&Some(callee))))
        };
        let time = |wanted: bool| {
            lines.iter().filter(|line| matches(line.0) == wanted).map(|line| u128::from(*line.1)).sum::<u128>()
        };
        time(false) * 20 <= time(true)
    }
}

pub(crate) fn mark(program: &Program<'_>, func: &mut Function) -> bool {
    let profile = &program.options.profile;
    if profile.lines_of(func.sym()).is_none() {
        return false;
    }
    let mut known = HashMap::default();
    let trusted = |sym: Sym| {
        let (lines, node) = (profile.lines_of(sym)?, program.node(sym)?);
        profile.fits(program.instructions(node, &node.built), lines).then_some(lines)
    };
    // A wrapper is in no profile.
    let tables = Vec::from_iter(
        func.frames
            .iter()
            .map(|frame| *known.entry(frame.func).or_insert_with(|| trusted(frame.func).filter(|_| !frame.wrapper))),
    );
    let is_unseen = |loc: Loc| {
        std::iter::successors(Some(loc), |loc| func.frames[loc.frame as usize].call).any(|Loc { pos, frame }| {
            tables[frame as usize].is_some_and(|lines| !lines.contains_key(&site(&func.frames[frame as usize], pos).1))
        })
    };

    // Of each block together with those that it dominates. Code that neither calls nor loops can be frequent and yet unseen.
    let cfg = Cfg::new(func);
    let dom = Dominators::new(&cfg);
    let (mut is_seen, mut is_costly) = (SecondaryMap::<_, bool>::new(), SecondaryMap::<_, bool>::new());
    for &block in cfg.order.iter().rev() {
        let insts = &func[block].insts;
        is_seen[block] |= insts.iter().any(|&inst| !is_unseen(func[inst].loc));
        is_costly[block] |=
            cfg.is_loop_header(block) || insts.iter().any(|&inst| matches!(func[inst].op, Op::Call { .. }));
        if let Some(parent) = dom.parent(block) {
            is_seen[parent] |= is_seen[block];
            is_costly[parent] |= is_costly[block];
        }
    }
    let mut changed = false;
    for &block in &cfg.order {
        if let &[pred] = cfg.preds(block)
            && func[pred].exit.edges.len() > 1
            && is_seen[pred]
            && !is_seen[block]
            && is_costly[block]
            && !func[block].cold
        {
            func[block].cold = true;
            changed = true;
            func[block]
                .insts
                .first()
                .copied()
                .inspect(|&first| func.explain(first, |_| "not in the profile".to_owned()));
        }
    }
    changed
}
