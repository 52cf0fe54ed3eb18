//! Hash-consing for immutable values that live as long as the process.
//!
//! Handles compare and hash by address, which differs from run to run. Output must therefore never follow the
//! iteration order of a map keyed by them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A handle whose identity is its address.
pub struct Interned<T: 'static>(&'static T);

impl<T> Interned<T> {
    /// Makes a handle that equals no other.
    pub fn unique(value: T) -> Self {
        Self(Box::leak(Box::new(value)))
    }

    pub const fn from_static(value: &'static T) -> Self {
        Self(value)
    }

    pub fn get(self) -> &'static T {
        self.0
    }
}

impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl<T> Deref for Interned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

const SHARDS: usize = 64;

/// A table that any thread may add to.
pub struct Interner<T: 'static> {
    shards: [Mutex<HashTable<(u64, Interned<T>)>>; SHARDS],
}

impl<T> Interner<T> {
    pub const fn new() -> Self {
        Self { shards: [const { Mutex::new(HashTable::new()) }; SHARDS] }
    }

    /// Returns the value that `matches` the key, made by `create` on first use. `create` must not intern.
    pub fn intern<K: Hash>(
        &self,
        key: K,
        matches: impl Fn(&T, &K) -> bool,
        create: impl FnOnce(K) -> T,
    ) -> Interned<T> {
        let hash = FxBuildHasher.hash_one(&key);
        let mut table = self.shards[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, found)) = table.find(hash, |(_, value)| matches(value, &key)) {
            return found;
        }
        let value = Interned::unique(create(key));
        table.insert_unique(hash, (hash, value), |&(hash, _)| hash);
        value
    }
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self::new()
    }
}
