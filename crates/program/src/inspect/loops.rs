//! What `-m` says about loops. Passes copy and reshape them, so what they say is traced to the loop in the source.

use std::collections::BTreeMap;

use base::{HashMap, Pos, RemarkKind};
use ir::{Cfg, Dominators, Function, Loc, Loops, SecondaryMap, Sym};

use crate::Program;

pub(crate) const VECTORIZED: &str = "loop vectorized";
pub(crate) const REMOVED: &str = "other passes have removed it, or merged it with another";
pub(crate) const REFUSAL: &str = "loop not vectorized: ";
const FULLY_UNROLLED: &str = "loop unrolled: all";

/// For each position inside a loop of a function as it is built, the first position in its innermost loop.
pub(crate) type SourceLoops = HashMap<Pos, Pos>;

pub(crate) fn source_loops(func: &Function) -> SourceLoops {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut members = SecondaryMap::<ir::Loop, Vec<Pos>>::new();
    for &block in &cfg.order {
        let Some(inner) = loops.innermost(block) else { continue };
        let places = func[block].insts.iter().map(|&inst| func[inst].loc).chain([func[block].exit.loc]);
        members[inner].extend(places.map(|loc| loc.pos).filter(|pos| pos.line != 0));
    }
    // Inner loops come first, and keep the positions that they share with the code that leads to them.
    let mut found = SourceLoops::default();
    for each in loops.iter() {
        let own = Vec::from_iter(members[each].iter().copied().filter(|pos| !found.contains_key(pos)));
        let Some(&first) = own.iter().min() else { continue };
        found.extend(own.into_iter().map(|pos| (pos, first)));
    }
    found
}

impl Program<'_> {
    /// The frame and the position of the loop that some code is in, which may be a call that has been inlined.
    fn source_loop(&self, func: &Function, loc: Loc, known: &mut HashMap<Sym, SourceLoops>) -> Option<(u32, Pos)> {
        std::iter::successors(Some(loc), |loc| func.frames[loc.frame as usize].call).find_map(|loc| {
            let owner = func.frames[loc.frame as usize].func.origin();
            let loops = known.entry(owner).or_insert_with(|| {
                let recorded = self.log().source_loops.get(&owner).cloned();
                let rebuilt = || self.node(owner).map(|node| source_loops(self.instructions(node, &node.built)));
                recorded.or_else(rebuilt).unwrap_or_default()
            });
            Some((loc.frame, *loops.get(&loc.pos)?))
        })
    }

    /// Gives each loop of a finished function its answers.
    pub(crate) fn remark_loops(&self, func: &Function) {
        if !self.explains(func) {
            return;
        }
        let sym = func.sym();
        let said = self.log().said_of_loops.remove(&sym).unwrap_or_default();
        let mut known = HashMap::default();
        let mut source = |loc: Loc| self.source_loop(func, loc, &mut known);
        let is_home = |&(frame, _): &(u32, Pos)| {
            let [own, theirs] = [0, frame].map(|frame| self.package_of(func.frames[frame as usize].func));
            self.is_surveyed(sym) || own.map(|package| package.info.path) == theirs.map(|package| package.info.path)
        };
        let mut answers = BTreeMap::<(u32, Pos), Vec<String>>::new();
        for (loc, text) in said {
            let place = source(loc).filter(|place| is_home(place) || text.starts_with(VECTORIZED));
            place.into_iter().for_each(|place| answers.entry(place).or_default().push(text.clone()));
        }
        let switched_off = match () {
            () if func.attrs.unoptimized => Some("compiled with -N"),
            () => self.is_off(sym, "vectorize").then_some("the pass is switched off"),
        };
        let obstacles =
            opt::loop_obstacles(func).into_iter().filter_map(|(loc, why)| Some((source(loc).filter(is_home)?, why)));
        let own_frame = u32::from(sym.origin() != sym);
        let own = self.log().source_loops.get(&sym.origin()).cloned().unwrap_or_default();
        let gone = own.into_values().map(|pos| ((own_frame, pos), REMOVED));
        for (place, why) in obstacles.chain(gone) {
            let texts = answers.entry(place).or_default();
            if !texts.iter().any(|text| text.contains("vectorized") || text.starts_with(FULLY_UNROLLED)) {
                texts.push(format!("{REFUSAL}{}", switched_off.unwrap_or(why)));
            }
        }

        for ((frame, pos), mut texts) in answers {
            // The slow version of a loop is refused even if the fast one is taken.
            if texts.iter().any(|text| text.starts_with(VECTORIZED)) {
                texts.retain(|text| !text.starts_with(REFUSAL));
            }
            texts.into_iter().for_each(|text| self.remark(func, Loc { pos, frame }, RemarkKind::Reason { text }));
        }
    }
}
