//! Instructions between selection and encoding. Those that stand for a sequence keep a name of their own.

use codegen::{Base, Mem};
use ir::Ty;

use super::fields::Word;
use super::{indexed_address, offset_address, transfer_text};
use crate::inst::{Inst, Number};
use crate::isa::{Branch, Extend};

/// `names` are those of the instruction's operands.
pub(crate) fn describe(inst: &Inst, names: &[String]) -> String {
    let (list, name) = (names.join(", "), |index: u8| &*names[usize::from(index)]);
    let block = |mem: Mem<u8>| memory(mem, Extend::Whole, names);
    match *inst {
        Inst::Plain(plain) => {
            Word::new(plain.bits, None, plain.fields.map(|index| index.map(name))).text().unwrap_or(list)
        }
        Inst::Const(Ty::F32, bits) => format!("FMOVS $({:?}), {list}", f32::from_bits(bits as u32)),
        Inst::Const(Ty::F64, bits) => format!("FMOVD $({:?}), {list}", f64::from_bits(bits)),
        Inst::Const(_, bits) => format!("MOVD ${}, {list}", bits as i64),
        Inst::SymbolAddress(sym, offset) => format!("MOVD ${}, {list}", block(Mem::at(Base::Symbol(sym), offset))),
        Inst::FrameAddress { area, offset, .. } => {
            format!("MOVD ${}, {list}", block(Mem::at(Base::Frame(area), offset)))
        }
        Inst::CallerPc => format!("CallerPc {list}"),
        Inst::Access(ref access) => transfer_text(
            access.transfer,
            "",
            access.value.map_or("ZR", name),
            &memory(access.mem, access.extend, names),
        ),
        Inst::Fill(ref fill) => match fill.from {
            Some(from) => format!("Copy [{}] {}, {}", fill.size, block(from), block(fill.to)),
            None => format!("Zero [{}] {}", fill.size, block(fill.to)),
        },
        Inst::Prefetch { .. } => format!("PRFM ({list})"),
        Inst::Atomic { kind, shift } => format!("Atomic{kind:?} [{}] {list}", 1 << shift),
        Inst::BoundsCheck { kind, index, limit, .. } => {
            let [index, limit] = [index, limit].map(|number| match number {
                Number::Reg(operand) => name(operand).to_owned(),
                Number::Constant(constant) => format!("${constant}"),
            });
            format!("{} {index}, {limit}", kind.name())
        }
        Inst::PanicIf(branch, sym) => format!("PanicIf [{}] {sym:?}(SB)", describe_branch(branch, names)),
        Inst::Barrier(_) => format!("WriteBarrier {list}"),
        Inst::EndBarrier => "EndBarrier".to_owned(),
        Inst::Vectors(ty) => if ty.is_vector() { "EnterVectors" } else { "LeaveVectors" }.to_owned(),
    }
}

pub(crate) fn describe_branch(branch: Branch, names: &[String]) -> String {
    let text = Word::new(branch.0, None, [names.first().map(String::as_str), None, None, None]).text();
    text.unwrap_or_default().trim_end_matches([' ', ',']).to_owned()
}

fn memory(mem: Mem<u8>, extend: Extend, names: &[String]) -> String {
    let (symbol, base) = match mem.base {
        Base::Reg(index) => (String::new(), &*names[usize::from(index)]),
        Base::Frame(area) => (codegen::area_name(area), "RSP"),
        Base::Symbol(sym) => (sym.name().to_string(), "SB"),
        Base::Goroutine => (String::new(), "g"),
    };
    match mem.index {
        Some((index, scale)) => indexed_address(base, &names[usize::from(index)], extend, scale.ilog2()),
        None => offset_address(&symbol, mem.disp.into(), base),
    }
}
