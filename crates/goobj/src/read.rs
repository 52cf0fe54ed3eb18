//! Lists what an object of the assembler defines and uses.

use std::sync::LazyLock;

use crate::SymRef;
use crate::format::{AUX_SIZE, BLOCK_TABLE, BUILTIN, Block, FILE_LOCAL_ABI, MAGIC, RELOC_SIZE, SYMBOL_SIZE};

/// The symbols that objects may refer to by number. Each line has an ABI and a name.
static BUILTINS: LazyLock<Vec<SymRef>> = LazyLock::new(|| {
    let entries = include_str!("builtins.txt").lines().filter_map(|line| line.split_once(' '));
    entries.map(|(abi, name)| SymRef { name: name.into(), internal: abi == "1" }).collect()
});

/// Both lists are sorted, and leave out what is local to the file.
#[derive(Debug, Default)]
pub struct References {
    pub defined: Vec<SymRef>,
    /// Used, and not defined here.
    pub referenced: Vec<SymRef>,
}

/// Reads an archive member. None if it is not a well-formed Go object, as for one from a C compiler.
pub fn read_references(member: &[u8]) -> Option<References> {
    let member = member.strip_prefix(b"go object ")?;
    let object = &member[member.windows(3).position(|window| window == b"\n!\n")? + 3..];
    if !object.starts_with(MAGIC) {
        return None;
    }
    let blocks = |first: Block, last: Block| {
        let offset = |index: usize| word(object, BLOCK_TABLE + 4 * index);
        object.get(offset(first as usize)?..offset(last as usize + 1)?)
    };
    let names = |entries: &[u8]| {
        let mut found = Vec::new();
        for entry in entries.chunks_exact(SYMBOL_SIZE) {
            let name = object.get(word(entry, 4)?..)?.get(..word(entry, 0)?)?;
            let abi = u16::from_le_bytes([entry[8], entry[9]]);
            if abi != FILE_LOCAL_ABI && !name.is_empty() {
                found.push(SymRef { name: String::from_utf8_lossy(name).as_ref().into(), internal: abi == 1 });
            }
        }
        Some(found)
    };
    let mut defined = names(blocks(Block::PackageDefs, Block::NamedDefs)?)?;
    let mut referenced = names(blocks(Block::NamedRefs, Block::NamedRefs)?)?;
    let relocs = blocks(Block::Relocs, Block::Relocs)?.chunks_exact(RELOC_SIZE);
    for entry in relocs.chain(blocks(Block::Aux, Block::Aux)?.chunks_exact(AUX_SIZE)) {
        // Both kinds of entry end with their target.
        if word(entry, entry.len() - 8)? == BUILTIN as usize {
            referenced.push(*BUILTINS.get(word(entry, entry.len() - 4)?)?);
        }
    }
    for list in [&mut defined, &mut referenced] {
        list.sort();
        list.dedup();
    }
    referenced.retain(|symbol| defined.binary_search(symbol).is_err());
    Some(References { defined, referenced })
}

fn word(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}
