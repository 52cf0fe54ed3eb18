//! `switch` on values and on types.

use std::collections::BTreeMap;

use ir::{Block, Cond, Edge, ExitKind, Op, Ty, Value};
use tree::{Const, Expr, ExprKind, Stmt, SwitchCase, TypeCase};
use types::{Basic, Type};

use crate::expr::constant_bits;
use crate::interface::HASH;
use crate::{Builder, Val};

/// A jump table needs this many ranges, and one entry in this many must be a case.
const TABLE_RANGES: usize = 6;
const TABLE_SPARSENESS: i128 = 6;
/// Up to this many ranges are tested one after another.
const LINEAR_RANGES: usize = 3;
/// From this many concrete types in a row, a type switch goes by their hashes.
const HASHED_TYPES: usize = 6;

/// The values from `low` to `high` lead to `target`.
struct Range {
    low: i128,
    high: i128,
    target: Block,
}

impl<'a> Builder<'a> {
    pub(crate) fn switch(&mut self, tag: &'a Expr, cases: &'a [SwitchCase], default: &'a [Stmt]) {
        let ty = self.ty(tag.ty);
        let blocks: Vec<_> = cases.iter().map(|_| self.c.new_block()).collect();
        let (otherwise, done) = (self.c.new_block(), self.c.new_block());
        let values =
            || cases.iter().zip(&blocks).flat_map(|(case, &block)| case.values.iter().map(move |e| (e, block)));
        let constants: Option<Vec<_>> = values()
            .map(|(e, block)| if let ExprKind::Const(value) = &e.kind { Some((value, block)) } else { None })
            .collect();
        self.prepare(tag);
        match constants {
            Some(constants) if ty.is(Basic::is_integer) => {
                let (value, signed) = (self.eval(tag)[0], !ty.is(Basic::is_unsigned));
                let targets = constants.iter().map(|&(case, block)| (constant_bits(case, 0, Ty::I64), block)).collect();
                self.dispatch(value, signed, targets, otherwise);
            }
            Some(constants) if ty.is(Basic::is_string) => {
                let value = self.eval_borrowed(tag);
                self.dispatch_string(&value, &constants, otherwise);
            }
            _ => {
                let value = self.eval_stable(tag, true);
                for (e, block) in values() {
                    let case = self.value(e);
                    let equal = match e.kind {
                        ExprKind::Zero if ty.is_interface() => self.c.cmp_imm(Cond::Eq, value[0], 0),
                        _ => self.at(e, |this| this.equal(ty, &value, &case)),
                    };
                    self.c.jump_if(equal, block, &[]);
                }
                self.c.jump(otherwise, &[]);
            }
        }
        for (body, block) in cases.iter().map(|case| &case.body[..]).zip(blocks).chain([(default, otherwise)]) {
            self.c.block = block;
            self.stmts(body);
            self.c.jump(done, &[]);
        }
        self.c.block = done;
    }

    fn dispatch_string(&mut self, value: &Val, cases: &[(&Const, Block)], otherwise: Block) {
        let mut by_length = BTreeMap::<_, Vec<_>>::new();
        for &(case, block) in cases {
            if let Const::String(text) = case {
                by_length.entry(text.len() as i64).or_default().push((text, block));
            }
        }
        self.dispatch_groups(value[1], by_length, otherwise, |this, len, group| {
            // Among many of one length, the byte that tells most of them apart goes first.
            let distinct = |&at: &usize| group.iter().map(|(text, _)| text[at]).collect::<base::HashSet<_>>().len();
            match (0..len as usize).max_by_key(distinct).filter(|_| group.len() > LINEAR_RANGES) {
                Some(at) => {
                    let mut by_byte = BTreeMap::<_, Vec<_>>::new();
                    group.iter().for_each(|&case| by_byte.entry(i64::from(case.0[at])).or_default().push(case));
                    let byte = this.c.load(Ty::I8, value[0], at as i32);
                    this.dispatch_groups(byte, by_byte, otherwise, |this, _, group| this.match_bytes(value[0], &group));
                }
                None => this.match_bytes(value[0], &group),
            }
        });
    }

    /// Leaves for the block of the first text that is at `data`.
    fn match_bytes(&mut self, data: Value, cases: &[(&Vec<u8>, Block)]) {
        for &(text, block) in cases {
            let operands = [data, self.c.address(ir::Sym::string(text)), self.c.word(text.len() as i64)];
            let same = self.helper(ir::Helper::Memequal, &operands, &[Ty::I8])[0];
            self.c.jump_if(same, block, &[]);
        }
    }

    /// Jumps by an unsigned key to the code that `emit` makes for each group. That code falls through to `otherwise`.
    fn dispatch_groups<T>(
        &mut self,
        key: Value,
        groups: BTreeMap<i64, T>,
        otherwise: Block,
        mut emit: impl FnMut(&mut Self, i64, T),
    ) {
        let targets: Vec<_> = groups.keys().map(|&key| (key, self.c.new_block())).collect();
        self.dispatch(key, false, targets.clone(), otherwise);
        for ((key, group), (_, block)) in groups.into_iter().zip(targets) {
            self.c.block = block;
            emit(self, key, group);
            self.c.jump(otherwise, &[]);
        }
        self.start_unreachable();
    }

