//! `gobeast build` and its kin: the go command of the right release, with gobeast as its `-toolexec`.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use syntax::GoVersion;

use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::support::{self, GO_RELEASE};
use crate::{bench, bisect, compile, explain, link, reports, subcommand, trace};

pub(crate) const USAGE: &str = "\
gobeast is an optimizing compiler for Go 1.27.

Usage:

\tgobeast <command> [flags] [packages]

The commands are:

\tbuild       compile packages and dependencies
\trun         compile and run a Go program
\ttest        test packages
\tinstall     compile and install packages
\tvet         report likely mistakes in packages
\tlist        list packages or modules
\texplain     list what is left to optimize in your code, and why
\tbench       compare your benchmarks under gc and gobeast
\tbisect      find the optimization that makes a command fail
\tversion     print the version of gobeast
\thelp        print this text, or the go command's help for a command

Flags, patterns, output and exit codes are those of the go command.
Three flags are added:

\t-beast=off                     optimize each package by itself, as gc does
\t-stack=SIZE                    start each goroutine with this much stack, such as 16K
\t-off=pass[:package|function]   switch one optimization off
-gcflags=-d=ssa/help lists the passes, and the ways to watch them.
To use gobeast from other tools, set GOFLAGS=-toolexec=gobeast.
";

pub(crate) const BUILD_COMMANDS: [&str; 6] = ["build", "run", "test", "install", "vet", "list"];

/// The first release that can fetch another.
const OLDEST_GO: GoVersion = GoVersion(21);

pub(crate) fn run(command: &OsStr, args: &[OsString]) -> Result<(), Failure> {
    match &*command.to_string_lossy() {
        "version" | "-version" | "--version" => {
            println!("gobeast version {} go1.27 {}", env!("CARGO_PKG_VERSION"), platform::host().join("/"))
        }
        "help" if args == ["explain"] => print!("{}", explain::USAGE),
        "help" if args == ["bench"] => print!("{}", bench::USAGE),
        "help" if !args.is_empty() => return Err(exec(go_command()?.arg("help").args(args))),
        "help" | "-h" | "-help" | "--help" => print!("{USAGE}"),
        "explain" => std::process::exit(explain::run(args)?),
        "bench" => bench::run(args)?,
        "bisect" => bisect::run(args)?,
        command if BUILD_COMMANDS.contains(&command) => build(command, &GoLine::new(command, args))?,
        command => {
            return Err(Failure::verbatim(format!(
                "gobeast {command}: unknown command\nRun 'gobeast help' for usage.\n"
            )));
        }
    }
    Ok(())
}

fn build(command: &str, line: &GoLine) -> Result<(), Failure> {
    let compiler_args = line.compiler_args();
    let settings = compiler_args.iter().map(|args| compile::debug_settings(args)).collect::<Vec<_>>().concat();
    if compile::asks_for_help(&settings) {
        print!("{}", program::Settings::help());
        return Ok(());
    }
    check_flags(line, &settings)?;
    let rules = [Vec::from_iter(std::env::var(reports::OFF)), line.values("off")].concat().join(",");
    program::Switches::parse(&rules).map_err(Failure::new)?;
    if !rules.is_empty() {
        // SAFETY: no other thread runs yet.
        unsafe { std::env::set_var(reports::OFF, rules) };
    }

    for (flag, variable) in link::modes::FLAGS {
        if let Some(value) = line.values(flag).pop() {
            // SAFETY: as above.
            unsafe { std::env::set_var(variable, value) };
        }
    }
    link::modes::Modes::read()?;

    let (mut go, toolexec) = (go_command()?, toolexec_flag()?);
    trace::begin(&mut go)?;
    if std::io::stderr().is_terminal()
        && std::env::var_os(link::progress::VARIABLE).is_none()
        && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb")
    {
        go.env(link::progress::VARIABLE, "on");
    }
    if !reports::needs_supervision(command, line, &go) {
        if matches!(command, "run" | "test") {
            reports::forbid_replay(line, &mut go);
        }
        return Err(exec(
            go.arg(command).args(line.directory()).arg(toolexec).args(line.without(&["C", "beast", "off", "stack"])),
        ));
    }
    let start = |name: &str| {
        let mut copy = subcommand::like(&go);
        copy.arg(name).args((name != "env").then_some(&toolexec));
        copy
    };
    std::process::exit(reports::supervise(command, line, &start)?)
}

/// Refuses a mode or a setting once, where the tools would do so for every package.
fn check_flags(line: &GoLine, settings: &[String]) -> Result<(), Failure> {
    for flag in line.flags() {
        if flag.name == "toolexec" {
            return Err(Failure::new("-toolexec cannot be given: gobeast uses it itself"));
        }
        support::check_flag(&flag)?;
    }
    program::Settings::parse(settings).map(drop).map_err(Failure::new)
}

pub(crate) fn own_path() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| Failure::io("find", "its own executable", error))
}

fn toolexec_flag() -> Result<OsString, Failure> {
    let own = own_path()?;
    // The go command splits the value at spaces, and knows no escapes inside quotes.
    let quote = if own.as_os_str().as_encoded_bytes().contains(&b'\'') { "\"" } else { "'" };
    Ok(OsString::from_iter([OsStr::new("-toolexec="), quote.as_ref(), own.as_os_str(), quote.as_ref()]))
}

/// A go command that runs a supported release. It announces the download, if it has to fetch one.
pub(crate) fn go_command() -> Result<Command, Failure> {
    let mut probe = Command::new("go");
    probe.arg("version").current_dir("/").env("GOTOOLCHAIN", "local").env("GOWORK", "off").env_remove("GOFLAGS");
    let advice = "install Go 1.21 or later from https://go.dev/dl/";
    let output = probe.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Failure::new(format!("there is no go command on PATH; {advice}")),
        _ => Failure::io("run", "go", error),
    })?;
    if !output.status.success() {
        return Err(Failure::io("run", "go", String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let installed = text.split(' ').find(|word| word.starts_with("go1")).unwrap_or("unknown");
    if GoVersion::parse(installed).is_some_and(|version| version < OLDEST_GO) {
        return Err(Failure::new(format!("the go command on PATH is {installed}; {advice}")));
    }
    let chosen = std::env::var("GOTOOLCHAIN").ok().filter(|choice| choice.starts_with("go1"));
    let mut go = Command::new("go");
    if !support::is_supported_release(chosen.as_deref().unwrap_or(installed)) {
        go.env("GOTOOLCHAIN", if support::is_supported_release(installed) { "local" } else { GO_RELEASE });
    }
    Ok(go)
}

/// Returns only if the command cannot be started.
pub(crate) fn exec(command: &mut Command) -> Failure {
    let error = command.exec();
    Failure::io("run", command.get_program().display(), error)
}
