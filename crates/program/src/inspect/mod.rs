//! Collects what the user has asked to see, as the passes that make the program run.

mod allocations;
mod alone;
mod calls;
mod find;
mod loops;
mod page;
mod remarks;
mod tree;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base::listing::Paragraph;
use base::{HashMap, HashSet, Name, Pos, Remark, RemarkKind};
use ir::{Function, Loc, Sym, Value};
use report::{Column, Findings, Form, Page};

pub(crate) use self::alone::declared_funcs;
pub use self::find::Miss;
pub(crate) use self::find::{Watched, find};
pub(crate) use self::loops::{REFUSAL, REMOVED, VECTORIZED, source_loops};
use crate::Program;
use crate::settings::{CHECK_BCE, START};

/// The most lines that the columns of a page may have together.
const MAX_PAGE_LINES: usize = 2_000_000;

pub struct Reports {
    /// For each package that has any, those that are imported first.
    pub findings: Vec<Findings>,
    /// What `-json` asks for, each with its folder.
    pub logs: Vec<(Name, Findings)>,
    /// The answer to `GOSSAFUNC`.
    pub page: Option<Result<Page, Miss>>,
    /// Every function that the passes have seen, and whether it is of the standard library.
    pub functions: Vec<(Name, bool)>,
    /// The answer to `gobeast explain`.
    pub survey: Option<explain::Survey>,
    /// The assertions that do not hold.
    pub broken: Vec<explain::Finding>,
}

#[derive(Default)]
pub(crate) struct Log {
    /// Each with the function that was being compiled.
    remarks: Vec<(Sym, Remark)>,
    /// The allocations that each function has as it is built, and those that it has after each round of inlining.
    own_sites: HashMap<Sym, Vec<allocations::Site>>,
    inlined_sites: HashMap<Sym, HashSet<allocations::Site>>,
    source_loops: HashMap<Sym, loops::SourceLoops>,
    said_of_loops: HashMap<Sym, Vec<(Loc, String)>>,
    listings: Vec<(Sym, Pos, String)>,
    /// What is said of a package as a whole.
    notes: Vec<(Name, String)>,
    /// The total of each timed pass in each function, and the function's place.
    times: HashMap<(Sym, &'static str), (Duration, Name, Pos)>,
    columns: HashMap<Sym, Vec<Column>>,
    /// How many lines the columns of each watched function have.
    page_lines: HashMap<Sym, usize>,
    /// The functions that have been inlined into each watched one.
    inlined: HashMap<Sym, Vec<Sym>>,
}

impl Log {
    fn add_column(&mut self, sym: Sym, column: Column) {
        *self.page_lines.entry(sym).or_default() += column.code.iter().map(|block| block.lines.len()).sum::<usize>();
        self.columns.entry(sym).or_default().push(column);
    }

    fn is_overfull(&self, sym: Sym) -> bool {
        self.page_lines.get(&sym).is_some_and(|&lines| lines > MAX_PAGE_LINES)
    }
}

/// The functions that have code in the program, each with its own frame and one for each function inlined in it.
pub(crate) type Binary = HashMap<Sym, Vec<ir::Frame>>;

/// Whether it is a specialized copy that the program has turned out not to need.
fn is_discarded(sym: Sym, binary: &Binary) -> bool {
    sym.origin() != sym && !binary.contains_key(&sym)
}

pub(crate) type SharedLog = Mutex<Log>;

/// Compiles what the reports cover and the binary lacks, and puts them together. `unlinked` has the packages that
/// are in no program.
pub(crate) fn finish(program: &mut Program<'_>, binary: &Binary, unlinked: &[Name]) -> Reports {
    let is_standard = |sym| program.package_of(sym).is_some_and(|package| package.options.std);
    let functions = program.nodes.iter().map(|node| (node.sym.origin().name(), is_standard(node.sym))).collect();
    alone::compile(program, binary);
    let mut log = std::mem::take(&mut *program.log());
    let watched = program.watched.as_ref();
    let page = watched.map(|found| page::assemble(program, found.as_ref().map_err(Miss::clone)?, &mut log, binary));
    let mut findings = findings(program, log, binary);
    let logs = findings.iter_mut().filter_map(|findings| split_off_log(program, findings)).collect();
    findings.retain(|findings| !findings.is_empty());
    let (survey, broken) = crate::survey::run(program, binary, unlinked);
    Reports { findings, logs, page, functions, survey, broken }
}

/// Gives a package's findings for `-json`, and leaves those that its other flags ask for.
fn split_off_log(program: &Program<'_>, findings: &mut Findings) -> Option<(Name, Findings)> {
    let options = &program.world.package(findings.package).options;
    let log = (options.log_dir?, findings.clone());
    let has_checks = program.settings.get(&findings.package).is_some_and(|given| given.level(CHECK_BCE) > 0);
    findings.narrow(options.explain, has_checks);
    Some(log)
}

fn findings(program: &Program<'_>, mut log: Log, binary: &Binary) -> Vec<Findings> {
    for ((sym, pass), (time, file, pos)) in log.times {
        let kind = RemarkKind::Time { pass, nanoseconds: time.as_nanos(), func: sym.name() };
        log.remarks.push((sym, Remark { file, line: pos.line, col: pos.col, kind }));
    }
    let mut by_package = BTreeMap::<Name, Findings>::new();
    let path_of = |sym| program.package_of(sym).map_or(Name::default(), |package| package.info.path);
    // The copies of a function speak for it.
    let copied = HashSet::from_iter(binary.keys().map(|sym| sym.origin()).filter(|sym| !binary.contains_key(sym)));
    for (sym, remark) in log.remarks.into_iter().filter(|&(sym, _)| !is_discarded(sym, binary)) {
        let findings = by_package.entry(path_of(sym)).or_default();
        // That a function can be inlined is true of the binary, even if nothing else is left of it there.
        let is_of_binary = binary.contains_key(&sym)
            || matches!(remark.kind, RemarkKind::CanInline { .. } | RemarkKind::CannotInline { .. });
        if is_of_binary || !copied.contains(&sym) {
            if is_of_binary { &mut findings.remarks } else { &mut findings.alone }.insert(remark);
        }
    }
    log.listings.sort_by_key(|&(sym, pos, _)| (pos, sym.name()));
    for (sym, _, text) in log.listings {
        by_package.entry(path_of(sym)).or_default().listings.push((text, binary.contains_key(&sym)));
    }
    log.notes.sort();
    log.notes.into_iter().for_each(|(path, note)| by_package.entry(path).or_default().notes.push(note));
    let paths = program.world.packages().iter().map(|package| package.info.path);
    paths.filter_map(|package| Some(Findings { package, ..by_package.remove(&package)? })).collect()
}

impl Program<'_> {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The function's package, if its flags ask for a report.
    fn reporting_package(&self, sym: Sym) -> Option<&world::Package> {
        self.package_of(sym).filter(|package| self.reporting.contains(&package.info.path))
    }

