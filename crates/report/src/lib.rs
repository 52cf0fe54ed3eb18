//! Renders what the compiler has recorded for people: the text of `-m`, `-d` and `-S`, the files of `-json`, and `ssa.html`.

mod diff;
mod findings;
mod html;
mod log;
mod page;

pub use findings::Findings;
pub use page::{Column, Excerpt, Form, Page};
