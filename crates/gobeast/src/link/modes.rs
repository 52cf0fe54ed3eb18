//! `-beast` and `-stack`. They reach the link through the environment, where a user of `-toolexec` can set them too.

use crate::failure::Failure;

/// Each flag, and its variable.
pub(crate) const FLAGS: [(&str, &str); 2] = [("beast", "GOBEAST_BEAST"), ("stack", "GOBEAST_STACK")];

/// The runtime's smallest stack, and a quarter of its default limit.
const STACK_SIZES: std::ops::RangeInclusive<u64> = 2 << 10..=256 << 20;

pub(crate) struct Modes {
    pub beast: bool,
    pub stack: Option<u32>,
}

impl Modes {
    pub(crate) fn read() -> Result<Self, Failure> {
        let [beast, stack] = FLAGS.map(|(_, variable)| std::env::var(variable).unwrap_or_default());
        if !matches!(&beast[..], "" | "on" | "off") {
            return Err(Failure::new(format!("-beast={beast} is neither on nor off")));
        }
        let wrong = || Failure::new(format!("-stack={stack} is not a size from 2K to 256M, such as 8192, 16K or 1M"));
        let stack = (!stack.is_empty()).then(|| stack_size(&stack).ok_or_else(wrong)).transpose()?;
        Ok(Self { beast: beast != "off", stack })
    }
}

/// Rounds up to a power of two, as the runtime needs.
fn stack_size(text: &str) -> Option<u32> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match &unit.to_ascii_uppercase()[..] {
        "" | "B" => 1,
        "K" | "KB" | "KIB" => 1 << 10,
        "M" | "MB" | "MIB" => 1 << 20,
        _ => return None,
    };
    let bytes = digits.parse::<u64>().ok()?.checked_mul(unit).filter(|bytes| STACK_SIZES.contains(bytes))?;
    Some(bytes.next_power_of_two() as u32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_have_units_and_limits() {
        let sizes = ["8192", "12k", "1MiB", "1024", "1G", "K", "-4K"].map(super::stack_size);
        assert_eq!(sizes, [Some(8192), Some(16384), Some(1 << 20), None, None, None, None]);
    }
}
