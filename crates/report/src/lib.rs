//! Renders remarks and dumps for people: the text of `-m`, and `ssa.html`.

use std::fmt::Write;

use base::{Remark, RemarkKind};

/// One `file:line:col: message` line, in gc's words where gc has them, since scripts look for those.
pub fn remark_line(remark: &Remark) -> String {
    let message = match &remark.kind {
        RemarkKind::CanInline { func } => format!("can inline {func}"),
        RemarkKind::Inlined { callee } => format!("inlining call to {callee}"),
        RemarkKind::MovedToHeap { variable } => format!("moved to heap: {variable}"),
        RemarkKind::Escapes { what } => format!("{what} escapes to heap"),
        RemarkKind::DoesNotEscape { what } => format!("{what} does not escape"),
        RemarkKind::BoundsCheck { slicing: false } => "Found IsInBounds".to_owned(),
        RemarkKind::BoundsCheck { slicing: true } => "Found IsSliceInBounds".to_owned(),
    };
    format!("{}:{}:{}: {message}\n", remark.file, remark.line, remark.col)
}

/// A function's text after one pass.
pub struct Snapshot {
    pub pass: &'static str,
    pub text: String,
}

/// A page with a column for each pass. A pass that changed nothing starts folded.
pub fn ssa_html(func: &str, snapshots: &[Snapshot]) -> String {
    let title = escape(func);
    let mut page = format!(
        "<!doctype html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n<main>\n"
    );
    for (index, snapshot) in snapshots.iter().enumerate() {
        let changed = index == 0 || snapshots[index - 1].text != snapshot.text;
        let (open, pass, code) = (if changed { " open" } else { "" }, snapshot.pass, escape(&snapshot.text));
        let _ = writeln!(page, "<details{open}><summary><h2>{pass}</h2></summary><pre>{code}</pre></details>");
    }
    page + "</main>\n"
}

const STYLE: &str = "\
:root { color-scheme: light dark; font: 14px sans-serif }
main { display: flex; align-items: flex-start }
details { border: 1px solid #8886; padding: 4px }
details:not([open]) summary { writing-mode: vertical-lr; opacity: 0.6 }
summary { cursor: pointer; white-space: nowrap }
h2 { display: inline; font-size: 1em }
";

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
