//! Type descriptors and itabs, as `internal/abi` declares them.
//!
//! A descriptor is a header, the fields of its kind, an `UncommonType` if it has a name or methods, the parameters,
//! fields or interface methods, and then the methods. The runtime steps from one to the next by their computed sizes,
//! so there must be no padding.

use base::Name;
use goobj::{RelocKind, Section, SymRef, Symbol};
use ir::Sym;
use types::{Basic, Ident, Kind, MethodSetEntry, PTR_SIZE, Style, Type};
use world::World;

use crate::algorithms::equal_value;
use crate::image::Image;
use crate::maps::map_words;
use crate::names::EncodedName;
use crate::{Builder, KeepMethod, is_plain_memory};

pub(crate) const HEADER_SIZE: u64 = 48;
const HASH: u64 = 16;
const FLAGS: u64 = 20;
const EQUAL: u64 = 24;
pub(crate) const GC_DATA: u64 = 32;
const STRING: u64 = 40;
const POINTER_TO_THIS: u64 = 44;

const UNCOMMON_SIZE: u64 = 16;
const METHOD_SIZE: u64 = 16;
const INTERFACE_METHOD_SIZE: u64 = 8;
const FIELD_SIZE: u64 = 24;
const ITAB_METHODS: u64 = 24;

/// The runtime builds longer pointer masks itself, when it first needs them.
const MAX_MASK_WORDS: u64 = 128;

/// The `Hash` of the type's descriptor and of its itabs.
pub fn type_hash(ty: Type) -> u32 {
    let digest = blake3::hash(Sym::descriptor(ty).name().as_bytes());
    u32::from_le_bytes(digest.as_bytes().as_chunks().0[0])
}

#[derive(Clone, Copy)]
pub enum Word {
    Number(u64),
    Address(Sym),
}

/// The words of a descriptor that reflection and the runtime's maps read.
pub fn descriptor_word(world: &World, ty: Type, offset: u64) -> Option<Word> {
    match (offset, ty.under()) {
        (0, _) => Some(Word::Number(ty.size())),
        (PTR_SIZE, _) => Some(Word::Number(ty.layout().ptr_bytes)),
        (EQUAL, _) => equality(world, ty).map(Word::Address),
        (HEADER_SIZE, &(Kind::Pointer(elem) | Kind::Slice(elem) | Kind::Array(elem, _) | Kind::Chan(_, elem))) => {
            Some(Word::Address(Sym::descriptor(elem)))
        }
        (HEADER_SIZE.., &Kind::Map(key, elem)) if offset.is_multiple_of(PTR_SIZE) => {
            map_words(world, key, elem).nth(((offset - HEADER_SIZE) / PTR_SIZE) as usize)
        }
        _ => None,
    }
}

/// A byte of a descriptor's flags, alignments or kind.
pub fn descriptor_byte(ty: Type, offset: u64) -> Option<u8> {
    let index = offset.checked_sub(FLAGS).filter(|&index| index < 4)?;
    Some(flags_and_kind(ty)[index as usize])
}

fn flags_and_kind(ty: Type) -> [u8; 4] {
    let is_uncommon = is_named(ty) || (!ty.is_interface() && !ty.method_set().is_empty());
    let extra_star = !ty.spell(Style::Reflect).starts_with('*');
    let flags =
        [is_uncommon, extra_star, is_named(ty), is_plain_memory(ty), has_mask_on_demand(ty), ty.is_direct_interface()];
    let align = ty.layout().align as u8;
    [flags.into_iter().zip(0..).map(|(set, bit)| u8::from(set) << bit).sum(), align, align, kind_and_size(ty).0]
}

fn has_mask_on_demand(ty: Type) -> bool {
    ty.layout().ptr_bytes / PTR_SIZE > MAX_MASK_WORDS
}

fn equality(world: &World, ty: Type) -> Option<Sym> {
    (ty.is_comparable() && !is_synthetic(ty)).then(|| equal_value(world, ty))
}

