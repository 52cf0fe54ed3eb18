//! `GOBEAST_TRACE=FILE`, which records where the time of a build goes.

use std::path::PathBuf;
use std::process::Command;

use crate::failure::Failure;

pub(crate) const VARIABLE: &str = "GOBEAST_TRACE";

fn file() -> Result<Option<PathBuf>, Failure> {
    let given = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
    given.map(|path| std::path::absolute(&path).map_err(|error| Failure::io("find", path.display(), error))).transpose()
}

/// Empties the file, and tells the tools of a go command where it is. They run in other folders.
pub(crate) fn begin(go: &mut Command) -> Result<(), Failure> {
    let Some(path) = file()? else { return Ok(()) };
    go.env(VARIABLE, &path);
    base::trace::begin(&path).map_err(|error| Failure::io("write", path.display(), error))
}

/// Runs one of the go command's actions.
pub(crate) fn action<T>(name: &str, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    if let Some(path) = file()? {
        base::trace::join(&path).map_err(|error| Failure::io("write", path.display(), error))?;
    }
    base::trace::span(name, &std::env::var("TOOLEXEC_IMPORTPATH").unwrap_or_default(), work)
}
