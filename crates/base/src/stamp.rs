//! Names for interned handles that hold from one run to the next.
//!
//! A type or a symbol is serialized as the digest of what it means. Only a whole program can say what that is, so the
//! work is left to the thread's [`Codec`]. Everything that holds handles can then derive its serialization.

use std::any::Any;
use std::cell::Cell;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// A digest that stands for some content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stamp(pub [u8; 16]);

impl Stamp {
    /// Shortens a hash.
    pub fn of(hash: [u8; 32]) -> Self {
        Self(hash.as_chunks().0[0])
    }
}

pub trait Codec {
    fn stamp(&'static self, handle: &dyn Any) -> Stamp;

    /// `slot` is an `Option` of a handle. It stays empty if the stamp means nothing in this program.
    fn resolve(&'static self, stamp: Stamp, slot: &mut dyn Any);
}

thread_local!(static CODEC: Cell<Option<&'static dyn Codec>> = const { Cell::new(None) });

/// It serves this thread from now on.
pub fn set_codec(codec: &'static dyn Codec) {
    CODEC.set(Some(codec));
}

pub fn serialize<T: Any, S: Serializer>(handle: &T, serializer: S) -> Result<S::Ok, S::Error> {
    CODEC.get().ok_or_else(|| ser::Error::custom("no codec for handles"))?.stamp(handle).serialize(serializer)
}

pub fn deserialize<'de, T: Any, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    let (stamp, mut slot) = (Stamp::deserialize(deserializer)?, None::<T>);
    if let Some(codec) = CODEC.get() {
        codec.resolve(stamp, &mut slot);
    }
    slot.ok_or_else(|| de::Error::custom("a handle from another program"))
}

/// Implements `Serialize` and `Deserialize` for a handle.
#[macro_export]
macro_rules! serialize_as_stamp {
    ($handle:ty) => {
        impl serde::Serialize for $handle {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::stamp::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $handle {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::stamp::deserialize(deserializer)
            }
        }
    };
}
