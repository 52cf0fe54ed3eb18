//! One function on its way through the compiler.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::time::Duration;

use base::Name;
use base::listing::Paragraph;

pub struct Page {
    pub symbol: Name,
    /// Without the package and the type arguments.
    pub short_name: String,
    /// Of several pages for one name, that with the lowest rank is what the user means.
    pub rank: usize,
    pub notes: Vec<String>,
    /// The function's source, then that of the functions that are inlined into it.
    pub excerpts: Vec<Excerpt>,
    pub columns: Vec<Column>,
}

pub struct Excerpt {
    pub func: Name,
    pub file: Name,
    pub lines: RangeInclusive<u32>,
}

/// The function after one pass.
pub struct Column {
    pub name: &'static str,
    pub form: Form,
    pub time: Option<Duration>,
    pub code: Vec<Paragraph>,
    /// Values, each with the rule or fact by which the pass has changed or removed it.
    pub reasons: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Tree,
    Ssa,
    /// Instructions that are not yet encoded.
    Machine,
    Assembly,
}

impl Page {
    /// Every column in turn, for a terminal.
    pub fn text(&self) -> String {
        let mut text = format!("{}\n", self.symbol);
        text.extend(self.notes.iter().map(|note| format!("{note}\n")));
        for column in &self.columns {
            let time = column.time.map(|time| format!(" [{} ns]", time.as_nanos())).unwrap_or_default();
            let _ = writeln!(text, "pass {}{time}", column.name);
            for block in &column.code {
                text.extend((!block.label.is_empty()).then(|| format!("  {}:\n", block.label)));
                text.extend(block.lines.iter().map(|line| format!("    {}\n", line.text)));
            }
        }
        text
    }
}
