//! The text of machine instructions before they are encoded, for `ssa.html`.

use base::HashMap;
use base::listing::{Line, Paragraph};
use ir::{Function, Loc, Value};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, OperandConstraint, OperandKind, Output, VReg};

use crate::Target;
use crate::layout::Layout;
use crate::mir::{Area, CallTarget, Inst, Kind, Mir};

/// On virtual registers, which are named after the values that they hold.
pub(crate) fn selected<T: Target>(func: &Function, mir: &Mir<T>) -> Vec<Paragraph> {
    View::new(func, mir, None, None).blocks(0..mir.blocks.len())
}

pub(crate) fn allocated<T: Target>(func: &Function, mir: &Mir<T>, allocation: &Output) -> Vec<Paragraph> {
    View::new(func, mir, Some(allocation), None).blocks(0..mir.blocks.len())
}

pub(crate) fn laid_out<T: Target>(
    func: &Function,
    mir: &Mir<T>,
    allocation: &Output,
    layout: &Layout,
) -> Vec<Paragraph> {
    View::new(func, mir, Some(allocation), Some(layout)).blocks(layout.order.iter().copied())
}

/// A place in the frame, whose offset is not known yet.
pub fn area_name(area: Area) -> String {
    match area {
        Area::Slot(slot) => slot.to_string(),
        Area::Outgoing => "outgoing".to_owned(),
        Area::Incoming => "incoming".to_owned(),
    }
}

struct View<'a, T: Target> {
    func: &'a Function,
    mir: &'a Mir<T>,
    allocation: Option<&'a Output>,
    layout: Option<&'a Layout>,
    values: HashMap<VReg, Value>,
}

impl<'a, T: Target> View<'a, T> {
    fn new(func: &'a Function, mir: &'a Mir<T>, allocation: Option<&'a Output>, layout: Option<&'a Layout>) -> Self {
        let values = mir.of_values.iter().filter_map(|(value, &vreg)| Some((vreg?, value))).collect();
        Self { func, mir, allocation, layout, values }
    }

    fn blocks(&self, order: impl Iterator<Item = usize>) -> Vec<Paragraph> {
        order.map(|block| self.block(block)).collect()
    }

    fn block(&self, block: usize) -> Paragraph {
        let data = &self.mir.blocks[block];
        let reached = |succ: &Block| self.layout.map_or(succ.index(), |layout| layout.destination[succ.index()]);
        let successors = Vec::from_iter(data.succs.iter().map(|succ| format!("m{}", reached(succ))));
        let mut lines = Vec::new();
        if self.layout.is_some_and(|layout| layout.aligned[block]) {
            lines.push(self.func.line(None, Loc::default(), &format!("PCALIGN ${}", T::LOOP_ALIGN)));
        }
        if let Some(allocation) = self.allocation {
            lines.extend(allocation.block_insts_and_edits(self.mir, Block::new(block)).filter_map(|item| match item {
                InstOrEdit::Inst(inst) => {
                    let operands = Vec::from_iter(allocation.inst_allocs(inst).iter().copied().map(place::<T>));
                    self.inst(&self.mir.insts[inst.index()], &operands, &successors)
                }
                InstOrEdit::Edit(&Edit::Move { from, to }) => Some(self.func.line(
                    None,
                    Loc::default(),
                    &format!("Move {}, {}", place::<T>(from), place::<T>(to)),
                )),
            }));
        } else {
            lines.extend(data.params.iter().map(|vreg| match self.values.get(vreg) {
                Some(&value) => self.func.line(Some(value), Loc::default(), "Param"),
                None => self.func.line(None, Loc::default(), &format!("{} = Param", self.name(*vreg))),
            }));
            let args = Vec::from_iter(data.args.iter().map(|&vreg| self.name(vreg))).join(" ");
            let with_args = |to: &String| if args.is_empty() { to.clone() } else { format!("{to}({args})") };
            let edges = Vec::from_iter(successors.iter().map(with_args));
            let insts = self.mir.insts[data.insts.clone()].iter();
            lines.extend(insts.filter_map(|inst| self.inst(inst, &self.virtual_operands(inst), &edges)));
        }
        Paragraph { label: format!("m{block}"), successors, cold: data.cold, lines }
    }

    fn name(&self, vreg: VReg) -> String {
        self.values.get(&vreg).map_or_else(|| format!("t{}", vreg.vreg()), |&value| self.func.value_name(value))
    }

    /// A register that is both read and written shows as `before:after`.
    fn virtual_operands(&self, inst: &Inst<T>) -> Vec<String> {
        let operands = self.mir.operands_of(inst);
        let name = |operand: &regalloc2::Operand| match (operand.kind(), operand.constraint()) {
            (OperandKind::Def, OperandConstraint::Reuse(input)) => {
                format!("{}:{}", self.name(operands[input].vreg()), self.name(operand.vreg()))
            }
            _ => self.name(operand.vreg()),
        };
        operands.iter().map(name).collect()
    }

    fn inst(&self, inst: &Inst<T>, operands: &[String], edges: &[String]) -> Option<Line> {
        let list = operands.join(", ");
        let text = match &inst.kind {
            Kind::Target(inst) => T::describe(inst, operands),
            Kind::Removed => return None,
            Kind::Entry => format!("Entry {list}"),
            Kind::Prologue => format!("Prologue {list}"),
            Kind::Rename => format!("Rename {list}"),
            Kind::Move => format!("Move {list}"),
            Kind::KeepAlive => format!("KeepAlive {list}"),
            Kind::Statement => "Statement".to_owned(),
            Kind::NilCheck => format!("NilCheck {list}"),
            Kind::SlotStart(slot) => format!("SlotStart {slot}"),
            Kind::SlotUse(slot) => format!("KeepAlive {slot}"),
            Kind::Spill(slot) => format!("Spill {list}, {slot}"),
            Kind::Reload(slot) => format!("Reload {slot}, {list}"),
            Kind::Call(CallTarget::Symbol(sym), _) => format!("CALL {sym:?}(SB) {list}"),
            Kind::Call(CallTarget::Closure, _) => format!("CALL closure {list}"),
            Kind::Call(CallTarget::Register, _) => format!("CALL {list}"),
            Kind::Jump => "JMP".to_owned(),
            &Kind::Branch(cond) => T::describe_branch(cond, operands),
            Kind::Table(_) => format!("Table {list}"),
            Kind::Recoverable => "Recoverable".to_owned(),
            Kind::Return => format!("RET {list}"),
            Kind::Trap => "Unreachable".to_owned(),
        };
        let leaves = matches!(inst.kind, Kind::Jump | Kind::Branch(_) | Kind::Table(_) | Kind::Recoverable);
        let text = if leaves { format!("{text} → {}", edges.join(" ")) } else { text };
        Some(self.func.line(inst.origin.expand(), inst.loc, text.trim_end()))
    }
}

fn place<T: Target>(allocation: Allocation) -> String {
    match (allocation.as_reg(), allocation.as_stack()) {
        (Some(reg), _) => T::register_name(reg),
        (_, Some(slot)) => format!("spill{}(SP)", slot.index()),
        _ => "_".to_owned(),
    }
}
