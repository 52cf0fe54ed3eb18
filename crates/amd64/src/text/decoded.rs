//! Reads finished code back, so that a listing shows the very bytes that are in the program.

use goobj::{Reloc, RelocKind};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};

use super::{Operand, address, instruction, integer_register};

/// The relocations are in the order of their offsets.
pub(crate) fn disassemble(code: &[u8], relocs: &[Reloc]) -> Vec<(u32, String)> {
    let mut relocs = relocs.iter().filter(|reloc| reloc.size > 0).peekable();
    let mut lines = Vec::new();
    for inst in Decoder::new(64, code, DecoderOptions::NONE) {
        let mut pc = inst.ip() as u32;
        let reloc = relocs.next_if(|reloc| u64::from(reloc.offset) < inst.next_ip());
        for (is_present, prefix) in [(inst.has_lock_prefix(), "LOCK"), (inst.has_rep_prefix(), "REP")] {
            if is_present {
                lines.push((pc, prefix.to_owned()));
                pc += 1;
            }
        }
        let count = if inst.op_kinds().any(|kind| kind == OpKind::MemoryESRDI) { 0 } else { inst.op_count() };
        let text = match inst.mnemonic() {
            Mnemonic::Nop => "NOP".to_owned(),
            Mnemonic::Int3 => "INT\t$3".to_owned(),
            mnemonic => instruction(mnemonic, (0..count).map(|index| operand(&inst, index, reloc)).collect(), '\t'),
        };
        lines.push((pc, text));
    }
    lines
}

fn operand(inst: &Instruction, index: u32, reloc: Option<&Reloc>) -> Operand {
    let target = reloc.and_then(|reloc| reloc.target).map(|target| target.name);
    let (text, size) = match inst.op_kind(index) {
        OpKind::Register => {
            let reg = inst.op_register(index);
            use Mnemonic::{Rol, Ror, Sar, Shl, Shr};
            let is_count = index == 1 && matches!(inst.mnemonic(), Shl | Shr | Sar | Rol | Ror);
            (register(if is_count { Register::RCX } else { reg }), size_of_register(reg))
        }
        OpKind::NearBranch64 => (target.map_or(inst.near_branch64().to_string(), |name| format!("{name}(SB)")), 0),
        OpKind::Memory => (memory(inst, reloc), inst.memory_size().size()),
        OpKind::Immediate32 => (format!("${}", inst.immediate32() as i32), 0),
        _ => (format!("${}", inst.immediate(index) as i64), 0),
    };
    Operand { text, size }
}

fn memory(inst: &Instruction, reloc: Option<&Reloc>) -> String {
    let index =
        (inst.memory_index() != Register::None).then(|| (register(inst.memory_index()), inst.memory_index_scale()));
    match reloc {
        // The linker counts from the end of the field, and the processor from the end of the instruction.
        Some(&Reloc { kind: RelocKind::PcRel, target: Some(target), addend, offset, size }) => {
            let rest = inst.next_ip() as i64 - i64::from(offset) - i64::from(size);
            address(&target.name, addend + rest, "SB", index)
        }
        Some(&Reloc { target: Some(target), addend, .. }) => address(&target.name, addend, "SB", index),
        Some(Reloc { kind: RelocKind::TlsInitialExec, .. }) => "TLS".to_owned(),
        Some(_) => "(TLS)".to_owned(),
        None if inst.segment_prefix() == Register::FS => {
            address("", 0, &register(inst.memory_base()), Some(("TLS".into(), 1)))
        }
        None => address("", inst.memory_displacement64() as i64, &register(inst.memory_base()), index),
    }
}

fn size_of_register(reg: Register) -> usize {
    let firsts = [(Register::XMM0, 16), (Register::RAX, 8), (Register::EAX, 4), (Register::AX, 2)];
    firsts.into_iter().find(|&(first, _)| reg >= first).map_or(1, |(_, size)| size)
}

fn register(reg: Register) -> String {
    let name = format!("{reg:?}");
    let number = |first: Register| reg as usize - first as usize;
    match reg {
        Register::None => String::new(),
        _ if (Register::SPL..=Register::R15L).contains(&reg) => format!("{}B", &name[..name.len() - 1]),
        _ if (Register::AX..=Register::R15).contains(&reg) => integer_register(number(Register::AX) % 16),
        _ => name.replace("MM", ""),
    }
}
