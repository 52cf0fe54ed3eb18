//! Lays out everything in a program that is not code: variables, type descriptors, itabs, constants and init tasks.

mod algorithms;
mod debug;
mod descriptor;
mod global;
mod image;
mod init;
mod maps;
mod names;

use goobj::{Section, SymRef};
use ir::{Abi, Sym, SymKind};
use tree::DeclName;
use types::{Ident, PTR_SIZE, Type};
use world::World;

pub use algorithms::{hasher, is_plain_memory, memhash};
pub use debug::describe_variable;
pub use descriptor::{Word, descriptor_byte, descriptor_word, type_hash};
pub use init::init_tasks;
pub use maps::map_group_type;

use crate::image::Image;

#[derive(Default)]
pub struct Built {
    /// The symbol and its private parts. Several symbols may share a part, which then has the same id and content.
    pub symbols: Vec<goobj::Symbol>,
    /// What those refer to, code included.
    pub references: Vec<Sym>,
    /// The concrete types that the data holds in interfaces.
    pub boxed: Vec<Type>,
    /// The types whose pointers it casts to or from `unsafe.Pointer`.
    pub exposed: Vec<Type>,
}

/// Tells whether a program may call a method through a table, given the receiver and the method's own type.
pub type KeepMethod<'a> = &'a dyn Fn(Type, Ident, Type) -> bool;

/// Gives nothing for code, or for what others define.
pub fn build(world: &World, sym: Sym, keep_method: KeepMethod<'_>) -> Built {
    let mut builder = Builder { world, built: Built::default() };
    let mut image = Image::default();
    let id = symbol_ref(sym);
    let symbol = match sym.kind() {
        &SymKind::Global { decl, .. } => builder.global(id, decl),
        &SymKind::Descriptor(ty) => builder.descriptor(id, ty, keep_method),
        &SymKind::Itab { ty, iface } => builder.itab(id, ty, iface, keep_method),
        SymKind::String(bytes) => goobj::Symbol::new(id, Section::ReadOnly, 1, bytes.to_vec()),
        &SymKind::FuncValue(code) => {
            image.address(0, builder.refer(code), 0);
            image.read_only(id, PTR_SIZE)
        }
        SymKind::Constant(blob) => {
            image.bytes(0, &blob.bytes);
            for &(offset, target, addend) in &blob.addresses {
                image.address(offset.into(), builder.refer(target), addend);
            }
            let size = blob.bytes.len() as u64;
            goobj::Symbol { align: image::natural_alignment(size), ..image.read_only(id, size) }
        }
        &SymKind::AssertCache { iface, can_fail } => {
            image.address(0, builder.runtime_var("emptyTypeAssertCache"), 0);
            image.address(8, builder.refer(Sym::descriptor(iface)), 0);
            image.bytes(16, &[can_fail.into()]);
            builder.variable(image, id, world.named_type("internal/abi", "TypeAssert"))
        }
        &SymKind::Zeros(size) => goobj::Symbol { align: image::natural_alignment(size), ..image.read_only(id, size) },
        &SymKind::PointerMask(ty) => image::mask(id, ty),
        _ => return builder.built,
    };
    builder.built.symbols.push(symbol);
    builder.built
}

/// The symbol as object files name it.
pub fn symbol_ref(sym: Sym) -> SymRef {
    SymRef { name: sym.name(), internal: sym.abi() == Abi::Internal }
}

struct Builder<'a> {
    world: &'a World,
    built: Built,
}

impl Builder<'_> {
    fn refer(&mut self, sym: Sym) -> SymRef {
        self.built.references.push(sym);
        symbol_ref(sym)
    }

    fn add(&mut self, part: goobj::Symbol) -> SymRef {
        let id = part.id;
        self.built.symbols.push(part);
        id
    }

    fn runtime_var(&mut self, name: &str) -> SymRef {
        self.refer(self.world.global(DeclName { pkg: "runtime".into(), name: name.into() }))
    }
}

/// Stands for content in the name of a symbol.
fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}
