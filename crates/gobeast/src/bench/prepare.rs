//! Builds both sides' test binaries, and finds the benchmarks in them.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::binary::Binary;
use super::{SWITCHES, Trial, VALUED, progress};
use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::{files, subcommand, wrapper};

const NEW_ONLY: [&str; 3] = ["beast", "off", "stack"];
const GC: &str = "gc";

/// One of the two ways to build.
pub(super) struct Side {
    pub(super) label: &'static str,
    flags: Vec<OsString>,
    dir: PathBuf,
}

struct Package {
    path: String,
    dir: PathBuf,
}

impl Side {
    pub(super) fn both(line: &GoLine) -> Result<[Self; 2], Failure> {
        let flags = |own: &str, dropped: &[&str]| {
            let words = shlex::split(line.last(own).unwrap_or_default());
            let words = words.ok_or_else(|| Failure::new(format!("-{own}: a quote is left open")))?;
            let shared = line.only_flags(&[&VALUED[..], &SWITCHES, &["C"], dropped].concat()).into_iter().cloned();
            Ok::<_, Failure>(shared.chain(words.into_iter().map(OsString::from)).collect())
        };
        let dir = line.last("basedir").unwrap_or(".");
        std::fs::read_dir(dir).map_err(|error| Failure::io("enter", dir, error))?;
        let [base, new] =
            if line.last("base").or(line.last("basedir")).is_none() { [GC, "gobeast"] } else { ["base", "new"] };
        Ok([
            Self { label: base, flags: flags("base", &NEW_ONLY)?, dir: dir.into() },
            Self { label: new, flags: flags("with", &[])?, dir: ".".into() },
        ])
    }

    fn command(&self, name: &str) -> Result<Command, Failure> {
        let is_gc = self.label == GC;
        let mut command = if is_gc { wrapper::go_command()? } else { subcommand::own(name)? };
        // GOFLAGS may name gobeast.
        command.args([name, "-toolexec="].into_iter().filter(|_| is_gc)).args(&self.flags).current_dir(&self.dir);
        Ok(command)
    }

    /// Those that have test files.
    fn packages(&self, patterns: &[OsString]) -> Result<Vec<Package>, Failure> {
        let format = "-f={{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Dir}}{{end}}";
        let text = subcommand::output(self.command("list")?.args(["-find", format]).args(patterns))?;
        let rows = text.lines().filter_map(|line| line.split_once(' '));
        Ok(rows.map(|(path, dir)| Package { path: path.into(), dir: dir.into() }).collect())
    }

    fn build(&self, package: &Package, path: PathBuf, line: &GoLine) -> Result<Binary, Failure> {
        progress(&format!("building {:.60} ({})", package.path, self.label));
        let default_cpus = || std::thread::available_parallelism().map_or(1, usize::from);
        let cpus = subcommand::number(line, "cpu")?.unwrap_or_else(default_cpus);
        let mut command = self.command("test")?;
        command.args(["-c", "-vet=off", "-o"]).arg(&path);
        // Files that are named one by one make a package that cannot be named.
        if package.path == "command-line-arguments" {
            command.args(line.operands())
        } else {
            command.arg(&package.path)
        };
        subcommand::output(&mut command)?;
        let binary =
            Binary { path, dir: package.dir.clone(), cpus, title: format!("{} ({})", package.path, self.label) };
        line.last("run").into_iter().try_for_each(|tests| binary.test(tests))?;
        Ok(binary)
    }
}

/// Packages, and the benchmarks that are wanted of them.
struct Choice {
    patterns: Vec<OsString>,
    regexp: Option<String>,
}

fn choices(line: &GoLine) -> Result<Vec<Choice>, Failure> {
    let Some(path) = line.last("list") else {
        let patterns = line.operands().into_iter().cloned().collect();
        return Ok(vec![Choice { patterns, regexp: line.last("bench").map(String::from) }]);
    };
    if line.last("bench").is_some() || !line.operands().is_empty() {
        return Err(Failure::new("-list takes the place of packages and -bench"));
    }
    let text = files::read_text(path)?;
    let rows = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let choice = |(row, number): (&str, u32)| match row.split_once('\t') {
        Some((pattern, regexp)) => Ok(Choice { patterns: vec![pattern.into()], regexp: Some(regexp.into()) }),
        None => Err(Failure::new(format!("{path}:{number}: want a package, a tab and a regular expression"))),
    };
    let choices: Vec<_> =
        rows.filter(|row| !row.0.trim().is_empty() && !row.0.starts_with('#')).map(choice).collect::<Result<_, _>>()?;
    if choices.is_empty() { Err(Failure::new(format!("{path} lists no benchmark"))) } else { Ok(choices) }
}

/// The chosen benchmarks that both sides have, without samples.
pub(super) fn trials(line: &GoLine, [base, new]: &[Side; 2], scratch: &Path) -> Result<Vec<Trial>, Failure> {
    let (mut trials, mut built) = (Vec::<Trial>::new(), HashMap::<(&str, String), Binary>::new());
    for Choice { patterns, regexp } in choices(line)? {
        let (old_packages, packages) = (base.packages(&patterns)?, new.packages(&patterns)?);
        let mut has_any = false;
        for package in &packages {
            let Some(old_package) = old_packages.iter().find(|old| old.path == package.path) else { continue };
            let mut open = |side: &Side, package: &Package| {
                let path = scratch.join(format!("{}.test", built.len()));
                let binary = match built.entry((side.label, package.path.clone())) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(place) => place.insert(side.build(package, path, line)?).clone(),
                };
                Ok::<_, Failure>((binary.names(regexp.as_deref().unwrap_or("."))?, binary))
            };
            let (old_names, old_binary) = open(base, old_package)?;
            if old_names.is_empty() {
                continue;
            }
            let (names, binary) = open(new, package)?;
            for name in names.into_iter().filter(|name| old_names.contains(name)) {
                has_any = true;
                if !trials.iter().any(|trial| trial.package == package.path && trial.name == name) {
                    let binaries = [old_binary.clone(), binary.clone()];
                    trials.push(Trial { package: package.path.clone(), name, binaries, samples: Default::default() });
                }
            }
        }
        if !has_any {
            return Err(nothing_chosen(&patterns, &packages, regexp));
        }
    }
    Ok(trials)
}

fn nothing_chosen(patterns: &[OsString], packages: &[Package], regexp: Option<String>) -> Failure {
    let named = Vec::from_iter(packages.iter().map(|package| &*package.path)).join(", ");
    Failure::new(match regexp {
        _ if patterns.is_empty() && packages.is_empty() => {
            "there are no benchmarks: this package has no test files".into()
        }
        _ if packages.is_empty() => {
            format!(
                "there are no benchmarks: no test files are in {}",
                patterns.join(std::ffi::OsStr::new(" ")).display()
            )
        }
        Some(regexp) => format!("no benchmark of {named} matches {regexp}"),
        None => format!("there are no benchmarks in {named}"),
    })
}
