//! Instructions between selection and encoding. Those that stand for a sequence keep a name of their own.

use codegen::{Base, Mem};

use super::{Operand, address, go_mnemonic, instruction};
use crate::inst::{Arg, Cc, Inst, Plain, Size};

/// `names` are those of the instruction's operands.
pub(crate) fn describe(inst: &Inst, names: &[String]) -> String {
    let list = names.join(", ");
    match inst {
        Inst::EnterVectors(_) => "EnterVectors".to_owned(),
        Inst::LeaveVectors(_) => "LeaveVectors".to_owned(),
        Inst::Plain(plain) => plain_text(plain, names),
        Inst::Const { bits, .. } => format!("MOVQ ${bits}, {list}"),
        Inst::Add { size, imm } => {
            let addend = imm.map_or_else(|| names[2].clone(), |imm| format!("${imm}"));
            format!("ADD{} {addend}, {}, {}", if *size == Size::Q { 'Q' } else { 'L' }, names[1], names[0])
        }
        Inst::CarryIn => format!("CarryIn {list}"),
        Inst::CarryOut => format!("CarryOut {list}"),
        Inst::SelectFloat(cc) => format!("SelectFloat [{}] {list}", condition(*cc)),
        Inst::Divide { size, signed, .. } => {
            let mnemonic = if *signed { iced_x86::Mnemonic::Idiv } else { iced_x86::Mnemonic::Div };
            format!("{} {list}", go_mnemonic(mnemonic, &[*size as usize]))
        }
        Inst::FetchUpdate { mnemonic, mem, .. } => format!("Fetch{mnemonic:?} {}, {}", names[2], memory(*mem, names)),
        Inst::Fill(fill) => match fill.from {
            Some(from) => format!("Copy [{}] {}, {}", fill.size, memory(from, names), memory(fill.to, names)),
            None => format!("Zero [{}] {}", fill.size, memory(fill.to, names)),
        },
        Inst::BoundsCheck { compare, kind, .. } => format!("{} {}", kind.name(), plain_text(compare, names)),
        Inst::PanicIf(cc, sym) => format!("PanicIf [{}] {sym:?}(SB)", condition(*cc)),
        Inst::Barrier(_) => format!("WriteBarrier {list}"),
        Inst::EndBarrier => "EndBarrier".to_owned(),
    }
}

pub(crate) fn describe_branch(cc: Cc) -> String {
    format!("J{}", condition(cc))
}

fn condition(cc: Cc) -> String {
    match cc {
        Cc::FloatEq => "EQF".to_owned(),
        Cc::FloatNe => "NEF".to_owned(),
        _ => go_mnemonic(cc.set(), &[]).split_off("SET".len()),
    }
}

fn plain_text(plain: &Plain, names: &[String]) -> String {
    let operand = |&arg: &Arg| {
        let (text, size) = match arg {
            Arg::None => return None,
            Arg::Operand(index, size) => (names[usize::from(index)].clone(), size as usize),
            Arg::Mem(size) => (memory(plain.mem?, names), size as usize),
            Arg::Imm => (format!("${}", plain.imm), 0),
            Arg::Zero => ("X15".to_owned(), Size::X as usize),
        };
        Some(Operand { text, size })
    };
    let mut operands = Vec::from_iter(plain.args.iter().filter_map(operand));
    if is_sse(plain.mnemonic) {
        operands
            .iter_mut()
            .filter(|operand| operand.size > 0)
            .take(1)
            .for_each(|operand| operand.size = Size::X as usize);
    }
    format!("{}{}", if plain.locked { "LOCK " } else { "" }, instruction(plain.mnemonic, operands, ' '))
}

/// Whether its mnemonic says its size already. The size of an operand does not tell its class of register here.
fn is_sse(mnemonic: iced_x86::Mnemonic) -> bool {
    let name = format!("{mnemonic:?}");
    ["sd", "ss", "pd", "ps", "Movq"].iter().any(|ending| name.ends_with(ending))
}

fn memory(mem: Mem<u8>, names: &[String]) -> String {
    let index = mem.index.map(|(index, scale)| (names[usize::from(index)].clone(), scale.into()));
    let (symbol, base) = match mem.base {
        Base::Reg(index) => (String::new(), &*names[usize::from(index)]),
        Base::Frame(area) => (codegen::area_name(area), "SP"),
        Base::Symbol(sym) => (sym.name().to_string(), "SB"),
        Base::Goroutine => (String::new(), "R14"),
    };
    address(&symbol, mem.disp.into(), base, index)
}
