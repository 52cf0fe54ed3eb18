//! What a pass has added, changed, moved and removed.

use base::HashMap;
use base::listing::{Line, Paragraph};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Same,
    Added,
    Changed,
    /// To another block.
    Moved,
    Removed,
}

pub(crate) struct MarkedBlock<'a> {
    pub block: &'a Paragraph,
    pub mark: Mark,
    /// The lines that are removed stand where they stood.
    pub lines: Vec<(&'a Line, Mark)>,
}

/// A line is known by its value, and a block's exit by the block.
fn key<'a>(block: &'a Paragraph, line: &'a Line) -> &'a str {
    if line.value.is_empty() { &block.label } else { &line.value }
}

fn by_key(code: &[Paragraph]) -> HashMap<&str, (&Paragraph, &Line)> {
    code.iter().flat_map(|block| block.lines.iter().map(move |line| (key(block, line), (block, line)))).collect()
}

pub(crate) fn unmarked(code: &[Paragraph]) -> Vec<MarkedBlock<'_>> {
    code.iter()
        .map(|block| MarkedBlock {
            block,
            mark: Mark::Same,
            lines: block.lines.iter().map(|line| (line, Mark::Same)).collect(),
        })
        .collect()
}

pub(crate) fn compare<'a>(before: &'a [Paragraph], after: &'a [Paragraph]) -> Vec<MarkedBlock<'a>> {
    let (old, new) = (by_key(before), by_key(after));
    // Removed lines go before the next that stays, and removed blocks after the last that stays.
    let mut removed_lines = HashMap::<&str, Vec<(&Line, Mark)>>::default();
    let mut removed_blocks = HashMap::<&str, Vec<MarkedBlock<'a>>>::default();
    let mut last_kept = after.first().map_or("", |block| &block.label);
    for block in before {
        let mut lines = Vec::new();
        for line in &block.lines {
            match key(block, line) {
                kept if new.contains_key(kept) => removed_lines.entry(kept).or_default().append(&mut lines),
                _ => lines.push((line, Mark::Removed)),
            }
        }
        match new.contains_key(block.label.as_str()) {
            true => last_kept = &block.label,
            false => {
                removed_blocks.entry(last_kept).or_default().push(MarkedBlock { block, mark: Mark::Removed, lines })
            }
        }
    }

    let mut marked = Vec::new();
    for block in after {
        let mut lines = Vec::new();
        for line in &block.lines {
            let mark = match old.get(key(block, line)) {
                None => Mark::Added,
                Some((_, was)) if was.text != line.text => Mark::Changed,
                Some((home, _)) if home.label != block.label => Mark::Moved,
                Some(_) => Mark::Same,
            };
            lines.extend(removed_lines.remove(key(block, line)).into_iter().flatten().chain([(line, mark)]));
        }
        let mark = if old.contains_key(block.label.as_str()) { Mark::Same } else { Mark::Added };
        marked.push(MarkedBlock { block, mark, lines });
        marked.extend(removed_blocks.remove(block.label.as_str()).into_iter().flatten());
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each block is its label, then its lines; the last is the exit.
    fn code(blocks: &[&[&str]]) -> Vec<Paragraph> {
        let line = |text: &&str| {
            let value = text.split_once(" = ").map_or("", |pair| pair.0).to_owned();
            Line { value, source: None, text: (*text).to_owned() }
        };
        let block = |texts: &&[&str]| Paragraph {
            label: texts[0].to_owned(),
            lines: texts[1..].iter().map(line).collect(),
            ..Paragraph::default()
        };
        blocks.iter().map(block).collect()
    }

    #[test]
    fn marks_each_kind_of_change_in_place() {
        let before = code(&[&["b0", "v1 = a", "v2 = b", "v3 = c", "Jump"], &["b1", "v4 = d", "v5 = e", "Return"]]);
        let after = code(&[&["b0", "v1 = a", "v6 = f", "v3 = C", "v4 = d", "Return"]]);
        let marked = compare(&before, &after);
        let lines = marked.iter().flat_map(|block| &block.lines).map(|(line, mark)| format!("{mark:?} {}", line.text));
        let expected = "Same v1 = a, Added v6 = f, Removed v2 = b, Changed v3 = C, Moved v4 = d, Changed Return, \
                        Removed v5 = e, Removed Return";
        assert_eq!(Vec::from_iter(lines).join(", "), expected);
        assert_eq!(marked[1].mark, Mark::Removed);
    }
}
