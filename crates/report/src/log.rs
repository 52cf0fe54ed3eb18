//! The files of `-gcflags=-json=0,DIR`, in gc's format: a header, then one LSP diagnostic on each line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use base::{Name, Remark, RemarkKind};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::Findings;
use crate::findings::message;

/// What Go's `url.PathEscape` escapes, since readers look for a package's folder by that name.
const SEGMENT: &AsciiSet = &{
    let unreserved = NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    unreserved.remove(b'$').remove(b'&').remove(b'+').remove(b'=').remove(b':').remove(b'@')
};
const PATH: &AsciiSet = &SEGMENT.remove(b'/');

const INFORMATION: u8 = 3;

impl Findings {
    /// The text of each file, by its path inside the folder. `real` gives the place of a source file on disk.
    pub fn log_files(
        &self,
        release: &str,
        [os, arch]: [&str; 2],
        real: &dyn Fn(Name) -> String,
    ) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for remark in BTreeSet::from_iter(self.remarks.iter().chain(&self.alone)) {
            let Some(diagnostic) = diagnostic(remark, real) else { continue };
            let name = remark.file.rsplit('/').next().unwrap_or_default();
            let [folder, stem] = [&self.package, name.strip_suffix(".go").unwrap_or(name)]
                .map(|part| utf8_percent_encode(part, SEGMENT));
            let text = files.entry(format!("{folder}/{stem}.json")).or_insert_with(|| {
                let (package, file) = (self.package.as_str(), real(remark.file));
                let header = json!({
                    "version": 0, "package": package, "goos": os, "goarch": arch, "gc_version": release, "file": file,
                });
                format!("{header}\n")
            });
            let _ = writeln!(text, "{diagnostic}");
        }
        files
    }
}

/// None for the remarks that gc has no code for.
fn diagnostic(Remark { line, col, kind, .. }: &Remark, real: &dyn Fn(Name) -> String) -> Option<Value> {
    let (code, text, path) = match kind {
        RemarkKind::CanInline { cost, .. } => ("canInlineFunction", format!("cost: {}", (*cost)?), &[][..]),
        RemarkKind::CannotInline { reason, .. } => ("cannotInlineFunction", reason.clone(), &[][..]),
        RemarkKind::NotInlined { .. } | RemarkKind::Indirect { .. } => ("cannotInlineCall", message(kind), &[][..]),
        RemarkKind::Escapes { what, when, path, .. } => ("escape", format!("{what} escapes to heap{when}"), &path[..]),
        RemarkKind::LeakingParam { path, .. } => ("leak", message(kind), &path[..]),
        RemarkKind::BoundsCheck { slicing: false, .. } => ("isInBounds", String::new(), &[][..]),
        RemarkKind::BoundsCheck { slicing: true, .. } => ("isSliceInBounds", String::new(), &[][..]),
        _ => return None,
    };
    let mut diagnostic = json!({"range": range(*line, *col), "severity": INFORMATION, "code": code, "source": "go compiler", "message": text});
    if !path.is_empty() {
        diagnostic["relatedInformation"] = Value::from_iter(path.iter().map(|step| {
            let uri = format!("file://{}", utf8_percent_encode(&real(step.file), PATH));
            json!({"location": {"uri": uri, "range": range(step.line, step.col)}, "message": format!("escflow: {}", step.text)})
        }));
    }
    Some(diagnostic)
}

/// Both numbers count from 1, as gc's do.
fn range(line: u32, column: u32) -> Value {
    let position = json!({"line": line, "character": column});
    json!({"start": position, "end": position})
}
