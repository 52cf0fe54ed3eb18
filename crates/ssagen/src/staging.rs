//! Lets a slice that is built by `append` start in the frame even though it escapes.
//!
//! While only its variable refers to the array, nobody can tell where that is. So the array moves to the heap just before
//! any statement that *hands the slice over*: one that does more than append to it, index it or take its length.

use base::HashMap;
use ir::{Cond, Helper, Op, Origin, Ty, Value};
use tree::{Builtin, Comm, Expr, ExprKind, LocalId, Stmt, StmtKind};
use types::Kind;

use crate::append::{FIRST_BUFFER, FirstBuffer};
use crate::{Builder, elem_of};

/// Each costs a test and a call.
const MAX_HANDOVERS: usize = 4;
/// The buffer of a slice that is never handed over, so that nothing can see its capacity.
const PRIVATE_BUFFER: u64 = 256;

#[derive(Default)]
pub(crate) struct Staging {
    buffers: HashMap<LocalId, FirstBuffer>,
    /// The variable of each append that may start in its buffer, by the address of the first argument.
    appends: HashMap<*const Expr, LocalId>,
    handovers: HashMap<*const Stmt, Vec<LocalId>>,
}

#[derive(Default)]
struct Uses {
    appends: Vec<*const Expr>,
    /// Two for an append in a loop. A slice that grows only once has nothing to gain.
    growth: usize,
    handovers: Vec<*const Stmt>,
    /// It is handed over where no statement begins.
    is_unfit: bool,
}

struct Survey<'a> {
    candidates: HashMap<LocalId, Uses>,
    results: &'a [LocalId],
    in_loop: bool,
}

impl Survey<'_> {
    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            let mut handed = Vec::new();
            let append = own_append(stmt);
            match append {
                Some((_, args)) => args[1..].iter().for_each(|arg| handed_over(arg, false, &mut handed)),
                None => read_by(stmt, self.results, &mut handed),
            }
            if let Some((id, args)) = append.filter(|(id, _)| !handed.contains(id))
                && let Some(uses) = self.candidates.get_mut(&id)
            {
                uses.appends.push(&args[0]);
                uses.growth += 1 + usize::from(self.in_loop);
            }
            for id in handed {
                let Some(uses) = self.candidates.get_mut(&id) else { continue };
                uses.is_unfit |= matches!(stmt.kind, StmtKind::Loop { .. });
                if uses.handovers.last() != Some(&std::ptr::from_ref(stmt)) {
                    uses.handovers.push(stmt);
                }
            }
            let outer = self.in_loop;
            self.in_loop |= matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::Range { .. });
            stmt.for_each_body(|body| self.stmts(body));
            self.in_loop = outer;
        }
    }
}

/// The variable and the arguments of `s = append(s, ...)`.
pub(crate) fn own_append(stmt: &Stmt) -> Option<(LocalId, &[Expr])> {
    let StmtKind::Assign(targets, values) = &stmt.kind else { return None };
    let ([target], [value]) = (&targets[..], &values[..]) else { return None };
    let ExprKind::Builtin(Builtin::Append | Builtin::AppendSlice, args) = &value.kind else { return None };
    match (&target.kind, &args[0].kind) {
        (&ExprKind::Local(id), &ExprKind::Local(source)) if id == source => Some((id, args)),
        _ => None,
    }
}

/// Adds the variables that the statement itself hands over, leaving out its bodies.
fn read_by(stmt: &Stmt, results: &[LocalId], found: &mut Vec<LocalId>) {
    let mut read = |e: &Expr| handed_over(e, false, found);
    let is_read = |target: &&Expr| !matches!(target.kind, ExprKind::Local(_));
    match &stmt.kind {
        StmtKind::Return(values) if values.is_empty() => found.extend(results),
        StmtKind::Return(values) => values.iter().for_each(read),
        StmtKind::Declare(_, e) | StmtKind::Loop { cond: e, .. } => e.iter().for_each(read),
        StmtKind::Expr(e)
        | StmtKind::Go(e)
        | StmtKind::If { cond: e, .. }
        | StmtKind::TypeSwitch { operand: e, .. } => read(e),
        // The loop may hold on to the address of an array.
        StmtKind::Range { operand, .. } => handed_over(operand, true, found),
        StmtKind::Assign(targets, values) => targets.iter().filter(is_read).chain(values).for_each(read),
        StmtKind::AssignTuple(targets, value) => targets.iter().filter(is_read).chain([value]).for_each(read),
        StmtKind::AssignOp(_, x, y) | StmtKind::Send(x, y) => [x, y].into_iter().for_each(read),
        StmtKind::Switch { tag, cases, .. } => cases.iter().flat_map(|case| &case.values).chain([tag]).for_each(read),
        StmtKind::Select { cases, .. } => cases.iter().for_each(|case| {
            read(&case.channel);
            if let Comm::Send(value) = &case.comm {
                read(value);
            }
        }),
        StmtKind::Defer { func, frame } => frame.iter().chain([func]).for_each(read),
        StmtKind::Label(_) | StmtKind::Goto(_) => {}
    }
}

