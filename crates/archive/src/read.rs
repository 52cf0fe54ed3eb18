//! Opens an archive, and decodes its declarations on demand.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use base::{HashMap, Name, Stamp};
use serde::Deserialize;
use tree::{FuncDecl, Unit, VarDecl};
use types::{Object, ObjectKind, Package, Type, TypeDecl};

use crate::format::*;
use crate::load::{Decoded, Decoder};
use crate::{Loader, Summary, ar};

/// The file stays mapped until the process ends: types point into it.
pub struct Archive {
    root: Root<'static>,
    appended: Vec<ar::Member<'static>>,
    loader: Arc<Loader>,
    decoded: Decoded,
    stamp: Stamp,
    /// The package's own defined types, by name and local index.
    own_decls: OnceLock<HashMap<(&'static str, u32), DeclIndex>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FuncId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VarId(u32);

impl Archive {
    pub fn open(path: &Path, loader: &Arc<Loader>) -> io::Result<Self> {
        // SAFETY: the go command does not change an archive once it has handed it to another action.
        let map = unsafe { memmap2::Mmap::map(&File::open(path)?)? };
        Self::from_bytes(Box::leak(Box::new(map)), loader)
            .ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "not a package that gobeast compiled"))
    }

    pub fn from_bytes(bytes: &'static [u8], loader: &Arc<Loader>) -> Option<Self> {
        let members = ar::read(bytes)?;
        let [_, ar::Member { name: MEMBER, data }, appended @ ..] = &members[..] else { return None };
        let (data, &stamp) = data.split_last_chunk()?;
        let root = postcard::from_bytes(data).ok()?;
        Some(Self {
            decoded: Decoded::new(&root),
            root,
            appended: appended.to_vec(),
            loader: loader.clone(),
            stamp: Stamp(stamp),
            own_decls: OnceLock::new(),
        })
    }

    /// Stands for everything that the compiler has put in the archive for the link step.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// What the go command added after compiling: objects from the assembler and from C.
    pub fn appended_members(&self) -> &[ar::Member<'static>] {
        &self.appended
    }

    pub fn summary(&self) -> Summary {
        postcard::from_bytes(self.root.summary).expect("an archive is damaged; run `go clean -cache`")
    }

    /// The package with those of its declarations whose names are `wanted`.
    pub fn package(&self, wanted: impl Fn(&str) -> bool) -> Package {
        let table = self.root.objects;
        let rows = (0..table.len() as u32).filter(|&index| wanted(table.row(index)));
        self.decode(|decoder| Package::new(decoder.pkg(0), rows.map(|row| object(decoder, table.row(row))).collect()))
    }

    pub fn object(&self, name: &str) -> Option<Object> {
        let row = self.root.objects.row(self.root.objects.find(name)?);
        Some(self.decode(|decoder| object(decoder, row)))
    }

    /// A type that the package defines, at its top level or in a function.
    pub fn type_decl(&self, name: Name, local_index: u32) -> Option<TypeDecl> {
        let own = self.own_decls.get_or_init(|| {
            let heads = (0..self.root.decls.len() as u32).map(|row| (self.root.decls.row::<DeclHead<'_>>(row), row));
            heads.filter(|(head, _)| head.pkg == 0).map(|(head, row)| ((head.name, head.local_index), row)).collect()
        });
        let &row = own.get(&(name.as_str(), local_index))?;
        Some(self.decode(|decoder| decoder.decl(row)))
    }

    pub fn find_func(&self, name: &str) -> Option<FuncId> {
        self.root.funcs.find(name).map(FuncId)
    }

    /// The names of the functions and methods that have a body, sorted.
    pub fn defined_funcs(&self) -> impl Iterator<Item = &'static str> {
        let rows = (0..self.root.funcs.len() as u32).map(|index| self.root.funcs.row::<(&str, bool)>(index));
        rows.filter_map(|(name, has_body)| has_body.then_some(name))
    }

    pub fn has_body(&self, id: FuncId) -> bool {
        self.root.funcs.row::<(&str, bool)>(id.0).1
    }

    pub fn func(&self, id: FuncId) -> Unit<Type, FuncDecl> {
        self.unit(self.root.funcs, id.0)
    }

    pub fn find_var(&self, name: &str) -> Option<VarId> {
        self.root.vars.find(name).map(VarId)
    }

    /// Whether the variable has a value before any code runs.
    pub fn has_value(&self, id: VarId) -> bool {
        self.root.vars.row::<(&str, bool)>(id.0).1
    }

    pub fn var(&self, id: VarId) -> Unit<Type, VarDecl> {
        self.unit(self.root.vars, id.0)
    }

    fn unit<D: Deserialize<'static>>(&self, table: Table<'static>, index: u32) -> Unit<Type, D> {
        let (_, _, Unit { params, types, decl }): (&str, bool, Unit<TypeIndex, D>) = table.row(index);
        self.decode(|decoder| Unit { params: decoder.list(params), types: decoder.list(types), decl })
    }

    fn decode<T>(&self, read: impl FnOnce(&mut Decoder<'_>) -> T) -> T {
        self.loader.decode(&self.root, &self.decoded, read)
    }
}

fn object(decoder: &mut Decoder<'_>, (name, pos, ty, kind): ObjectRow<'_>) -> Object {
    let mut ty = decoder.ty(ty);
    let kind = match kind {
        ObjectKindRow::Const(value) => ObjectKind::Const(value.into()),
        ObjectKindRow::Var => ObjectKind::Var,
        ObjectKindRow::Func(params) => ObjectKind::Func { params: decoder.params(params) },
        ObjectKindRow::Alias(params) => ObjectKind::Alias { params: decoder.params(params) },
        ObjectKindRow::Type => {
            // The declaration, and so its parameters, may have come from another archive.
            ty = ty.decl().map_or(ty, |decl| decl.ty());
            ObjectKind::Type
        }
    };
    Object { name: name.into(), pos, ty, kind }
}
