//! A value that is kept serialized until it is needed, in which each name is spelled only once.

use std::cell::RefCell;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{HashMap, Name};

/// Its bytes last as long as the process. Those that are read from a mapped file stay there.
pub struct Packed<T>(&'static [u8], PhantomData<T>);

thread_local! {
    /// The names so far of the value that is being packed or unpacked.
    static NUMBERS: RefCell<Option<HashMap<Name, usize>>> = const { RefCell::new(None) };
    static NAMES: RefCell<Option<Vec<Name>>> = const { RefCell::new(None) };
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    /// The value holds no types or symbols.
    pub fn new(value: &T) -> Self {
        NUMBERS.set(Some(HashMap::default()));
        let bytes = postcard::to_extend(value, Vec::with_capacity(4096)).expect("every list has a known length");
        NUMBERS.set(None);
        Self(Box::leak(bytes[..].into()), PhantomData)
    }

    pub fn unpack(&self) -> T {
        NAMES.set(Some(Vec::new()));
        let value = postcard::from_bytes(self.0).expect("the bytes are as they were packed");
        NAMES.set(None);
        value
    }
}

impl<T> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

impl<T> Deserialize<'static> for Packed<T> {
    fn deserialize<D: Deserializer<'static>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Deserialize::deserialize(deserializer)?, PhantomData))
    }
}

#[derive(Serialize, Deserialize)]
enum Mention<'a> {
    First(&'a str),
    Again(usize),
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        NUMBERS.with_borrow_mut(|numbers| {
            let Some(numbers) = numbers else { return serializer.serialize_str(self) };
            let next = numbers.len();
            let number = *numbers.entry(*self).or_insert(next);
            if number == next { Mention::First(self) } else { Mention::Again(number) }.serialize(serializer)
        })
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        NAMES.with_borrow_mut(|names| {
            let Some(names) = names else { return <&str>::deserialize(deserializer).map(Self::new) };
            let number = match Mention::deserialize(deserializer)? {
                Mention::Again(number) => number,
                Mention::First(text) => {
                    names.push(Self::new(text));
                    names.len() - 1
                }
            };
            names.get(number).copied().ok_or_else(|| de::Error::custom("a name that has not been spelled"))
        })
    }
}
