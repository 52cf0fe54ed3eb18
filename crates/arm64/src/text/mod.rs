//! Instructions in the syntax of Go's assembler: the destination comes last, and the size is part of the mnemonic.

mod decoded;
mod fields;
mod selected;

use regalloc2::{PReg, RegClass};

pub(crate) use self::decoded::disassemble;
pub(crate) use self::selected::{describe, describe_branch};
use crate::isa::{Direction, Extend, Transfer};
use crate::registers::{GOROUTINE, Reg, STACK};

pub(crate) fn register_name(reg: PReg) -> String {
    match reg.class() {
        RegClass::Int => integer_register(reg.into(), false),
        _ => format!("F{}", reg.hw_enc()),
    }
}

fn integer_register(reg: Reg, may_be_stack: bool) -> String {
    match reg {
        GOROUTINE => "g".to_owned(),
        STACK => if may_be_stack { "RSP" } else { "ZR" }.to_owned(),
        Reg(number) => format!("R{number}"),
    }
}

/// `suffix` is that of the writeback.
fn transfer_text(transfer: Transfer, suffix: &str, reg: &str, address: &str) -> String {
    let size = ["B", "H", "W", "D", "Q"][transfer.shift as usize];
    let mnemonic = match (transfer.is_vector, transfer.direction, transfer.shift) {
        (true, _, 2) => "FMOVS".to_owned(),
        (true, ..) => format!("FMOV{size}"),
        (_, Direction::Load, ..3) => format!("MOV{size}U"),
        _ => format!("MOV{size}"),
    };
    let (from, to) = if transfer.is_store() { (reg, address) } else { (address, reg) };
    format!("{mnemonic}{suffix} {from}, {to}")
}

/// `8(R0)`, `name+8(SB)`.
fn offset_address(symbol: &str, offset: i64, base: &str) -> String {
    match (symbol, offset) {
        (_, 0) => format!("{symbol}({base})"),
        ("", _) => format!("{offset}({base})"),
        _ => format!("{symbol}{offset:+}({base})"),
    }
}

/// `(R0)(R1.SXTW<<3)`.
fn indexed_address(base: &str, index: &str, extend: Extend, shift: u32) -> String {
    let extension = match extend {
        Extend::UnsignedWord => ".UXTW",
        Extend::Whole => "",
        Extend::SignedWord => ".SXTW",
    };
    format!("({base})({index}{extension}{})", if shift > 0 { format!("<<{shift}") } else { String::new() })
}
