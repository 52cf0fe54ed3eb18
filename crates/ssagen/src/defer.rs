//! `defer`.
//!
//! The results of a function that defers live in memory, because the runtime may resume it after a recovered panic
//! with every register lost.

use base::{HashSet, Pos};
use ir::{Block, Callee, Cond, Edge, ExitKind, Helper, Op, Ty, Value, Var};
use tree::{Builtin, Expr, ExprKind, Label, Stmt, StmtKind};
use types::{Basic, Type};

use crate::Builder;
use crate::place::Place;

/// Open-coded defers have one bit each in a byte, and are repeated at every return.
const MAX_OPEN_DEFERS: usize = 8;
const MAX_OPEN_CALLS: usize = 32;
/// A record in the frame is in every stack map, so later defers get theirs from the runtime, like those in a loop.
const MAX_FRAME_RECORDS: usize = 64;

pub(crate) enum Defers {
    None,
    /// The function makes the deferred calls itself; the runtime only when it panics.
    Open {
        bits_slot: Value,
        closure_slots: Value,
        bits: Var,
        closures: Vec<Var>,
    },
    /// The runtime keeps a list, which the block runs before it returns.
    Listed {
        exit: Block,
        repeated: HashSet<*const Expr>,
    },
}

#[derive(Default)]
struct Survey {
    defers: Vec<*const Expr>,
    /// The deferred functions of the statements that may run more than once.
    repeated: HashSet<*const Expr>,
    /// The body of a range over a function defers in this frame.
    lends_frame: bool,
    returns: usize,
    /// For each label seen so far, how many defers came before it.
    labels: base::HashMap<Label, usize>,
}

impl Survey {
    fn repeat_from(&mut self, first: usize) {
        self.repeated.extend(&self.defers[first..]);
    }

    fn visit(&mut self, stmts: &[Stmt]) {
        let lends = |e: &Expr| matches!(e.kind, ExprKind::Builtin(Builtin::DeferFrame, _));
        for stmt in stmts {
            let before = self.defers.len();
            match &stmt.kind {
                StmtKind::Defer { func, frame: None } => self.defers.push(func),
                StmtKind::Declare(_, Some(value)) => self.lends_frame |= lends(value),
                StmtKind::Assign(_, values) => self.lends_frame |= values.iter().any(lends),
                StmtKind::Return(_) => self.returns += 1,
                StmtKind::Label(label) => _ = self.labels.insert(*label, before),
                StmtKind::Goto(label) => self.repeat_from(self.labels.get(label).copied().unwrap_or(before)),
                StmtKind::Loop { body, .. } | StmtKind::Range { body, .. } => {
                    self.visit(body);
                    self.repeat_from(before);
                }
                _ => stmt.for_each_body(|body| self.visit(body)),
            }
        }
    }
}

impl<'a> Builder<'a> {
    fn pinned(&mut self, ty: Type) -> Value {
        self.at_entry(|this| this.c.emit(Op::Slot { ty, pinned: true }, Ty::Ptr, &[]))
    }

