//! Stands in for the go command's tools: compiles, prepares each link, and passes everything else on.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::failure::Failure;
use crate::preemption::Preemption;
use crate::{compile, link, preprofile, run_on_large_stack, support, trace, wrapper};

/// The go command names its tools by their paths, but for the C compiler, whose version it asks with `-###`.
pub(crate) fn is_tool(word: &OsStr, args: &[OsString]) -> bool {
    word.as_encoded_bytes().contains(&b'/') || args.iter().any(|arg| arg == "-###")
}

pub(crate) fn run(tool: &OsStr, args: &[OsString]) -> Result<(), Failure> {
    let name = Path::new(tool).file_name().and_then(OsStr::to_str);
    let asks_version = args == ["-V=full"];
    match name {
        Some("compile" | "asm" | "preprofile") if asks_version => print_version(tool, env!("COMPILE_FINGERPRINT")),
        Some("link") if asks_version => print_version(tool, &link::cache_key()),

        Some("asm")
            if let [flags @ .., source] = args
                && let Some(preemption) = Preemption::of(source.as_ref())
                && flags.windows(2).any(|flag| flag == ["-p", "runtime"])
                && !flags.contains(&"-gensymabis".into()) =>
        {
            std::process::exit(preemption.assemble(tool, flags, source.as_ref())?)
        }
        Some("preprofile") if let [_, output, _, input] = &text(args)?[..] => {
            std::process::exit(preprofile::run(tool, output, input)?)
        }
        Some("compile") => run_on_large_stack(|| trace::action("compile", || compile::run(&text(args)?).map(|()| 0))),
        Some("link") => run_on_large_stack(|| trace::action("link", || link::run(tool, &text(args)?))),
        _ => Err(wrapper::exec(Command::new(tool).args(args))),
    }
}

/// The line is part of the key of everything that the tool's action leaves in the build cache. The go command asks for
/// it before anything else, so a refusal here is made only once.
fn print_version(tool: &OsStr, key: &str) -> Result<(), Failure> {
    support::check_environment()?;
    let line = version_line(tool)?;
    support::check_release(line.split(' ').nth(2).unwrap_or(&line))?;
    if let Some((_, experiments)) = line.split_once("X:") {
        return Err(support::refusal(&format!("GOEXPERIMENT={experiments}")));
    }
    println!("{line} gobeast={key}");
    Ok(())
}

/// Starting three tools would take a third of a build that has nothing to do. The go command names a plain release in the
/// environment, and only the tool knows which experiments differ from its defaults.
fn version_line(tool: &OsStr) -> Result<String, Failure> {
    let setting = |name| std::env::var(name).unwrap_or_default();
    let (name, release) = (Path::new(tool).file_name().unwrap_or_default().display(), setting("GOVERSION"));
    let is_plain =
        release.strip_prefix("go1.").is_some_and(|rest| rest.chars().all(|c| c.is_ascii_digit() || c == '.'));
    if is_plain && setting("GOEXPERIMENT").is_empty() {
        return Ok(format!("{name} version {release}"));
    }
    let output =
        Command::new(tool).arg("-V=full").output().map_err(|error| Failure::io("run", tool.display(), error))?;
    if !output.status.success() {
        return Err(Failure::verbatim(String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}

fn text(args: &[OsString]) -> Result<Vec<String>, Failure> {
    let convert =
        |arg: &OsString| arg.to_str().map(str::to_owned).ok_or_else(|| Failure::new(format!("{arg:?} is not UTF-8")));
    args.iter().map(convert).collect()
}
