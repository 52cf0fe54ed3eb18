//! What a change has gained and lost. Line numbers play no part.

use std::collections::HashMap;
use std::hash::Hash;

use crate::{Finding, Report};

pub struct Diff<'a> {
    /// Those that only the old report has.
    pub gained: Vec<&'a Finding>,
    /// Those that only the new one has.
    pub lost: Vec<&'a Finding>,
}

impl<'a> Diff<'a> {
    pub fn new(old: &'a Report, new: &'a Report) -> Self {
        let mut diff = Self { gained: old.findings.iter().collect(), lost: new.findings.iter().collect() };
        let subject =
            |finding: &'a Finding| (finding.kind, declaration(&finding.place.function), unnumbered(&finding.what));
        // Lines that are unchanged pair off first, so that what is left over is the line that was added or removed.
        diff.cancel(|finding| (subject(finding), finding.conditional, &finding.source));
        diff.cancel(|finding| (subject(finding), finding.conditional));
        // A cost that was always paid, and now is only at times, is no loss.
        let mut eased = count(diff.gained.iter().filter(|old| !old.conditional).map(|old| subject(old)));
        diff.lost.retain(|new| !(new.conditional && take(&mut eased, &subject(new))));
        diff.gained.sort_by_key(|finding| &finding.place);
        diff
    }

    fn cancel<K: Hash + Eq>(&mut self, key: impl Fn(&'a Finding) -> K) {
        let [old, new] = [&self.gained, &self.lost].map(|findings| count(findings.iter().map(|finding| key(finding))));
        for (findings, mut others) in [(&mut self.gained, new), (&mut self.lost, old)] {
            findings.retain(|finding| !take(&mut others, &key(finding)));
        }
    }
}

fn count<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> HashMap<K, usize> {
    let mut counts = HashMap::new();
    keys.for_each(|key| *counts.entry(key).or_default() += 1);
    counts
}

/// Says whether there was one to take.
fn take<K: Hash + Eq>(counts: &mut HashMap<K, usize>, key: &K) -> bool {
    counts.get_mut(key).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}

/// Closures are numbered in source order, so they count as the function that they are written in. Any instance of a
/// generic function may speak for it.
fn declaration(function: &str) -> &str {
    let function = function.split('[').next().unwrap_or_default();
    let closures =
        [".func", "-range", ".gowrap", ".deferwrap"].into_iter().flat_map(|mark| function.match_indices(mark));
    let numbered =
        closures.filter(|(at, mark)| function[at + mark.len()..].starts_with(|next: char| next.is_ascii_digit()));
    &function[..numbered.map(|(at, _)| at).min().unwrap_or(function.len())]
}

/// The same for a text that may name a function.
fn unnumbered(what: &str) -> &str {
    what.strip_prefix("call of ").map_or(what, declaration)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kind, Place};

    fn report(function: &str, conditional: bool) -> Report {
        let place = Place { function: function.into(), ..Place::default() };
        let finding = Finding::new(Kind::Bounds, place, "index is checked".into(), String::new());
        Report::new(vec![Finding { conditional, ..finding }])
    }

    fn change(old: &Report, new: &Report) -> (usize, usize) {
        let diff = Diff::new(old, new);
        (diff.gained.len(), diff.lost.len())
    }

    #[test]
    fn closures_and_instances_count_as_their_declaration() {
        assert_eq!(change(&report("a.f[int].func1", false), &report("a.f[string].func2", false)), (0, 0));
        assert_eq!(change(&report("a.f.func1", false), &report("a.f.func2", false)), (0, 0));
        assert_eq!(change(&report("a.function", false), &report("a.funcs", false)), (1, 1));
    }

    #[test]
    fn a_cost_that_becomes_unconditional_is_a_loss_but_not_the_reverse() {
        let (always, at_times) = (report("a.f", false), report("a.f", true));
        assert_eq!(change(&always, &at_times), (1, 0));
        assert_eq!(change(&at_times, &always), (1, 1));
    }
}
