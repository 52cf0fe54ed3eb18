//! Encodes one instruction: finds the shortest form of a mnemonic that takes the given operands, for iced-x86 to write.

use std::sync::LazyLock;

use goobj::{RelocKind, SymRef};
use iced_x86::{Code, EncodingKind, Instruction, Mnemonic, OpCodeOperandKind, OpKind, Register};
use regalloc2::{PReg, RegClass};

use super::Emitter;
use crate::inst::Size;

pub struct Encoder(iced_x86::Encoder);

impl Default for Encoder {
    fn default() -> Self {
        Self(iced_x86::Encoder::new(64))
    }
}

/// An address in real registers. With a symbol, it is relative to the instruction unless it has an index.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Register,
    pub index: Register,
    pub scale: u8,
    pub disp: i32,
    pub symbol: Option<SymRef>,
}

impl Address {
    pub(super) fn at(base: Register, disp: i32) -> Self {
        Self { base, index: Register::None, scale: 1, disp, symbol: None }
    }

    pub(super) fn of(symbol: SymRef) -> Self {
        Self { symbol: Some(symbol), ..Self::at(Register::None, 0) }
    }

    pub(super) fn plus(self, offset: i32) -> Self {
        Self { disp: self.disp.wrapping_add(offset), ..self }
    }

    pub(super) fn indexed(self, index: Register, scale: u8) -> Self {
        Self { index, scale, ..self }
    }
}

/// An operand in real registers.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Reg(Register),
    Mem(Address, Size),
    Imm(i64),
}

/// The part of a register that has the given size.
pub(super) fn sized(reg: PReg, size: Size) -> Register {
    let number = reg.hw_enc() as u32;
    match size {
        Size::Y => Register::YMM0 + number,
        _ if reg.class() == RegClass::Float => Register::XMM0 + number,
        // AH, CH, DH and BH come after the first four.
        Size::B => Register::AL + if number < 4 { number } else { number + 4 },
        Size::W => Register::AX + number,
        Size::D => Register::EAX + number,
        Size::Q | Size::X => Register::RAX + number,
    }
}

/// Sets of operands, as bits. The low six are registers by size, and the next six are memory by size.
mod class {
    pub(super) const MEMORY_SHIFT: u32 = 6;
    pub(super) const ANY_MEMORY: u32 = 0x3f << MEMORY_SHIFT;
    pub(super) const CL: u32 = 1 << 12;
    pub(super) const ONE: u32 = 1 << 13;
    pub(super) const SIGNED_8: u32 = 1 << 14;
    pub(super) const ANY_8: u32 = 1 << 15;
    pub(super) const ANY_16: u32 = 1 << 16;
    pub(super) const SIGNED_32: u32 = 1 << 17;
    pub(super) const ANY_32: u32 = 1 << 18;
    pub(super) const ANY_64: u32 = 1 << 19;
}

impl Place {
    fn classes(self) -> u32 {
        match self {
            Self::Reg(Register::CL) => 1 | class::CL,
            Self::Reg(reg) if reg < Register::AX => Size::B as u32,
            Self::Reg(reg) if reg < Register::EAX => Size::W as u32,
            Self::Reg(reg) if reg < Register::RAX => Size::D as u32,
            Self::Reg(reg) if reg < Register::XMM0 => Size::Q as u32,
            Self::Reg(reg) if reg < Register::YMM0 => Size::X as u32,
            Self::Reg(_) => Size::Y as u32,
            Self::Mem(_, size) => (size as u32) << class::MEMORY_SHIFT,
            Self::Imm(imm) => {
                let fits = |bits: u32, unsigned: bool, class: u32| {
                    if (-1 << (bits - 1)..1 << (bits - u32::from(!unsigned))).contains(&imm) { class } else { 0 }
                };
                (if imm == 1 { class::ONE } else { 0 })
                    | fits(8, false, class::SIGNED_8)
                    | fits(8, true, class::ANY_8)
                    | fits(16, true, class::ANY_16)
                    | fits(32, false, class::SIGNED_32)
                    | fits(32, true, class::ANY_32)
                    | class::ANY_64
            }
        }
    }
}

struct Form {
    code: Code,
    /// For each operand. Zero where there is none.
    accepts: [u32; 4],
    immediate: OpKind,
}

/// The forms of each mnemonic, with short immediates first.
static FORMS: LazyLock<Vec<Vec<Form>>> = LazyLock::new(|| {
    let mut forms: Vec<Vec<Form>> = Mnemonic::values().map(|_| Vec::new()).collect();
    Code::values().filter_map(form).for_each(|form| forms[form.code.mnemonic() as usize].push(form));
    let longest_immediate = |form: &Form| form.accepts.into_iter().filter(|&accepts| accepts >= class::ONE).max();
    forms.iter_mut().for_each(|forms| forms.sort_by_key(longest_immediate));
    forms
});

