//! A value for each block, value or loop, which has a default until it is set.
//!
//! Passes make many of these for small functions, so unlike Cranelift's map it does not grow one entry at a time.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use cranelift_entity::EntityRef;

#[derive(Clone)]
pub struct SecondaryMap<K, V> {
    entries: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

const FIRST_SIZE: usize = 32;

impl<K: EntityRef, V: Clone> SecondaryMap<K, V> {
    pub fn with_default(default: V) -> Self {
        Self { entries: Vec::new(), default, key: PhantomData }
    }

    /// It may go on past the last key that has been set.
    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.entries.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.entries.resize((index + 1).max(2 * self.entries.len()).max(FIRST_SIZE), self.default.clone());
    }
}

impl<K: EntityRef, V: Clone + Default> SecondaryMap<K, V> {
    pub fn new() -> Self {
        Self::with_default(V::default())
    }

    pub fn with_capacity(count: usize) -> Self {
        Self { entries: vec![V::default(); count], ..Self::new() }
    }
}

impl<K: EntityRef, V: Clone + Default> Default for SecondaryMap<K, V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: EntityRef, V> Index<K> for SecondaryMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.entries.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: EntityRef, V: Clone> IndexMut<K> for SecondaryMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.entries.len() {
            self.grow(key.index());
        }
        &mut self.entries[key.index()]
    }
}
