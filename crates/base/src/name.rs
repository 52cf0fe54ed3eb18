//! Interned text: identifiers, package paths, file names and symbol names.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use crate::{Interned, Interner};

static NAMES: Interner<Box<str>> = Interner::new();

/// Compares in constant time, and sorts by its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Interned<Box<str>>);

impl Name {
    pub fn new(text: &str) -> Self {
        Self(NAMES.intern(text, |known, text| **known == **text, Box::from))
    }

    pub fn as_str(self) -> &'static str {
        self.0.get()
    }

    /// Whether Go exports an identifier of this spelling.
    pub fn is_exported(self) -> bool {
        self.chars().next().is_some_and(char::is_uppercase)
    }

    pub fn is_blank(self) -> bool {
        self.as_str() == "_"
    }
}

impl Default for Name {
    fn default() -> Self {
        Self::new("")
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}
