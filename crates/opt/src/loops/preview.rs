//! Computes ahead of a loop what its first and last iterations will see, and tests what a faster form of it relies on.

use base::HashMap;
use ir::{Block, Cond, Cursor, Function, Op, Ty, Value, Values};

use super::progress::{Progress, Test};
use crate::alias::Region;

/// A loop whose counter goes further runs in its plain form.
const MAX_SPAN: i64 = i32::MAX as i64;

pub(super) struct Preview<'a> {
    pub c: Cursor<'a>,
    pub progress: &'a Progress<'a>,
    /// Where a failed test goes: it enters the loop as it was written.
    pub fallback: Block,
    firsts: HashMap<Value, Value>,
    /// The number of the last iteration, once the header's test has been looked at.
    pub last: Option<Value>,
}

/// The memory that some accesses with one base cover in the whole loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sweep {
    /// That of one of them, and its constant offset from the base.
    address: (Value, i64),
    pub region: Region,
}

impl Sweep {
    pub(super) fn of(func: &Function, access: Value, region: Region) -> Self {
        let is_source = matches!(func[access].op, Op::Move { .. }) && Region::written_by(func, access) != Some(region);
        let address = func[access].args[usize::from(is_source)];
        Self { address: (address, Region::new(func, address, 0, 0, Ty::Void).offset), region }
    }

    pub(super) fn address(&self) -> Value {
        self.address.0
    }

    /// Adds a sweep to a list, in which no two have one base. Gives its place.
    pub(super) fn add_to(self, sweeps: &mut Vec<Self>) -> usize {
        let place = sweeps.iter().position(|known| known.region.shares_base(&self.region)).unwrap_or(sweeps.len());
        sweeps.extend((place == sweeps.len()).then_some(self));
        let known = &mut sweeps[place].region;
        let (start, end) = (known.offset.min(self.region.offset), known.end().max(self.region.end()));
        (known.offset, known.size) = (start, end - start);
        place
    }
}

/// A value with a step, some iterations later.
pub(super) fn advance(c: &mut Cursor<'_>, start: Value, step: i64, iterations: Value) -> Value {
    let distance = c.binary_imm(Op::Mul, iterations, step);
    if c.ty(start) == Ty::Ptr {
        return c.binary(Op::PtrAdd, start, distance);
    }
    let distance = c.resize(distance, c.ty(start), true);
    c.binary(Op::Add, start, distance)
}

impl<'a> Preview<'a> {
    pub(super) fn new(func: &'a mut Function, progress: &'a Progress<'a>) -> Self {
        let (shape, fallback) = (progress.shape, func.new_block());
        func[fallback].exit = func[shape.preheader].exit.clone();
        let firsts = func[shape.header].params.iter().copied().zip(shape.starts.clone()).collect();
        Self { c: shape.cursor(func), progress, fallback, firsts, last: None }
    }

    pub(super) fn require(&mut self, condition: Value) {
        self.c.jump_unless(condition, self.fallback, &[]);
    }

    pub(super) fn require_that(&mut self, cond: Cond, x: Value, y: Value) {
        let holds = self.c.cmp(cond, x, y);
        self.require(holds);
    }

    /// A value in the first iteration. What guards its computation must have been required.
    pub(super) fn first(&mut self, value: Value) -> Value {
        if let Some(&known) = self.firsts.get(&value) {
            return known;
        }
        if !self.progress.shape.defined.contains(&value) {
            return value;
        }
        let ir::Inst { op, ty, args, loc } = self.c.func[value].clone();
        let args: Values = args.into_iter().map(|arg| self.first(arg)).collect();
        let copy = self.c.emit(op, ty, &args);
        self.c.func[copy].loc = loc;
        self.firsts.insert(value, copy);
        copy
    }

    /// Of a value with a step.
    pub(super) fn at_last(&mut self, value: Value) -> Value {
        let (first, last) = (self.first(value), self.last.expect("the loop has been counted"));
        advance(&mut self.c, first, self.progress.step(value).unwrap_or(0), last)
    }

