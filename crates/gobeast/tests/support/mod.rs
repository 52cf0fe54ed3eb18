//! Runs gobeast and the programs that it builds, as a user would.

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const GOBEAST: &str = env!("CARGO_BIN_EXE_gobeast");

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn gobeast(dir: &Path) -> Command {
    let mut command = Command::new(GOBEAST);
    command.current_dir(dir).env("GOWORK", "off").env("GOFLAGS", "-buildvcs=false");
    command
}

/// The exit code, and standard output followed by standard error.
pub(crate) fn outcome(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().expect("the command starts");
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// The output of a command that must succeed.
#[track_caller]
pub(crate) fn output(command: &mut Command) -> String {
    let (code, text) = outcome(command);
    assert_eq!(code, Some(0), "{command:?}\n{text}");
    text
}
