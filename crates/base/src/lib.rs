//! What every stage shares: interned names, source positions, diagnostics and remarks.

mod intern;
mod name;
mod pos;
mod remark;

pub use intern::{Interned, Interner};
pub use name::Name;
pub use pos::{Diagnostic, Pos};
pub use remark::{Remark, RemarkKind};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