/// None for a form that this target never uses.
fn form(code: Code) -> Option<Form> {
    use OpCodeOperandKind::*;
    let info = code.op_code();
    if !info.mode64() || !matches!(info.encoding(), EncodingKind::Legacy | EncodingKind::VEX) || info.op_count() > 4 {
        return Option::None;
    }
    let memory = ((info.memory_size().size() as u32) << class::MEMORY_SHIFT) & class::ANY_MEMORY;
    let mut form = Form { code, accepts: [0; 4], immediate: OpKind::Immediate8 };
    for (accepts, kind) in form.accepts.iter_mut().zip(info.op_kinds()) {
        let mut immediate = |class, kind| {
            form.immediate = kind;
            class
        };
        *accepts = match kind {
            r8_reg | r8_opcode => 1,
            r16_reg | r16_rm | r16_opcode => 2,
            r32_reg | r32_rm | r32_opcode | r32_vvvv => 4,
            r64_reg | r64_rm | r64_opcode | r64_vvvv => 8,
            xmm_reg | xmm_rm | xmm_vvvv => 16,
            ymm_reg | ymm_rm | ymm_vvvv | ymm_is4 => 32,
            r8_or_mem => 1 | memory,
            r16_or_mem => 2 | memory,
            r32_or_mem => 4 | memory,
            r64_or_mem => 8 | memory,
            xmm_or_mem => 16 | memory,
            ymm_or_mem => 32 | memory,
            mem => class::ANY_MEMORY,
            cl => class::CL,
            imm8_const_1 => class::ONE,
            imm8 => class::ANY_8,
            imm8sex16 => immediate(class::SIGNED_8, OpKind::Immediate8to16),
            imm8sex32 => immediate(class::SIGNED_8, OpKind::Immediate8to32),
            imm8sex64 => immediate(class::SIGNED_8, OpKind::Immediate8to64),
            imm16 => immediate(class::ANY_16, OpKind::Immediate16),
            imm32 => immediate(class::ANY_32, OpKind::Immediate32),
            imm32sex64 => immediate(class::SIGNED_32, OpKind::Immediate32to64),
            imm64 => immediate(class::ANY_64, OpKind::Immediate64),
            _ => return Option::None,
        };
    }
    Some(form)
}

impl Emitter<'_, '_> {
    /// The destination comes first.
    pub(super) fn encode(&mut self, mnemonic: Mnemonic, places: &[Place]) {
        let classes: [u32; 4] = std::array::from_fn(|index| places.get(index).map_or(0, |place| place.classes()));
        let takes = |form: &&Form| {
            form.accepts.iter().zip(classes).all(|(&accepts, is)| accepts & is != 0 || accepts | is == 0)
        };
        let Some(form) = FORMS[mnemonic as usize].iter().find(takes) else {
            return self.fail(format!("no form of {mnemonic:?} takes {places:?}"));
        };
        let mut inst = Instruction::default();
        inst.set_code(form.code);
        let mut symbolic = None;
        for (&place, index) in places.iter().zip(0..) {
            match place {
                Place::Reg(reg) => inst.set_op_register(index, reg),
                Place::Imm(imm) => {
                    inst.set_op_kind(index, form.immediate);
                    inst.set_immediate_i64(index, imm);
                }
                Place::Mem(address, _) => {
                    inst.set_op_kind(index, OpKind::Memory);
                    set_address(&mut inst, address);
                    symbolic = address.symbol.map(|symbol| (symbol, address));
                }
            }
        }
        let start = self.bytes.len();
        let asm = &mut *self.0;
        asm.encoder.0.set_buffer(std::mem::take(&mut asm.bytes));
        let encoded = asm.encoder.0.encode(&inst, 0);
        asm.bytes = asm.encoder.0.take_buffer();
        match (encoded, symbolic) {
            (Err(error), _) => asm.fail(format!("cannot encode {mnemonic:?} {places:?}: {error}")),
            (Ok(size), Some((symbol, address))) => {
                let field = start + asm.encoder.0.get_constant_offsets().displacement_offset();
                asm.bytes[field..field + 4].fill(0);
                // The linker counts from the end of the field, and the processor from the end of the instruction.
                let (kind, rest) = match address.index {
                    Register::None => (RelocKind::PcRel, start + size - field - 4),
                    _ => (RelocKind::Addr, 0),
                };
                asm.relocate(field, kind, Some(symbol), i64::from(address.disp) - rest as i64);
            }
            (Ok(_), None) => {}
        }
    }
}

fn set_address(inst: &mut Instruction, address: Address) {
    inst.set_memory_index(address.index);
    inst.set_memory_index_scale(address.scale.into());
    if address.symbol.is_some() {
        inst.set_memory_base(if address.index == Register::None { Register::RIP } else { Register::None });
        inst.set_memory_displ_size(8);
    } else {
        inst.set_memory_base(address.base);
        inst.set_memory_displacement64(i64::from(address.disp) as u64);
        // The encoder widens a displacement that does not fit.
        inst.set_memory_displ_size(u32::from(address.disp != 0));
    }
}
