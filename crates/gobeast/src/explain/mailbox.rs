//! The folder through which `gobeast explain` and the links that it starts talk to each other.

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use explain::Survey;
use program::SurveyRequest;
use tempfile::TempDir;

use crate::failure::Failure;
use crate::files;

pub(crate) const VARIABLE: &str = "GOBEAST_SURVEY";
const REQUEST: &str = "request";

pub(super) struct Mailbox(TempDir);

impl Mailbox {
    pub(super) fn new(request: &SurveyRequest) -> Result<Self, Failure> {
        let dir = files::scratch()?;
        files::write(&dir.path().join(REQUEST), &serde_json::to_vec(request).map_err(Failure::new)?)?;
        Ok(Self(dir))
    }

    pub(super) fn path(&self) -> &Path {
        self.0.path()
    }

    /// All answers as one, in an order that does not depend on which link ended first. None if nothing has answered.
    pub(super) fn collect(&self) -> Result<Option<Survey>, Failure> {
        let entries = fs::read_dir(self.path()).map_err(|error| Failure::io("read", self.path().display(), error))?;
        let paths = entries.flatten().map(|entry| entry.path()).filter(|path| path.extension().is_some());
        let mut texts: Vec<_> = paths.map(|path| files::read(&path.to_string_lossy())).collect::<Result<_, _>>()?;
        texts.sort();
        let mut all = Survey::default();
        for text in &texts {
            let Survey { findings, assembly, files } = serde_json::from_slice(text).map_err(Failure::new)?;
            all.findings.extend(findings);
            all.assembly.extend(assembly);
            all.files.extend(files);
        }
        all.assembly.sort_by(|a, b| (&a.file, &a.function).cmp(&(&b.file, &b.function)));
        all.assembly.dedup_by(|a, b| (&a.file, &a.function) == (&b.file, &b.function));
        Ok((!texts.is_empty()).then_some(all))
    }
}

pub(crate) fn folder() -> Option<PathBuf> {
    env::var_os(VARIABLE).map(PathBuf::from)
}

pub(crate) fn request() -> Result<Option<SurveyRequest>, Failure> {
    folder().map(|dir| files::read_json(&dir.join(REQUEST).to_string_lossy())).transpose()
}

pub(crate) fn answer(survey: &Survey) -> Result<(), Failure> {
    let Some(dir) = folder() else { return Ok(()) };
    files::write(&dir.join(format!("{}.json", process::id())), &serde_json::to_vec(survey).map_err(Failure::new)?)
}
