//! Instructions in the syntax of Go's assembler: the destination comes last, and the size is part of the mnemonic.

mod decoded;
mod selected;

use iced_x86::Mnemonic;
use regalloc2::{PReg, RegClass};

pub(crate) use self::decoded::disassemble;
pub(crate) use self::selected::{describe, describe_branch};

const INTEGER_REGISTERS: [&str; 8] = ["AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI"];

/// Intel's names for conditions, and Go's.
const CONDITIONS: [(&str, &str); 16] = [
    ("O", "OS"),
    ("NO", "OC"),
    ("B", "CS"),
    ("AE", "CC"),
    ("E", "EQ"),
    ("NE", "NE"),
    ("BE", "LS"),
    ("A", "HI"),
    ("S", "MI"),
    ("NS", "PL"),
    ("P", "PS"),
    ("NP", "PC"),
    ("L", "LT"),
    ("GE", "GE"),
    ("LE", "LE"),
    ("G", "GT"),
];

/// Go calls 32 bits `L` and 128 bits `O` in the instructions of SSE2. Later extensions have Intel's names.
const RENAMED: &str = "MOVD=MOVL MOVDQU=MOVOU MOVDQA=MOVO MOVSXD=MOVLQSX PADDD=PADDL PSUBD=PSUBL PCMPEQD=PCMPEQL \
                       PCMPGTD=PCMPGTL PSLLD=PSLLL PSRLD=PSRLL PSRAD=PSRAL PSLLDQ=PSLLO PSRLDQ=PSRLO PMULUDQ=PMULULQ \
                       PMADDWD=PMADDWL PACKSSDW=PACKSSLW PUNPCKLWD=PUNPCKLWL PUNPCKHWD=PUNPCKHWL PUNPCKLDQ=PUNPCKLLQ \
                       PUNPCKHDQ=PUNPCKHLQ CVTDQ2PD=CVTPL2PD CVTDQ2PS=CVTPL2PS CVTTPS2DQ=CVTTPS2PL \
                       CVTTPD2DQ=CVTTPD2PL STOSD=STOSL";

pub(crate) fn register_name(reg: PReg) -> String {
    match reg.class() {
        RegClass::Int => integer_register(reg.hw_enc()),
        _ => format!("X{}", reg.hw_enc()),
    }
}

fn integer_register(number: usize) -> String {
    INTEGER_REGISTERS.get(number).map_or_else(|| format!("R{number}"), |&name| name.to_owned())
}

/// An operand's text, and its size in bytes: 0 for a constant or a branch target, 16 or more for a vector.
struct Operand {
    text: String,
    size: usize,
}

/// The operands are in Intel's order.
fn instruction(mnemonic: Mnemonic, mut operands: Vec<Operand>, separator: char) -> String {
    let name = go_mnemonic(mnemonic, &Vec::from_iter(operands.iter().map(|operand| operand.size)));
    if mnemonic != Mnemonic::Cmp {
        operands.reverse();
    }
    let operands = Vec::from_iter(operands.into_iter().map(|operand| operand.text));
    if operands.is_empty() { name } else { format!("{name}{separator}{}", operands.join(", ")) }
}

fn go_mnemonic(mnemonic: Mnemonic, sizes: &[usize]) -> String {
    use Mnemonic::*;
    let name = format!("{mnemonic:?}").to_uppercase();
    let suffix = |operand: usize| match sizes.get(operand) {
        Some(1) => "B",
        Some(2) => "W",
        Some(4) => "L",
        Some(8) => "Q",
        _ => "",
    };
    let condition = |stem: &str| {
        let intel = name.strip_prefix(stem)?;
        CONDITIONS.iter().find(|pair| pair.0 == intel).map(|pair| pair.1)
    };
    if let Some(renamed) = RENAMED.split(' ').find_map(|pair| pair.strip_prefix(&name)?.strip_prefix('=')) {
        return renamed.to_owned();
    }
    if let Some((stem, condition)) = ["J", "SET", "CMOV"].into_iter().find_map(|stem| Some((stem, condition(stem)?))) {
        return format!("{stem}{}{condition}", if stem == "CMOV" { suffix(0) } else { "" });
    }
    match mnemonic {
        Movzx => format!("MOV{}{}ZX", suffix(1), suffix(0)),
        Movsx => format!("MOV{}{}SX", suffix(1), suffix(0)),
        Imul if sizes.len() == 3 => format!("IMUL3{}", suffix(0)),
        Cvtsi2sd | Cvtsi2ss => format!("CVTS{}{}", suffix(1), &name["CVTSI".len()..]),
        Cvttsd2si | Cvttss2si => format!("{}{}", &name[..name.len() - 1], suffix(0)),
        Call | Jmp | Prefetcht0 | Prefetchnta => name,
        _ if sizes.iter().any(|&size| size >= 16) => name,
        _ => name + suffix(0),
    }
}

/// `8(AX)(BX*4)`, `name+8(SB)`.
fn address(symbol: &str, offset: i64, base: &str, index: Option<(String, u32)>) -> String {
    let mut text = match (symbol, offset) {
        (_, 0) => symbol.to_owned(),
        ("", _) => offset.to_string(),
        _ => format!("{symbol}{offset:+}"),
    };
    text.extend((!base.is_empty()).then(|| format!("({base})")));
    text.extend(index.map(|(register, scale)| format!("({register}*{scale})")));
    text
}
