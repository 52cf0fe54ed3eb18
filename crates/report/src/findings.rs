//! The text of `-m`, `-d` and `-S` for one package.

use std::collections::BTreeSet;
use std::fmt::Write;

use base::{Name, PathStep, Remark, RemarkKind};

const ALONE: &str = "not in the binary, compiled alone";

#[derive(Clone, Default)]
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
    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty() && self.alone.is_empty() && self.notes.is_empty() && self.listings.is_empty()
    }

    /// Drops what only `-json` has asked for, given the level of `-m` and whether `-d` asks for bounds checks.
    pub fn narrow(&mut self, level: u8, has_checks: bool) {
        let is_wanted = |remark: &Remark| has_checks || !matches!(remark.kind, RemarkKind::BoundsCheck { .. });
        for remarks in [&mut self.remarks, &mut self.alone] {
            *remarks = std::mem::take(remarks)
                .into_iter()
                .filter(is_wanted)
                .filter_map(|remark| at_level(remark, level))
                .collect();
        }
        self.notes.retain(|_| level > 0 || has_checks);
    }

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

/// What is left of a remark of `-m=2` at a lower level. The remarks of `-d` stay as they are.
fn at_level(mut remark: Remark, level: u8) -> Option<Remark> {
    match &mut remark.kind {
        RemarkKind::BoundsCheck { .. } | RemarkKind::Time { .. } => {}
        RemarkKind::Reason { text } if !text.starts_with("loop ") => {}
        _ if level == 0 => return None,
        _ if level > 1 => {}
        RemarkKind::CannotInline { .. } | RemarkKind::NotInlined { .. } | RemarkKind::Indirect { .. } => return None,
        RemarkKind::CanInline { cost, .. } => *cost = None,
        RemarkKind::Escapes { path, .. } | RemarkKind::LeakingParam { path, .. } => path.clear(),
        _ => {}
    }
    Some(remark)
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
pub(crate) fn message(kind: &RemarkKind) -> String {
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