    /// Ends the block by jumping to the first target whose number is `value`.
    pub(crate) fn dispatch(&mut self, value: Value, signed: bool, targets: Vec<(i64, Block)>, otherwise: Block) {
        let number = |bits: i64| if signed { i128::from(bits) } else { i128::from(bits as u64) };
        let mut targets: Vec<_> = targets.into_iter().map(|(bits, block)| (number(bits), block)).collect();
        targets.sort_by_key(|&(number, _)| number);
        let mut ranges = Vec::<Range>::new();
        for (number, target) in targets {
            match ranges.last_mut() {
                Some(last) if last.high == number => {}
                Some(last) if last.high + 1 == number && last.target == target => last.high = number,
                _ => ranges.push(Range { low: number, high: number, target }),
            }
        }
        self.search(value, signed, &ranges, otherwise);
    }

    fn search(&mut self, value: Value, signed: bool, ranges: &[Range], otherwise: Block) {
        if ranges.len() <= LINEAR_RANGES {
            for range in ranges {
                let inside = match range.high - range.low {
                    0 => self.c.cmp_imm(Cond::Eq, value, range.low as i64),
                    width => {
                        let distance = self.c.binary_imm(Op::Sub, value, range.low as i64);
                        self.c.cmp_imm(Cond::BelowEq, distance, width as i64)
                    }
                };
                self.c.jump_if(inside, range.target, &[]);
            }
            return self.c.jump(otherwise, &[]);
        }
        let (low, high) = (ranges[0].low, ranges[ranges.len() - 1].high);
        if ranges.len() >= TABLE_RANGES && high - low < TABLE_SPARSENESS * ranges.len() as i128 {
            let wide = self.c.resize(value, Ty::I64, signed);
            let index = self.c.binary_imm(Op::Sub, wide, low as i64);
            let inside = self.c.cmp_imm(Cond::BelowEq, index, (high - low) as i64);
            self.c.jump_unless(inside, otherwise, &[]);
            let mut table = vec![otherwise; (high - low) as usize + 1];
            for range in ranges {
                table[(range.low - low) as usize..=(range.high - low) as usize].fill(range.target);
            }
            return self.c.exit(ExitKind::Table, &[index], table.into_iter().map(|to| Edge::new(to, &[])));
        }
        let (below, above) = ranges.split_at(ranges.len() / 2);
        let is_below = self.c.cmp_imm(if signed { Cond::Lt } else { Cond::Below }, value, above[0].low as i64);
        let blocks = [self.c.new_block(), self.c.new_block()];
        self.c.branch(is_below, blocks[0], blocks[1]);
        for (block, half) in blocks.into_iter().zip([below, above]) {
            self.c.block = block;
            self.search(value, signed, half, otherwise);
        }
    }

    pub(crate) fn type_switch(&mut self, operand: &'a Expr, cases: &'a [TypeCase], default: Option<&'a TypeCase>) {
        let (from, value) = (self.ty(operand.ty), self.value(operand));
        let blocks: Vec<_> = cases.iter().map(|_| self.c.new_block()).collect();
        let mut words = vec![value[0]; cases.len()];
        let mut concrete = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            for ty in &case.types {
                let holds = match ty.map(|ty| self.ty(ty)) {
                    Some(ty) if !ty.is_interface() => {
                        concrete.push((ty, blocks[index]));
                        continue;
                    }
                    Some(ty) => {
                        self.match_types(from, value[0], &std::mem::take(&mut concrete));
                        let (holds, word) = self.test_type(from, ty, value[0]);
                        words[index] = word;
                        holds
                    }
                    None => self.c.cmp_imm(Cond::Eq, value[0], 0),
                };
                self.c.jump_if(holds, blocks[index], &[]);
            }
        }
        self.match_types(from, value[0], &concrete);

        let (otherwise, done) = (self.c.block, self.c.new_block());
        self.c.jump(done, &[]);
        for (case, (block, word)) in
            cases.iter().zip(blocks.into_iter().zip(words)).chain(default.zip(Some((otherwise, value[0]))))
        {
            self.c.block = block;
            self.c.loc.pos = case.pos;
            if let Some(binding) = case.binding {
                let held = match case.types[..] {
                    [Some(ty)] => self.asserted(self.ty(ty), word, value[1]),
                    _ => value.clone(),
                };
                self.declare(binding, Some(&held));
            }
            self.stmts(&case.body);
            self.c.jump(done, &[]);
        }
        self.c.block = done;
    }

    /// Leaves for the block of the first concrete type that the interface holds.
    fn match_types(&mut self, from: Type, word: Value, cases: &[(Type, Block)]) {
        let test_each = |this: &mut Self, cases: &[(Type, Block)]| {
            for &(ty, block) in cases {
                let holds = this.has_type(from, ty, word);
                this.c.jump_if(holds, block, &[]);
            }
        };
        if cases.len() < HASHED_TYPES {
            return test_each(self, cases);
        }
        let bits = cases.len().next_power_of_two().ilog2() + 1;
        let key = |ty: Type, shift: u32| i64::from((data::type_hash(ty) >> shift) & ((1 << bits) - 1));
        let distinct = |&shift: &u32| cases.iter().map(|&(ty, _)| key(ty, shift)).collect::<base::HashSet<_>>().len();
        let shift = (0..=32 - bits).rev().max_by_key(distinct).unwrap_or(0);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        cases.iter().for_each(|&case| groups.entry(key(case.0, shift)).or_default().push(case));

        let (none, is_nil) = (self.c.new_block(), self.c.cmp_imm(Cond::Eq, word, 0));
        self.c.jump_if(is_nil, none, &[]);
        let hash = self.c.load_constant(Ty::I32, word, HASH);
        let hash = self.c.binary_imm(Op::Shr, hash, shift.into());
        let hash = self.c.binary_imm(Op::And, hash, (1 << bits) - 1);
        self.dispatch_groups(hash, groups, none, |this, _, group| test_each(this, &group));
        self.c.block = none;
    }
}
