//! Fingerprints the compiler's source. The go command keys its build cache on these, so that it never mixes the work
//! of two versions, and so that a change to the back end only relinks.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The crates that decide what a package's archive holds.
const FRONT_END: &[&str] = &["archive", "base", "check", "explain", "gobeast", "syntax", "tree", "treegen", "types"];

fn main() -> io::Result<()> {
    let (mut front_end, mut whole) = (DefaultHasher::new(), DefaultHasher::new());
    for entry in sorted_entries(Path::new(".."))? {
        let source = entry.path().join("src");
        if source.is_dir() {
            println!("cargo::rerun-if-changed={}", source.display());
            let is_front_end = FRONT_END.iter().any(|&name| entry.file_name() == name);
            hash_tree(&source, if is_front_end { &mut front_end } else { &mut whole })?;
        }
    }
    println!("cargo::rerun-if-changed=../../Cargo.lock");
    (front_end.finish(), fs::read("../../Cargo.lock")?).hash(&mut whole);
    println!("cargo::rustc-env=COMPILE_FINGERPRINT={:016x}", front_end.finish());
    println!("cargo::rustc-env=LINK_FINGERPRINT={:016x}", whole.finish());
    Ok(())
}

fn hash_tree(dir: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    for entry in sorted_entries(dir)? {
        if entry.file_type()?.is_dir() {
            hash_tree(&entry.path(), hasher)?;
        } else {
            (entry.file_name(), fs::read(entry.path())?).hash(hasher);
        }
    }
    Ok(())
}

fn sorted_entries(dir: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let mut entries = fs::read_dir(dir)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}
