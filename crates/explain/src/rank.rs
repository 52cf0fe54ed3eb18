//! Ranks findings by a profile. A sample counts for the innermost line of the user's code on its stack.

use std::collections::{BTreeMap, HashMap};

use crate::pprof::Frame;
use crate::{Finding, Kind, Place, Profile, Report, SourceFile};

const ALLOCATORS: [&str; 2] = ["runtime.mallocgc", "runtime.growslice"];

const INSIDE: &str = "the profile has allocations inside it";

/// What the profile has for one line.
#[derive(Default)]
struct Spent<'a> {
    /// In the line's own instructions.
    running: f64,
    /// In its own allocations, and in those of the code that is inlined at it.
    allocating: f64,
    /// In the allocations under each function of other people's that it calls.
    in_callees: BTreeMap<&'a str, f64>,
    function: &'a str,
}

type Lines<'a> = BTreeMap<(&'a str, u32), Spent<'a>>;

impl Report {
    /// The allocations that only the profile knows of become findings too.
    pub fn rank_by(&mut self, profile: &Profile, files: &[SourceFile]) -> Result<(), String> {
        let lines = spend(profile, files);
        if lines.is_empty() {
            return Err("it has no sample in these packages".into());
        }
        // A profile cannot tell the findings of a line apart, so they share it as their estimates do.
        let pool = |finding: &Finding| (finding.place.file.clone(), finding.place.line, finding.kind == Kind::Alloc);
        let mut estimates = HashMap::<_, f64>::new();
        self.findings.iter().for_each(|finding| *estimates.entry(pool(finding)).or_default() += finding.heat);
        for finding in &mut self.findings {
            let Place { file, line, .. } = &finding.place;
            let share = finding.heat / estimates[&pool(finding)].max(f64::MIN_POSITIVE);
            let spent_until =
                |last: u32| lines.range((&**file, *line)..=(&**file, last.max(*line))).map(|entry| entry.1);
            finding.heat = match finding.kind {
                Kind::Alloc => share * spent_until(*line).fold(0.0, |sum, spent| sum + spent.allocating),
                // Most loops are of no kind that vectors could serve, however hot they are.
                Kind::Loop if finding.fix.is_none() => 0.0,
                Kind::Loop => spent_until(finding.end_line.unwrap_or(0)).fold(0.0, |sum, spent| sum + spent.running),
                _ => share * spent_until(*line).fold(0.0, |sum, spent| sum + spent.running),
            };
        }
        let subject = |finding: &Finding| (finding.place.file.clone(), finding.place.line, finding.what.clone());
        let known: BTreeMap<_, usize> = self.findings.iter().map(subject).zip(0..).collect();
        // A heap profile leaves out the runtime's frames.
        let runtime_calls: HashMap<_, _> = known
            .keys()
            .filter_map(|(file, line, what)| {
                Some((
                    (&**file, *line),
                    what.strip_suffix(" is not inlined").filter(|what| what.starts_with("call of runtime."))?,
                ))
            })
            .collect();
        for (&(file, line), spent) in &lines {
            let mut add = |what: String, why: &str, heat: f64| {
                let place = Place { file: file.into(), line, column: 0, function: short(spent.function).into() };
                let finding = Finding { heat, ..Finding::new(Kind::Alloc, place, what, why.into()) };
                match known.get(&subject(&finding)) {
                    Some(&index) => self.findings[index].heat += heat,
                    None => self.findings.push(Finding { fix: crate::advice(&finding), ..finding }),
                }
            };
            for (callee, &heat) in &spent.in_callees {
                add(format!("call of {} allocates", short(callee)), INSIDE, heat);
            }
            if spent.allocating > 0.0 && !estimates.contains_key(&(file.to_owned(), line, true)) {
                match runtime_calls.get(&(file, line)) {
                    Some(call) => add(format!("{call} allocates"), INSIDE, spent.allocating),
                    None => add(
                        "only the profile has this allocation".into(),
                        "it may be of another build",
                        spent.allocating,
                    ),
                }
            }
        }
        (self.ranking, self.total) = (profile.ranking.into(), profile.samples.iter().map(|sample| sample.1).sum());
        self.sort();
        Ok(())
    }
}

fn spend<'a>(profile: &'a Profile, files: &'a [SourceFile]) -> Lines<'a> {
    // The package and the file's own name hold wherever the program was built, but all commands are package main.
    let by_path: HashMap<_, _> = files.iter().map(|file| (&*file.path, &*file.path)).collect();
    let by_name: HashMap<_, _> =
        files.iter().map(|file| ((&*file.package, base_name(&file.path)), &*file.path)).collect();
    let own_file = |frame: &'a Frame| {
        by_path.get(&*frame.file).or_else(|| by_name.get(&(package(&frame.function), base_name(&frame.file)))).copied()
    };
    let owners: HashMap<_, _> = profile
        .locations
        .iter()
        .map(|(id, frames)| (id, frames.iter().enumerate().find_map(|(at, frame)| Some((at, own_file(frame)?)))))
        .collect();

    let mut lines = Lines::new();
    for (stack, value) in &profile.samples {
        let owner = |(depth, id)| Some((depth, (*owners.get(id)?)?));
        let Some((depth, (at, file))) = stack.iter().enumerate().find_map(owner) else { continue };
        let (inlined, own) = profile.locations[&stack[depth]].split_at(at);
        let called = || stack[..depth].iter().filter_map(|id| profile.locations.get(id)).flatten();
        let spent = lines.entry((file, own[0].line)).or_default();
        spent.function = &own[0].function;
        let is_allocator = |frame: &Frame| ALLOCATORS.iter().any(|name| frame.function.starts_with(name));
        if profile.ranking == "cpu" && !called().any(is_allocator) {
            spent.running += if depth == 0 { *value } else { 0.0 };
        } else if called().all(|frame| is_of_runtime(&frame.function)) {
            spent.allocating += value;
        } else if let Some(callee) = inlined.last().or(called().last()) {
            *spent.in_callees.entry(&callee.function).or_default() += value;
        }
    }
    lines
}

fn is_of_runtime(function: &str) -> bool {
    function.starts_with("runtime.") || function.starts_with("internal/runtime/")
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn package(function: &str) -> &str {
    let name = short(function);
    &function[..function.len() - name.len() + name.find('.').unwrap_or(name.len())]
}

/// Without the folders of its package's path.
fn short(function: &str) -> &str {
    let path = function.split('[').next().unwrap_or_default();
    &function[path.rfind('/').map_or(0, |slash| slash + 1)..]
}
