//! Many records in one file, found without reading the rest.
//!
//! ```text
//! count            32 bits
//! buckets          count + 1 numbers of 32 bits: the first entry whose key falls in each
//! entries          count times a key, and the 64-bit start and length of its record; sorted
//! records
//! ```
//!
//! Nothing here is trusted. A record carries its own checksum, so damage anywhere can only hide it.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use base::Stamp;

type Entry = [u8; 32];

#[derive(Default)]
pub struct Pack {
    buckets: &'static [[u8; 4]],
    entries: &'static [Entry],
    records: &'static [u8],
    used: AtomicBool,
}

impl Pack {
    /// Bytes that are not a pack give an empty one.
    pub fn new(bytes: &'static [u8]) -> Self {
        let split = || {
            let (&count, rest) = bytes.split_first_chunk()?;
            let count = u32::from_le_bytes(count) as usize;
            let (buckets, rest) = rest.split_at_checked((count + 1) * 4)?;
            let (entries, records) = rest.split_at_checked(count * size_of::<Entry>())?;
            Some(Self { buckets: buckets.as_chunks().0, entries: entries.as_chunks().0, records, ..Self::default() })
        };
        split().unwrap_or_default()
    }

    /// Whether this link has had anything from it.
    pub fn is_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }

    pub(crate) fn mark_used(&self) {
        if !self.is_used() {
            self.used.store(true, Ordering::Relaxed);
        }
    }

    pub(crate) fn find(&self, key: Stamp) -> impl Iterator<Item = &'static [u8]> {
        let start = |bucket: usize| self.buckets.get(bucket).map_or(0, |&start| u32::from_le_bytes(start) as usize);
        let bucket = bucket(key, self.entries.len());
        let entries = self.entries.get(start(bucket)..start(bucket + 1)).unwrap_or_default();
        entries.iter().filter(move |entry| entry.starts_with(&key.0)).filter_map(|entry| self.record(entry))
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = (Stamp, &'static [u8])> {
        self.entries.iter().filter_map(|entry| Some((Stamp(*entry.first_chunk()?), self.record(entry)?)))
    }

    fn record(&self, entry: &Entry) -> Option<&'static [u8]> {
        let word = |index: usize| u64::from_le_bytes(entry.as_chunks().0[index]) as usize;
        self.records.get(word(2)..)?.get(..word(3))
    }
}

/// Keys are evenly spread, and their buckets are in the same order as they.
fn bucket(key: Stamp, count: usize) -> usize {
    (u32::from_be_bytes(key.0.as_chunks().0[0]) as usize * count) >> 32
}

pub(crate) fn write(mut records: Vec<(Stamp, &[u8])>, out: &mut impl Write) -> io::Result<()> {
    records.sort_unstable_by_key(|&(key, record)| (u128::from_be_bytes(key.0), record));
    records.dedup();
    let count = records.len();
    out.write_all(&u32::try_from(count).map_err(io::Error::other)?.to_le_bytes())?;
    let mut first = 0;
    for number in 0..=count {
        first += records[first..].iter().take_while(|(key, _)| bucket(*key, count) < number).count();
        out.write_all(&(first as u32).to_le_bytes())?;
    }
    let mut start = 0u64;
    for (key, record) in &records {
        out.write_all(&key.0)?;
        out.write_all([start, record.len() as u64].map(u64::to_le_bytes).as_flattened())?;
        start += record.len() as u64;
    }
    records.iter().try_for_each(|(_, record)| out.write_all(record))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> (Vec<(Stamp, &'static [u8])>, Vec<u8>) {
        let records = [(0, "low"), (7, "one"), (7, "two"), (8, ""), (255, "high")];
        let records = Vec::from(records.map(|(key, text)| (Stamp([key; 16]), text.as_bytes())));
        let mut bytes = Vec::new();
        write(records.iter().rev().chain(&records).copied().collect(), &mut bytes).unwrap();
        (records, bytes)
    }

    #[test]
    fn a_key_finds_each_of_its_records_once() {
        let (records, bytes) = sample();
        let pack = Pack::new(bytes.leak());
        assert_eq!(Vec::from_iter(pack.records()), records);
        let found = |key| Vec::from_iter(pack.find(Stamp([key; 16])));
        assert_eq!(found(7), [b"one", b"two"]);
        assert_eq!(found(255), [b"high"]);
        assert!(found(9).is_empty());
    }

    #[test]
    fn a_truncated_pack_gives_whole_records_only() {
        let (records, bytes) = sample();
        let bytes = &*bytes.leak();
        for length in 0..bytes.len() {
            let pack = Pack::new(&bytes[..length]);
            for &(key, _) in &records {
                assert!(pack.find(key).all(|found| records.contains(&(key, found))));
            }
        }
    }
}