    /// Requires that the loop runs at least `fewest` times, and that its counter reaches the limit without wrapping.
    pub(super) fn count(&mut self, Test { moving, limit, cond, step }: Test, fewest: i64) -> Value {
        let (start, limit) = (self.first(moving), self.first(limit));
        let (ty, (low, high)) = (self.c.ty(start), if step > 0 { (start, limit) } else { (limit, start) });
        let inclusive = i64::from(matches!(cond, Cond::Le | Cond::BelowEq));
        let span = self.c.binary(Op::Sub, high, low);
        let span = self.c.binary_imm(Op::Add, span, inclusive - 1);
        let span = self.c.resize(span, Ty::I64, false);
        // One comparison turns away both short and endless loops. It comes first, so that it is all that a short one pays.
        let (spare, most) = (self.c.binary_imm(Op::Add, span, (1 - fewest) * step.abs()), self.c.word(MAX_SPAN));
        self.require_that(Cond::Below, spare, most);
        self.require_that(cond, low, high);
        let overshoot = step.abs() - 1 + inclusive;
        if overshoot > 0 {
            let signed = matches!(cond, Cond::Lt | Cond::Le);
            let (lowest, within) = if signed { (-1 << (ty.bits() - 1), Cond::Le) } else { (0, Cond::BelowEq) };
            let edge = self.c.int(ty, if step > 0 { (!lowest) - overshoot } else { lowest + overshoot });
            if step > 0 { self.require_that(within, limit, edge) } else { self.require_that(within, edge, limit) }
        }
        let last = self.c.binary_imm(Op::UDiv, span, step.abs());
        *self.last.insert(last)
    }

    /// Requires that no narrow counter wraps before it is extended, even in the test that ends the loop.
    pub(super) fn forbid_wrapping(&mut self) {
        let (func, progress) = (&*self.c.func, self.progress);
        let is_extension = |&inst: &Value| {
            matches!(func[inst].op, Op::SignExtend | Op::ZeroExtend)
                && progress.step(inst).is_some_and(|step| step != 0)
        };
        for inst in Vec::from_iter(progress.shape.insts(func).filter(is_extension)) {
            let (signed, narrow) = (self.c.func[inst].op == Op::SignExtend, self.c.func[inst].args[0]);
            let is_tested = self.c.func[progress.shape.header].insts.contains(&inst);
            let iterations =
                self.c.binary_imm(Op::Add, self.last.expect("the loop has been counted"), is_tested.into());
            let first = self.first(narrow);
            let first = self.c.resize(first, Ty::I64, signed);
            let exact = advance(&mut self.c, first, progress.step(inst).unwrap_or(0), iterations);
            let wrapped = self.c.resize(exact, self.c.ty(narrow), signed);
            let wrapped = self.c.resize(wrapped, Ty::I64, signed);
            self.require_that(Cond::Eq, wrapped, exact);
        }
    }

    /// Where a sweep starts in the first iteration, as a number.
    pub(super) fn start(&mut self, sweep: &Sweep) -> Value {
        let address = self.first(sweep.address.0);
        let address = self.c.reinterpret(address, Ty::I64);
        self.c.binary_imm(Op::Add, address, sweep.region.offset - sweep.address.1)
    }

    /// Its lowest address, and its size.
    fn extent(&mut self, sweep: &Sweep) -> (Value, Value) {
        let (start, step) = (self.start(sweep), self.progress.step(sweep.address.0).unwrap_or(0));
        let (last, size) = (self.last.expect("the loop has been counted"), self.c.word(sweep.region.size));
        (advance(&mut self.c, start, step.min(0), last), advance(&mut self.c, size, step.abs(), last))
    }

    pub(super) fn require_apart(&mut self, a: &Sweep, b: &Sweep) {
        let ((a_start, a_size), (b_start, b_size)) = (self.extent(a), self.extent(b));
        // They overlap if b's last byte is less than both sizes above a's first.
        let reach = self.c.binary_imm(Op::Add, b_size, -1);
        let b_last = self.c.binary(Op::Add, b_start, reach);
        let (distance, both) = (self.c.binary(Op::Sub, b_last, a_start), self.c.binary(Op::Add, a_size, reach));
        self.require_that(Cond::BelowEq, both, distance);
    }
}