    /// If the body defers, declares the results, ends the entry block and returns true.
    pub(crate) fn plan_defers(&mut self, body: &[Stmt], end: Pos) -> bool {
        let mut survey = Survey::default();
        survey.visit(body);
        let count = survey.defers.len();
        survey.repeat_from(count.min(MAX_FRAME_RECORDS));
        if count == 0 && !survey.lends_frame {
            return false;
        }

        // Each result's slot, and whether it holds only the result's address.
        let mut slots = Vec::new();
        for &id in self.results {
            let indirect = self.locals[id.0 as usize].address_taken;
            let slot = self.pinned(if indirect { Basic::UnsafePointer.ty() } else { self.local_type(id) });
            let address = if indirect { self.allocate_local(id) } else { slot };
            if indirect {
                self.c.store(slot, 0, address);
            }
            self.bind_address(id, address);
            slots.push((slot, indirect));
        }

        let (start, exit) = (self.c.new_block(), self.c.new_block());
        let open = survey.repeated.is_empty()
            && !survey.lends_frame
            && !self.c.func.attrs.unoptimized
            && count <= MAX_OPEN_DEFERS
            && count * survey.returns <= MAX_OPEN_CALLS;
        let mut operands = Vec::new();
        self.defers = if open {
            operands = vec![self.pinned(Basic::Uint8.ty()), self.pinned(Basic::UnsafePointer.ty().array(count as u64))];
            self.c.func[exit].cold = true;
            let none = self.c.int(Ty::I8, 0);
            Defers::Open {
                bits_slot: operands[0],
                closure_slots: operands[1],
                bits: self.var_of(none),
                closures: Vec::new(),
            }
        } else {
            Defers::Listed { exit, repeated: survey.repeated }
        };
        self.c.exit(ExitKind::Recoverable, &operands, [Edge::new(start, &[]), Edge::new(exit, &[])]);

        self.c.block = exit;
        let begin = std::mem::replace(&mut self.c.loc.pos, end);
        self.helper(Helper::DeferReturn, &[], &[]);
        let place = |(slot, indirect)| Place::Memory(if indirect { self.c.load(Ty::Ptr, slot, 0) } else { slot }, 0);
        let places: Vec<_> = slots.into_iter().map(place).collect();
        self.return_places(&places);
        self.c.block = start;
        self.c.loc.pos = begin;
        true
    }

    pub(crate) fn defer(&mut self, func: &'a Expr, frame: Option<&'a Expr>) {
        if let Some(frame) = frame {
            let (closure, frame) = (self.lasting_closure(func), self.value(frame));
            self.helper(Helper::DeferAt, &[closure, frame[0], frame[1]], &[]);
            return;
        }
        match self.defers {
            Defers::Open { bits_slot, closure_slots, bits, ref closures } => {
                let index = closures.len();
                let closure = self.value(func)[0];
                let var = self.at_entry(|this| {
                    let nil = this.c.nil();
                    this.var_of(nil)
                });
                self.set(var, closure);
                self.c.store(closure_slots, 8 * index as i32, closure);
                self.update_bits(bits_slot, bits, Op::Or, 1 << index);
                if let Defers::Open { closures, .. } = &mut self.defers {
                    closures.push(var);
                }
            }
            Defers::Listed { ref repeated, .. } if repeated.contains(&std::ptr::from_ref(func)) => {
                let closure = self.lasting_closure(func);
                self.helper(Helper::Defer, &[closure], &[]);
            }
            _ => {
                let closure = self.value(func)[0];
                let ty = self.world.named_type("runtime", "_defer");
                let field = ty.fields().iter().position(|field| field.ident.name == "fn");
                let record = self.pinned(ty);
                self.c.store(record, ty.field_offset(field.expect("a defer record has a function")) as i32, closure);
                self.helper(Helper::DeferStack, &[record], &[]);
            }
        }
    }

    fn update_bits(&mut self, slot: Value, bits: Var, op: Op, mask: i64) {
        let old = self.get(bits);
        let new = self.c.binary_imm(op, old, mask);
        self.set(bits, new);
        self.c.store(slot, 0, new);
    }

    /// Runs the deferred calls at a return. Returns false if that has ended the block.
    pub(crate) fn run_defers(&mut self) -> bool {
        match self.defers {
            Defers::None => {}
            Defers::Listed { exit, .. } => {
                self.c.jump(exit, &[]);
                return false;
            }
            // No jump goes back over a defer, so those that come later in the source have not run.
            Defers::Open { bits_slot, bits, ref closures, .. } => {
                for (index, closure) in closures.clone().into_iter().enumerate().rev() {
                    let all = self.get(bits);
                    let bit = self.c.binary_imm(Op::And, all, 1 << index);
                    let pending = self.c.cmp_imm(Cond::Ne, bit, 0);
                    self.when(pending, |this| {
                        this.update_bits(bits_slot, bits, Op::And, !(1 << index));
                        let closure = this.get(closure);
                        this.c.call_scalars(Callee::Closure, &[closure], &[]);
                    });
                }
            }
        }
        true
    }
}
