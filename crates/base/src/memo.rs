//! A table of answers that threads share.

use std::hash::Hash;
use std::sync::{PoisonError, RwLock};

use crate::HashMap;

pub struct Memo<K, V>(RwLock<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Eq + Hash, V: Copy> Memo<K, V> {
    /// The answer, if the question has been asked.
    fn known(&self, key: &K) -> Option<V> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key).copied()
    }

    /// `compute` runs without the lock, so it may ask other questions, and two threads may both run it.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        if let Some(known) = self.known(&key) {
            return known;
        }
        let value = compute();
        *self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(value)
    }
}
