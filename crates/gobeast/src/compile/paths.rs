//! The names under which source files appear in a program's tracebacks.

use std::path::{self, Path};

/// `rewrites` is the value of `-trimpath`: `prefix=>replacement` or `prefix`, with `;` between. The first match counts.
pub(super) fn recorded_path(file: &str, rewrites: &str, goroot: Option<&Path>) -> String {
    if file.starts_with(archive::FAST_PATHS) {
        return file.into();
    }
    let absolute = path::absolute(file).unwrap_or_default();
    let rewritten = rewrites.split(';').filter(|rule| !rule.is_empty()).find_map(|rule| {
        let (prefix, replacement) = rule.rsplit_once("=>").unwrap_or((rule, ""));
        let rest = absolute.strip_prefix(prefix).ok()?;
        Some(if rest == Path::new("") { replacement.into() } else { Path::new(replacement).join(rest) })
    });
    let in_goroot = || Some(Path::new(archive::GOROOT).join(absolute.strip_prefix(goroot?).ok()?));
    let path = rewritten.or_else(in_goroot).unwrap_or(absolute);
    if path == Path::new("") { "??".into() } else { path.to_string_lossy().into_owned() }
}

#[cfg(test)]
mod tests {
    use super::{Path, recorded_path};

    #[test]
    fn a_prefix_matches_whole_directories() {
        let rules = "/src/app=>example.com/app;/tmp/b001=>;/src/over.go=>/src/real.go";
        let goroot = Some(Path::new("/go"));
        assert_eq!(recorded_path("/go/src/os/file.go", rules, goroot), "$GOROOT/src/os/file.go");
        assert_eq!(recorded_path("/src/app/x/a.go", rules, goroot), "example.com/app/x/a.go");
        assert_eq!(recorded_path("/src/apple/a.go", rules, goroot), "/src/apple/a.go");
        assert_eq!(recorded_path("/tmp/b001/_testmain.go", rules, goroot), "_testmain.go");
        assert_eq!(recorded_path("/src/over.go", rules, goroot), "/src/real.go");
        assert_eq!(recorded_path("", rules, goroot), "??");
    }
}
