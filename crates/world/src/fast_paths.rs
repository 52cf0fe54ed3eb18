//! The functions that gobeast adds to the runtime, in `gobeast/src/compile/fast_paths`. Each does the common case of one of
//! the runtime's own, and calls that for the rest.

use base::Pos;
use ir::Sym;

use crate::{Package, World};

/// Each has a fast path whose name is its own with `Fast` added.
const ORIGINALS: [&str; 7] = [
    "runtime.mallocgc",
    "runtime.convT64",
    "runtime.mapaccess2_faststr",
    "runtime.mapassign_faststr",
    "internal/runtime/maps.memHashAES",
    "internal/runtime/maps.memHash32AES",
    "internal/runtime/maps.memHash64AES",
];

impl World {
    /// What can be called in the place of a function. The hashes differ from their originals, so a program uses those
    /// either everywhere or nowhere.
    pub fn fast_path(&self, original: Sym) -> Option<Sym> {
        let name = original.name();
        ORIGINALS.contains(&name.as_str()).then(|| self.defined_func(format!("{name}Fast").into()))?
    }
}

impl Package {
    pub fn is_in_fast_path(&self, pos: Pos) -> bool {
        self.is_runtime && self.files.get(pos.file as usize).is_some_and(|file| file.starts_with(archive::FAST_PATHS))
    }
}
