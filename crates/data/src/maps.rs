//! The part of a descriptor that tells the runtime how a map's groups are laid out.

use ir::Sym;
use types::{Basic, Field, Kind, Type};
use world::World;

use crate::Word;
use crate::algorithms::hash_value;

const GROUP_SLOTS: u64 = 8;
/// A slot holds a pointer to any larger key or element.
const MAX_INLINE_BYTES: u64 = 128;

/// `struct { ctrl uint64; slots [8]struct { key K; elem E } }`
pub fn map_group_type(key: Type, elem: Type) -> Type {
    let slots = slot_type(key, elem).array(GROUP_SLOTS);
    Type::new(Kind::Struct(vec![Field::synthetic("ctrl", Basic::Uint64.ty()), Field::synthetic("slots", slots)]))
}

fn slot_type(key: Type, elem: Type) -> Type {
    let stored = |ty: Type| if is_indirect(ty) { ty.pointer() } else { ty };
    Type::new(Kind::Struct(vec![Field::synthetic("key", stored(key)), Field::synthetic("elem", stored(elem))]))
}

fn is_indirect(ty: Type) -> bool {
    ty.size() > MAX_INLINE_BYTES
}

/// Whether some scalar of a value of this type passes the test.
fn contains(ty: Type, test: &impl Fn(Type) -> bool) -> bool {
    match ty.under() {
        Kind::Array(elem, _) => contains(*elem, test),
        Kind::Struct(fields) => fields.iter().any(|field| contains(field.ty, test)),
        _ => test(ty),
    }
}

/// The fields that `abi.MapType` adds to the header.
pub(crate) fn map_words(world: &World, key: Type, elem: Type) -> impl Iterator<Item = Word> + use<> {
    let (group, slot) = (map_group_type(key, elem), slot_type(key, elem));
    let pointers = [key, elem, group].map(Sym::descriptor).into_iter().chain([hash_value(world, key)]);

    // Equal keys may still differ, as +0 and -0 do, or hold on to different memory.
    let updates_key = contains(key, &|ty| !crate::is_plain_memory(ty));
    let hash_may_panic = contains(key, &Type::is_interface);
    let flags = [updates_key, hash_may_panic, is_indirect(key), is_indirect(elem)];
    let flags = flags.into_iter().zip(0..).map(|(set, bit)| u64::from(set) << bit).sum();
    let (keys, elem_offset) = (group.field_offset(1), slot.field_offset(1));
    let numbers = [group.size(), keys, slot.size(), keys + elem_offset, slot.size(), elem_offset, flags];
    pointers.map(Word::Address).chain(numbers.map(Word::Number))
}
