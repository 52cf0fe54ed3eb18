//! Reads the text of `//line` and `//go:` comments.

use std::path::{Component, Path, PathBuf};

use crate::literal;

/// The highest line or column that a line directive may give.
const MAX_LINE: u32 = 1 << 30;

pub(crate) struct LineDirective<'a> {
    /// Absent when the directive keeps the current file.
    pub(crate) path: Option<&'a str>,
    pub(crate) line: u32,
    /// 0 when columns are unknown from here on.
    pub(crate) col: u32,
}

/// Reads `path:line` or `path:line:col`. Text without a colon is an ordinary comment.
pub(crate) fn line_directive(text: &str) -> Result<Option<LineDirective<'_>>, String> {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let number = |digits: &str, what: &str| {
        let value = digits.parse().ok().filter(|value| is_number(digits) && (1..=MAX_LINE).contains(value));
        value.ok_or_else(|| format!("invalid {what} number: {digits}"))
    };
    let Some((head, last)) = text.rsplit_once(':') else { return Ok(None) };
    Ok(Some(match head.rsplit_once(':') {
        Some((path, line)) if is_number(line) && is_number(last) => LineDirective {
            path: Some(path).filter(|path| !path.is_empty()),
            col: number(last, "column")?,
            line: number(line, "line")?,
        },
        _ => LineDirective { path: Some(head), line: number(last, "line")?, col: 0 },
    }))
}

/// The file that a line directive in `source` means by `path`.
pub(crate) fn resolve_path(source: &str, path: &str) -> String {
    if path.is_empty() {
        return String::new();
    }
    let mut clean = PathBuf::new();
    for part in Path::new(source).parent().unwrap_or(Path::new("")).join(path).components() {
        match (part, clean.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(clean.pop()),
            _ => clean.push(part),
        }
    }
    clean.to_string_lossy().into_owned()
}

/// Splits the arguments of a directive at spaces outside quotes. Fails if a quote is left open.
pub(crate) fn split_args(text: &str) -> Option<Vec<&str>> {
    let mut args = Vec::new();
    let mut rest = text.trim();
    while let Some(first) = rest.chars().next() {
        let end = if first == '"' || first == '`' {
            let mut escaped = false;
            2 + rest[1..].find(|c| {
                let closes = c == first && !escaped;
                escaped = first == '"' && c == '\\' && !escaped;
                closes
            })?
        } else {
            rest.find(|c: char| c.is_whitespace() || c == '"').unwrap_or(rest.len())
        };
        args.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    Some(args)
}

pub(crate) fn unquote(arg: &str) -> String {
    if arg.starts_with(['"', '`']) { String::from_utf8_lossy(&literal::string_value(arg)).into() } else { arg.into() }
}

/// Whether only a leading space keeps a comment from being a directive for a function or a loop.
pub(crate) fn is_disabled(comment: &str) -> bool {
    let text = comment.trim();
    text.strip_prefix("go:").is_some_and(applies_to_function)
        || text
            .strip_prefix("gobeast:")
            .is_some_and(|verb| base::Demand::ALL.iter().any(|demand| demand.verb() == verb))
}

/// Whether the directive means something only before a function declaration.
pub(crate) fn applies_to_function(verb: &str) -> bool {
    matches!(
        verb,
        "cgo_unsafe_args"
            | "nocheckptr"
            | "noescape"
            | "noinline"
            | "nointerface"
            | "norace"
            | "nosplit"
            | "nowritebarrier"
            | "nowritebarrierrec"
            | "registerparams"
            | "systemstack"
            | "uintptrescapes"
            | "uintptrkeepalive"
            | "wasmexport"
            | "wasmimport"
            | "yeswritebarrierrec"
    )
}
