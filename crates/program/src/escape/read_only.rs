//! Finds the pointers that are only ever read through, so that `[]byte(s)` can use the string's own bytes.
//!
//! A pointer that is stored, returned or given to unknown code counts as written through.

use ir::{Callee, Cursor, Function, Helper, Op, SecondaryMap, Sym, Ty, Value};
use types::{Basic, Kind, Type};

use super::Summary;

pub(super) struct Findings {
    /// Bit `i` is clear if parameter `i` is only read through. Later parameters may all be written through.
    pub(super) written_params: u64,
    /// The calls that convert a string to bytes which nothing changes.
    pub(super) needless_copies: Vec<Value>,
}

pub(super) fn is_conversion(func: &Function, inst: Value) -> bool {
    matches!(func[inst].op, Op::Call { callee: Callee::Helper(Helper::StringToBytes), .. })
}

pub(super) fn analyze<'a>(func: &Function, summary_of: &dyn Fn(Sym) -> Option<&'a Summary>) -> Findings {
    let is_text = |ty: &Type| ty.is(Basic::is_string) || matches!(ty.under(), Kind::Slice(elem) if elem.size() == 1);
    let mut needless_copies = Vec::from_iter(func.insts().filter(|&inst| is_conversion(func, inst)));
    if needless_copies.is_empty() && !func.signature().params.iter().any(is_text) {
        return Findings { written_params: u64::MAX, needless_copies };
    }

    let (mut work, mut incoming) = (Vec::new(), SecondaryMap::<Value, Vec<Value>>::new());
    for block in func.blocks.values() {
        for &inst in &block.insts {
            let exposed =
                func[inst].args.iter().enumerate().filter(|&(at, _)| !only_reads(func[inst].op, at, summary_of));
            work.extend(exposed.map(|(_, &arg)| arg));
        }
        work.extend(&block.exit.args);
        for edge in &block.exit.edges {
            let pointers = func[edge.to].params.iter().zip(&edge.args).filter(|(param, _)| func[**param].ty == Ty::Ptr);
            pointers.for_each(|(&param, &arg)| incoming[param].push(arg));
        }
    }
    let mut written = SecondaryMap::<Value, bool>::new();
    while let Some(value) = work.pop() {
        if func[value].ty != Ty::Ptr || std::mem::replace(&mut written[value], true) {
            continue;
        }
        match func[value].op {
            Op::PtrAdd | Op::Select => work.extend(&func[value].args),
            Op::Param => work.extend(&incoming[value]),
            Op::Result(_) => written[func[value].args[0]] = true,
            _ => {}
        }
    }
    needless_copies.retain(|&call| !written[call]);
    let params = func[Function::ENTRY].params.iter().zip(0..u64::BITS);
    Findings { written_params: params.map(|(&param, at)| u64::from(written[param]) << at).sum(), needless_copies }
}

/// Whether an operation does no more with an operand than read through it, or derive its own value from it.
fn only_reads<'a>(op: Op, at: usize, summary_of: &dyn Fn(Sym) -> Option<&'a Summary>) -> bool {
    match op {
        Op::PtrAdd | Op::Select | Op::Load { .. } | Op::Cmp(_) | Op::NilCheck | Op::KeepAlive => true,
        Op::Move { .. } | Op::Call { callee: Callee::Helper(Helper::Memmove), .. } => at == 1,
        Op::Call { callee: Callee::Helper(Helper::BytesToString), .. } => at == 1,
        Op::Call { callee: Callee::Helper(helper), .. } => helper.only_reads() && helper.flows().is_empty(),
        Op::Call { callee: Callee::Static(code), .. } => {
            at < u64::BITS as usize && summary_of(code).is_some_and(|summary| summary.written_params >> at & 1 == 0)
        }
        _ => false,
    }
}

/// Replaces the results of each conversion by the string itself.
pub(super) fn remove_copies(func: &mut Function, conversions: &[Value]) {
    let conversions = base::HashSet::from_iter(conversions.iter().copied());
    for block in func.blocks.keys() {
        let mut c = Cursor::new(func, block);
        for inst in std::mem::take(&mut c.func[block].insts) {
            match c.func[inst].op {
                _ if conversions.contains(&inst) => {}
                Op::Result(number) if conversions.contains(&c.func[inst].args[0]) => {
                    let &[_, bytes, len] = &c.func[c.func[inst].args[0]].args[..] else { unreachable!("a string") };
                    c.loc = c.func[inst].loc;
                    let value = if number == 0 { never_nil(&mut c, bytes) } else { len };
                    c.func.replace(inst, value);
                }
                _ => c.func[block].insts.push(inst),
            }
        }
    }
    func.resolve_copies();
}

/// The empty string may have no address, but the slice that it converts to is not nil.
fn never_nil(c: &mut Cursor<'_>, bytes: Value) -> Value {
    let (is_nil, somewhere) = (c.cmp_imm(ir::Cond::Eq, bytes, 0), c.address(Sym::string(b" ")));
    c.select(is_nil, somewhere, bytes)
}
