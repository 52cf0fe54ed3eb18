//! The rules of `-off`, which switch optimizations off site by site. A site is one pass in one function.
//!
//! A rule is `pass` or `pass:where`, and a leading `-` switches back on. The last rule that matches a site decides.

use crate::settings::{optional_passes, select};

#[derive(Default)]
pub struct Switches {
    rules: Vec<Rule>,
}

struct Rule {
    off: bool,
    passes: Vec<&'static str>,
    scope: Scope,
}

enum Scope {
    Everywhere,
    Standard,
    /// An import path, or a function's symbol.
    Named(String),
    /// The sites whose hash has `bits` under `mask`.
    Hash {
        bits: u64,
        mask: u64,
    },
}

/// A function, as rules see it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub func: &'a str,
    pub package: Option<&'a str>,
    pub is_standard: bool,
}

/// The same in every build and on every machine.
pub fn site_hash(func: &str, pass: &str) -> u64 {
    let hash = blake3::Hasher::new().update(func.as_bytes()).update(&[0]).update(pass.as_bytes()).finalize();
    u64::from_le_bytes(hash.as_bytes().as_chunks().0[0])
}

impl Switches {
    pub fn parse(text: &str) -> Result<Self, String> {
        // The name of an instance may have commas between its brackets.
        let mut depth = 0;
        let rules = text.split(|c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0
        });
        let parse = |rule| Rule::parse(rule).map_err(|problem| format!("-off={rule}: {problem}"));
        Ok(Self { rules: rules.filter(|rule| !rule.is_empty()).map(parse).collect::<Result<_, _>>()? })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Whether the pass is off, if any rule says.
    pub fn decide(&self, place: Place<'_>, pass: &str) -> Option<bool> {
        let matches = |rule: &&Rule| {
            rule.passes.contains(&pass)
                && match &rule.scope {
                    Scope::Everywhere => true,
                    Scope::Standard => place.is_standard,
                    Scope::Named(name) => place.func == name || place.package == Some(name),
                    Scope::Hash { bits, mask } => site_hash(place.func, pass) & mask == *bits,
                }
        };
        self.rules.iter().rfind(matches).map(|rule| rule.off)
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self, String> {
        let (off, text) = text.strip_prefix('-').map_or((true, text), |rest| (false, rest));
        let (pass, scope) = text.split_once(':').unwrap_or((text, ""));
        let scope = match (scope, scope.strip_prefix('#')) {
            ("" | "#", _) => Scope::Everywhere,
            ("std", _) => Scope::Standard,
            (_, Some(digits)) => match u64::from_str_radix(digits, 2) {
                Ok(bits) if digits.len() <= 64 => Scope::Hash { bits, mask: u64::MAX >> (64 - digits.len()) },
                _ => return Err("a hash is given by its last 1 to 64 binary digits".to_owned()),
            },
            (name, None) => Scope::Named(name.to_owned()),
        };
        Ok(Self { off, passes: select(pass, "off", optional_passes())?, scope })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_off(rules: &str, func: &str, pass: &str) -> bool {
        let package = func.split('.').next();
        let place = Place { func, package, is_standard: package == Some("fmt") };
        Switches::parse(rules).unwrap().decide(place, pass) == Some(true)
    }

    #[test]
    fn the_last_rule_that_matches_decides() {
        let rules = "all,-all:std,-prove:lib,-inline:main.F[int,string]";
        assert!(is_off(rules, "main.f", "prove") && is_off(rules, "lib.F", "inline"));
        assert!(!is_off(rules, "fmt.Sprint", "prove") && !is_off(rules, "lib.F", "prove"));
        assert!(!is_off(rules, "main.F[int,string]", "inline"));
    }

    #[test]
    fn hashes_divide_the_sites() {
        let names = Vec::from_iter((0..64).map(|number| format!("main.f{number}")));
        let count = |rules| names.iter().filter(|name| is_off(rules, name, "prove")).count();
        assert!((1..64).contains(&count("all:#0")));
        assert_eq!((count("all:#0") + count("all:#1"), count("all:#00,all:#10")), (64, count("all:#0")));
        assert!(Switches::parse("all:#2").is_err());
    }
}
