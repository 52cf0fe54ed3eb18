//! The stamps of types, symbols and file tables.
//!
//! A handle's *row* says how to make it from smaller handles. Its *context* is whatever else gives it its meaning: the
//! content of the package that declares it, and the definition that a linker name leads to. The stamp is a digest of
//! both, and is the key of a record that holds the row. A reader makes the handle from the row, and accepts it only if
//! its own context gives the same stamp.

use std::any::Any;
use std::hash::Hash;

use base::stamp::Codec;
use base::{Memo, Name, Stamp};
use ir::{Sym, SymKind};
use serde::{Deserialize, Serialize};
use types::{Kind, Type, TypeDecl, TypeParam};
use world::World;

use crate::{CHECKSUM, Cache, blank_record, encode};

pub(crate) struct Handles {
    world: &'static World,
    syms: Table<Sym>,
    types: Table<Type>,
    decls: Table<TypeDecl>,
    files: Table<Files>,
}

struct Table<H> {
    stamps: Memo<H, Stamp>,
    handles: Memo<Stamp, Option<H>>,
}

impl<H> Default for Table<H> {
    fn default() -> Self {
        Self { stamps: Memo::default(), handles: Memo::default() }
    }
}

impl Handles {
    pub(crate) fn new(world: &'static World) -> Self {
        let (syms, types, decls, files) = Default::default();
        Self { world, syms, types, decls, files }
    }
}

trait Handle: Copy + Eq + Hash {
    /// Keeps the rows of different kinds of handle apart.
    const TAG: u8;
    type Row: Deserialize<'static>;

    fn row(self) -> impl Serialize;
    fn from_row(row: Self::Row, world: &World) -> Option<Self>;
    fn context(self, _: &World) -> impl Serialize {}
}

impl Handle for Sym {
    const TAG: u8 = 0;
    type Row = SymKind;

    fn row(self) -> impl Serialize {
        self.kind()
    }

    fn from_row(kind: SymKind, _: &World) -> Option<Self> {
        Some(Self::new(kind))
    }

    fn context(self, world: &World) -> impl Serialize {
        world.binding(self)
    }
}

impl Handle for Type {
    const TAG: u8 = 1;
    type Row = Kind;

    fn row(self) -> impl Serialize {
        self.kind()
    }

    fn from_row(kind: Kind, _: &World) -> Option<Self> {
        Some(Self::new(kind))
    }
}

impl Handle for TypeDecl {
    const TAG: u8 = 2;
    type Row = (Name, Name, u32);

    fn row(self) -> impl Serialize {
        (self.pkg().path, self.name(), self.local_index())
    }

    fn from_row((path, name, local_index): Self::Row, world: &World) -> Option<Self> {
        if path.is_empty() {
            return [Type::error(), Type::comparable()].into_iter().filter_map(Type::decl).find(|d| d.name() == name);
        }
        world.find_package(path)?.archive.type_decl(name, local_index)
    }

    fn context(self, world: &World) -> impl Serialize {
        world.find_package(self.pkg().path).map(|package| package.stamp)
    }
}

/// A table of file names, which is known by its address, since it may be long.
#[derive(Clone, Copy, Eq)]
struct Files(&'static [Name]);

impl PartialEq for Files {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Hash for Files {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl Handle for Files {
    const TAG: u8 = 3;
    type Row = Vec<Name>;

    fn row(self) -> impl Serialize {
        self.0
    }

    fn from_row(names: Vec<Name>, _: &World) -> Option<Self> {
        Some(Self(names.leak()))
    }
}

impl Cache {
    fn stamp_of<H: Handle>(&self, table: &Table<H>, handle: H) -> Stamp {
        table.stamps.get(handle, || {
            let record = encode(&handle.row(), blank_record());
            let stamp = self.digest(handle, &record[CHECKSUM..]);
            self.write(stamp, record);
            table.handles.get(stamp, || Some(handle));
            stamp
        })
    }

    fn handle_of<H: Handle>(&self, table: &Table<H>, stamp: Stamp) -> Option<H> {
        table.handles.get(stamp, || {
            let handle = self.read(stamp, |_, row| {
                let handle = H::from_row(postcard::from_bytes(row).ok()?, self.handles.world)?;
                (self.digest(handle, row) == stamp).then_some(handle)
            })?;
            table.stamps.get(handle, || stamp);
            Some(handle)
        })
    }

    fn digest<H: Handle>(&self, handle: H, row: &[u8]) -> Stamp {
        self.salt.hash([&encode(&(H::TAG, handle.context(self.handles.world)), Vec::with_capacity(64)), row])
    }
}

impl Codec for Cache {
    fn stamp(&'static self, handle: &dyn Any) -> Stamp {
        let tables = &self.handles;
        if let Some(&sym) = handle.downcast_ref() {
            self.stamp_of(&tables.syms, sym)
        } else if let Some(&ty) = handle.downcast_ref() {
            self.stamp_of(&tables.types, ty)
        } else if let Some(&decl) = handle.downcast_ref() {
            self.stamp_of(&tables.decls, decl)
        } else if let Some(&names) = handle.downcast_ref() {
            self.stamp_of(&tables.files, Files(names))
        } else {
            // Compiled code has concrete types only. Whatever mentions a parameter is never read back.
            assert!(handle.is::<TypeParam>(), "a kind of handle has no stamp");
            Stamp::default()
        }
    }

    fn resolve(&'static self, stamp: Stamp, slot: &mut dyn Any) {
        let tables = &self.handles;
        if let Some(slot) = slot.downcast_mut() {
            *slot = self.handle_of(&tables.syms, stamp);
        } else if let Some(slot) = slot.downcast_mut() {
            *slot = self.handle_of(&tables.types, stamp);
        } else if let Some(slot) = slot.downcast_mut() {
            *slot = self.handle_of(&tables.decls, stamp);
        } else if let Some(slot) = slot.downcast_mut() {
            *slot = self.handle_of(&tables.files, stamp).map(|files| files.0);
        }
    }
}
