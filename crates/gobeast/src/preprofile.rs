//! Prepares a profile for `-pgo`. The go command's tool lists the calls, and gobeast adds the time at each line.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::failure::Failure;
use crate::files;

/// Gives the exit code.
pub(crate) fn run(tool: &OsStr, output: &str, input: &str) -> Result<i32, Failure> {
    let status = Command::new(tool).args(["-o", output, "-i", input]).status();
    let status = status.map_err(|error| Failure::io("run", tool.display(), error))?;
    // The tool has said what is wrong with a damaged profile. It also accepts an empty one, which has no times.
    if status.success()
        && let Ok(profile) = explain::Profile::parse(&files::read(input)?)
    {
        let mut text = files::read_text(output)? + program::Profile::LINES;
        for ((function, line), time) in profile.time_by_line().into_iter().filter(|entry| !entry.0.0.contains('\n')) {
            let _ = writeln!(text, "{line} {time} {function}");
        }
        files::write(Path::new(output), text.as_bytes())?;
    }
    Ok(status.code().unwrap_or(2))
}
