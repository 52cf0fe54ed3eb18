//! `-kind`, `-func` and `-at`.

use std::path::Path;

use explain::{Kind, Report};

use crate::failure::Failure;
use crate::go_flags::GoLine;

pub(super) struct Filter<'a> {
    kinds: Option<Vec<Kind>>,
    function: &'a str,
    file: &'a Path,
    line: Option<u32>,
}

impl<'a> Filter<'a> {
    pub(super) fn new(flags: &'a GoLine) -> Result<Self, Failure> {
        let kind = |name: &str| {
            let known = Kind::ALL.into_iter().find(|kind| kind.1 == name).map(|kind| kind.0);
            known.ok_or_else(|| {
                Failure::new(format!("-kind {name}: the kinds are {}", Kind::ALL.map(|kind| kind.1).join(", ")))
            })
        };
        let kinds = flags.last("kind").map(|list| list.split(',').map(kind).collect()).transpose()?;
        let (mut file, mut line) = (flags.last("at").unwrap_or_default(), None);
        // A column may follow the line, as it does in a finding.
        while let Some((rest, Ok(number))) = file.rsplit_once(':').map(|(rest, last)| (rest, last.parse())) {
            (file, line) = (rest, Some(number));
        }
        let file = Path::new(file.trim_start_matches("./"));
        Ok(Self { kinds, function: flags.last("func").unwrap_or_default(), file, line })
    }

    pub(super) fn apply(&self, report: &mut Report) {
        let real = self.file.canonicalize().ok();
        let is_file = |file: &str| match self.file.is_absolute() {
            true => Path::new(file).canonicalize().is_ok_and(|file| Some(file) == real),
            false => Path::new(file).ends_with(self.file),
        };
        report.findings.retain(|finding| {
            self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&finding.kind))
                && finding.place.function.contains(self.function)
                && is_file(&finding.place.file)
                && self.line.is_none_or(|line| line == finding.place.line)
        });
    }
}
