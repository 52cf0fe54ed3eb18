//! The text of `-m`, `-d` and `-S` for one package.

use std::collections::BTreeSet;
use std::fmt::Write;

use base::{Name, Remark, RemarkKind};

const ALONE: &str = "not in the binary, compiled alone";

#[derive(Default)]
pub struct Findings {
    pub package: Name,
    pub remarks: BTreeSet<Remark>,
    /// About the functions that are not in the binary.
    pub alone: BTreeSet<Remark>,
    pub notes: Vec<String>,
    /// Each function's assembly, and whether it is in the binary.
    pub listings: Vec<(String, bool)>,
}

impl Findings {
    /// `shorten` gives the path by which the user knows a file.
    pub fn text(&self, shorten: &mut dyn FnMut(Name) -> String) -> String {
        let mut line = |at: &Remark| format!("{}:{}:{}: {}\n", shorten(at.file), at.line, at.col, message(&at.kind));
        let mut text: String = self.remarks.iter().map(&mut line).collect();
        let alone: String = self.alone.difference(&self.remarks).map(line).collect();
        if !alone.is_empty() {
            let _ = write!(text, "# {ALONE}:\n{alone}");
        }
        text.extend(self.notes.iter().map(|note| format!("# {note}\n")));
        for (listing, is_in_binary) in &self.listings {
            text += &if *is_in_binary { listing.clone() } else { listing.replacen('\n', &format!(" // {ALONE}\n"), 1) };
        }
        text
    }
}

/// In gc's words where gc has them, since scripts look for those.
fn message(kind: &RemarkKind) -> String {
    match kind {
        RemarkKind::CanInline { func } => format!("can inline {func}"),
        RemarkKind::Devirtualized { targets } => format!("devirtualizing call to {targets}"),
        RemarkKind::Inlined { callee } => format!("inlining call to {callee}"),
        RemarkKind::MovedToHeap { variable } => format!("moved to heap: {variable}"),
        RemarkKind::Escapes { what } => format!("{what} escapes to heap"),
        RemarkKind::DoesNotEscape { what } => format!("{what} does not escape"),
        RemarkKind::BoundsCheck { slicing: false, detail } => format!("Found IsInBounds{detail}"),
        RemarkKind::BoundsCheck { slicing: true, detail } => format!("Found IsSliceInBounds{detail}"),
        RemarkKind::Reason { text } => text.clone(),
        RemarkKind::Time { pass, nanoseconds, func } => {
            format!("\t{}\tTIME(ns)\t{nanoseconds}\t{func}", pass.replace(' ', "_"))
        }
    }
}
