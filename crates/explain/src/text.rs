//! Findings as a terminal shows them.

use std::fmt::{self, Display, Write};

use crate::{Diff, ESTIMATE, Finding, Kind, Place, Report};

/// How many steps of a chain are shown in a list that is cut short.
const BRIEF_STEPS: usize = 4;
const SOURCE_WIDTH: usize = 110;

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 { write!(f, ":{}", self.column) } else { Ok(()) }
    }
}

impl Finding {
    /// Its line, causes and fix, each on an indented line.
    pub fn details(&self, is_brief: bool) -> String {
        let mut text = String::new();
        if !self.source.is_empty() {
            let more = if self.source.chars().count() > SOURCE_WIDTH { "…" } else { "" };
            let _ = writeln!(text, "    | {:.SOURCE_WIDTH$}{more}", self.source);
        }
        if !self.why.is_empty() {
            let _ = writeln!(text, "    why: {}", self.why);
        }
        let count = self.causes.len();
        let skipped = if is_brief && count > BRIEF_STEPS + 1 { BRIEF_STEPS / 2..count - BRIEF_STEPS / 2 } else { 0..0 };
        for (index, cause) in self.causes.iter().enumerate() {
            if !skipped.contains(&index) {
                let _ = writeln!(text, "    -> {}, in {} at {}", cause.text, cause.place.function, cause.place);
            } else if index == skipped.start {
                let _ = writeln!(
                    text,
                    "    -> {} more steps; -at {}:{} shows them",
                    skipped.len(),
                    self.place.file,
                    self.place.line
                );
            }
        }
        text.extend(self.fix.iter().map(|fix| format!("    fix: {fix}\n")));
        text
    }

    fn headline(&self) -> String {
        let within = if self.place.function.is_empty() { "" } else { ", in " };
        format!("{}: {}{within}{}", self.place, self.what, self.place.function)
    }
}

impl Report {
    /// The `top` hottest findings, or with None, all.
    pub fn text(&self, top: Option<usize>, is_brief: bool) -> String {
        if self.findings.is_empty() {
            return "No findings.\n".into();
        }
        let count = |kind| self.findings.iter().filter(|finding| finding.kind == kind).count();
        let counts =
            Kind::ALL.iter().filter(|kind| count(kind.0) > 0).map(|kind| format!("{}: {}", kind.2, count(kind.0)));
        let mut text = format!("{}\nRanked by {}.\n", Vec::from_iter(counts).join(", "), self.ranking_in_words());
        let shown = top.unwrap_or(usize::MAX).min(self.findings.len());
        for finding in &self.findings[..shown] {
            let share = 100.0 * finding.heat / self.total.max(f64::MIN_POSITIVE);
            let share = if finding.kind == Kind::Directive { String::new() } else { format!(" ({share:.1}%)") };
            let _ = write!(text, "\n{}{share}\n{}", finding.headline(), finding.details(is_brief));
        }
        if shown < self.findings.len() {
            let more = self.findings.len() - shown;
            let _ = writeln!(text, "\n{more} more. -top 0 lists all; -kind, -func and -at choose among them.");
        }
        text
    }

    pub(crate) fn ranking_in_words(&self) -> &str {
        match &*self.ranking {
            ESTIMATE => "an estimate from loops and calls; -profile FILE ranks by measurement",
            "cpu" => "the share of CPU time on each finding's line",
            _ => "the share of allocated objects",
        }
    }
}

impl Display for Diff<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for finding in &self.gained {
            writeln!(f, "gone: {}", finding.headline())?;
        }
        for finding in &self.lost {
            write!(f, "new:  {}\n{}", finding.headline(), finding.details(false))?;
        }
        writeln!(f, "{} gone, {} new", self.gained.len(), self.lost.len())
    }
}
