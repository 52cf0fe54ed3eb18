//! The file in which the go command tells a tool where packages are.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use archive::{Archive, Loader};

use crate::failure::Failure;
use crate::files;

#[derive(Default)]
pub(crate) struct ImportConfig {
    /// Archives by import path.
    pub(crate) files: BTreeMap<String, String>,
    /// The paths that imports of vendored packages stand for.
    pub(crate) renames: BTreeMap<String, String>,
    /// The lines that only the linker reads.
    pub(crate) other_lines: String,
}

impl ImportConfig {
    pub(crate) fn read(path: &str) -> Result<Self, Failure> {
        let mut config = Self::default();
        for line in files::read_text(path)?.lines() {
            let (verb, rest) = line.split_once(' ').unwrap_or_default();
            match (verb, rest.split_once('=')) {
                ("packagefile", Some((key, value))) => drop(config.files.insert(key.into(), value.into())),
                ("importmap", Some((key, value))) => drop(config.renames.insert(key.into(), value.into())),
                _ => config.other_lines.extend([line, "\n"]),
            }
        }
        Ok(config)
    }
}

pub(crate) fn open_archive(path: &str, loader: &Arc<Loader>) -> Result<Archive, String> {
    Archive::open(Path::new(path), loader).map_err(|error| format!("cannot read {path}: {error}"))
}
