//! `gobeast bisect`: narrows a failure that optimization causes to a pass and a function.
//!
//! Every search here is for the point at which switching one more thing on makes the command fail. That finds a site
//! that the failure needs, even if it needs several.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::{Command, Stdio};

use program::{flag_name, site_hash};

use crate::failure::Failure;
use crate::reports::{OFF, SITES};
use crate::{files, wrapper};

const USAGE: &str = "\
usage: gobeast bisect test|run [flags] [packages]
       gobeast bisect command [arguments]

The command must build with gobeast, and fail when the program goes wrong.
";

/// The command under test.
trait Subject {
    /// Runs it under these rules of `-off`.
    fn fails(&mut self, rules: &str) -> Result<bool, Failure>;
    /// The functions of the programs that it has built so far, and whether each is of the standard library.
    fn functions(&self) -> Result<BTreeMap<String, bool>, Failure>;
}

#[derive(Debug, PartialEq, Eq)]
struct Culprit {
    pass: &'static str,
    func: String,
    /// The other passes that must run on the function for the failure to show.
    partners: Vec<&'static str>,
}

pub(crate) fn run(args: &[OsString]) -> Result<(), Failure> {
    let command = match args.first().map(|first| first.to_string_lossy()) {
        Some(first) if wrapper::BUILD_COMMANDS.contains(&&*first) => [&[wrapper::own_path()?.into()], args].concat(),
        Some(first) if !first.starts_with('-') => args.to_vec(),
        _ => return Err(Failure::verbatim(USAGE.into())),
    };
    let sites = tempfile::NamedTempFile::new().map_err(|error| Failure::io("make", "a temporary file", error))?;
    let mut subject = UserCommand { command, sites, standing_rules: std::env::var(OFF).unwrap_or_default() };
    let Culprit { pass, func, partners } = search(&mut subject)?;

    let (site, whole_pass) = (format!("{}:{func}", flag_name(pass)), flag_name(pass));
    let quoted = |rule: &str| shlex::try_quote(rule).map_or(rule.to_owned(), String::from);
    let verdict = if !subject.fails(&site)? {
        format!("The command succeeds with -off={}", quoted(&site))
    } else if !subject.fails(&whole_pass)? {
        format!("Other functions are affected too. The command succeeds with -off={whole_pass}")
    } else {
        format!("That is not the only cause. To find the next, bisect with {OFF}={whole_pass}")
    };
    println!("pass:     {pass}\nfunction: {func}");
    if !partners.is_empty() {
        println!("with:     {}", partners.join(", "));
    }
    println!("{verdict}");
    Ok(())
}

struct UserCommand {
    command: Vec<OsString>,
    sites: tempfile::NamedTempFile,
    /// What the user has switched off stays off.
    standing_rules: String,
}

impl Subject for UserCommand {
    fn fails(&mut self, rules: &str) -> Result<bool, Failure> {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env(OFF, format!("{rules},{}", self.standing_rules))
            .env(SITES, self.sites.path());
        let output =
            command.stdin(Stdio::null()).output().map_err(|e| Failure::io("run", self.command[0].display(), e))?;
        let fails = !output.status.success();
        eprintln!("{}  -off={rules}", if fails { "FAIL" } else { "ok  " });
        if fails && rules == "all" {
            eprint!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        }
        Ok(fails)
    }

    fn functions(&self) -> Result<BTreeMap<String, bool>, Failure> {
        let text = files::read_text(&self.sites.path().to_string_lossy())?;
        Ok(text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(kind, name)| (name.into(), kind == "1"))
            .collect())
    }
}

