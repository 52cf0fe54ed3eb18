//! Runs the checker on the Go distribution's own type-checking tests, read where they are installed.
//!
//! Those files mark each error with a comment. Only the lines are compared here, not the wording.

mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gobeast_check::{Config, Origin, check};
use support::Packages;
use syntax::GoVersion;

/// Cases that must be rejected, but not on just the marked lines.
const ONLY_REJECTED: &[&str] = &[
    // The error is on another declaration of the same cycle.
    "cycles0.go",
    "cycles5.go",
    "cycles6.go",
    "issue48018.go",
    "issue48656.go",
    "issue48974.go",
    "issue52915.go",
    "issue56665.go",
    "issue79265.go",
    "issue80172.go",
    // Some marks are for what merely follows from another error.
    "const0.go",
    "labels.go",
    "typeinference.go",
    "issue28251.go",
    "issue48582.go",
    "issue49739.go",
    "issue50929.go",
    "issue65344.go",
    // gc rejects these after its type checker: anonymous interfaces that refer to themselves, and huge arrays.
    "cycles1.go",
    "cycles2.go",
    "cycles4.go",
    "issue59190.go",
    "issue59207.go",
];

fn sorted_entries(dir: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

/// The lines on which the marks and the checker disagree.
fn disagreements(case: &Path, packages: &Packages) -> Vec<String> {
    let paths = if case.is_dir() { sorted_entries(case) } else { vec![case.to_owned()] };
    let mut syntax = syntax::Package::default();
    let (mut marked, mut errors) = (BTreeSet::new(), Vec::new());
    let mut lang = GoVersion::LATEST;
    for path in &paths {
        let source = fs::read_to_string(path).unwrap();
        let flags = source.lines().next().unwrap_or_default();
        // These need a mode, a word size or a test-only builtin that the compiler does not have.
        if ["-fakeImportC", "-goexperiment"].iter().any(|flag| flags.contains(flag))
            || source.contains("//go:build 386")
        {
            return Vec::new();
        }
        lang = flags.split_once("-lang=").and_then(|(_, version)| GoVersion::parse(version)).unwrap_or(lang);
        let file = syntax.file_table.len() as u32;
        let is_marked = |line: &str| {
            let (code, comment) = line.split_once("//").unwrap_or((line, ""));
            code.contains("/* ERROR") || code.contains("/*ERROR") || comment.trim_start().starts_with("ERROR")
        };
        marked.extend(source.lines().zip(1..).filter(|(line, _)| is_marked(line)).map(|(_, line)| (file, line)));
        errors.extend(syntax.parse_file(path.to_str().unwrap(), source.into()).err().into_iter().flatten());
    }
    let is_parsed = errors.is_empty();
    if is_parsed {
        let importer = &mut |path: &str| packages.get(path).copied().ok_or_else(|| "not found".to_owned());
        errors = check(&syntax, Config { path: "p".into(), lang, complete: false, origin: Origin::Std, importer })
            .err()
            .unwrap_or_default();
    }
    // The files may call `assert` and `trace`, and leave out the bodies of generic functions.
    let is_tolerated = |message: &str| {
        ["undefined: assert", "undefined: trace", "generic function is missing function body"].contains(&message)
    };
    errors.retain(|error| marked.contains(&(error.pos.file, error.pos.line)) || !is_tolerated(&error.message));
    let reported: BTreeSet<_> = errors.iter().map(|error| (error.pos.file, error.pos.line)).collect();
    if ONLY_REJECTED.iter().any(|name| case.ends_with(name)) {
        return errors.is_empty().then(|| format!("{} was accepted", case.display())).into_iter().collect();
    }
    let name = case.display();
    let unmarked = errors.iter().filter(|error| !marked.contains(&(error.pos.file, error.pos.line)));
    let mut found: Vec<_> =
        unmarked.map(|error| format!("{name}:{}: unexpected: {}", error.pos.line, error.message)).collect();
    // As in gc, a syntax error keeps the type errors from being looked for.
    if is_parsed {
        found.extend(marked.difference(&reported).map(|(_, line)| format!("{name}:{line}: no error")));
    }
    found
}

#[test]
fn errors_are_on_the_marked_lines() {
    support::on_big_stack(|| {
        let packages = support::check_listed(&["std"], |_, _| {});
        let root = Path::new(support::go(&["env", "GOROOT"]).trim()).join("src/internal/types/testdata");
        let cases: Vec<_> = sorted_entries(&root).iter().flat_map(|group| sorted_entries(group)).collect();
        assert!(cases.len() > 300);
        let found: Vec<_> = cases.iter().flat_map(|case| disagreements(case, &packages)).collect();
        assert!(found.is_empty(), "{}", found.join("\n"));
    });
}
