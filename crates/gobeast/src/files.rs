//! Reading and writing files, with errors that name them.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::failure::Failure;

pub(crate) fn read(path: &str) -> Result<Vec<u8>, Failure> {
    fs::read(path).map_err(|error| Failure::io("read", path, error))
}

pub(crate) fn read_text(path: &str) -> Result<String, Failure> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &str) -> Result<T, Failure> {
    serde_json::from_slice(&read(path)?).map_err(|error| Failure::io("read", path, error))
}

pub(crate) fn scratch() -> Result<tempfile::TempDir, Failure> {
    tempfile::tempdir().map_err(|error| Failure::io("make", "a temporary folder", error))
}

pub(crate) fn make_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|error| Failure::io("make", path.display(), error))
}

/// The file appears whole or not at all.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let attempt = || {
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.persist(path).map_err(|failed| failed.error)
    };
    attempt().map(drop).map_err(|error| Failure::io("write", path.display(), error))
}