fn search(subject: &mut dyn Subject) -> Result<Culprit, Failure> {
    if !subject.fails("")? {
        return Err(Failure::new("the command succeeds as it is, so there is nothing to bisect"));
    }
    // If the standard library can be left alone, its code stays in the cache and each step is quick.
    let spares_std = !subject.fails("all,-all:std")?;
    if !spares_std && subject.fails("all")? {
        return Err(Failure::new(match subject.functions()?.is_empty() {
            true => "the command fails before gobeast has compiled a program",
            false => "the command fails without optimization too, so no optional pass is the cause",
        }));
    }
    let fails = |subject: &mut dyn Subject, rules: &[String]| {
        let rules = ["all"].into_iter().chain(rules.iter().map(String::as_str)).chain(spares_std.then_some("-all:std"));
        subject.fails(&Vec::from_iter(rules).join(","))
    };

    let passes = program::optional_passes();
    let on =
        |passes: &[&str], scope: &str| Vec::from_iter(passes.iter().map(|pass| format!("-{}{scope}", flag_name(pass))));
    let last = last_needed(passes.len(), |count| fails(subject, &on(&passes[..count], "")))?;
    let (pass, mut earlier) = (passes[last], &passes[..last]);

    // The command succeeds under `rules`, and fails if the pass also runs where the hash ends in `suffix`.
    let (mut rules, mut suffix) = (on(earlier, ""), String::new());
    let func = loop {
        let functions = subject.functions()?.into_iter().filter(|&(_, is_standard)| !(spares_std && is_standard));
        let hashed = functions.map(|(name, _)| (format!("{:064b}", site_hash(&name, pass)), name));
        let mut suspects = Vec::from_iter(hashed.filter(|(hash, _)| hash.ends_with(&suffix)));
        if suspects.len() < 2 {
            break suspects.pop().ok_or_else(|| Failure::new("the command does not fail in the same way each time"))?.1;
        }
        let [even, odd] = [0, 1].map(|digit| format!("{digit}{suffix}"));
        let count = suspects.iter().filter(|(hash, _)| hash.ends_with(&even)).count();
        let with_even = [&rules[..], &on(&[pass], &format!(":#{even}"))].concat();
        if count == suspects.len() || (count > 0 && fails(subject, &with_even)?) {
            suffix = even;
        } else {
            (rules, suffix) = (with_even, odd);
        }
    };

    let scope = format!(":{func}");
    rules.push(format!("all{scope}"));
    let mut needed = vec![pass];
    loop {
        let mut fails_with =
            |count| fails(subject, &[rules.clone(), on(&needed, &scope), on(&earlier[..count], &scope)].concat());
        if fails_with(0)? {
            return Ok(Culprit { pass, func, partners: needed.into_iter().skip(1).rev().collect() });
        }
        if earlier.is_empty() {
            return Err(Failure::new("the command does not fail in the same way each time"));
        }
        let last = last_needed(earlier.len(), fails_with)?;
        needed.push(earlier[last]);
        earlier = &earlier[..last];
    }
}

/// Given that the command succeeds with none of some things and fails with all, the index of one that tips it over.
fn last_needed(
    count: usize,
    mut fails_with_first: impl FnMut(usize) -> Result<bool, Failure>,
) -> Result<usize, Failure> {
    let (mut good, mut bad) = (0, count);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if fails_with_first(middle)? { bad = middle } else { good = middle }
    }
    Ok(good)
}

#[cfg(test)]
mod tests {
    use program::{Place, Switches};

    use super::*;

    /// Fails if all of its sites are on.
    struct Model {
        sites: &'static [(&'static str, &'static str)],
        runs: usize,
    }

    impl Subject for Model {
        fn fails(&mut self, rules: &str) -> Result<bool, Failure> {
            self.runs += 1;
            let switches = Switches::parse(rules).map_err(Failure::new)?;
            let place = |func: &'static str| Place { func, package: None, is_standard: func.starts_with("fmt.") };
            Ok(self.sites.iter().all(|&(pass, func)| switches.decide(place(func), pass) != Some(true)))
        }

        fn functions(&self) -> Result<BTreeMap<String, bool>, Failure> {
            Ok((0..2000).flat_map(|n| [(format!("main.f{n}"), false), (format!("fmt.f{n}"), true)]).collect())
        }
    }

    #[test]
    fn finds_a_site_and_the_passes_that_prepare_it() {
        let mut model = Model { sites: &[("inline", "main.f7"), ("opt", "main.f7"), ("prove", "main.f7")], runs: 0 };
        let expected = Culprit { pass: "prove", func: "main.f7".into(), partners: vec!["inline", "opt"] };
        assert_eq!(search(&mut model).unwrap(), expected);
        assert!(model.runs < 40, "{} runs", model.runs);
    }

    #[test]
    fn finds_a_site_in_the_standard_library() {
        let mut model = Model { sites: &[("opt", "fmt.f3"), ("dse", "fmt.f1999")], runs: 0 };
        assert_eq!(search(&mut model).unwrap(), Culprit { pass: "dse", func: "fmt.f1999".into(), partners: vec![] });
    }

    #[test]
    fn blames_no_pass_for_a_failure_that_needs_none() {
        let failure = search(&mut Model { sites: &[], runs: 0 }).unwrap_err();
        assert!(failure.to_string().contains("fails without optimization too"));
    }
}
