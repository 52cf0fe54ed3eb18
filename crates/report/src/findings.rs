//! The text of `-m`, `-d` and `-S` for one package.

use std::collections::BTreeSet;
use std::fmt::Write;

use base::{Name, PathStep, Remark, RemarkKind};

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
        let mut text = lines(&Vec::from_iter(&self.remarks), shorten);
        let contradicted = escaping(&self.alone);
        let alone = self.alone.difference(&self.remarks).filter(|remark| !is_contradicted(remark, &contradicted));
        let alone = lines(&Vec::from_iter(alone), shorten);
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

/// Where something is said to escape, and what.
type Escaping<'a> = BTreeSet<(Name, u32, u32, &'a str)>;

fn escaping<'a>(remarks: impl IntoIterator<Item = &'a Remark>) -> Escaping<'a> {
    let escape = |at: &'a Remark| match &at.kind {
        RemarkKind::Escapes { what, .. } => Some((at.file, at.line, at.col, &what[..])),
        RemarkKind::LeakingParam { name, .. } => Some((at.file, at.line, at.col, name.as_str())),
        _ => None,
    };
    remarks.into_iter().filter_map(escape).collect()
}

/// "Does not escape" must hold of all the instances and copies of the code at a position.
fn is_contradicted(at: &Remark, escaping: &Escaping<'_>) -> bool {
    matches!(&at.kind, RemarkKind::DoesNotEscape { what } if escaping.contains(&(at.file, at.line, at.col, what)))
}

fn lines(remarks: &[&Remark], shorten: &mut dyn FnMut(Name) -> String) -> String {
    let (mut text, escaping) = (String::new(), escaping(remarks.iter().copied()));
    for at in remarks.iter().filter(|remark| !is_contradicted(remark, &escaping)) {
        let place = format!("{}:{}:{}", shorten(at.file), at.line, at.col);
        let _ = writeln!(text, "{place}: {}", message(&at.kind));
        let (RemarkKind::Escapes { path, .. } | RemarkKind::LeakingParam { path, .. }) = &at.kind else { continue };
        for PathStep { file, line, col, text: step, within } in path {
            let _ = writeln!(text, "{place}:   {step}, in {within} at {}:{line}:{col}", shorten(*file));
        }
    }
    text
}

/// In gc's words where gc has them, since scripts look for those.
fn message(kind: &RemarkKind) -> String {
    match kind {
        RemarkKind::CanInline { func, cost: None } => format!("can inline {func}"),
        RemarkKind::CanInline { func, cost: Some(cost) } => format!("can inline {func} with cost {cost}"),
        RemarkKind::CannotInline { func, reason } => format!("cannot inline {func}: {reason}"),
        RemarkKind::Devirtualized { call, targets } => format!("devirtualizing {call} to {targets}"),
        RemarkKind::Indirect { call, reason } => format!("call of {call} stays indirect: {reason}"),
        RemarkKind::Inlined { callee } => format!("inlining call to {callee}"),
        RemarkKind::NotInlined { callee, reason } => format!("call of {callee} is not inlined: {reason}"),
        RemarkKind::Specialized { callee, copy, facts } => format!("specializing {callee} for {facts}, as {copy}"),
        RemarkKind::LeakingParam { name, content, detail, .. } => {
            format!("leaking param{}: {name}{detail}", if *content { " content" } else { "" })
        }
        RemarkKind::Escapes { what, is_variable: true, when, .. } => format!("moved to heap: {what}{when}"),
        RemarkKind::Escapes { what, when, .. } => format!("{what} escapes to heap{when}"),
        RemarkKind::DoesNotEscape { what } => format!("{what} does not escape"),
        RemarkKind::BoundsCheck { slicing: false, detail } => format!("Found IsInBounds{detail}"),
        RemarkKind::BoundsCheck { slicing: true, detail } => format!("Found IsSliceInBounds{detail}"),
        RemarkKind::Reason { text } => text.clone(),
        RemarkKind::Time { pass, nanoseconds, func } => {
            format!("\t{}\tTIME(ns)\t{nanoseconds}\t{func}", pass.replace(' ', "_"))
        }
    }
}
