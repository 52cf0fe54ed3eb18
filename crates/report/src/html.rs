//! Writes `ssa.html`.
//!
//! Scripts split the file at each `<h2>` and count the names of operations up to the next. So every pass has its own
//! heading and its own copy of the code, and what is not code (removed lines, reasons) never spells such a name.

use std::fmt::Write;

use base::listing::Line;
use base::{HashMap, HashSet, Name};

use crate::diff::{self, Mark, MarkedBlock};
use crate::{Column, Form, Page};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
const CONTROLS: &str = include_str!("controls.html");

/// If the passes that change something have more lines than this in all, all but the first and last start folded.
const MAX_OPEN_LINES: usize = 20_000;
/// Has no width, and keeps a search from matching across it.
const WORD_JOINER: char = '\u{2060}';

impl Page {
    /// `read` gives the text of a source file.
    pub fn html(&self, read: &dyn Fn(Name) -> Result<String, String>) -> String {
        let title = escape(&self.symbol);
        let mut writer = Writer { out: String::new(), files: HashMap::default() };
        let _ = write!(
            writer.out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n\
             <style>\n{STYLE}</style>\n<script type=\"module\">\n{SCRIPT}</script>\n<header>\n<h1>{title}</h1>\n"
        );
        writer.out.extend(self.notes.iter().map(|note| format!("<p class=\"note\">{}</p>\n", escape(note))));
        let _ = write!(writer.out, "{CONTROLS}</header>\n<main>\n");
        writer.sources(self, read);

        let befores = [None].into_iter().chain(self.columns.iter().map(Some));
        let steps = Vec::from_iter(befores.zip(&self.columns));
        let is_quiet = |before: Option<&Column>, column: &Column| {
            column.reasons.is_empty() && before.is_some_and(|before| before.code == column.code)
        };
        let busy = steps.iter().filter(|(before, column)| !is_quiet(*before, column));
        let is_small =
            busy.flat_map(|step| &step.1.code).map(|block| block.lines.len()).sum::<usize>() <= MAX_OPEN_LINES;
        for (before, column) in steps {
            let state = match column.form {
                _ if is_quiet(before, column) => " class=\"quiet\"",
                Form::Assembly => " open",
                Form::Ssa if before.is_none_or(|before| before.form == Form::Tree) => " open",
                Form::Ssa | Form::Machine if is_small => " open",
                _ => "",
            };
            writer.column(before.filter(|before| before.form == Form::Ssa && column.form == Form::Ssa), column, state);
        }
        writer.out + "</main>\n</html>\n"
    }
}

struct Writer {
    out: String,
    /// The number of each file in the page.
    files: HashMap<Name, usize>,
}

impl Writer {
    fn source_attribute(&mut self, source: Option<(Name, u32)>) -> String {
        let Some((file, line)) = source else { return String::new() };
        let next = self.files.len();
        format!(" data-line=\"{}:{line}\"", self.files.entry(file).or_insert(next))
    }

    fn sources(&mut self, page: &Page, read: &dyn Fn(Name) -> Result<String, String>) {
        self.out += "<details open data-form=\"source\"><summary><h2>sources</h2></summary><div class=\"code\">\n";
        let mut texts = HashMap::default();
        for excerpt in &page.excerpts {
            let name = excerpt.file.rsplit('/').next().unwrap_or_default();
            let _ = writeln!(self.out, "<h3>{} in {}</h3><ol>", escape(&excerpt.func), escape(name));
            match texts.entry(excerpt.file).or_insert_with(|| read(excerpt.file)) {
                Ok(text) => {
                    for (number, line) in (1..).zip(text.lines()).filter(|line| excerpt.lines.contains(&line.0)) {
                        let source = self.source_attribute(Some((excerpt.file, number)));
                        let _ = writeln!(self.out, "<li value=\"{number}\"{source}>{}</li>", escape(line));
                    }
                }
                Err(problem) => self.out += &format!("<li>{}</li>\n", escape(problem)),
            }
            self.out += "</ol>\n";
        }
        self.out += "</div></details>\n";
    }

    /// `before` is the column to compare with, and `state` the attributes that fold it or not.
    fn column(&mut self, before: Option<&Column>, column: &Column, state: &str) {
        let blocks =
            before.map_or_else(|| diff::unmarked(&column.code), |before| diff::compare(&before.code, &column.code));
        let (form, name) = (format!("{:?}", column.form).to_lowercase(), column.name);
        let time = column.time.map(|time| format!(" <span class=\"stats\">[{} ns]</span>", time.as_nanos()));
        let _ = write!(
            self.out,
            "<details{state} data-form=\"{form}\"><summary><h2>{name}{}</h2>",
            time.unwrap_or_default()
        );
        for (mark, sign) in [(Mark::Added, '+'), (Mark::Changed, '~'), (Mark::Removed, '−')] {
            let count = blocks.iter().flat_map(|block| &block.lines).filter(|line| line.1 == mark).count();
            if count > 0 {
                let _ = write!(self.out, "<span{} data-count=\"{sign}{count}\"></span>", class(mark));
            }
        }
        self.out += "</summary><div class=\"code\">\n";
        let notes = Notes::new(column, &blocks);
        blocks.iter().for_each(|block| self.block(block, &notes));
        self.out += "</div></details>\n";
    }

