//! The hot calls and lines of a CPU profile, which `-pgo` or a `default.pgo` supplies.
//!
//! Each is known by its function and its line within that, so edits elsewhere leave it valid. Whatever matches nothing is
//! ignored.

pub(crate) mod cold;

use std::collections::BTreeMap;

use base::{HashMap, Name, Pos};
use ir::{Frame, Sym};

const HEADER: &str = "GO PREPROFILE V1";
/// The heaviest calls are hot, until they have this share of all the weight.
const HOT_PERCENT: u128 = 97;
/// A target of an indirect call is worth a test if it has at least one part in this many of the call's weight.
const TARGET_SHARE: u64 = 4;

#[derive(Default)]
pub struct Profile {
    /// For a caller and a number of lines from its start: the callees with their weights, the heaviest first.
    sites: HashMap<(Name, i64), Vec<(Name, u64)>>,
    /// Of the hot calls from and to each function.
    weights: HashMap<Name, u64>,
    /// For each function, the nanoseconds at its lines.
    lines: HashMap<Name, BTreeMap<i64, u64>>,
    /// Stands for all of it.
    pub(crate) digest: [u8; 32],
}

/// A call as a profile knows it: the function whose source has it, and the lines from that function's start.
pub(crate) type Site = (Sym, i64);

pub(crate) fn site(frame: &Frame, call: Pos) -> Site {
    (frame.func.origin(), i64::from(call.line) - i64::from(frame.pos.line))
}

/// Compilers spell type arguments differently, and a method of a value is also called through a pointer.
fn plain(name: &str) -> Name {
    let mut depth = 0u32;
    let is_kept = |&c: &char| {
        depth = if c == ']' { depth.saturating_sub(1) } else { depth + u32::from(c == '[') };
        depth == 0 && !"](*)".contains(c)
    };
    name.chars().filter(is_kept).collect::<String>().into()
}

impl Profile {
    /// Starts the part that has an offset, a time and a function on each line.
    pub const LINES: &str = "GOBEAST LINES\n";

    /// Takes what `go tool preprofile` writes (after a header, three lines for each call, the heaviest first), and then
    /// [`Self::LINES`].
    pub fn parse(text: &str) -> Result<Self, String> {
        let digest = blake3::hash(text.as_bytes()).into();
        let (text, times) = text.split_once(Self::LINES).unwrap_or((text, ""));
        let lines = Vec::from_iter(text.lines());
        let call = |&[caller, callee, numbers]: &[&str; 3]| {
            let (offset, weight) = numbers.split_once(' ')?;
            Some((plain(caller), offset.parse::<i64>().ok()?, plain(callee), weight.parse::<u64>().ok()?))
        };
        let calls = match lines.split_first().map(|(&header, rest)| (header, rest.as_chunks())) {
            None => Some(Vec::new()),
            Some((HEADER, (calls, []))) => calls.iter().map(call).collect::<Option<_>>(),
            _ => None,
        };
        let calls = calls.ok_or("the profile for -pgo is not what go tool preprofile writes")?;
        let (mut this, mut covered) = (Self { digest, ..Self::default() }, 0);
        let timed = |line: &str| {
            let (offset, (time, name)) =
                line.split_once(' ').and_then(|(offset, rest)| Some((offset, rest.split_once(' ')?)))?;
            Some((plain(name), offset.parse().ok()?, time.parse().ok()?))
        };
        for (name, offset, time) in times.lines().filter_map(timed) {
            let sum = this.lines.entry(name).or_default().entry(offset).or_default();
            *sum = sum.saturating_add(time);
        }
        let total: u128 = calls.iter().map(|call| u128::from(call.3)).sum();
        for (caller, offset, callee, weight) in calls {
            if covered * 100 >= total * HOT_PERCENT {
                break;
            }
            covered += u128::from(weight);
            this.sites.entry((caller, offset)).or_default().push((callee, weight));
            for name in [caller, callee] {
                let sum = this.weights.entry(name).or_default();
                *sum = sum.saturating_add(weight);
            }
        }
        Ok(this)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    /// 0 unless the function is hot.
    pub(crate) fn weight(&self, func: Sym) -> u64 {
        if self.is_empty() { 0 } else { self.weights.get(&plain(&func.origin().name())).copied().unwrap_or(0) }
    }

    fn callees(&self, (caller, offset): Site) -> &[(Name, u64)] {
        self.sites.get(&(plain(&caller.name()), offset)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn is_hot(&self, site: Site, callee: Sym) -> bool {
        let callees = self.callees(site);
        !callees.is_empty() && callees.iter().any(|hot| hot.0 == plain(&callee.name()))
    }

    /// Those of the candidates that an indirect call mostly goes to, the likeliest first.
    pub(crate) fn targets(&self, site: Site, candidates: impl Iterator<Item = Sym>) -> Vec<Sym> {
        let callees = self.callees(site);
        let candidates = candidates.take_while(|_| !callees.is_empty()).map(|sym| (plain(&sym.name()), sym));
        let candidates = Vec::from_iter(candidates);
        // Other calls may share the line, and instances of a generic function share a name.
        let only_candidate = |&(name, weight): &(Name, u64)| {
            let mut named = candidates.iter().filter(|candidate| candidate.0 == name);
            let first = named.next()?.1;
            named.all(|other| other.1 == first).then_some((first, weight))
        };
        let found = Vec::from_iter(callees.iter().filter_map(only_candidate));
        let total = found.iter().fold(0u64, |total, found| total.saturating_add(found.1));
        found.into_iter().filter(|found| found.1 >= total / TARGET_SHARE).map(|found| found.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use ir::{Abi, SymKind};

    use super::*;

    #[test]
    fn matches_the_names_of_either_compiler() {
        let text = "GO PREPROFILE V1\np.F[go.shape.[]int]\np.T.M\n2 900\np.F[...]\np.U.M\n2 90\np.G\np.H\n0 1\n";
        let profile = Profile::parse(text).unwrap();
        let [f, t, u, g] = ["p.F[[]int]", "p.(*T).M", "p.U.M", "p.G"]
            .map(|name| Sym::new(SymKind::Extern { name: name.into(), abi: Abi::Internal }));
        assert!(profile.is_hot((f, 2), u) && !profile.is_hot((f, 3), u));
        assert_eq!(profile.targets((f, 2), [u, t, g].into_iter()), [t]);
        assert_eq!([f, g].map(|sym| profile.weight(sym)), [990, 0]);
        assert!(Profile::parse(&text[..text.len() - 4]).is_err());
    }
}
