//! Collects what the user has asked to see: remarks for `-m`, and the passes of one function for `GOSSAFUNC`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use base::{HashSet, Name, Remark, RemarkKind};
use ir::{Bounds, Function, Loc, Op, Origin, Sym, Value};
use report::Snapshot;
use types::Style;

use crate::Program;

#[derive(Default)]
pub(crate) struct Log {
    remarks: Mutex<Vec<Remark>>,
    snapshots: Mutex<Vec<(Sym, Snapshot)>>,
}

fn lock<T>(list: &Mutex<T>) -> MutexGuard<'_, T> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Log {
    pub(crate) fn snapshot(&self, sym: Sym, pass: &'static str, text: String) {
        lock(&self.snapshots).push((sym, Snapshot { pass, text }));
    }

    pub(crate) fn text(&self) -> String {
        let mut remarks = lock(&self.remarks);
        remarks.sort();
        remarks.dedup();
        remarks.iter().map(report::remark_line).collect()
    }

    /// Of several functions with the watched name, `main`'s is shown, or else the first by name.
    pub(crate) fn ssa_html(&self) -> Option<String> {
        let all = std::mem::take(&mut *lock(&self.snapshots));
        let shown = all
            .iter()
            .map(|&(sym, _)| sym)
            .min_by_key(|sym| (!sym.name().starts_with("main."), sym.name(), sym.abi()))?;
        let snapshots: Vec<_> =
            all.into_iter().filter(|&(sym, _)| sym == shown).map(|(_, snapshot)| snapshot).collect();
        Some(report::ssa_html(&shown.name(), &snapshots))
    }
}

impl Program<'_> {
    pub(crate) fn explains(&self, func: &Function) -> bool {
        self.package_of(func.sym()).is_some_and(|package| package.options.explain > 0)
    }

    /// Code inlined from elsewhere is reported at the function's own call.
    pub(crate) fn remark(&self, func: &Function, mut loc: Loc, kind: RemarkKind) {
        while let Some(call) = func.frames[loc.frame as usize].call {
            loc = call;
        }
        lock(&self.log.remarks).push(Remark { file: func.file(loc), line: loc.pos.line, col: loc.pos.col, kind });
    }

    /// A function's name as it is written in the package of `within`.
    pub(crate) fn short_name(&self, sym: Sym, within: &Function) -> Name {
        let (name, home) = (sym.name().as_str(), self.package_of(within.sym()).map(|package| package.info.path));
        let Some(info) = self.package_of(sym).map(|package| &package.info) else { return sym.name() };
        match name.strip_prefix(&types::escape_path(&info.path)).and_then(|rest| rest.strip_prefix('.')) {
            Some(local) if Some(info.path) == home => local.into(),
            Some(local) => format!("{}.{local}", info.name).into(),
            None => sym.name(),
        }
    }

    pub(crate) fn remark_allocations(&self, func: &Function, escaping: &HashSet<Value>) {
        let Some(package) = self.package_of(func.sym()).filter(|_| self.explains(func)) else { return };
        let spell = |ty: types::Type| ty.spell(Style::Source(package.info.path));
        for inst in func.insts() {
            let (escapes, loc) = (escaping.contains(&inst), func[inst].loc);
            let what = match func[inst].op {
                Op::New { origin: Origin::Variable(variable), .. } if escapes && !variable.is_empty() => {
                    self.remark(func, loc, RemarkKind::MovedToHeap { variable });
                    continue;
                }
                Op::New { ty, origin: Origin::Expression } => format!("new({})", spell(ty)),
                Op::MakeSlice(elem) => format!("make([]{})", spell(elem)),
                Op::MakeClosure { .. } => "func literal".to_owned(),
                Op::Box(ty) if !func[inst].args.iter().all(|&arg| func[arg].op.is_constant()) => {
                    format!("{} value", spell(ty))
                }
                _ => continue,
            };
            self.remark(
                func,
                loc,
                if escapes { RemarkKind::Escapes { what } } else { RemarkKind::DoesNotEscape { what } },
            );
        }
    }

    pub(crate) fn remark_bounds_checks(&self, func: &Function) {
        for inst in func.insts().filter(|_| self.debugs(func.sym(), "ssa/check_bce/debug")) {
            if let Op::BoundsCheck { kind, .. } = func[inst].op {
                self.remark(func, func[inst].loc, RemarkKind::BoundsCheck { slicing: kind != Bounds::Index });
            }
        }
    }
}
