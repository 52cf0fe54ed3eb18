//! Why a command did not succeed, in the words that the user sees.

use std::fmt::{self, Display};

#[derive(Debug)]
pub(crate) struct Failure(String);

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(format!("gobeast: {message}\n"))
    }

    /// Whole lines that need no introduction, such as errors in the source.
    pub(crate) fn verbatim(text: String) -> Self {
        Self(text)
    }

    /// Adds a line that says what was being done.
    pub(crate) fn during(self, work: impl Display) -> Self {
        Self(format!("{self}gobeast: {work} has failed\n"))
    }

    pub(crate) fn io(verb: &str, what: impl Display, error: impl Display) -> Self {
        Self::new(format!("cannot {verb} {what}: {error}"))
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