impl Builder<'_> {
    pub(crate) fn descriptor(&mut self, id: SymRef, ty: Type, keep: KeepMethod<'_>) -> Symbol {
        let methods = if ty.is_interface() { Vec::new() } else { ty.method_set() };
        let is_uncommon = is_named(ty) || !methods.is_empty();
        let uncommon = HEADER_SIZE + kind_and_size(ty).1;
        let parts = uncommon + if is_uncommon { UNCOMMON_SIZE } else { 0 };

        let mut image = Image::default();
        self.header(&mut image, ty);
        let table = parts + self.kind_fields(&mut image, id, ty, parts);
        if is_uncommon {
            let home = home_package(ty);
            if let Some(path) = home {
                image.offset(uncommon, self.import_path(&path));
            }
            let exported = methods.iter().filter(|method| method.ident.pkg.is_none()).count();
            image.bytes(uncommon + 4, &(methods.len() as u16).to_le_bytes());
            image.bytes(uncommon + 6, &(exported as u16).to_le_bytes());
            image.words(uncommon + 8, &[table - uncommon]);
            for (method, index) in methods.iter().zip(0..) {
                self.method(&mut image, table + index * METHOD_SIZE, ty, method, keep);
            }
        }
        let mut symbol = image.read_only(id, table + methods.len() as u64 * METHOD_SIZE);
        symbol.flags.go_type = true;
        // Reflection looks among these before it makes a type of its own.
        symbol.flags.typelink = !is_named(ty) && !ty.is_interface() && !is_synthetic(ty);
        symbol
    }

    fn header(&mut self, image: &mut Image, ty: Type) {
        let layout = ty.layout();
        image.words(0, &[layout.size, layout.ptr_bytes]);
        image.bytes(HASH, &type_hash(ty).to_le_bytes());

        // `T` and `*T` share the text of the latter.
        let spelled = ty.spell(Style::Reflect);
        let extra_star = !spelled.starts_with('*');
        let (text, base) = if extra_star { (format!("*{spelled}"), ty) } else { (spelled, ty.pointee().unwrap_or(ty)) };
        let exported = base.decl().is_some_and(|decl| decl.name().is_exported()) || base == Basic::UnsafePointer.ty();
        image.offset(STRING, self.name(EncodedName { text: &text, exported, ..EncodedName::default() }));

        if has_mask_on_demand(ty) {
            let id = SymRef::data(format!("type:.gcmask.{}", ty.spell(Style::Link)));
            image.address(GC_DATA, self.add(Image::default().finish(id, Section::NoPtrBss, PTR_SIZE)), 0);
        } else {
            image.address(GC_DATA, self.shared_mask(ty), 0);
        }
        image.bytes(FLAGS, &flags_and_kind(ty));

        if let Some(equal) = equality(self.world, ty) {
            image.address(EQUAL, self.refer(equal), 0);
        }
        let embeds_methods = || ty.fields().iter().any(|field| field.embedded) && !ty.pointer().method_set().is_empty();
        if is_named(ty) || embeds_methods() {
            image.offset(POINTER_TO_THIS, self.type_ref(ty.pointer()));
        }
    }

    /// Writes the fields after the header, and the table at `parts` that some kinds have. Gives that table's size.
    fn kind_fields(&mut self, image: &mut Image, id: SymRef, ty: Type, parts: u64) -> u64 {
        let at = HEADER_SIZE;
        match ty.under() {
            &(Kind::Pointer(elem) | Kind::Slice(elem)) => image.address(at, self.type_ref(elem), 0),
            &Kind::Array(elem, len) => {
                image.address(at, self.type_ref(elem), 0);
                image.address(at + 8, self.type_ref(elem.slice()), 0);
                image.words(at + 16, &[len]);
            }
            &Kind::Chan(dir, elem) => {
                image.address(at, self.type_ref(elem), 0);
                image.words(at + 8, &[dir as u64]);
            }
            &Kind::Map(key, elem) => {
                for (word, at) in map_words(self.world, key, elem).zip((at..).step_by(PTR_SIZE as usize)) {
                    match word {
                        Word::Number(number) => image.words(at, &[number]),
                        Word::Address(target) => image.address(at, self.refer(target), 0),
                    }
                }
                // If reflection made the underlying type itself, it would hash the same map in another way.
                if is_named(ty) {
                    image.relocate(0, 0, RelocKind::Keep, self.type_ref(ty.underlying()), 0);
                }
            }
            Kind::Func(sig) => {
                image.bytes(at, &(sig.params.len() as u16).to_le_bytes());
                image.bytes(at + 2, &(sig.results.len() as u16 | u16::from(sig.variadic) << 15).to_le_bytes());
                for (&part, index) in sig.params.iter().chain(&sig.results).zip(0..) {
                    image.address(parts + index * PTR_SIZE, self.type_ref(part), 0);
                }
                return (sig.params.len() + sig.results.len()) as u64 * PTR_SIZE;
            }
            Kind::Interface(iface) => {
                let home = home_package(ty);
                self.table_header(image, id, home, parts, iface.methods.len());
                for (method, index) in iface.methods.iter().zip(0..) {
                    let entry = parts + index * INTERFACE_METHOD_SIZE;
                    image.offset(entry, self.method_name(method.ident, home));
                    image.offset(entry + 4, self.type_ref(method.ty));
                }
                return iface.methods.len() as u64 * INTERFACE_METHOD_SIZE;
            }
            Kind::Struct(fields) => {
                let home = fields.iter().find_map(|field| field.ident.pkg).map(|pkg| pkg.path);
                self.table_header(image, id, home, parts, fields.len());
                for (index, field) in fields.iter().enumerate() {
                    let (entry, text) = (parts + index as u64 * FIELD_SIZE, field.ident.name);
                    let (exported, tag, embedded) = (text.is_exported(), field.tag, field.embedded);
                    image.address(
                        entry,
                        self.name(EncodedName { text: &text, exported, tag, pkg_path: None, embedded }),
                        0,
                    );
                    image.address(entry + 8, self.type_ref(field.ty), 0);
                    image.words(entry + 16, &[ty.field_offset(index)]);
                }
                return fields.len() as u64 * FIELD_SIZE;
            }
            _ => {}
        }
        0
    }

    /// The package path and the slice that struct and interface descriptors start with.
    fn table_header(&mut self, image: &mut Image, id: SymRef, home: Option<Name>, table: u64, len: usize) {
        if let Some(path) = home {
            image.address(HEADER_SIZE, self.import_path(&path), 0);
        }
        image.slice(HEADER_SIZE + PTR_SIZE, id, table, len as u64);
    }

    fn method(&mut self, image: &mut Image, at: u64, ty: Type, method: &MethodSetEntry, keep: KeepMethod<'_>) {
        image.offset(at, self.method_name(method.ident, home_package(ty)));
        if !keep(ty, method.ident, method.ty) {
            // An assertion to an interface compares the method's type, which exists if such an interface does.
            let func_type = crate::symbol_ref(Sym::descriptor(method.ty));
            image.relocate(at + 4, 4, goobj::RelocKind::WeakAddrOff, func_type, 0);
            return image.bytes(at + 4, &[0xff; 12]);
        }
        image.offset(at + 4, self.type_ref(method.ty));
        image.offset(at + 8, self.refer(self.world.interface_entry(ty, method.ident)));
        image.offset(at + 12, self.refer(self.world.method(ty, method.ident, &[])));
    }

    fn method_name(&mut self, ident: Ident, home: Option<Name>) -> SymRef {
        let pkg_path = ident.pkg.map(|pkg| pkg.path).filter(|&path| Some(path) != home).map(Name::as_str);
        self.name(EncodedName { text: &ident.name, exported: ident.pkg.is_none(), pkg_path, ..EncodedName::default() })
    }

    fn type_ref(&mut self, ty: Type) -> SymRef {
        self.refer(Sym::descriptor(ty))
    }

    pub(crate) fn itab(&mut self, id: SymRef, ty: Type, iface: Type, keep: KeepMethod<'_>) -> Symbol {
        let mut image = Image::default();
        image.address(0, self.type_ref(iface), 0);
        image.address(8, self.type_ref(ty), 0);
        image.bytes(HASH, &type_hash(ty).to_le_bytes());
        // Generic code may ask about a type that lacks a method. A first entry of zero says so.
        let methods = iface.interface().filter(|_| ty.implements(iface)).map_or(&[][..], |iface| &iface.methods);
        for (method, index) in methods.iter().zip(0..) {
            let code = match keep(ty, method.ident, method.ty) {
                true => self.world.interface_entry(ty, method.ident),
                false => self.world.runtime_func("unreachableMethod"),
            };
            image.address(ITAB_METHODS + index * PTR_SIZE, self.refer(code), 0);
        }
        let mut symbol = image.read_only(id, ITAB_METHODS + methods.len().max(1) as u64 * PTR_SIZE);
        symbol.flags.itab = true;
        symbol
    }
}

