//! Tells whether a build may have assertions that no link will judge.
//!
//! Every build asks, and `go list` would add half to the time of one that has nothing to do. So the folders that the
//! command line names are searched directly. A false yes only costs time.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::libraries::BUILD_ONLY;
use crate::go_flags::GoLine;
use crate::subcommand;

pub(super) fn may_be_unlinked(line: &GoLine, go: &Command) -> bool {
    // Only programs are worth keeping.
    if line.last("o").is_some() {
        return false;
    }
    let here = Path::new(line.last("C").unwrap_or("."));
    let patterns = Vec::from_iter(line.operands().into_iter().map(|pattern| pattern.to_string_lossy()));
    if patterns.is_empty() {
        return has_assertion(here, false);
    }
    let place = |pattern: &str| {
        let (path, is_tree) = pattern.strip_suffix("/...").map_or((pattern, false), |root| (root, true));
        (path.starts_with(['.', '/']) && !path.contains("...")).then(|| (here.join(path), is_tree))
    };
    if let Some(places) = patterns.iter().map(|pattern| place(pattern)).collect::<Option<Vec<_>>>() {
        return places.iter().any(|(path, is_tree)| has_assertion(path, *is_tree));
    }
    let mut list = subcommand::like(go);
    list.arg("list").args(line.directory()).args(["-find", "-f={{if not .Standard}}{{.Dir}}{{end}}"]);
    // If this fails, so will the build, which says why.
    let dirs = subcommand::output(list.args(line.without(&BUILD_ONLY))).unwrap_or_default();
    dirs.lines().any(|dir| has_assertion(Path::new(dir), false))
}

/// Takes a file or a folder.
fn has_assertion(path: &Path, is_tree: bool) -> bool {
    let Ok(entries) = fs::read_dir(path) else {
        return fs::read_to_string(path).is_ok_and(|text| text.contains("//gobeast:"));
    };
    entries.flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_built = match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true => is_tree && name != "testdata" && name != "vendor",
            false => name.ends_with(".go") && !name.ends_with("_test.go"),
        };
        is_built && !name.starts_with(['.', '_']) && has_assertion(&entry.path(), is_tree)
    })
}
