//! Keeps the code cache in a directory.
//!
//! Each link that has made anything adds one pack, which appears whole and never changes. Small packs are merged, and
//! those least recently used are deleted. Links need no lock: one that loses a race only repeats some work. For the
//! same reason, no failure to read or write here is an error.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cache::{Cache, Pack, Salt};
use world::World;

use crate::failure::Failure;

/// How the names of the variables that configure the cache begin. They never change the output.
pub(super) const VARIABLES: &str = "GOBEAST_CACHE";

const DEFAULT_LIMIT_MB: u64 = 1024;
/// As in the go command's cache.
const MAX_IDLE: Duration = Duration::from_secs(5 * 24 * 60 * 60);
/// Up to this many packs are searched without merging any.
const FEW_PACKS: usize = 6;
/// Merging stops at this part of the limit, so that eviction loses little at a time.
const MERGED_SHARE: u64 = 8;

/// No file with another ending is ever touched.
const PACK: &str = ".gobeast-pack";
const UNFINISHED: &str = ".gobeast-part";

pub(super) struct Store {
    pub(super) cache: &'static Cache,
    dir: PathBuf,
    limit: u64,
    label: String,
    /// Those of the cache's packs, largest first.
    files: Vec<Entry>,
}

struct Entry {
    path: PathBuf,
    size: u64,
    last_used: SystemTime,
}

impl Store {
    /// None if the cache is switched off.
    pub(super) fn open(world: &'static World, salt: Salt) -> Result<Option<Self>, Failure> {
        let Some(dir) = directory()? else { return Ok(None) };
        let label = salt.label();
        let mut files = list(&dir, |name| name.starts_with(&label) && name.ends_with(PACK));
        files.sort_by_key(|file| Reverse(file.size));
        let packs = files.iter().map(|file| map(&file.path).map(Pack::new).unwrap_or_default()).collect();
        Ok(Some(Self { cache: Cache::new(world, salt, packs), dir, limit: limit()?, label, files }))
    }

    pub(super) fn save(&self) {
        for (file, _) in self.files.iter().zip(self.cache.packs()).filter(|(_, pack)| pack.is_used()) {
            let _ = File::open(&file.path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        if self.cache.has_news() {
            let _ = self.add_pack();
        }
        self.evict();
    }

    fn add_pack(&self) -> io::Result<()> {
        let sizes = Vec::from_iter(self.files.iter().map(|file| file.size));
        let first_merged = first_to_merge(&sizes, self.limit / MERGED_SHARE);
        fs::create_dir_all(&self.dir)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(&self.label).rand_bytes(12).suffix(UNFINISHED).permissions(fs::Permissions::from_mode(0o666));
        let file = builder.tempfile_in(&self.dir)?;
        let mut out = BufWriter::with_capacity(1 << 18, file.as_file());
        self.cache.write_pack(&self.cache.packs()[first_merged..], &mut out)?;
        out.flush()?;
        drop(out);
        // It would push out everything else, and then go itself.
        if file.as_file().metadata()?.len() > self.limit {
            return Ok(());
        }
        let path = file.path().with_extension(&PACK[1..]);
        file.persist(path)?;
        for merged in &self.files[first_merged..] {
            let _ = fs::remove_file(&merged.path);
        }
        Ok(())
    }

    /// What an interrupted link has left goes the same way as a pack.
    fn evict(&self) {
        let mut files = list(&self.dir, |name| name.ends_with(PACK) || name.ends_with(UNFINISHED));
        files.sort_by_key(|file| Reverse(file.last_used));
        let mut kept = 0;
        for file in files {
            if kept + file.size > self.limit || file.last_used.elapsed().is_ok_and(|idle| idle > MAX_IDLE) {
                let _ = fs::remove_file(&file.path);
            } else {
                kept += file.size;
            }
        }
    }
}

/// Of sizes in falling order, where those to merge begin. A pack is merged only when that makes it half as large
/// again, so a record is copied a few times at most.
fn first_to_merge(sizes: &[u64], max_size: u64) -> usize {
    let is_worthwhile = |first: &usize| {
        let smaller: u64 = sizes[first + 1..].iter().sum();
        sizes[*first] <= 2 * smaller && sizes[*first] + smaller <= max_size
    };
    (0..sizes.len()).find(is_worthwhile).filter(|_| sizes.len() > FEW_PACKS).unwrap_or(sizes.len())
}

fn directory() -> Result<Option<PathBuf>, Failure> {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    match setting("GOBEAST_CACHE") {
        Some(dir) if dir == Path::new("off") => Ok(None),
        Some(dir) if dir.is_absolute() => Ok(Some(dir)),
        Some(dir) => Err(Failure::new(format!("GOBEAST_CACHE={} is neither an absolute path nor off", dir.display()))),
        // `go clean -cache` removes only the directories that are named by two hexadecimal digits.
        None => Ok(setting("GOCACHE").filter(|dir| dir.is_absolute()).map(|dir| dir.join("be/gobeast"))),
    }
}

fn limit() -> Result<u64, Failure> {
    let given = env::var_os("GOBEAST_CACHE_MB").filter(|value| !value.is_empty());
    let megabytes = given.map_or(Ok(DEFAULT_LIMIT_MB), |text| {
        let number = text.to_str().and_then(|text| text.parse().ok());
        number.ok_or_else(|| Failure::new(format!("GOBEAST_CACHE_MB={} is not a whole number", text.display())))
    })?;
    Ok(megabytes.saturating_mul(1 << 20))
}

fn list(dir: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<Entry> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
        Some(Entry { path: entry.path(), size: metadata.len(), last_used: metadata.modified().ok()? })
    };
    entries.filter(|entry| entry.file_name().to_str().is_some_and(&is_wanted)).filter_map(describe).collect()
}

fn map(path: &Path) -> io::Result<&'static [u8]> {
    // SAFETY: a pack is never written to once it has its name, and the mapping outlives its deletion.
    let map = unsafe { memmap2::Mmap::map(&File::open(path)?)? };
    Ok(Box::leak(Box::new(map)))
}

#[cfg(test)]
mod tests {
    use super::first_to_merge;

    #[test]
    fn many_packs_of_like_size_are_merged() {
        assert_eq!(first_to_merge(&[900, 5, 5, 4, 4, 3, 1], 10_000), 1);
        assert_eq!(first_to_merge(&[900, 5, 5, 4, 4, 3, 1], 12), 3);
        assert_eq!(first_to_merge(&[5, 5, 5], 10_000), 3);
    }
}
