//! `gobeast build` and its kin: the go command of the right release, with gobeast as its `-toolexec`.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::Command;

use syntax::GoVersion;

use crate::failure::Failure;
use crate::flags::Flag;
use crate::support::{self, GO_RELEASE};

pub(crate) const USAGE: &str = "\
gobeast is an optimizing compiler for Go 1.27 on linux/amd64.

Usage:

\tgobeast <command> [flags] [packages]

The commands are:

\tbuild       compile packages and dependencies
\trun         compile and run a Go program
\ttest        test packages
\tinstall     compile and install packages
\tvet         report likely mistakes in packages
\tlist        list packages or modules
\tversion     print the version of gobeast
\thelp        print this text, or the go command's help for a command

Flags, patterns, output and exit codes are those of the go command.
To use gobeast from other tools, set GOFLAGS=-toolexec=gobeast.
";

const BUILD_COMMANDS: [&str; 6] = ["build", "run", "test", "install", "vet", "list"];

/// The first release that can fetch another.
const OLDEST_GO: GoVersion = GoVersion(21);

pub(crate) fn run(command: &OsStr, args: &[OsString]) -> Result<(), Failure> {
    match &*command.to_string_lossy() {
        "version" | "-version" | "--version" => {
            println!("gobeast version {} go1.27 linux/amd64", env!("CARGO_PKG_VERSION"))
        }
        "help" if !args.is_empty() => return Err(exec(go_command()?.arg("help").args(args))),
        "help" | "-h" | "-help" | "--help" => print!("{USAGE}"),
        command if BUILD_COMMANDS.contains(&command) => {
            check_flags(command, args)?;
            // `-C dir` must come first.
            let leading = match args.first().and_then(|first| first.to_str()).map(|first| first.trim_start_matches('-'))
            {
                Some("C") => args.len().min(2),
                Some(flag) if flag.starts_with("C=") => 1,
                _ => 0,
            };
            let (leading, rest) = args.split_at(leading);
            return Err(exec(go_command()?.arg(command).args(leading).arg(toolexec_flag()?).args(rest)));
        }
        command => {
            return Err(Failure::verbatim(format!(
                "gobeast {command}: unknown command\nRun 'gobeast help' for usage.\n"
            )));
        }
    }
    Ok(())
}

/// Refuses a mode once, where the tools would do so for every package.
fn check_flags(command: &str, args: &[OsString]) -> Result<(), Failure> {
    let args = Vec::from_iter(args.iter().map(|arg| arg.to_string_lossy()));
    for (index, arg) in args.iter().enumerate().take_while(|(_, arg)| *arg != "-args" && *arg != "--") {
        let Some(text) = arg.strip_prefix('-').map(|text| text.trim_start_matches('-')) else {
            // What follows the package of `run` is the program's.
            if command == "run" { break } else { continue }
        };
        let next = args.get(index + 1).filter(|_| matches!(text, "buildmode" | "fuzz"));
        let (name, value) = text.split_once('=').unwrap_or((text, next.map_or("true", |next| next)));
        if name == "toolexec" {
            return Err(Failure::new("-toolexec cannot be given: gobeast uses it itself"));
        }
        support::check_flag(&Flag { name, value })?;
    }
    Ok(())
}

fn toolexec_flag() -> Result<OsString, Failure> {
    let own = std::env::current_exe().map_err(|error| Failure::io("find", "its own executable", error))?;
    // The go command splits the value at spaces, and knows no escapes inside quotes.
    let quote = if own.as_os_str().as_encoded_bytes().contains(&b'\'') { "\"" } else { "'" };
    Ok(OsString::from_iter([OsStr::new("-toolexec="), quote.as_ref(), own.as_os_str(), quote.as_ref()]))
}

/// A go command that runs a supported release. It announces the download, if it has to fetch one.
fn go_command() -> Result<Command, Failure> {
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
