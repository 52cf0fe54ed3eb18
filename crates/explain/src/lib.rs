//! What `gobeast explain` reports: the costs that are left in a program, each with its causes.
//!
//! A [`Report`] is the JSON that users store, so one of its fields may be added but never changed. `docs/explain.md` describes them.

mod advice;
mod diff;
mod html;
mod pprof;
mod rank;
mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use crate::advice::advice;
pub use crate::diff::Diff;
pub use crate::pprof::Profile;

const VERSION: u32 = 1;

/// What one link has found.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// One for each copy of the code.
    pub findings: Vec<Finding>,
    pub assembly: Vec<Assembly>,
    pub files: Vec<SourceFile>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceFile {
    /// As the names of its functions begin.
    pub package: String,
    pub path: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub version: u32,
    /// The unit of [`Finding::heat`]: [`ESTIMATE`], or the name of a profile's samples.
    pub ranking: String,
    /// The heat of the whole profile, or of all findings.
    pub total: f64,
    pub findings: Vec<Finding>,
}

const ESTIMATE: &str = "estimate";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Alloc,
    Bounds,
    Indirect,
    Call,
    Loop,
    Directive,
}

impl Kind {
    /// Each with its name in flags, and its name in a summary.
    pub const ALL: [(Kind, &str, &str); 6] = [
        (Kind::Alloc, "alloc", "heap allocations"),
        (Kind::Bounds, "bounds", "bounds checks"),
        (Kind::Indirect, "indirect", "indirect calls"),
        (Kind::Call, "call", "calls not inlined"),
        (Kind::Loop, "loop", "loops not vectorized"),
        (Kind::Directive, "directive", "disabled directives"),
    ];
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    #[serde(flatten)]
    pub place: Place,
    /// The last line of a loop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    pub source: String,
    pub what: String,
    /// Empty if the causes say it all.
    pub why: String,
    /// Whether the cost is paid only in the case that `why` names.
    pub conditional: bool,
    pub causes: Vec<Cause>,
    pub fix: Option<String>,
    pub heat: f64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub text: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Assembly {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub text: String,
}

impl Finding {
    pub fn new(kind: Kind, place: Place, what: String, why: String) -> Self {
        Self {
            kind,
            place,
            end_line: None,
            source: String::new(),
            what,
            why,
            conditional: false,
            causes: Vec::new(),
            fix: None,
            heat: 0.0,
        }
    }
}

impl Report {
    /// Makes one finding of those that copies and instances of the same code have. The worst speaks for them.
    pub fn new(mut found: Vec<Finding>) -> Self {
        found.sort_by(|a, b| a.conditional.cmp(&b.conditional).then(b.heat.total_cmp(&a.heat)));
        let mut merged = BTreeMap::<_, Finding>::new();
        for finding in found {
            let Place { file, line, column, .. } = &finding.place;
            let (key, heat) = ((file.clone(), *line, *column, finding.kind, finding.what.clone()), finding.heat);
            merged.entry(key).and_modify(|known| known.heat += heat).or_insert(finding);
        }
        let findings = Vec::from_iter(merged.into_values());
        let total = findings.iter().map(|finding| finding.heat).sum();
        let mut report = Self { version: VERSION, ranking: ESTIMATE.into(), total, findings };
        report.sort();
        report
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let damaged = |error| format!("it is not the output of gobeast explain -json: {error}");
        match serde_json::from_slice::<Header>(bytes).map_err(damaged)?.version {
            VERSION => serde_json::from_slice(bytes).map_err(damaged),
            other => Err(format!("it has version {other}, and this gobeast reads version {VERSION}")),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only strings for keys") + "\n"
    }

    /// A directive that does nothing is a mistake however cold its code is, so those come first.
    fn sort(&mut self) {
        let is_cost = |finding: &Finding| finding.kind != Kind::Directive;
        self.findings.sort_by(|a, b| is_cost(a).cmp(&is_cost(b)).then(b.heat.total_cmp(&a.heat)));
    }
}
