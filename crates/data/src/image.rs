//! The bytes and relocations of one symbol while it is filled in, and the ways to finish it.

use goobj::{Reloc, RelocKind, Section, SymRef, Symbol};
use ir::Sym;
use types::{Basic, PTR_SIZE, Type};

use crate::{Builder, digest};

/// What is not written is zero, and takes no memory if nothing follows it.
#[derive(Default)]
pub(crate) struct Image {
    data: Vec<u8>,
    relocs: Vec<Reloc>,
}

impl Image {
    pub(crate) fn bytes(&mut self, at: u64, bytes: &[u8]) {
        if bytes.iter().any(|&byte| byte != 0) {
            self.reserve(at, bytes.len()).copy_from_slice(bytes);
        }
    }

    fn reserve(&mut self, at: u64, len: usize) -> &mut [u8] {
        let end = at as usize + len;
        self.data.resize(self.data.len().max(end), 0);
        &mut self.data[at as usize..end]
    }

    pub(crate) fn words(&mut self, at: u64, words: &[u64]) {
        words.iter().zip(0..).for_each(|(word, index)| self.bytes(at + index * PTR_SIZE, &word.to_le_bytes()));
    }

    pub(crate) fn relocate(&mut self, at: u64, size: u8, kind: RelocKind, target: SymRef, addend: i64) {
        self.reserve(at, size.into());
        self.relocs.push(Reloc { offset: at as u32, size, kind, target: Some(target), addend });
    }

    pub(crate) fn address(&mut self, at: u64, target: SymRef, addend: i64) {
        self.relocate(at, 8, RelocKind::Addr, target, addend);
    }

    /// The 32-bit offset of the target in its section.
    pub(crate) fn offset(&mut self, at: u64, target: SymRef) {
        self.relocate(at, 4, RelocKind::AddrOff, target, 0);
    }

    /// A slice header whose capacity is its length.
    pub(crate) fn slice(&mut self, at: u64, target: SymRef, addend: u64, len: u64) {
        self.address(at, target, addend as i64);
        self.words(at + PTR_SIZE, &[len, len]);
    }

    pub(crate) fn finish(mut self, id: SymRef, section: Section, size: u64) -> Symbol {
        self.relocs.sort_by_key(|reloc| reloc.offset);
        Symbol { size, relocs: self.relocs, ..Symbol::new(id, section, PTR_SIZE as u32, self.data) }
    }

    /// The linker reads some read-only symbols, and expects all their bytes.
    pub(crate) fn read_only(mut self, id: SymRef, size: u64) -> Symbol {
        self.reserve(size, 0);
        self.finish(id, Section::ReadOnly, size)
    }
}

/// Assembly counts on large symbols being aligned for vector instructions.
pub(crate) fn natural_alignment(size: u64) -> u32 {
    1 << size.clamp(1, 32).ilog2()
}

/// One bit for each word, padded to whole words.
pub(crate) fn mask(id: SymRef, ty: Type) -> Symbol {
    let mut bits = ty.pointer_mask();
    bits.resize(bits.len().max(1).next_multiple_of(PTR_SIZE as usize), 0);
    Symbol::new(id, Section::ReadOnly, PTR_SIZE as u32, bits)
}

impl Builder<'_> {
    /// A mask that types with the same pointers share.
    pub(crate) fn shared_mask(&mut self, ty: Type) -> SymRef {
        let symbol = mask(SymRef::data(""), ty);
        self.add(Symbol { id: SymRef::data(format!("runtime.gcbits.{}", digest(&symbol.data))), ..symbol })
    }

    /// Writable memory that holds a `ty`.
    pub(crate) fn variable(&mut self, image: Image, id: SymRef, ty: Type) -> Symbol {
        let section = match (ty.has_pointers(), image.data.is_empty()) {
            (true, false) => Section::Data,
            (true, true) => Section::Bss,
            (false, false) => Section::NoPtrData,
            (false, true) => Section::NoPtrBss,
        };
        let go_type = ty.has_pointers().then(|| self.pointer_layout(ty));
        Symbol {
            go_type,
            align: natural_alignment(ty.size()).max(ty.align() as u32),
            ..image.finish(id, section, ty.size())
        }
    }

    /// The part of a descriptor from which the linker finds a variable's pointers. A whole one would bring the
    /// descriptors and equality functions of all its parts into the program.
    fn pointer_layout(&mut self, ty: Type) -> SymRef {
        // The linker's -X flag checks the type by its name.
        if ty == Basic::String.ty() {
            return self.refer(Sym::descriptor(ty));
        }
        let mask = self.shared_mask(ty);
        let mut image = Image::default();
        image.words(0, &[ty.size(), ty.layout().ptr_bytes]);
        image.address(crate::descriptor::GC_DATA, mask, 0);
        let id = SymRef::data(format!("type:.layout.{}.{}", ty.size(), mask.name));
        self.add(image.read_only(id, crate::descriptor::HEADER_SIZE))
    }
}
