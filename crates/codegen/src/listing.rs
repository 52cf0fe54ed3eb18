//! The text that `-S` prints for a function.

use goobj::Symbol;

use crate::Target;

pub(crate) fn listing<T: Target>(symbol: &Symbol) -> String {
    let Some(func) = &symbol.func else { return String::new() };
    let flag = |set: bool, text: &'static str| if set { text } else { "" };
    let mut out = format!(
        "{} STEXT{}{} size={} args={:#x} locals={:#x} funcid={:#x}\n",
        symbol.id.name,
        flag(symbol.flags.dupok, " dupok"),
        flag(symbol.flags.nosplit, " nosplit"),
        symbol.size,
        func.args,
        func.locals,
        func.id,
    );
    let insts = T::disassemble(&symbol.data);
    let mut relocs = symbol.relocs.iter().peekable();
    for (index, (pc, text)) in insts.iter().enumerate() {
        let (file, line) = (func.files.at(*pc).unwrap_or(func.file), func.lines.at(*pc).unwrap_or(0));
        out += &format!("\t{pc:#06x} {pc:05} ({file}:{line})\t{text}");
        let end = insts.get(index + 1).map_or(u32::MAX, |next| next.0);
        while let Some(reloc) = relocs.next_if(|reloc| reloc.offset < end) {
            let Some(target) = reloc.target else { continue };
            // A relative field is counted from its own end, and the processor counts from the instruction's.
            let rest =
                if reloc.kind == goobj::RelocKind::PcRel { end.min(symbol.size as u32) - reloc.offset - 4 } else { 0 };
            out += &match reloc.addend + i64::from(rest) {
                0 => format!("\t{}(SB)", target.name),
                addend => format!("\t{}{addend:+}(SB)", target.name),
            };
        }
        out.push('\n');
    }
    out
}
