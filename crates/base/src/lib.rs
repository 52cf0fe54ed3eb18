//! What every stage shares: interned names, source positions, diagnostics and remarks.

mod assertion;
mod intern;
pub mod listing;
mod memo;
mod name;
mod packed;
mod pos;
mod remark;
pub mod stamp;
pub mod trace;

pub use assertion::{Assertion, Demand};
pub use intern::{Interned, Interner};
pub use memo::Memo;
pub use name::Name;
pub use packed::Packed;
pub use pos::{Diagnostic, Pos};
pub use remark::{PathStep, Remark, RemarkKind};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use stamp::Stamp;