    /// Whether the user wants to hear from the passes about a function, so that they must run.
    pub(crate) fn is_reported(&self, sym: Sym) -> bool {
        self.is_watched(sym)
            || self.is_surveyed(sym)
            || (!self.reporting.is_empty() && self.reporting_package(sym).is_some())
    }

    pub(super) fn is_watched(&self, sym: Sym) -> bool {
        matches!(&self.watched, Some(Ok(watched)) if watched.covers(sym))
    }

    fn has_room_on_page(&self, sym: Sym) -> bool {
        self.is_watched(sym) && !self.log().is_overfull(sym)
    }

    /// The level of `-d=ssa/pass/debug`.
    fn level(&self, sym: Sym, pass: &str) -> u8 {
        self.reporting_package(sym).and(self.settings_of(sym)).map_or(0, |settings| settings.level(pass))
    }

    /// Whether `-S` or `gobeast explain -html` asks for the function.
    pub(crate) fn is_listed(&self, sym: Sym) -> bool {
        self.reporting_package(sym).is_some_and(|package| package.options.print_assembly)
            || (self.is_surveyed(sym) && self.options.survey.as_ref().is_some_and(|request| request.assembly))
    }

    pub(crate) fn record_listing(&self, func: &Function, text: String) {
        if self.is_surveyed(func.sym()) {
            return self.survey_listing(func, &text);
        }
        self.log().listings.push((func.sym(), func.frames[0].pos, text));
    }

    /// Takes a function as a pass has left it.
    pub(crate) fn record_pass(&self, name: &'static str, func: &Function, time: Duration, reasons: &[(Value, String)]) {
        let level = if name == CHECK_BCE { 0 } else { self.level(func.sym(), name) };
        for (value, reason) in reasons.iter().filter(|_| level > 0) {
            // A reason says what was done, and after a colon, why.
            let said = if level == 1 { reason.split(": ").next().unwrap_or_default() } else { reason };
            self.remark(func, func[*value].loc, RemarkKind::Reason { text: func.with_lasting_names(said) });
        }
        self.record_time(name, func, time);
        if self.has_room_on_page(func.sym()) {
            let rename = |(value, reason): &(Value, String)| (func.value_name(*value), func.with_lasting_names(reason));
            let (time, reasons) = ((name != START).then_some(time), reasons.iter().map(rename).collect());
            let column = Column { name, form: Form::Ssa, time, code: func.listing(), reasons };
            let mut log = self.log();
            log.add_column(func.sym(), column);
            let mut seen = HashSet::default();
            let inlined = func.frames[1..].iter().map(|frame| frame.func).filter(|&sym| seen.insert(sym));
            log.inlined.insert(func.sym(), inlined.collect());
        }
    }

    /// Takes the machine code as one of the code generator's stages has left it.
    pub(crate) fn record_stage(
        &self,
        name: &'static str,
        func: &Function,
        time: Duration,
        code: &dyn Fn() -> Vec<Paragraph>,
    ) {
        self.record_time(name, func, time);
        if self.has_room_on_page(func.sym()) {
            let form = if codegen::STAGES.last() == Some(&name) { Form::Assembly } else { Form::Machine };
            let column = Column { name, form, time: Some(time), code: code(), reasons: Vec::new() };
            self.log().add_column(func.sym(), column);
        }
    }

    fn record_time(&self, name: &'static str, func: &Function, time: Duration) {
        let (sym, pos) = (func.sym(), func.frames[0].pos);
        if self.reporting_package(sym).and(self.settings_of(sym)).is_some_and(|given| given.timed.contains(&name))
            && let Some((file, _)) = func.source_line(Loc { pos, frame: 0 })
        {
            self.log().times.entry((sym, name)).or_insert((Duration::ZERO, file, pos)).0 += time;
        }
    }
}
