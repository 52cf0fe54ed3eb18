//! The findings of `-m` and `-d`, and the positions at which they are reported.

use base::{HashMap, HashSet, Name, Remark, RemarkKind};
use ir::{Bounds, Cfg, Function, Loc, Op, Sym, SymKind, Value};

use super::calls::{self, Calls};
use super::loops;
use crate::Program;
use crate::settings::{CHECK_BCE, INLINE, RUNTIME_CALLS, START};

/// A function of up to this size is an idiom to its callers: what is found in a copy of it is reported at the call.
const HELPER_SIZE: u32 = 32;

impl Program<'_> {
    pub(crate) fn explains(&self, func: &Function) -> bool {
        self.explain_level(func) > 0
    }

    /// The level of `-m`.
    pub(crate) fn explain_level(&self, func: &Function) -> u8 {
        if self.is_surveyed(func.sym()) {
            2
        } else if self.reporting.is_empty() {
            0
        } else {
            self.reporting_package(func.sym())
                .map_or(0, |package| if package.options.log_dir.is_some() { 2 } else { package.options.explain })
        }
    }

    pub(crate) fn remark(&self, func: &Function, loc: Loc, kind: RemarkKind) {
        if self.is_surveyed(func.sym()) {
            return self.survey_remark(func, loc, kind);
        }
        let remark = self.placed(func, loc, kind);
        self.log().remarks.extend(remark.map(|remark| (func.sym(), remark)));
    }

    pub(super) fn placed(&self, func: &Function, loc: Loc, kind: RemarkKind) -> Option<Remark> {
        let about_code = matches!(kind, RemarkKind::BoundsCheck { .. } | RemarkKind::Reason { .. });
        let loc = self.reported_position(func, loc, about_code);
        func.source_line(loc).map(|(file, line)| Remark { file, line, col: loc.pos.col, kind })
    }

    /// Whether code is reported where it is written, and not at a call.
    pub(crate) fn is_own_source(&self, func: &Function, loc: Loc) -> bool {
        self.is_surveyed(func.sym()) || self.reported_position(func, loc, false) == loc
    }

    /// Inlined code is reported at the call that brought it in, but for what the reader thinks of as code in its own
    /// right: the package's closures and, if `about_code`, its larger functions.
    pub(super) fn reported_position(&self, func: &Function, mut loc: Loc, about_code: bool) -> Loc {
        let home = self.package_of(func.sym()).map(|package| package.info.path);
        while let ir::Frame { func: callee, call: Some(call), wrapper, .. } = func.frames[loc.frame as usize] {
            let is_large = || self.node(callee).is_some_and(|node| node.built.outline.traits.size > HELPER_SIZE);
            match callee.kind() {
                _ if call.frame == 0 && callee == func.sym().origin() => break,
                SymKind::Func { decl, index, .. }
                    if Some(decl.pkg) == home && !wrapper && (*index > 0 || (about_code && is_large())) =>
                {
                    break;
                }
                _ => loc = call,
            }
        }
        loc
    }

    /// The package whose names need no qualifier in remarks on a function. A survey has none, so that code has one
    /// description wherever it is inlined.
    pub(super) fn home(&self, func: &Function) -> Name {
        let package = self.package_of(func.sym()).filter(|_| !self.is_surveyed(func.sym()));
        package.map(|package| package.info.path).unwrap_or_default()
    }

    /// A function's name as it is written in the package of `within`.
    pub(crate) fn short_name(&self, sym: Sym, within: &Function) -> Name {
        self.name_in(sym, self.home(within))
    }

    pub(crate) fn name_in(&self, sym: Sym, home: Name) -> Name {
        let name = sym.name().as_str();
        let Some(info) = self.package_of(sym).map(|package| &package.info) else { return sym.name() };
        match name.strip_prefix(&types::escape_path(&info.path)).and_then(|rest| rest.strip_prefix('.')) {
            Some(local) if info.path == home => local.into(),
            Some(local) => format!("{}.{local}", info.name).into(),
            None => sym.name(),
        }
    }

    /// The calls that a function has ahead of a pass, if `-m` is to learn what the pass does.
    pub(crate) fn calls_before_pass(&self, func: &Function) -> Option<Calls> {
        self.explains(func).then(|| calls::calls(func))
    }

    /// Keeps for `-m` what a pass has done, and what later ones would hide.
    pub(crate) fn remark_pass(&self, name: &str, func: &Function, before: &Calls, reasons: &[(Value, String)]) {
        let sym = func.sym();
        match name {
            START if sym.origin() == sym => {
                let (sites, loops) = (self.sites(func), loops::source_loops(func));
                let mut log = self.log();
                log.own_sites.insert(sym, sites);
                log.source_loops.insert(sym, loops);
            }
            INLINE => {
                let sites = self.sites(func);
                self.log().inlined_sites.entry(sym).or_default().extend(sites);
            }
            RUNTIME_CALLS => {}
            _ => self.remark_devirtualized(func, before),
        }
        let of_loops = reasons.iter().filter(|reason| reason.1.starts_with("loop "));
        self.log()
            .said_of_loops
            .entry(sym)
            .or_default()
            .extend(of_loops.map(|(test, text)| (func[*test].loc, text.clone())));
    }

    /// Tells the page where each allocation is about to be placed.
    pub(crate) fn explain_placement(&self, func: &mut Function, escaping: &HashSet<Value>) {
        if func.reasons.is_none() {
            return;
        }
        for inst in Vec::from_iter(func.insts()) {
            if matches!(func[inst].op, Op::New { .. } | Op::Box(_) | Op::MakeSlice(_) | Op::MakeClosure { .. }) {
                func.explain(inst, |_| {
                    if escaping.contains(&inst) { "escapes to heap" } else { "does not escape" }.into()
                });
            }
        }
    }

    /// Reports the bounds checks of finished code. `optimized` is the same function before it was lowered, when it still
    /// held what is known about lengths.
    pub(crate) fn report_bounds_checks(&self, func: &mut Function, optimized: &Function) {
        let (sym, level) = (func.sym(), self.level(func.sym(), CHECK_BCE));
        let is_logged = self.reporting_package(sym).is_some_and(|package| package.options.log_dir.is_some());
        let wants_facts = level > 1 || self.is_watched(sym);
        self.pass(CHECK_BCE, func, |func| {
            // Loop passes have made copies of checks since, so these go by position.
            let facts = if wants_facts { opt::missing_facts(optimized) } else { Vec::new() };
            let place = |func: &Function, check: Value| (func[check].loc, func[check].op);
            let missing = HashMap::from_iter(facts.into_iter().map(|(check, fact)| (place(optimized, check), fact)));
            for inst in Vec::from_iter(Cfg::new(func).order.iter().flat_map(|&block| func[block].insts.clone())) {
                let Op::BoundsCheck { kind, .. } = func[inst].op else { continue };
                let fact = missing.get(&place(func, inst)).cloned();
                if level > 0 || is_logged {
                    let detail = if level > 1 { self.check_detail(func, inst, fact.as_deref()) } else { String::new() };
                    self.remark(
                        func,
                        func[inst].loc,
                        RemarkKind::BoundsCheck { slicing: kind != Bounds::Index, detail },
                    );
                }
                fact.into_iter().for_each(|fact| func.explain(inst, |_| fact));
            }
            false
        });
    }

    /// The fact that a check lacks, and the other end of the inlining that it has been through.
    fn check_detail(&self, func: &Function, check: Value, fact: Option<&str>) -> String {
        let mut detail = fact.map(|fact| format!(": {}", func.with_lasting_names(fact))).unwrap_or_default();
        let loc = func[check].loc;
        if loc.frame == 0 {
            return detail;
        }
        if self.reported_position(func, loc, true) == loc {
            detail += &format!(" (inlined into {})", self.short_name(func.sym(), func));
        } else if let Some((file, line)) = func.source_line(loc) {
            let (callee, file) = (func.frames[loc.frame as usize].func, file.rsplit('/').next().unwrap_or_default());
            detail += &format!(" (inlined from {} at {file}:{line})", self.short_name(callee, func));
        }
        detail
    }
}
