//! Splits a command line as Go's `flag` package does.

use crate::failure::Failure;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Flag<'a> {
    /// Without dashes.
    pub(crate) name: &'a str,
    /// `true` for a switch that is given no value.
    pub(crate) value: &'a str,
}

impl Flag<'_> {
    pub(crate) fn is_on(&self) -> bool {
        !matches!(self.value, "0" | "f" | "F" | "false" | "False" | "FALSE")
    }

    /// For a flag that may be repeated or given a number, as in `-m -m` and `-m=2`.
    pub(crate) fn count(&self, so_far: u8) -> u8 {
        self.value.parse().unwrap_or(if self.is_on() { so_far.saturating_add(1) } else { 0 })
    }
}

/// Gives the flags and the arguments after them. `valued` names the flags that need a value, with spaces between.
pub(crate) fn split<'a>(mut args: &'a [String], valued: &str) -> Result<(Vec<Flag<'a>>, &'a [String]), Failure> {
    let mut flags = Vec::new();
    while let Some(text) = args.first().and_then(|arg| arg.strip_prefix('-')).filter(|text| !text.is_empty()) {
        args = &args[1..];
        let text = text.strip_prefix('-').unwrap_or(text);
        flags.push(match text.split_once('=') {
            _ if text.is_empty() => break,
            Some((name, value)) => Flag { name, value },
            None if valued.split(' ').any(|name| name == text) => {
                let value;
                (value, args) =
                    args.split_first().ok_or_else(|| Failure::new(format!("flag needs an argument: -{text}")))?;
                Flag { name: text, value }
            }
            None => Flag { name: text, value: "true" },
        });
    }
    Ok((flags, args))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_look_like_a_flag() {
        let args = ["-o", "-w", "--s", "-X=a=b", "file", "-w"].map(String::from);
        let (flags, rest) = split(&args, "o X").unwrap();
        let pairs = Vec::from_iter(flags.iter().map(|flag| (flag.name, flag.value)));
        assert_eq!(pairs, [("o", "-w"), ("s", "true"), ("X", "a=b")]);
        assert_eq!(rest, ["file", "-w"]);
    }
}
