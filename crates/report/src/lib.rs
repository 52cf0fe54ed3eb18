//! Renders what the compiler has recorded for people: the text of `-m`, `-d` and `-S`, and `ssa.html`.

mod diff;
mod findings;
mod html;
mod page;

pub use findings::Findings;
pub use page::{Column, Excerpt, Form, Page};
