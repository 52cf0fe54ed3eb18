//! What the commands that are gobeast's own have in common: they take build flags too, and run other commands.

use std::ffi::OsString;
use std::io::Write;
use std::process::{Command, Stdio};

use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::go_flags::GoLine;
use crate::wrapper;

/// Reads a line on which the command's own flags that take a value are `valued`, and obeys `-h` and `-C`.
pub(crate) fn parse(args: &[OsString], valued: &[&str], usage: &str) -> Result<GoLine, Failure> {
    let line = GoLine::with_own_flags(args, valued)?;
    if line.is_on("h") || line.is_on("help") {
        print(usage);
        std::process::exit(0);
    }
    if let Some(dir) = line.last("C") {
        std::env::set_current_dir(dir).map_err(|error| Failure::io("enter", dir, error))?;
    }
    Ok(line)
}

pub(crate) fn number(line: &GoLine, flag: &str) -> Result<Option<usize>, Failure> {
    let parse = |text: &str| text.parse().map_err(|_| Failure::new(format!("-{flag} {text}: not a whole number")));
    line.last(flag).map(parse).transpose()
}

/// A reader such as `head` may have gone.
pub(crate) fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

/// `gobeast NAME`.
pub(crate) fn own(name: &str) -> Result<Command, Failure> {
    let mut command = Command::new(wrapper::own_path()?);
    command.arg(name);
    Ok(command)
}

/// The same program in the same environment, without arguments.
pub(crate) fn like(command: &Command) -> Command {
    let mut copy = Command::new(command.get_program());
    copy.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    copy
}

/// The standard output of a command that must succeed.
pub(crate) fn output(command: &mut Command) -> Result<String, Failure> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| Failure::io("run", command.get_program().display(), error))?;
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    match output.status.success() {
        true => Ok(out),
        false if out.is_empty() && err.is_empty() => {
            Err(Failure::io("run", command.get_program().display(), output.status))
        }
        false if err.is_empty() || !out.starts_with('{') => Err(Failure::verbatim(err + &out)),
        // `go list` prints the packages that it could load, too.
        false => Err(Failure::verbatim(err)),
    }
}

pub(crate) fn json<T: DeserializeOwned>(command: &mut Command) -> Result<Vec<T>, Failure> {
    let values = serde_json::Deserializer::from_str(&output(command)?).into_iter().collect::<Result<_, _>>();
    values.map_err(|error| Failure::io("read", "the go command's answer", error))
}
