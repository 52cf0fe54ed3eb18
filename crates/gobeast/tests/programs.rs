//! Builds and runs every `package main` under `tests/programs`.
//!
//! A program prints its `expected.txt`, or else `ok`; `#` in that file stands for any number. A first line
//! `// flags: ...` in `main.go` adds to the build command. `// has: TEXT` and `// lacks: TEXT` before a function are
//! looked for in its assembly for every processor. `// amd64 has: TEXT` and the like are for one.
//!
//! `PROGRAMS_GCFLAGS` gives compiler flags for every package, such as `-N`. Assembly is then not checked.
//! The programs that run are for `GOARCH`, which `tests/emulate` sets.

#[path = "support/assembly.rs"]
mod assembly;
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use assembly::{instructions, target_arch};
use libtest_mimic::{Arguments, Trial};
use support::{gobeast, output, repository};

const PROCESSORS: [&str; 2] = ["amd64", "arm64"];

fn main() {
    let root = repository().join("tests/programs");
    let trials = programs(&root).into_iter().map(|dir| {
        let name = dir.strip_prefix(&root).expect("it is under the root").display().to_string();
        Trial::test(name, move || {
            check(&dir);
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).expect("a folder").map(|entry| entry.expect("an entry").path()).collect();
    paths.sort();
    paths
}

fn programs(dir: &Path) -> Vec<PathBuf> {
    if dir.join("main.go").exists() {
        return vec![dir.to_owned()];
    }
    entries(dir).iter().filter(|path| path.is_dir()).flat_map(|path| programs(path)).collect()
}

fn check(dir: &Path) {
    let read = |path: &Path| fs::read_to_string(path).expect("a text file");
    let main = read(&dir.join("main.go"));
    let flags = main.lines().next().and_then(|line| line.strip_prefix("// flags:")).and_then(shlex::split);
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let program = scratch.path().join("program");
    let extra = std::env::var("PROGRAMS_GCFLAGS").ok();
    let gcflags = extra.as_ref().map_or("-gcflags=-S".into(), |extra| format!("-gcflags=all={extra}"));
    let build = |arch: &str, to: &Path| {
        output(gobeast(dir).args(["build", &gcflags, "-o"]).arg(to).args(flags.iter().flatten()).env("GOARCH", arch))
    };
    let (target, is_go) =
        (target_arch(), |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "go"));
    let listing = build(&target, &program);
    let source = String::from_iter(entries(dir).iter().filter(is_go).map(|file| read(file)));
    for arch in PROCESSORS.into_iter().filter(|_| extra.is_none()) {
        match expectations(&source, arch) {
            all if all.is_empty() => {}
            all if arch == target => check_assembly(&all, arch, &listing),
            all => check_assembly(&all, arch, &build(arch, Path::new("/dev/null"))),
        }
    }

    let expected = fs::read_to_string(dir.join("expected.txt")).unwrap_or_else(|_| "ok\n".into());
    // The second run collects all the time and overwrites what is freed, which exposes wrong stack maps.
    let mut runs = vec![&[][..], &[("GOGC", "1"), ("GODEBUG", "clobberfree=1")]];
    runs.extend(listing.contains("VZEROUPPER").then_some(&[("GODEBUG", "cpu.avx2=off")][..]));
    runs.extend(listing.contains("LDAXR").then_some(&[("GODEBUG", "cpu.atomics=off")][..]));
    for settings in runs {
        let printed = output(Command::new("timeout").arg("120").arg(&program).envs(settings.iter().copied()));
        assert!(matches(&expected, &printed), "with {settings:?}, expected\n{expected}but got\n{printed}");
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let words = |text: &'_ str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let (pattern, text) = (words(pattern), words(text));
    pattern.len() == text.len()
        && pattern
            .iter()
            .zip(&text)
            .all(|(wanted, word)| wanted == word || (wanted == "#" && word.parse::<f64>().is_ok()))
}

/// Each is a function, a text, and whether the function's assembly must have it.
fn expectations<'a>(source: &'a str, arch: &str) -> Vec<(&'a str, &'a str, bool)> {
    let (mut all, mut pending) = (Vec::new(), Vec::new());
    for line in source.lines() {
        if let Some(comment) = line.strip_prefix("// ") {
            let comment = comment.strip_prefix(arch).map_or(comment, str::trim_start);
            pending.extend(comment.strip_prefix("has: ").map(|text| (text, true)));
            pending.extend(comment.strip_prefix("lacks: ").map(|text| (text, false)));
        } else if let Some((name, _)) = line.strip_prefix("func ").and_then(|rest| rest.split_once('(')) {
            all.extend(pending.drain(..).map(|(text, wanted)| (name, text, wanted)));
        }
    }
    all
}

fn check_assembly(expectations: &[(&str, &str, bool)], arch: &str, listing: &str) {
    let failures = expectations.iter().filter_map(|&(name, text, wanted)| {
        let code = instructions(listing, &format!("main.{name}")).join("\n");
        assert!(!code.is_empty(), "{name} is not in the listing");
        let found = code.to_lowercase().contains(&text.to_lowercase());
        (found != wanted)
            .then(|| format!("on {arch}, {name} {} {text}:\n{code}\n", if found { "has" } else { "lacks" }))
    });
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
}
