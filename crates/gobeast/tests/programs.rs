//! Builds and runs every `package main` under `tests/programs`.
//!
//! A program prints its `expected.txt`, or else `ok`; `#` in that file stands for any number. A first line
//! `// flags: ...` in `main.go` adds to the build command. `// has: TEXT` and `// lacks: TEXT` before a function are
//! looked for in its assembly.
//!
//! `PROGRAMS_GCFLAGS` gives compiler flags for every package, such as `-N`. Assembly is then not checked.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use support::{gobeast, output, repository};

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
    let listing = output(gobeast(dir).args(["build", &gcflags, "-o"]).arg(&program).args(flags.unwrap_or_default()));
    for file in entries(dir).iter().filter(|path| path.extension().is_some_and(|extension| extension == "go")) {
        if extra.is_none() {
            check_assembly(&read(file), &listing);
        }
    }

    let expected = fs::read_to_string(dir.join("expected.txt")).unwrap_or_else(|_| "ok\n".into());
    // The second run collects all the time and overwrites what is freed, which exposes wrong stack maps.
    let mut runs = vec![&[][..], &[("GOGC", "1"), ("GODEBUG", "clobberfree=1")]];
    runs.extend(listing.contains("VZEROUPPER").then_some(&[("GODEBUG", "cpu.avx2=off")][..]));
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

fn check_assembly(source: &str, listing: &str) {
    let mut expectations = Vec::new();
    for line in source.lines() {
        expectations.extend(line.strip_prefix("// has: ").map(|text| (text, true)));
        expectations.extend(line.strip_prefix("// lacks: ").map(|text| (text, false)));
        let Some((name, _)) = line.strip_prefix("func ").and_then(|rest| rest.split_once('(')) else { continue };
        let header = format!("main.{name} STEXT");
        let lines = listing.lines().skip_while(|line| !line.starts_with(&header)).skip(2);
        let instructions =
            lines.take_while(|line| line.starts_with('\t')).filter_map(|line| Some(line.split_once(")\t")?.1));
        let code = instructions.collect::<Vec<_>>().join("\n");
        for (text, wanted) in expectations.drain(..) {
            assert!(!code.is_empty(), "{name} is not in the listing");
            let found = code.to_lowercase().contains(&text.to_lowercase());
            assert!(found == wanted, "{name} {} {text}:\n{code}", if found { "has" } else { "lacks" });
        }
    }
}
