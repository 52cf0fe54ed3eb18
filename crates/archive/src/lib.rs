//! A compiled package on disk.
//!
//! The file is an `ar` archive, as the go command expects. `__.PKGDEF` is for other tools. Our own member holds the
//! package's declarations and trees in tables whose rows are decoded one by one, on first use. It describes every type
//! that it mentions in full, since the compiler is shown only the archives of direct imports.

pub mod ar;
mod export;
mod format;
mod load;
mod read;
mod write;

use base::Name;
use serde::{Deserialize, Serialize};
use tree::PackageInfo;

pub use load::Loader;
pub use read::{Archive, FuncId, VarId};
pub use write::{Contents, write};

/// What the link step reads from every package, reached or not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub info: PackageInfo,
    pub options: Options,
    pub assembly_defs: Vec<AssemblyDef>,
}

/// The compiler flags and the comments that take effect when the program is linked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// `-N`
    pub no_optimize: bool,
    /// `-l`
    pub no_inline: bool,
    /// The level of `-m`.
    pub explain: u8,
    /// `-S`
    pub print_assembly: bool,
    /// The settings of `-d`, each `name` or `name=value`.
    pub debug: Vec<String>,
    /// Where the files really are, if reports need them and `-trimpath` has changed their names.
    pub source_files: Vec<Name>,
    /// `-B`
    pub no_bounds_checks: bool,
    /// `-shared`
    pub shared: bool,
    /// `-std`
    pub std: bool,
    /// How the names of the cover tool's counters begin. The linker keeps them in a section of their own.
    pub counter_prefix: Option<Name>,
    /// The content of `-pgoprofile`, which only package main keeps.
    pub profile: String,
    /// The folder of `-json`.
    pub log_dir: Option<Name>,
    pub assertions: Vec<base::Assertion>,
    /// The comments that would be directives but for a space.
    pub disabled_directives: Vec<(base::Pos, Name)>,
}

/// A function that the package's assembly defines.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct AssemblyDef {
    pub name: Name,
    /// It takes its arguments in registers.
    pub internal: bool,
}

/// Stands for Go's own folder in the names of files. The go command shares archives between copies of that folder.
pub const GOROOT: &str = "$GOROOT";
/// Starts the names of the files that gobeast adds to the runtime. They are on no disk.
pub const FAST_PATHS: &str = "<gobeast>/";

/// Whether the package is one of those that make up the runtime, which are compiled under stricter rules.
pub fn is_runtime_package(path: &str) -> bool {
    let Some(rest) = path.strip_prefix("internal/") else { return path == "runtime" };
    let (rest, members) = match rest.strip_prefix("runtime/") {
        Some(rest) => (rest, "atomic cgroup exithook gc gc/scan maps math sys syscall/linux syscall/windows"),
        None => (
            rest,
            "abi bytealg byteorder chacha8rand coverage/rtcov cpu goarch godebugs goexperiment goos profilerecord \
             strconv stringslite",
        ),
    };
    members.split(' ').any(|member| member == rest)
}
