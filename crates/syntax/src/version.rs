//! Go language versions, and the one that a `//go:build` line implies.

use std::fmt;

/// The `N` of `go1.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoVersion(pub u32);

impl GoVersion {
    pub const LATEST: Self = Self(27);

    /// Reads `go1`, `go1.21`, `go1.21.3` or `go1.21rc1`.
    pub fn parse(text: &str) -> Option<Self> {
        if text == "go1" {
            return Some(Self(0));
        }
        let minor = text.strip_prefix("go1.")?.split(|c: char| !c.is_ascii_digit()).next()?;
        minor.parse().ok().map(Self)
    }

    /// The lowest version that can satisfy a build constraint, whatever its other tags are.
    pub(crate) fn implied_by(constraint: &str) -> Option<Self> {
        Constraint { rest: constraint, depth: 0 }.any(false)
    }
}

impl fmt::Display for GoVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "go1.{}", self.0)
    }
}

/// Evaluates a constraint to a lower bound. `None`, no bound, sorts below every version.
struct Constraint<'a> {
    rest: &'a str,
    depth: u32,
}

impl Constraint<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, negated: bool) -> Option<GoVersion> {
        let mut bound = self.all(negated);
        while self.eat("||") {
            let next = self.all(negated);
            bound = if negated { bound.max(next) } else { bound.min(next) };
        }
        bound
    }

    fn all(&mut self, negated: bool) -> Option<GoVersion> {
        let mut bound = self.tag(negated);
        while self.eat("&&") {
            let next = self.tag(negated);
            bound = if negated { bound.min(next) } else { bound.max(next) };
        }
        bound
    }

    fn tag(&mut self, mut negated: bool) -> Option<GoVersion> {
        while self.eat("!") {
            negated = !negated;
        }
        if self.depth < crate::MAX_DEPTH && self.eat("(") {
            self.depth += 1;
            let bound = self.any(negated);
            self.depth -= 1;
            self.eat(")");
            return bound;
        }
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(text.len());
        self.rest = &text[end..];
        GoVersion::parse(&text[..end]).filter(|_| !negated)
    }
}
