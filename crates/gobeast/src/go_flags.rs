//! Finds the flags on the go command's line that gobeast has to know of.

use std::ffi::OsString;
use std::ops::Range;

use crate::failure::Failure;
use crate::flags::Flag;

/// The flags whose value may be the next argument, but for those of tests, where it never looks like a flag.
const VALUED: &str = "C asmflags beast buildmode compiler covermode coverpkg exec f fuzz gccgoflags gcflags installsuffix \
                      ldflags mod modfile o off overlay p pgo pkgdir stack tags toolexec";

pub(crate) struct GoLine {
    args: Vec<OsString>,
    /// Each with its name, its value, and the arguments that it takes up.
    flags: Vec<(String, String, Range<usize>)>,
}

impl GoLine {
    pub(crate) fn new(command: &str, args: &[OsString]) -> Self {
        Self::parse(command, args, &[])
    }

    /// The line of a command of gobeast's own, which adds flags that take a value. Flags may follow the packages.
    pub(crate) fn with_own_flags(args: &[OsString], valued: &[&str]) -> Result<Self, Failure> {
        let line = Self::parse("test", args, valued);
        match line.flags.last() {
            Some((name, _, range))
                if valued.contains(&&**name)
                    && range.len() == 1
                    && !args[range.start].as_encoded_bytes().contains(&b'=') =>
            {
                Err(Failure::new(format!("flag needs an argument: -{name}")))
            }
            _ => Ok(line),
        }
    }

    fn parse(command: &str, args: &[OsString], also_valued: &[&str]) -> Self {
        let (mut flags, mut next) = (Vec::new(), 0);
        while let Some(arg) = args.get(next).filter(|&arg| arg != "-args" && arg != "--") {
            let (arg, start) = (arg.to_string_lossy(), next);
            next += 1;
            let Some(text) = arg.strip_prefix('-').map(|text| text.trim_start_matches('-')) else {
                // Only a test takes flags after its packages. Those after the package of `run` are the program's.
                if command == "test" { continue } else { break }
            };
            let (name, value) = match (text.split_once('='), args.get(next)) {
                (Some((name, value)), _) => (name, value.to_owned()),
                (None, Some(value)) if also_valued.contains(&text) || VALUED.split(' ').any(|name| name == text) => {
                    next += 1;
                    (text, value.to_string_lossy().into_owned())
                }
                (None, _) => (text, "true".to_owned()),
            };
            flags.push((name.to_owned(), value, start..next));
        }
        Self { args: args.to_vec(), flags }
    }

    pub(crate) fn flags(&self) -> impl Iterator<Item = Flag<'_>> {
        self.flags.iter().map(|(name, value, _)| Flag { name, value })
    }

    pub(crate) fn last(&self, name: &str) -> Option<&str> {
        self.flags().filter(|flag| flag.name == name).last().map(|flag| flag.value)
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.last(name).is_some_and(|value| Flag { name, value }.is_on())
    }

    /// The arguments that belong to no flag.
    pub(crate) fn operands(&self) -> Vec<&OsString> {
        self.without(&Vec::from_iter(self.flags().map(|flag| flag.name)))
    }

    /// The arguments of all flags but some.
    pub(crate) fn only_flags(&self, dropped: &[&str]) -> Vec<&OsString> {
        self.flags
            .iter()
            .filter(|flag| !dropped.contains(&&*flag.0))
            .flat_map(|flag| &self.args[flag.2.clone()])
            .collect()
    }

    /// The values of a flag in `GOFLAGS`, then on the line.
    pub(crate) fn values(&self, name: &str) -> Vec<String> {
        let defaults = std::env::var("GOFLAGS").ok().and_then(|text| shlex::split(&text)).unwrap_or_default();
        let defaults = Self::new("", &Vec::from_iter(defaults.into_iter().map(OsString::from)));
        defaults
            .flags()
            .chain(self.flags())
            .filter(|flag| flag.name == name)
            .map(|flag| flag.value.to_owned())
            .collect()
    }

    /// The arguments but for some flags.
    pub(crate) fn without(&self, names: &[&str]) -> Vec<&OsString> {
        let dropped = Vec::from_iter(self.flags.iter().filter(|flag| names.contains(&&*flag.0)).map(|flag| &flag.2));
        let kept = self.args.iter().enumerate().filter(|(index, _)| !dropped.iter().any(|range| range.contains(index)));
        kept.map(|(_, arg)| arg).collect()
    }

    /// The arguments of `-C`, which the go command wants before any other.
    pub(crate) fn directory(&self) -> &[OsString] {
        self.flags.iter().find(|flag| flag.0 == "C").map_or(&[], |flag| &self.args[flag.2.clone()])
    }

    /// What each `-gcflags` hands to the compiler.
    pub(crate) fn compiler_args(&self) -> Vec<Vec<String>> {
        let words = |value: String| {
            let value = value.trim_start();
            shlex::split(value.split_once('=').filter(|_| !value.starts_with('-')).map_or(value, |pair| pair.1))
        };
        self.values("gcflags").into_iter().filter_map(words).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_programs_flags_are_its_own() {
        let args = ["-tags", "a", "-gcflags", "all=-N -d=x", "-off=prove", ".", "-off=mine"].map(OsString::from);
        let line = GoLine::new("run", &args);
        assert_eq!(line.without(&["off", "gcflags"]), ["-tags", "a", ".", "-off=mine"]);
        assert_eq!(line.compiler_args().last().unwrap(), &["-N", "-d=x"]);
        assert_eq!(GoLine::new("test", &args).values("off"), ["prove", "mine"]);
    }
}