/// The `reflect.Kind`, and the size of the fields that it adds to the header.
fn kind_and_size(ty: Type) -> (u8, u64) {
    match ty.under() {
        Kind::Array(..) => (17, 24),
        Kind::Chan(..) => (18, 16),
        Kind::Func(_) => (19, 8),
        Kind::Interface(_) => (20, 32),
        Kind::Map(..) => (21, 88),
        Kind::Pointer(_) => (22, 8),
        Kind::Slice(_) => (23, 8),
        Kind::Basic(Basic::String) => (24, 0),
        Kind::Struct(_) => (25, 32),
        Kind::Basic(Basic::UnsafePointer) => (26, 0),
        Kind::Basic(basic) if !basic.is_untyped() => (*basic as u8, 0),
        _ => panic!("{ty} has no descriptor"),
    }
}

fn is_named(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Basic(_) | Kind::Named(..))
}

/// Whether the compiler made the type up, so that no program can compare its values or spell it.
fn is_synthetic(ty: Type) -> bool {
    match ty.kind() {
        Kind::Array(elem, _) | Kind::Slice(elem) | Kind::Pointer(elem) => is_synthetic(*elem),
        Kind::Struct(fields) => fields.iter().any(|field| field.ident.pkg.is_none() && !field.ident.name.is_exported()),
        _ => false,
    }
}

/// The package that the type's unexported methods are taken to be from.
fn home_package(ty: Type) -> Option<Name> {
    let named = if let Kind::Pointer(elem) = ty.kind() { *elem } else { ty };
    if ty == Basic::UnsafePointer.ty() {
        return Some("unsafe".into());
    }
    named.decl().map(|decl| decl.pkg().path).filter(|path| !path.is_empty())
}
