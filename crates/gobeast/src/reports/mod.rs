//! Hands the user what the compiler has been asked to show.
//!
//! Reports come from the link action, where the code is made. The go command prints what that action prints, and prints
//! it again when it skips the link. The rest takes [`supervise`]: libraries, which are never linked but may have
//! reports and assertions, and `GOSSAFUNC`, which has one answer however many programs there are.

mod assertions;
mod libraries;
mod paths;
mod ssa;

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;
use std::{env, process};

use platform::Platform;
use program::{Reports, Switches};
use world::World;

pub(crate) use self::paths::{Paths, portable};
pub(crate) use self::ssa::Request;
use crate::explain::mailbox;
use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::{files, support};

/// The rules of `-off`.
pub(crate) const OFF: &str = "GOBEAST_OFF";
/// A file to which each link adds the names of its functions, for `gobeast bisect`.
pub(crate) const SITES: &str = "GOBEAST_SITES";
/// Any new value makes the go command link again.
const RELINK: &str = "GOBEAST_RELINK";
/// These call for a new link, which can still use the code that earlier links have cached.
pub(crate) const VARIABLES: [&str; 5] = [OFF, SITES, RELINK, ssa::MAILBOX, mailbox::VARIABLE];

/// Added to the link's key. The go command cannot write `ssa.html` again from its cache, so the link must always run.
pub(crate) fn link_key() -> String {
    if Request::is_visible() { unique() } else { String::new() }
}

fn unique() -> String {
    format!(" {:?} {}", SystemTime::now(), process::id())
}

/// The go command keeps many programs for `run` and `test`, but the output of a package's last link only.
pub(crate) fn forbid_replay(line: &GoLine, go: &mut Command) {
    go.envs(asks_for_text(line).then(|| (RELINK, unique())));
}

fn asks_for_text(line: &GoLine) -> bool {
    has_compiler_flag(line, &["-m", "-S", "-d", "-json"])
}

fn has_compiler_flag(line: &GoLine, names: &[&str]) -> bool {
    line.compiler_args().iter().flatten().any(|arg| names.contains(&arg.split('=').next().unwrap_or_default()))
}

pub(crate) fn switches() -> Result<Switches, Failure> {
    Switches::parse(&env::var(OFF).unwrap_or_default()).map_err(Failure::new)
}

/// Prints the findings, and writes the page or passes it on. Fails if an assertion is broken.
/// `is_link` says that the go command heads the output.
pub(crate) fn deliver(
    world: &World,
    mut reports: Reports,
    request: Option<&Request>,
    is_link: bool,
) -> Result<(), Failure> {
    let mut paths = Paths::new(world);
    reports.findings.sort_by_key(|findings| findings.package != "main");
    for findings in &reports.findings {
        let text = findings.text(&mut |file| paths.shorten(file));
        let header =
            if is_link && findings.package == "main" { String::new() } else { format!("# {}\n", findings.package) };
        // A reader such as `head` may have gone.
        let _ = std::io::stderr().write_all((header + &text).as_bytes());
    }
    for (dir, findings) in &reports.logs {
        let release = env::var("GOVERSION").unwrap_or_else(|_| support::GO_RELEASE.into());
        let Platform { os, arch, .. } = support::platform(false)?;
        for (name, text) in findings.log_files(&release, [os, arch], &|file| paths.real(file).display().to_string()) {
            let path = Path::new(dir.as_str()).join(name);
            path.parent().into_iter().try_for_each(files::make_folder)?;
            files::write(&path, text.as_bytes())?;
        }
    }
    if let Some(path) = env::var_os(SITES) {
        let line = |(name, is_standard): &(base::Name, bool)| format!("{} {name}\n", u8::from(*is_standard));
        let text: String = reports.functions.iter().map(line).collect();
        let written = OpenOptions::new().append(true).open(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| Failure::io("write", path.display(), error))?;
    }
    let surveyed = reports.survey.iter_mut().flat_map(|survey| &mut survey.findings);
    paths::abbreviate_goroot(surveyed.chain(&mut reports.broken));
    reports.survey.iter().try_for_each(mailbox::answer)?;
    request.zip(reports.page).map_or(Ok(()), |(request, page)| request.answer(page, &paths))?;
    let mut errors = String::new();
    for mut broken in reports.broken {
        paths.shorten_finding(&mut broken);
        errors += &format!("{}: {}\n{}", broken.place, broken.what, broken.details(false));
    }
    if errors.is_empty() { Ok(()) } else { Err(Failure::verbatim(errors)) }
}

/// Whether the go command alone would leave out something that the user has asked for.
pub(crate) fn needs_supervision(command: &str, line: &GoLine, go: &Command) -> bool {
    let is_dry_run = line.flags().any(|flag| flag.name == "n" && flag.is_on());
    let wants_page = Request::is_visible();
    match command {
        _ if is_dry_run => false,
        "build" | "install" => {
            wants_page || asks_for_text(line) || mailbox::folder().is_some() || assertions::may_be_unlinked(line, go)
        }
        _ => command == "test" && wants_page,
    }
}

/// Runs the go command, then adds what it has left out. `go` starts a subcommand with gobeast as its `-toolexec`.
pub(crate) fn supervise(command: &str, line: &GoLine, go: &dyn Fn(&str) -> Command) -> Result<i32, Failure> {
    if let Some(dir) = line.values("C").pop() {
        env::set_current_dir(&dir).map_err(|error| Failure::io("enter", &dir, error))?;
    }
    let request = Request::from_environment()?.map(Request::with_mailbox).transpose()?;
    // The go command compiles every package anew for each value of the variable. The compiler needs to see it only to
    // keep the paths that `-trimpath` hides.
    let hides_variable = line.values("trimpath").is_empty();
    let go = |subcommand: &str| {
        let mut go = go(subcommand);
        request.iter().for_each(|request| request.pass_on(&mut go, hides_variable));
        go
    };
    // The go command can print a link's output again, but cannot write the files of `-json` again.
    let status = go(command)
        .envs(has_compiler_flag(line, &["-json"]).then(|| (RELINK, unique())))
        .args(line.without(&["C", "beast", "off", "stack"]))
        .status()
        .map_err(|error| Failure::io("run", "go", error))?;
    if status.success() && command != "test" {
        libraries::report(line, &go, request.as_ref())?;
    }
    request.map_or(Ok(()), |request| request.finish(status.success()))?;
    Ok(status.code().unwrap_or(2))
}