/// With `addressed`, the expression may give the address of an element, so indexing hands over too.
pub(crate) fn handed_over(e: &Expr, mut addressed: bool, found: &mut Vec<LocalId>) {
    let is_local = |e: &Expr| matches!(e.kind, ExprKind::Local(_));
    match &e.kind {
        &ExprKind::Local(id) => found.push(id),
        ExprKind::Closure { captures, .. } => found.extend(captures),
        ExprKind::Builtin(Builtin::Len, args) if is_local(&args[0]) => return,
        ExprKind::Index(whole, index) if is_local(whole) && !addressed => return handed_over(index, false, found),
        ExprKind::AddrOf(_) | ExprKind::Slice { .. } => addressed = true,
        ExprKind::Seq(stmts, _) => read_within(stmts, found),
        _ => {}
    }
    e.for_each_operand(|operand| handed_over(operand, addressed, found));
}

pub(crate) fn read_within(stmts: &[Stmt], found: &mut Vec<LocalId>) {
    for stmt in stmts {
        read_by(stmt, &[], found);
        stmt.for_each_body(|body| read_within(body, found));
    }
}

impl Builder<'_> {
    /// `defers` says that a recovered panic may return the results at any point.
    pub(crate) fn plan_staging(&mut self, body: &[Stmt], defers: bool) {
        let attrs = self.c.func.attrs;
        if attrs.unoptimized || attrs.runtime || attrs.pragmas.nosplit || attrs.pragmas.cgo_unsafe_args {
            return;
        }
        let is_candidate = |&id: &LocalId| {
            matches!(self.local_type(id).under(), Kind::Slice(elem) if (1..=FIRST_BUFFER / 2).contains(&elem.size()))
                && !self.lives_in_memory(id)
                && !(defers && self.results.contains(&id))
        };
        let ids = Vec::from_iter((0..self.locals.len() as u32).map(LocalId).filter(is_candidate));
        if ids.is_empty() {
            return;
        }
        let candidates = ids.iter().map(|&id| (id, Uses::default())).collect();
        let mut survey = Survey { candidates, results: self.results, in_loop: false };
        survey.stmts(body);
        for id in ids {
            let uses = &survey.candidates[&id];
            if uses.is_unfit || uses.growth < 2 || uses.handovers.len() > MAX_HANDOVERS {
                continue;
            }
            let elem = elem_of(self.local_type(id));
            let is_private = uses.handovers.is_empty() && !self.results.contains(&id);
            let Some(mut buffer) = self.first_buffer(elem, if is_private { PRIVATE_BUFFER } else { FIRST_BUFFER })
            else {
                return;
            };
            let ty = elem.array(FIRST_BUFFER / elem.size());
            let staging = |this: &mut Self| this.c.emit(Op::New { ty, origin: Origin::Frame }, Ty::Ptr, &[]);
            buffer.staging = (!uses.handovers.is_empty()).then(|| self.at_entry(staging));
            self.staging.buffers.insert(id, buffer);
            self.staging.appends.extend(uses.appends.iter().map(|&append| (append, id)));
            uses.handovers.iter().for_each(|&stmt| self.staging.handovers.entry(stmt).or_default().push(id));
        }
    }

    /// The buffer of the variable that is the first argument of an append.
    pub(crate) fn staged_buffer(&self, slice: &Expr) -> Option<FirstBuffer> {
        self.staging.appends.get(&std::ptr::from_ref(slice)).map(|id| self.staging.buffers[id])
    }

    /// Moves to the heap the arrays of the slices that the statement hands over.
    pub(crate) fn hand_over(&mut self, stmt: &Stmt) {
        if self.staging.handovers.is_empty() {
            return;
        }
        for id in self.staging.handovers.remove(&std::ptr::from_ref(stmt)).unwrap_or_default() {
            let FirstBuffer { scratch, staging: Some(staging), .. } = self.staging.buffers[&id] else { continue };
            let escapes = self.c.cmp_imm(Cond::Eq, scratch, 0);
            self.when(escapes, |this| this.move_to_heap(id, staging));
        }
    }

    fn move_to_heap(&mut self, id: LocalId, staging: Value) {
        let (ty, place) = (self.local_type(id), self.local_place(id));
        let (elem, slice) = (elem_of(ty), self.read(ty, &place));
        let is_staged = self.c.cmp(Cond::Eq, slice[0], staging);
        self.when(is_staged, |this| {
            let (helper, described) = match elem.has_pointers() {
                true => (Helper::MovePointerSlice, this.c.descriptor(elem)),
                false => (Helper::MoveSlice, this.c.word(elem.size() as i64)),
            };
            let moved = this.helper(helper, &[described, slice[0], slice[1]], &[Ty::Ptr, Ty::I64, Ty::I64]);
            this.write(ty, &place, &[moved[0], slice[1], moved[2]]);
        });
    }
}