    fn block(&mut self, marked: &MarkedBlock<'_>, notes: &Notes<'_>) {
        let block = marked.block;
        let _ = write!(self.out, "<ul{}", class(marked.mark));
        if !block.label.is_empty() {
            let (label, cold) = (&block.label, if block.cold { " cold" } else { "" });
            let _ = write!(self.out, " data-block=\"{label}\" data-to=\"{}\"", block.successors.join(" "));
            let _ = match marked.mark {
                Mark::Removed => write!(self.out, "><li class=\"label removed\" data-was=\"{label}:\"></li"),
                _ => write!(self.out, "><li class=\"label\">{label}:{cold}</li"),
            };
        }
        self.out += ">\n";
        marked.lines.iter().for_each(|&(line, mark)| self.line(line, mark, notes));
        self.out += "</ul>\n";
    }

    fn line(&mut self, line: &Line, mark: Mark, notes: &Notes<'_>) {
        let source = self.source_attribute(line.source);
        let _ = write!(self.out, "<li{}{source}", class(mark));
        if !line.value.is_empty() {
            let _ = write!(self.out, " data-value=\"{}\"", line.value);
        }
        if let Some(reasons) = notes.reasons.get(line.value.as_str()) {
            let _ = write!(self.out, " data-why=\"{}\"", notes.veiled(&reasons.join("; ")));
        }
        let _ = match mark {
            Mark::Removed => writeln!(self.out, " data-was=\"{}\"></li>", notes.veiled(&line.text)),
            _ => writeln!(self.out, ">{}</li>", escape(&line.text)),
        };
    }
}

/// What a column says besides its code.
struct Notes<'a> {
    reasons: HashMap<&'a str, Vec<&'a str>>,
    /// The words of the code, before the pass or after it, that a script might count.
    countable: HashSet<&'a str>,
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric()
}

impl<'a> Notes<'a> {
    fn new(column: &'a Column, blocks: &[MarkedBlock<'a>]) -> Self {
        let mut reasons = HashMap::<_, Vec<_>>::default();
        for (value, reason) in &column.reasons {
            let list = reasons.entry(value.as_str()).or_default();
            if list.last() != Some(&reason.as_str()) {
                list.push(reason.as_str());
            }
        }
        let words = blocks.iter().flat_map(|block| &block.lines).flat_map(|line| line.0.text.split(is_separator));
        let is_countable = |word: &&str| word.len() > 1 && !word[1..].bytes().all(|byte| byte.is_ascii_digit());
        let is_name = |word: &&str| word.starts_with(|c: char| c.is_ascii_alphabetic());
        let checks = ["IsInBounds", "IsSliceInBounds"];
        Self { reasons, countable: words.filter(is_name).filter(is_countable).chain(checks).collect() }
    }

    /// Reads the same, but no search finds a word of the code in it.
    fn veiled(&self, text: &str) -> String {
        let mut veiled = String::new();
        for piece in text.split_inclusive(is_separator) {
            match self.countable.contains(piece.trim_end_matches(is_separator)) {
                true => veiled.extend(piece.chars().flat_map(|c| [WORD_JOINER, c])),
                false => veiled += piece,
            }
        }
        escape(&veiled)
    }
}

fn class(mark: Mark) -> &'static str {
    match mark {
        Mark::Same => "",
        Mark::Added => " class=\"added\"",
        Mark::Changed => " class=\"changed\"",
        Mark::Moved => " class=\"moved\"",
        Mark::Removed => " class=\"removed\"",
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use base::listing::Paragraph;

    use super::*;
    use crate::Excerpt;

    fn column(name: &'static str, lines: &[&str], reasons: &[(&str, &str)]) -> Column {
        let line = |text: &&str| Line { value: text[..2].to_owned(), source: None, text: (*text).to_owned() };
        let exit = Line { text: "Return".to_owned(), ..Line::default() };
        let lines = lines.iter().map(line).chain([exit]).collect();
        let code = vec![Paragraph { label: "b0".to_owned(), lines, ..Paragraph::default() }];
        let reasons = reasons.iter().map(|&(value, reason)| (value.to_owned(), reason.to_owned())).collect();
        Column { name, form: Form::Ssa, time: None, code, reasons }
    }

    fn page(columns: Vec<Column>, source: &str) -> String {
        let excerpts = vec![Excerpt { func: "main.f".into(), file: "<b>.go".into(), lines: 1..=1 }];
        let page = Page { symbol: "main.f".into(), short_name: "f".into(), rank: 0, notes: vec![], excerpts, columns };
        page.html(&|_| Ok(source.to_owned()))
    }

    #[test]
    fn a_heading_is_followed_by_its_own_operations_only() {
        let both = ["v1 = IsInBounds v0 8", "v2 = Mul64 v0 2"];
        let prove = column("prove", &[], &[("v1", "Proved IsInBounds: v0 < 8"), ("v2", "Mul64 is unused")]);
        let html = page(vec![column("start", &both, &[]), column("opt", &both, &[]), prove], "");
        let counts = |word| Vec::from_iter(html.split("<h2").map(|part| part.matches(word).count()));
        assert_eq!([counts("InBounds"), counts("Mul")], [[0, 0, 1, 1, 0]; 2]);
        assert!(html.replace(WORD_JOINER, "").contains("data-why=\"Proved IsInBounds: v0 &lt; 8\""));
    }

    #[test]
    fn source_stays_text() {
        let html = page(vec![column("start", &["v1 = Call \"<h2>\""], &[("v1", "\"><i>")])], "s := \"</script><h2>\"");
        let count = |tag| html.matches(tag).count();
        assert_eq!([count("<h2>"), count("</script>"), count("<b>"), count("<i>")], [2, 1, 0, 0]);
    }
}
