//! The text of finished code: what `-S` prints for a function, in the layout that scripts know from gc.

use std::fmt::Write;

use base::listing::{Line, Paragraph};
use goobj::{Func, RelocKind, Symbol};
use ir::Bounds;

use crate::Target;
use crate::assembler::BOUNDS_KINDS;

/// The runtime's `PCDATA` table that describes a failed bounds check.
const BOUNDS_TABLE: usize = 4;

const BYTES_PER_ROW: usize = 16;

pub(crate) fn listing<T: Target>(symbol: &Symbol) -> String {
    let Some(func) = &symbol.func else { return String::new() };
    let (name, flags) = (symbol.id.name, symbol.flags);
    let flag = |set: bool, text: &'static str| if set { text } else { "" };
    let mut out = format!(
        "{name} STEXT{}{} size={} align={:#x} args={:#x} locals={:#x} funcid={:#x}\n",
        flag(flags.dupok, " dupok"),
        flag(flags.nosplit, " nosplit"),
        symbol.size,
        symbol.align,
        func.args,
        func.locals,
        func.id,
    );
    let _ = writeln!(
        out,
        "\t0x0000 00000 ({}:{})\tTEXT\t{name}(SB), {}{}{}, ${}-{}",
        func.file,
        func.line,
        flag(flags.dupok, "DUPOK|"),
        flag(flags.nosplit, "NOSPLIT|"),
        if symbol.id.internal { "ABIInternal" } else { "ABI0" },
        func.locals,
        func.args,
    );
    for (pc, text) in T::disassemble(&symbol.data, &symbol.relocs) {
        let (file, line) = position(func, pc);
        let _ = writeln!(out, "\t{pc:#06x} {pc:05} ({file}:{line})\t{text}");
    }
    for (row, bytes) in symbol.data.chunks(BYTES_PER_ROW).enumerate() {
        let digits: String = bytes.iter().map(|byte| format!(" {byte:02x}")).collect();
        let _ = writeln!(out, "\t{:#06x}{digits}", row * BYTES_PER_ROW);
    }
    for reloc in &symbol.relocs {
        let (kind, target) = (reloc_name(reloc.kind), reloc.target.map_or("", |target| target.name.as_str()));
        let _ = writeln!(out, "\trel {}+{} t={kind} {target}{:+}", reloc.offset, reloc.size, reloc.addend);
    }
    out
}

/// The instructions alone. The call that a failed bounds check makes is marked with the name of the check.
pub(crate) fn instructions<T: Target>(symbol: &Symbol) -> Vec<Paragraph> {
    let Some(func) = &symbol.func else { return Vec::new() };
    let line = |(pc, text): (u32, String)| {
        let failure = func.pcdata.get(BOUNDS_TABLE).and_then(|table| table.at(pc));
        let check = failure.filter(|_| text.ends_with("\truntime.panicBounds(SB)")).map(|code| {
            let kind = if code % BOUNDS_KINDS == Bounds::Index as i32 { Bounds::Index } else { Bounds::SliceLen };
            format!(" // {}", kind.name())
        });
        let source = position(func, pc);
        let text = format!("{pc:05} ({}) {}{}", source.1, text.replace('\t', " "), check.unwrap_or_default());
        Line { value: String::new(), source: Some(source), text }
    };
    let lines = T::disassemble(&symbol.data, &symbol.relocs).into_iter().map(line).collect();
    vec![Paragraph { lines, ..Paragraph::default() }]
}

fn position(func: &Func, pc: u32) -> (base::Name, u32) {
    (func.files.at(pc).unwrap_or(func.file), func.lines.at(pc).unwrap_or(0) as u32)
}

fn reloc_name(kind: RelocKind) -> String {
    match kind {
        RelocKind::CallIndirect => "R_CALLIND".to_owned(),
        RelocKind::TlsLocalExec => "R_TLS_LE".to_owned(),
        RelocKind::TlsInitialExec => "R_TLS_IE".to_owned(),
        RelocKind::BranchAndLink => "R_CALLARM64".to_owned(),
        RelocKind::PageAndAdd => "R_ADDRARM64".to_owned(),
        RelocKind::PageAndAccess(shift) => format!("R_ARM64_PCREL_LDST{}", 8 << shift),
        _ => format!("R_{kind:?}").to_uppercase(),
    }
}
