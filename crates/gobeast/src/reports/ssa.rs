//! `GOSSAFUNC`, from the variable to the file.
//!
//! When gobeast runs the go command, each link leaves its answer in a directory, the mailbox, and the best is written
//! at the end. A link that has no mailbox writes its own answer.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use program::Miss;
use report::Page;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::paths::Paths;
use crate::failure::Failure;
use crate::files;

const FUNC: &str = "GOSSAFUNC";
pub(super) const MAILBOX: &str = "GOBEAST_MAILBOX";
/// The file in the mailbox that holds the value of `GOSSAFUNC`. Every other file is an answer.
const QUESTION: &str = "question";

pub(crate) struct Request {
    given: String,
    mailbox: Option<PathBuf>,
    /// The mailbox, if this process has made it.
    owned: Option<TempDir>,
}

/// The least is the best.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    Found { rank: usize, symbol: String, name: String, html: String, text: String },
    Missed { distance: usize, message: String },
}

impl Request {
    pub(crate) fn from_environment() -> Result<Option<Self>, Failure> {
        let mailbox = env::var_os(MAILBOX).map(PathBuf::from);
        let given = match &mailbox {
            Some(dir) => files::read_text(&dir.join(QUESTION).to_string_lossy())?,
            None => env::var_os(FUNC).unwrap_or_default().to_string_lossy().into_owned(),
        };
        Ok((!given.is_empty()).then_some(Self { given, mailbox, owned: None }))
    }

    /// Whether `GOSSAFUNC` is set in this process.
    pub(crate) fn is_visible() -> bool {
        env::var_os(FUNC).is_some_and(|name| !name.is_empty())
    }

    /// The function's name, without `+`, or gc's `:passes` and `,1`: the page has every graph, and there is one ABI.
    pub(crate) fn name(&self) -> String {
        let name = self.given.split(':').next().unwrap_or_default().trim_end_matches('+');
        name.strip_suffix(",1").unwrap_or(name).to_owned()
    }

    fn wants_text(&self) -> bool {
        self.given.ends_with('+') || self.given.contains("+:")
    }

    pub(super) fn with_mailbox(self) -> Result<Self, Failure> {
        let dir = tempfile::tempdir().map_err(|error| Failure::io("make", "a temporary directory", error))?;
        files::write(&dir.path().join(QUESTION), self.given.as_bytes())?;
        Ok(Self { mailbox: Some(dir.path().into()), owned: Some(dir), ..self })
    }

    pub(super) fn pass_on(&self, go: &mut Command, hides_variable: bool) {
        go.envs(self.mailbox.iter().map(|dir| (MAILBOX, dir)));
        if hides_variable {
            go.env_remove(FUNC);
        }
    }

    pub(super) fn answer(&self, page: Result<Page, Miss>, paths: &Paths) -> Result<(), Failure> {
        let answer = match page {
            Ok(page) => Answer::Found {
                html: page.html(&|file| paths.read(file)),
                text: if self.wants_text() { page.text() } else { String::new() },
                rank: page.rank,
                symbol: page.symbol.to_string(),
                name: page.short_name,
            },
            Err(Miss { distance, message }) => Answer::Missed { distance, message },
        };
        let Some(dir) = &self.mailbox else { return self.publish(answer) };
        let bytes = serde_json::to_vec(&answer).map_err(Failure::new)?;
        files::write(&dir.join(std::process::id().to_string()), &bytes)
    }

    /// Writes the best answer. After a build that has failed, the lack of one needs no word.
    pub(super) fn finish(self, is_complete: bool) -> Result<(), Failure> {
        let entries = self.owned.iter().flat_map(|dir| fs::read_dir(dir).into_iter().flatten().flatten());
        let read = |entry: fs::DirEntry| files::read_json::<Answer>(&entry.path().to_string_lossy());
        let answers = entries.filter(|entry| entry.file_name() != QUESTION).map(read).collect::<Result<Vec<_>, _>>()?;
        match answers.into_iter().min() {
            Some(answer) if is_complete || matches!(answer, Answer::Found { .. }) => self.publish(answer),
            None if is_complete => Err(Failure::new(format!("{FUNC}={}: this command compiles no code", self.given))),
            _ => Ok(()),
        }
    }

    fn publish(&self, answer: Answer) -> Result<(), Failure> {
        match answer {
            Answer::Missed { message, .. } => Err(Failure::new(format!("{FUNC}={}: {message}", self.given))),
            Answer::Found { name, html, text, .. } => {
                let dir = env::var_os("GOSSADIR").filter(|dir| !dir.is_empty()).unwrap_or_else(|| ".".into());
                fs::create_dir_all(&dir).map_err(|error| Failure::io("make", dir.display(), error))?;
                let path = Path::new(&dir).join("ssa.html");
                files::write(&path, html.as_bytes())?;
                // A reader such as `head` may have gone.
                let _ = std::io::stdout().write_all(text.as_bytes());
                eprintln!("dumped SSA for {name},1 to {}", path.display());
                Ok(())
            }
        }
    }
}
