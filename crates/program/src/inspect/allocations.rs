//! What `-m` says about allocations. It speaks of the code that is about to be lowered, and of what has gone by then.

use base::{HashSet, Pos, Remark, RemarkKind};
use ir::{Callee, Function, Helper, Op, Origin, Sym, Value};
use rt::Placement;
use types::Style;

use crate::{Node, Program, escape};

/// An allocation that the source has, whatever becomes of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Site {
    source: Whereabouts,
    /// What to say if nothing is left of it.
    remark: Remark,
}

/// The function and the position where an allocation is written, and the position where it is reported.
type Whereabouts = (Sym, Pos, Pos);

impl Program<'_> {
    fn whereabouts(&self, func: &Function, inst: Value) -> Whereabouts {
        let loc = func[inst].loc;
        (func.frames[loc.frame as usize].func.origin(), loc.pos, self.reported_position(func, loc, false).pos)
    }

    /// What the source calls the instruction's object. None for the frame's own bookkeeping.
    fn allocation_name(&self, func: &Function, inst: Value) -> Option<String> {
        use Helper::*;
        let home = self.home(func);
        let spell = |ty: types::Type| ty.spell(Style::Source(home));
        Some(match func[inst].op {
            Op::New { ty, origin: Origin::Variable(name) } if name.is_empty() => format!("temporary {}", spell(ty)),
            Op::New { origin: Origin::Variable(name), .. } => name.to_string(),
            Op::New { ty, origin: Origin::Expression } => format!("new({})", spell(ty)),
            Op::New { ty, origin: Origin::Frame } if ty.basic().is_some() && !func.attrs.runtime => {
                format!("{} value", spell(ty))
            }
            Op::Box(ty) => format!("{} value", spell(ty)),
            Op::MakeSlice(elem) => format!("make([]{})", spell(elem)),
            Op::MakeClosure { .. } => "func literal".to_owned(),
            Op::Scratch(_) => "make(map)".to_owned(),
            Op::Call { callee: Callee::Helper(helper), .. } => match helper {
                GrowSlice | GrowPointerSlice | Presize | PresizePointers => "append",
                MoveSlice | MovePointerSlice => "appended slice",
                RuneToString | BytesToString | RunesToString => "string(...)",
                StringToBytes => "[]byte(...)",
                StringToRunes => "[]rune(...)",
                _ => "concatenation",
            }
            .to_owned(),
            _ => return None,
        })
    }

    /// The allocations of which it is news that they cost nothing.
    pub(super) fn sites(&self, func: &Function) -> Vec<Site> {
        let nothing_escapes = HashSet::default();
        let home = self.package_of(func.sym()).map(|package| package.info.path);
        let site = |inst: Value| {
            let (placement, _) = rt::placement(func, inst, &nothing_escapes)?;
            let source = self.whereabouts(func, inst);
            let is_news = match func[inst].op {
                // A variable is expected in the frame, unless its own function could not have kept it there.
                Op::New { origin: Origin::Variable(name), .. } => {
                    !name.is_empty()
                        && !self.is_own_source(func, func[inst].loc)
                        && self.package_of(source.0).map(|package| package.info.path) == home
                }
                Op::Box(_) => !func[inst].args.iter().all(|&arg| func[arg].op.is_constant()),
                _ => !matches!(placement, Placement::HeapWhenGrown | Placement::Heap),
            };
            let kind = RemarkKind::DoesNotEscape { what: self.allocation_name(func, inst).filter(|_| is_news)? };
            Some(Site { source, remark: self.placed(func, func[inst].loc, kind)? })
        };
        func.insts().filter_map(site).collect()
    }

    /// `func` is the node's function as [`escape::economize`] has left it.
    pub(crate) fn remark_allocations(&self, node: &Node, func: &Function, escaping: &HashSet<Value>) {
        let (level, optimized) = (self.explain_level(func), self.optimized(node));
        if level == 0 {
            return;
        }
        let mut tracer = escape::Tracer::new(self, optimized);
        if !self.is_surveyed(func.sym()) {
            escape::remark_params(self, node, &mut tracer);
        }
        let mut allocating = HashSet::default();
        for block in ir::Cfg::new(func).order {
            for (at, &inst) in func[block].insts.iter().enumerate() {
                let Some((placement, mut object)) = rt::placement(func, inst, escaping) else { continue };
                let mut when = match placement {
                    Placement::Frame => continue,
                    Placement::Heap => String::new(),
                    Placement::HeapAbove(bytes) => format!(" if it needs more than {bytes} bytes"),
                    Placement::HeapUnless(shared) => format!(" unless it is {shared}"),
                    Placement::HeapWhenGrown => " when it grows".to_owned(),
                };
                // A late move has made this object, and fills it from the one in the frame.
                if matches!(func[inst].op, Op::New { .. }) && !optimized.values.is_valid(inst) {
                    object = func[func[block].insts[at + 1]].args[1];
                    let later = func[block].insts[at + 2..].iter().filter(|&&inst| optimized.values.is_valid(inst));
                    let mut places = later.map(|&inst| func[inst].loc).chain([func[block].exit.loc]);
                    let line = places.find_map(|loc| func.source_line(self.reported_position(func, loc, false)));
                    when = line.map(|(_, line)| format!(" on the branch at line {line}")).unwrap_or_default();
                }
                let Some(what) = self.allocation_name(func, inst) else { continue };
                let is_traced = level > 1 && matches!(placement, Placement::Heap | Placement::HeapUnless(_));
                let path = if is_traced { tracer.object(object) } else { Vec::new() };
                let is_variable =
                    matches!(func[inst].op, Op::New { origin: Origin::Variable(name), .. } if !name.is_empty());
                self.remark(func, func[inst].loc, RemarkKind::Escapes { what, is_variable, when, path });
                allocating.insert(self.whereabouts(func, inst));
            }
        }
        let (sym, mut log) = (func.sym(), self.log());
        let (own, inlined) = (log.own_sites.get(&sym.origin()).cloned(), log.inlined_sites.remove(&sym));
        let sites = own.into_iter().flatten().chain(inlined.into_iter().flatten());
        log.remarks.extend(sites.filter(|site| !allocating.contains(&site.source)).map(|site| (sym, site.remark)));
    }
}
