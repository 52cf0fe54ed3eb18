//! Results that one link keeps for the next, of this program or of any other.
//!
//! A result is filed under a key, which holds what the work was given. What the work asked for on its way is part of
//! the result, and is checked when it is read. One key can therefore have several results, from different programs.
//!
//! Keys and results are anything serializable. The types and symbols in them are written as stamps (see [`handles`]),
//! so a result can be read only by a program in which they all mean the same.

mod handles;
mod pack;

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use base::Stamp;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;
use world::World;

use crate::handles::Handles;
pub use crate::pack::Pack;

/// What every result depends on: the compiler, its options and the runtime. Links share work if theirs are equal.
#[derive(Clone, Copy)]
pub struct Salt([u8; 32]);

impl Salt {
    pub fn new(world: &World, settings: &impl Serialize) -> Self {
        // The name of one of its files tells where the library is.
        let runtime = world
            .find_package("runtime".into())
            .map(|package| (package.stamp, package.files.first().map(|file| &**file)));
        Self(blake3::hash(&encode(&(settings, runtime), Vec::new())).into())
    }

    /// Tells the packs of this salt from others.
    pub fn label(self) -> String {
        blake3::Hash::from(self.0).to_hex()[..16].to_owned()
    }

    /// A link hashes millions of small records and keys. They come from the user's own builds, so speed counts for more than
    /// resistance to forgery.
    fn hash(self, parts: [&[u8]; 2]) -> Stamp {
        let digests = parts.map(|part| XxHash3_128::oneshot(part).to_le_bytes());
        Stamp(XxHash3_128::oneshot([self.0.as_chunks().0[0], digests[0], digests[1]].as_flattened()).to_le_bytes())
    }
}

pub struct Cache {
    salt: Salt,
    /// What earlier links have left.
    packs: Vec<Pack>,
    /// The records that this link has made.
    fresh: Mutex<Vec<(Stamp, Box<[u8]>)>>,
    handles: Handles,
}

/// A record is a checksum of its key and its payload, then the payload.
const CHECKSUM: usize = size_of::<Stamp>();

impl Cache {
    /// The packs are searched in order.
    pub fn new(world: &'static World, salt: Salt, packs: Vec<Pack>) -> &'static Self {
        Box::leak(Box::new(Self { salt, packs, fresh: Mutex::default(), handles: Handles::new(world) }))
    }

    pub fn key(&'static self, inputs: &impl Serialize) -> Stamp {
        base::stamp::set_codec(self);
        self.salt.hash([&encode(inputs, Vec::with_capacity(128)), &[]])
    }

    /// A result that `is_current` accepts, and its version: a stamp of the key and the result together.
    pub fn find<T: Deserialize<'static>>(
        &'static self,
        key: Stamp,
        is_current: impl Fn(&T) -> bool,
    ) -> Option<(T, Stamp)> {
        base::stamp::set_codec(self);
        self.read(key, |version, payload| Some((postcard::from_bytes(payload).ok().filter(&is_current)?, version)))
    }

    /// Gives the result's version.
    pub fn insert(&'static self, key: Stamp, result: &impl Serialize) -> Stamp {
        base::stamp::set_codec(self);
        self.write(key, encode(result, blank_record()))
    }

    pub fn packs(&self) -> &[Pack] {
        &self.packs
    }

    pub fn has_news(&self) -> bool {
        !self.fresh.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Writes a pack of this link's results and of the sound records of `merged`.
    pub fn write_pack(&self, merged: &[Pack], out: &mut impl Write) -> io::Result<()> {
        let fresh = self.fresh.lock().unwrap_or_else(PoisonError::into_inner);
        let old = merged.iter().flat_map(Pack::records).filter(|&(key, record)| self.open(key, record).is_some());
        let old = old.map(|(key, record)| -> (Stamp, &[u8]) { (key, record) });
        pack::write(fresh.iter().map(|(key, record)| (*key, &record[..])).chain(old).collect(), out)
    }

    /// The first sound record that `decode` accepts, given its checksum and its payload.
    fn read<T>(&self, key: Stamp, decode: impl Fn(Stamp, &'static [u8]) -> Option<T>) -> Option<T> {
        self.packs.iter().find_map(|pack| {
            let mut sound = pack.find(key).filter_map(|record| self.open(key, record));
            sound.find_map(|(checksum, payload)| decode(checksum, payload)).inspect(|_| pack.mark_used())
        })
    }

    fn open<'a>(&self, key: Stamp, record: &'a [u8]) -> Option<(Stamp, &'a [u8])> {
        let (&checksum, payload) = record.split_first_chunk()?;
        (self.salt.hash([&key.0, payload]).0 == checksum).then_some((Stamp(checksum), payload))
    }

    /// Fills in the record's checksum, and keeps it unless a pack has it.
    fn write(&self, key: Stamp, mut record: Vec<u8>) -> Stamp {
        let checksum = self.salt.hash([&key.0, &record[CHECKSUM..]]);
        record[..CHECKSUM].copy_from_slice(&checksum.0);
        match self.packs.iter().find(|pack| pack.find(key).any(|known| known == record)) {
            Some(pack) => pack.mark_used(),
            None => self.fresh.lock().unwrap_or_else(PoisonError::into_inner).push((key, record[..].into())),
        }
        checksum
    }
}

fn blank_record() -> Vec<u8> {
    let mut record = Vec::with_capacity(1024);
    record.resize(CHECKSUM, 0);
    record
}

fn encode(value: &impl Serialize, out: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, out).expect("every result has a known length")
}
