//! Range statements.
//!
//! The body of a range over a function becomes a closure. A state variable catches an iterator that calls it at the
//! wrong time. To jump out, the body records which of its exits it took and returns false; the jump is made once the
//! iterator has returned.

use base::{Name, Pos};
use syntax::ast;
use tree::{BinaryOp, Builtin, Const, Expr, ExprKind, StmtKind};
use types::{Basic, Kind, Type};

use crate::builder::{Builder, core, has_call, signature, tuple};
use crate::control::{Exit, FRESH_LOOP_VARIABLES, Target};
use crate::func::Purpose;
use crate::variables::Var;

/// The values of `internal/abi.RF_State`.
#[derive(Clone, Copy)]
enum State {
    Done,
    Ready,
    Running,
    Exhausted,
    PanicRecovered,
}

/// The variables are the enclosing function's.
pub(crate) struct RangeBody {
    state: Var,
    /// Where the loop's own `break` leads, which needs no record.
    end: Target,
    /// Holds one more than the index of the exit that was taken.
    taken: Option<Var>,
    exits: Vec<Exit>,
    /// For `defer`. Only the outermost of nested bodies has one.
    defer_frame: Option<Var>,
}

impl Builder<'_> {
    pub(crate) fn range_stmt(&mut self, stmt: &ast::Range, name: Option<Name>, pos: Pos) {
        let mut operand = self.expr(&stmt.operand);
        let ty = self.type_of(&operand);
        let int = Basic::Int.ty();
        let container = core(ty).pointee().map_or(core(ty), core);
        let yields = match *container.kind() {
            Kind::Func(_) => return self.breakable(name, stmt.body.close, |this| this.range_func(stmt, operand, pos)),
            Kind::Array(elem, _) | Kind::Slice(elem) => vec![int, elem],
            Kind::Basic(Basic::String) => vec![int, Basic::Int32.ty()],
            Kind::Map(key, elem) => vec![key, elem],
            Kind::Chan(_, elem) => vec![elem],
            _ => vec![ty],
        };
        if let Kind::Array(_, len) = *container.kind()
            && stmt.value.is_none()
            && !has_call(&operand)
            && !matches!(ty.kind(), Kind::Param(_))
        {
            operand = self.int(len.into(), operand.pos);
        }

        let fresh = stmt.define && self.version >= FRESH_LOOP_VARIABLES;
        for target in targets(stmt).into_iter().flatten().filter(|_| stmt.define && !fresh) {
            let var = self.new_var(target.id);
            self.declare(var, None, target.pos);
        }
        let mark = self.variables.mark();
        self.variables.begin_repeating();
        self.breakable(name, stmt.body.close, |this| {
            let vars = Vec::from_iter(targets(stmt).into_iter().zip(yields).map(|(target, ty)| {
                target.map(|target| if fresh { this.new_var(target.id) } else { this.temp(ty, target.pos) })
            }));
            let body = this.collect(|this| {
                if !fresh {
                    this.assign_targets(stmt, &vars);
                }
                this.loop_body(&stmt.body);
            });
            let [key, value] = [0, 1].map(|index| Some(this.local((*vars.get(index)?)?)));
            this.emit(pos, StmtKind::Range { key, value, operand, body });
        });
        self.variables.end_repeating(mark);
    }

    /// Assigns an iteration's values to targets that outlive it.
    fn assign_targets(&mut self, stmt: &ast::Range, vars: &[Option<Var>]) {
        let (places, values): (Vec<_>, _) = (targets(stmt).into_iter().zip(vars))
            .filter_map(|(target, &var)| Some((self.place(target?), self.read(var?, stmt.pos))))
            .unzip();
        if !places.is_empty() {
            self.assign(places, values, stmt.pos);
        }
    }

    fn range_func(&mut self, stmt: &ast::Range, iterator: Expr, pos: Pos) {
        let yield_type = signature(self.type_of(&iterator)).params[0];
        let ready = self.int(State::Ready as i128, pos);
        let state = self.save(ready);
        let end = self.breakables.last().expect("the loop is breakable").end;

        self.begin_closure(Purpose::RangeBody, pos, stmt.body.close);
        self.frame().range_body = Some(RangeBody { state, end, taken: None, exits: Vec::new(), defer_frame: None });
        let params =
            Vec::from_iter(targets(stmt).into_iter().zip(&signature(yield_type).params).map(|(target, &ty)| {
                target
                    .filter(|_| stmt.define)
                    .map(|target| self.new_var(target.id))
                    .unwrap_or_else(|| self.temp(ty, pos))
            }));
        self.add_params(&params);
        let result = self.temp(signature(yield_type).results[0], pos);
        self.add_results(vec![result]);

        let current = self.read(state, pos);
        let before = self.save(current);
        self.store(state, State::Running as i128, pos);
        let misused = self.compare(before, BinaryOp::Ne, State::Ready as i128, pos);
        self.emit_if(misused, |this| {
            let before = this.read(before, pos);
            this.panic_range_state(before);
        });
        if !stmt.define {
            self.assign_targets(stmt, &Vec::from_iter(params.into_iter().map(Some)));
        }
        self.loop_body(&stmt.body);
        self.end_iteration(state, State::Ready, stmt.body.close);
        let body = self.frame().range_body.take().expect("it was set above");
        let closure = self.end_closure(core(yield_type));

        if let Some(taken) = body.taken {
            self.declare(taken, None, pos);
        }
        if let Some(frame) = body.defer_frame {
            let value = self.node(Type::any(), pos, ExprKind::Builtin(Builtin::DeferFrame, Vec::new()));
            self.declare(frame, Some(value), pos);
        }
        let closure = self.convert(closure, yield_type);
        let call = self.node(tuple(Vec::new()), pos, ExprKind::Call(iterator.into(), vec![closure]));
        self.emit(pos, StmtKind::Expr(call));
        self.after_iterator(&body, stmt.body.close);
    }

    fn after_iterator(&mut self, body: &RangeBody, pos: Pos) {
        let recovered = self.compare(body.state, BinaryOp::Eq, State::Running as i128, pos);
        self.emit_if(recovered, |this| {
            let state = this.int(State::PanicRecovered as i128, pos);
            this.panic_range_state(state);
        });
        self.store(body.state, State::Exhausted as i128, pos);
        let Some(taken) = body.taken else { return };
        for (&exit, number) in body.exits.iter().zip(1..) {
            let chosen = self.compare(taken, BinaryOp::Eq, number, pos);
            self.emit_if(chosen, |this| this.leave(exit, pos));
        }
    }

    pub(crate) fn leave_range_body(&mut self, exit: Exit, pos: Pos) {
        let mut body = self.frame().range_body.take().expect("only the body of a range can be jumped out of");
        if exit != Exit::Jump(body.end) {
            let index = body.exits.iter().position(|&known| known == exit).unwrap_or_else(|| {
                body.exits.push(exit);
                body.exits.len() - 1
            });
            let outer = self.frames.len() - 2;
            let taken =
                *body.taken.get_or_insert_with(|| self.new_var_at(outer, Name::default(), Basic::Int.ty(), pos));
            self.store(taken, index as i128 + 1, pos);
        }
        self.end_iteration(body.state, State::Done, pos);
        self.frame().range_body = Some(body);
    }

    /// What a `defer` statement here needs to reach its function's frame, if it is in the body of a range.
    pub(crate) fn defer_frame(&mut self, pos: Pos) -> Option<Expr> {
        let depth = self.source_func_depth();
        let known = self.frames.get(depth + 1)?.range_body.as_ref()?.defer_frame;
        let var = known.unwrap_or_else(|| self.new_var_at(depth, Name::default(), Type::any(), pos));
        self.frames[depth + 1].range_body.as_mut()?.defer_frame = Some(var);
        Some(self.read(var, pos))
    }

    fn end_iteration(&mut self, state: Var, next: State, pos: Pos) {
        self.store(state, next as i128, pos);
        let result = self.frame().results[0];
        let more = Expr { kind: ExprKind::Const(Const::Bool(matches!(next, State::Ready))), ..self.read(result, pos) };
        self.emit(pos, StmtKind::Return(vec![more]));
    }

    fn store(&mut self, var: Var, value: i128, pos: Pos) {
        let (place, value) = (self.read(var, pos), self.int(value, pos));
        self.assign(vec![Some(place)], vec![value], pos);
    }

    fn compare(&mut self, var: Var, op: BinaryOp, value: i128, pos: Pos) -> Expr {
        let (left, right) = (self.read(var, pos), self.int(value, pos));
        self.test(op, left, right)
    }

    fn panic_range_state(&mut self, state: Expr) {
        let call = self.node(tuple(Vec::new()), state.pos, ExprKind::Builtin(Builtin::PanicRangeState, vec![state]));
        self.emit(call.pos, StmtKind::Expr(call));
    }
}

/// The key and the value, unless they are absent or blank.
fn targets(stmt: &ast::Range) -> [Option<&ast::Expr>; 2] {
    [&stmt.key, &stmt.value].map(|target| target.as_ref().filter(|target| !target.is_blank()))
}
