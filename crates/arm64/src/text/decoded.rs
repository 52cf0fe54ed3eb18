//! Reads finished code back, so that a listing shows the very bytes that are in the program.

use goobj::{Reloc, RelocKind};

use super::fields::Word;
use super::{indexed_address, offset_address, transfer_text};
use crate::isa::{Extend, Transfer};

/// The relocations are in the order of their offsets. The two instructions that reach a symbol are one line, as in gc.
pub(crate) fn disassemble(code: &[u8], relocs: &[Reloc]) -> Vec<(u32, String)> {
    let mut relocs = relocs.iter().filter(|reloc| reloc.size > 0).peekable();
    let mut words = code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).zip((0..).step_by(4));
    let mut lines = Vec::new();
    while let Some((mut bits, pc)) = words.next() {
        let reloc = relocs.next_if(|reloc| reloc.offset == pc);
        if reloc.is_some_and(|reloc| reloc.size > 4) {
            bits = words.next().map_or(bits, |second| second.0);
        }
        let word = Word::new(bits, Some(pc), [None; 4]);
        let symbol =
            reloc.and_then(|reloc| Some((reloc.kind, offset_address(&reloc.target?.name, reloc.addend, "SB"))));
        let text = match symbol {
            Some((RelocKind::BranchAndLink, symbol)) => format!("CALL {symbol}"),
            Some((RelocKind::PageAndAdd, symbol)) => format!("MOVD ${symbol}, {}", word.register("d")),
            Some((_, symbol)) => single(bits, &word, "", &symbol),
            None => word.text().or_else(|| access(bits, &word)).unwrap_or_else(|| format!("WORD ${bits:#010x}")),
        };
        lines.push((pc, text.replacen(' ', "\t", 1)));
    }
    lines
}

fn single(bits: u32, word: &Word<'_>, suffix: &str, address: &str) -> String {
    let transfer = Transfer::of(bits);
    transfer_text(transfer, suffix, &word.register(if transfer.is_vector { "fd" } else { "d" }), address)
}

/// A load or a store.
fn access(bits: u32, word: &Word<'_>) -> Option<String> {
    let (base, shift) = (word.register("n|sp"), Transfer::of(bits).shift);
    let at = |offset: i64| offset_address("", offset, &base);
    let writeback = |mode: u32| ["", ".P", "", ".W"][mode as usize];
    Some(match (word.field(27, 3), word.field(24, 2), word.field(21, 1)) {
        (0b111, 1, _) => single(bits, word, "", &at((word.field(10, 12) << shift).into())),
        (0b111, 0, 0) => single(bits, word, writeback(word.field(10, 2)), &at(word.signed_field(12, 9))),
        (0b111, 0, _) => {
            let mut modes = [Extend::UnsignedWord, Extend::Whole, Extend::SignedWord].into_iter();
            let extend = modes.find(|&mode| mode as u32 == word.field(13, 3))?;
            single(bits, word, "", &indexed_address(&base, &word.register("m"), extend, shift * word.field(12, 1)))
        }
        (0b101, ..2, _) => {
            let transfer = Transfer::of_pair(bits);
            let (class, sizes) = if transfer.is_vector { ("f", ["S", "D", "Q"]) } else { ("", ["W", "", ""]) };
            let registers =
                format!("({}, {})", word.register(&format!("{class}d")), word.register(&format!("{class}a")));
            let address = at(word.signed_field(15, 7) << transfer.shift);
            let (name, from, to) =
                if transfer.is_store() { ("STP", registers, address) } else { ("LDP", address, registers) };
            let (size, suffix) = (sizes[transfer.shift as usize - 2], writeback(word.field(23, 2)));
            format!("{}{name}{size}{suffix} {from}, {to}", class.to_uppercase())
        }
        _ => return None,
    })
}
