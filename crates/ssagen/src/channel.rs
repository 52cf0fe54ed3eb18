//! Sends, receives and `select`.

use ir::{Block, Helper, Ty, Value};
use tree::{Comm, Expr, SelectCase, Stmt};
use types::{Basic, Type};

use crate::{Builder, Val, elem_of};

/// A case of a `select` whose operands have been evaluated.
struct Prepared {
    channel: Value,
    /// The value to send, the memory to receive into, or nil.
    buffer: Value,
    elem: Type,
    block: Block,
}

impl<'a> Builder<'a> {
    pub(crate) fn send(&mut self, channel: &'a Expr, value: &'a Expr) {
        self.prepare(channel);
        self.prepare(value);
        let (channel, sent) = (self.eval(channel)[0], self.eval(value));
        let buffer = self.copy_to_temporary(self.ty(value.ty), &sent);
        self.helper(Helper::ChanSend, &[channel, buffer], &[]);
    }

    pub(crate) fn receive(&mut self, channel: &'a Expr, with_ok: bool) -> Val {
        let elem = elem_of(self.ty(channel.ty));
        let operands = [self.value(channel)[0], self.temporary(elem)];
        let ok = match with_ok {
            true => self.helper(Helper::ChanReceiveOk, &operands, &[Ty::I8]),
            false => self.helper(Helper::ChanReceive, &operands, &[]),
        };
        self.load(elem, operands[1], 0).into_iter().chain(ok).collect()
    }

    pub(crate) fn select(&mut self, cases: &'a [SelectCase], default: Option<&'a [Stmt]>) {
        let prepared: Vec<_> = cases.iter().map(|case| self.prepare_case(case)).collect();
        let (otherwise, done) = (self.c.new_block(), self.c.new_block());
        let ok = match (cases, &prepared[..]) {
            ([], _) if default.is_none() => return self.fail(Helper::Block, &[]),
            ([], _) => return self.stmts(default.unwrap_or_default()),
            ([case], [only]) => {
                self.c.loc.pos = case.pos;
                let sends = matches!(case.comm, Comm::Send(_));
                let (chosen, ok) = self.try_one(only, sends, default.is_none());
                self.c.branch(chosen, only.block, otherwise);
                ok
            }
            _ => self.choose_case(cases, &prepared, default.is_none(), otherwise),
        };
        for (case, prepared) in cases.iter().zip(&prepared) {
            self.c.block = prepared.block;
            self.c.loc.pos = case.pos;
            if let Comm::Receive { value, ok: ok_local } = case.comm {
                if let Some(local) = value {
                    let received = self.load(prepared.elem, prepared.buffer, 0);
                    self.declare(local, Some(&received));
                }
                if let Some(local) = ok_local {
                    self.declare(local, Some(&crate::one(ok)));
                }
            }
            self.stmts(&case.body);
            self.c.jump(done, &[]);
        }
        if let Some(body) = default {
            self.c.block = otherwise;
            self.stmts(body);
            self.c.jump(done, &[]);
        }
        self.c.block = done;
    }

    fn prepare_case(&mut self, case: &'a SelectCase) -> Prepared {
        let elem = elem_of(self.ty(case.channel.ty));
        let channel = self.value(&case.channel)[0];
        let buffer = match &case.comm {
            Comm::Send(value) => {
                let value = self.value(value);
                let buffer = self.copy_to_temporary(elem, &value);
                // The runtime finds the buffer in a list of cases, where escape analysis does not follow it.
                self.escape(elem, &value);
                buffer
            }
            Comm::Receive { value: Some(_), .. } => self.temporary(elem),
            Comm::Receive { value: None, .. } => self.c.nil(),
        };
        Prepared { channel, buffer, elem, block: self.c.new_block() }
    }

    /// Gives whether the only case was chosen, and whether it received a value.
    fn try_one(&mut self, case: &Prepared, sends: bool, blocking: bool) -> (Value, Value) {
        let (yes, operands) = (self.c.bool(true), [case.channel, case.buffer]);
        match (sends, blocking) {
            (true, true) => {
                self.helper(Helper::ChanSend, &operands, &[]);
                (yes, yes)
            }
            (true, false) => (self.helper(Helper::SelectSend, &operands, &[Ty::I8])[0], yes),
            (false, true) => (yes, self.helper(Helper::ChanReceiveOk, &operands, &[Ty::I8])[0]),
            (false, false) => {
                let results = self.helper(Helper::SelectReceive, &[case.buffer, case.channel], &[Ty::I8, Ty::I8]);
                (results[0], results[1])
            }
        }
    }

    /// Lets the runtime choose, and jumps to its choice. Gives whether a value was received.
    fn choose_case(&mut self, cases: &[SelectCase], prepared: &[Prepared], blocking: bool, otherwise: Block) -> Value {
        // The runtime wants the sends first.
        let mut ordered: Vec<_> = cases.iter().map(|case| !matches!(case.comm, Comm::Send(_))).zip(prepared).collect();
        ordered.sort_by_key(|&(receives, _)| receives);
        let count = cases.len() as u64;
        let list = self.temporary(Basic::UnsafePointer.ty().array(2 * count));
        for ((_, case), index) in ordered.iter().zip(0..) {
            self.c.store(list, 16 * index, case.channel);
            self.c.store(list, 16 * index + 8, case.buffer);
        }
        let order = self.temporary(Basic::Uint16.ty().array(2 * count));
        let sends = ordered.iter().filter(|&&(receives, _)| !receives).count() as i64;
        let (nil, blocking) = (self.c.nil(), self.c.bool(blocking));
        let operands = [list, order, nil, self.c.word(sends), self.c.word(count as i64 - sends), blocking];
        let results = self.helper(Helper::Select, &operands, &[Ty::I64, Ty::I8]);
        // A parked goroutine's buffers are reachable only through the list.
        self.keep_alive(&[list], false);
        let targets = ordered.iter().zip(0..).map(|((_, case), index)| (index, case.block)).collect();
        self.dispatch(results[0], true, targets, otherwise);
        results[1]
    }
}
