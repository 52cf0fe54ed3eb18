//! Selects the code at the edges of the calling convention: entry, calls and returns.

use ir::{Abi, Callee, Function, Op, Shape, Ty, Value};
use regalloc2::{Operand, VReg};
use smallvec::SmallVec;
use types::Type;

use crate::mir::{Area, CallTarget, Contents, Kind, Slot};
use crate::{Assignment, Location, Passing, Selector, Target};

type Operands = SmallVec<[Operand; 12]>;
/// The registers in which a [`Passing::Spread`] arrives, each with its type and its offset in the value.
type Parts = SmallVec<[(VReg, Ty, i32); 1]>;

impl<T: Target> Selector<'_, T> {
    pub(crate) fn make_param_slots(&mut self) {
        for (&param, &passing) in self.func[Function::ENTRY].params.iter().zip(&self.signature.params) {
            if let Passing::Memory { ty, offset } | Passing::Spread { ty, spill: offset, .. } = passing {
                self.slots[param] = Some(self.new_slot(Contents::Variable(ty), Some(offset), false));
            }
        }
    }

    /// The type of a tuple's element, if it is a call's result that comes in memory.
    pub(crate) fn memory_result(&self, tuple: Value, index: u32) -> Option<Type> {
        let Op::Call { sig, .. } = self.func[tuple].op else { return None };
        Shape::in_memory(&sig.signature()?.results).nth(index as usize)?
    }

    pub(crate) fn select_entry(&mut self) {
        let context = self.target.registers().context;
        let mut operands: Operands = self.context.iter().map(|&vreg| Operand::reg_fixed_def(vreg, context)).collect();
        let mut spread = Vec::new();
        for (&param, &passing) in self.func[Function::ENTRY].params.iter().zip(&self.signature.params) {
            let (reg, ty, offset) = match passing {
                Passing::Spread { .. } if let Some(slot) = self.slots[param].filter(|_| self.is_used(param)) => {
                    spread.push((slot, self.receive(passing, &mut operands)));
                    continue;
                }
                Passing::Register { reg, ty, spill } if self.is_needed(param) => (Some(reg), ty, spill),
                Passing::Stack { ty, offset } if self.is_needed(param) => (None, ty, offset),
                _ => continue,
            };
            let (vreg, home) = (self.output(param), self.new_slot(Contents::Scalar(ty), Some(offset), false));
            let data = &mut self.mir.vregs[vreg.vreg()];
            (data.home, data.starts_at_home) = (Some(home), reg.is_none());
            operands.extend(reg.map(|reg| Operand::reg_fixed_def(vreg, reg)));
        }
        self.push_kind(Kind::Entry, &operands);
        spread.into_iter().for_each(|(slot, parts)| self.gather(slot, parts));
        for slot in self.mir.slots.keys() {
            if let (true, Contents::Variable(ty)) = (self.mir.slots[slot].pinned, self.mir.slots[slot].contents) {
                T::zero(self, Location::Frame(Area::Slot(slot), 0), ty);
            }
        }
    }

    pub(crate) fn select_prologue(&mut self) {
        let registers = self.target.registers();
        let mut operands =
            Operands::from_iter(registers.scratch.map(|reg| Operand::reg_fixed_def(self.temp(Ty::I64), reg)));
        for (&param, &passing) in self.func[Function::ENTRY].params.iter().zip(&self.signature.params) {
            if let Passing::Register { reg, .. } = passing {
                operands.push(Operand::reg_fixed_use(self.output(param), reg));
            }
        }
        if self.func.attrs.has_context {
            let context = *self.context.get_or_insert_with(|| self.mir.new_vreg(Ty::Ptr));
            operands.push(Operand::reg_fixed_use(context, registers.context));
        }
        self.push_kind(Kind::Prologue, &operands);
    }

    pub(crate) fn select_return(&mut self, results: &[Value]) {
        let operands = self.pass(results, &self.signature.results, Area::Incoming);
        self.push_kind(Kind::Return, &operands);
    }

    pub(crate) fn select_call(&mut self, callee: Callee, sig: Type, args: &[Value]) -> Result<(), String> {
        let (target, abi) = match callee {
            Callee::Static(sym) | Callee::Borrowing(sym) | Callee::KnownClosure(sym) => {
                (CallTarget::Symbol(sym), sym.abi())
            }
            Callee::Closure => (CallTarget::Closure, Abi::Internal),
            Callee::Code | Callee::Method(..) => (CallTarget::Register, Abi::Internal),
            Callee::Helper(helper) => return Err(format!("the call of {} has not been lowered", helper.name())),
        };
        let registers = self.target.registers();
        let assignment = Assignment::new(registers, abi, sig.signature().ok_or("a call has no function type")?)?;
        self.mir.outgoing = self.mir.outgoing.max(assignment.size);

        let (leading, args) = args.split_at(callee.leading_operands());
        let mut operands = self.pass(args, &assignment.params, Area::Outgoing);
        if let Some(&first) = leading.first() {
            let first = self.reg(first);
            let is_code = callee == Callee::Code;
            let operand =
                if is_code { Operand::reg_use(first) } else { Operand::reg_fixed_use(first, registers.context) };
            operands.insert(0, operand);
        }
        let results = self.results().map(|(index, value)| (assignment.results[index as usize], value));
        let results: SmallVec<[_; 4]> = results.collect();
        let mut spread = Vec::new();
        for &(passing, value) in &results {
            match (passing, self.slots[value]) {
                (Passing::Register { reg, .. }, _) if self.is_needed(value) => {
                    operands.push(Operand::reg_fixed_def(self.output(value), reg))
                }
                (Passing::Spread { .. }, Some(slot)) => spread.push((slot, self.receive(passing, &mut operands))),
                _ => {}
            }
        }
        self.push_kind(Kind::Call(target, abi), &operands);
        for (slot, parts) in spread {
            self.push_kind(Kind::SlotStart(slot), &[]);
            self.gather(slot, parts);
        }

        let outgoing = |offset: u32| Location::Frame(Area::Outgoing, offset as i32);
        for (passing, value) in results {
            match (passing, self.slots[value]) {
                (Passing::Stack { ty, offset }, _) if self.is_needed(value) => {
                    let to = self.output(value);
                    T::load(self, to, ty, outgoing(offset));
                }
                (Passing::Memory { ty, offset }, Some(slot)) => {
                    self.push_kind(Kind::SlotStart(slot), &[]);
                    T::copy(self, Location::Frame(Area::Slot(slot), 0), outgoing(offset), ty);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Writes the values that go on the stack, and gives the operands for those that go in registers.
    fn pass(&mut self, values: &[Value], passings: &[Passing], area: Area) -> Operands {
        for (&value, &passing) in values.iter().zip(passings) {
            match passing {
                Passing::Register { .. } | Passing::Spread { .. } => {}
                Passing::Stack { offset, .. } => T::store(self, Location::Frame(area, offset as i32), value),
                Passing::Memory { ty, offset } => {
                    T::copy(self, Location::Frame(area, offset as i32), Location::At(value, 0), ty);
                }
            }
        }
        let mut operands = Operands::new();
        for (&value, &passing) in values.iter().zip(passings) {
            match passing {
                Passing::Register { reg, .. } => operands.push(Operand::reg_fixed_use(self.reg(value), reg)),
                Passing::Spread { spill, .. } => {
                    for (reg, ty, offset) in passing.registers() {
                        let part = self.temp(ty);
                        T::load(self, part, ty, Location::At(value, (offset - spill) as i32));
                        operands.push(Operand::reg_fixed_use(part, reg));
                    }
                }
                Passing::Stack { .. } | Passing::Memory { .. } => {}
            }
        }
        operands
    }

    fn receive(&mut self, passing: Passing, operands: &mut Operands) -> Parts {
        let start = if let Passing::Spread { spill, .. } = passing { spill } else { 0 };
        let define = |(reg, ty, offset): (_, Ty, u32)| {
            let part = self.temp(ty);
            operands.push(Operand::reg_fixed_def(part, reg));
            (part, ty, (offset - start) as i32)
        };
        passing.registers().into_iter().map(define).collect()
    }

    fn gather(&mut self, slot: Slot, parts: Parts) {
        for (part, ty, offset) in parts {
            T::store_register(self, Location::Frame(Area::Slot(slot), offset), part, ty);
        }
    }
}
