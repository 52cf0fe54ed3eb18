//! The entries of functions, inlined calls, scopes, variables and constants.

use std::ops::Range;

use base::Name;

use super::{Link, Piece, prologue_end};
use crate::{Arrival, Func, PcTable, Role, SymRef, Variable};

/// The linker's abbreviations. Each fixes an entry's attributes and their order.
mod abbreviation {
    pub(super) const FUNCTION: u8 = 3;
    pub(super) const WRAPPER: u8 = 4;
    pub(super) const ABSTRACT_FUNCTION: u8 = 5;
    pub(super) const FUNCTION_WITH_ORIGIN: u8 = 6;
    pub(super) const WRAPPER_WITH_ORIGIN: u8 = 7;
    pub(super) const INLINED_CALL: u8 = 9;
    pub(super) const GLOBAL: u8 = 10;
    pub(super) const CONSTANT: u8 = 11;
    pub(super) const SCOPE: u8 = 12;
    pub(super) const LOCAL: u8 = 40;
    pub(super) const PARAMETER_WITH_LIST: u8 = 45;
    pub(super) const PARAMETER: u8 = 46;
}
const END_OF_CHILDREN: u8 = 0;
const WAS_INLINED: u8 = 1;

const OP_ADDRESS: u8 = 0x03;
const OP_DEREFERENCE: u8 = 0x06;
const OP_REGISTER_0: u8 = 0x50;
const OP_REGISTER_NUMBERED: u8 = 0x90;
const OP_FRAME_OFFSET: u8 = 0x91;
const OP_PIECE: u8 = 0x93;
const OP_CALL_FRAME_CFA: u8 = 0x9c;

/// Lists of ranges and of locations number these alike.
const LIST_END: u8 = 0;
const LIST_BASE: u8 = 1;
const LIST_OFFSETS: u8 = 4;

/// A function's entry, and the lists that it points into.
#[derive(Default)]
pub(crate) struct Function {
    pub(crate) entry: Piece,
    pub(crate) ranges: Piece,
    pub(crate) locations: Piece,
}

/// `has_origin` says that the function is also inlined somewhere.
pub(crate) fn function(
    id: SymRef,
    func: &Func,
    size: u32,
    has_origin: bool,
    mut file_index: impl FnMut(Name) -> u32,
) -> Function {
    let mut out = Function::default();
    let mut file = |name| (file_index(name) + 1).to_le_bytes();
    let entry = &mut out.entry;
    for &ty in func.source.iter().flat_map(|source| &source.dynamic_types) {
        entry.link(Link::UsesType(ty));
    }
    if has_origin {
        entry.put(&[if func.wrapper { abbreviation::WRAPPER_WITH_ORIGIN } else { abbreviation::FUNCTION_WITH_ORIGIN }]);
        entry.link(Link::Origin(id));
    } else {
        entry.put(&[if func.wrapper { abbreviation::WRAPPER } else { abbreviation::FUNCTION }]);
        entry.string(&id.name);
    }
    entry.link(Link::OwnerIndex);
    entry.unsigned(size);
    entry.put(&[1, OP_CALL_FRAME_CFA]);
    if !func.wrapper && !has_origin {
        entry.put(&file(func.file));
        entry.unsigned(func.line);
    }
    if func.wrapper || !has_origin {
        // It is a trampoline, or it is external.
        entry.put(&[1]);
    }

    if let Some(source) = &func.source {
        let (parents, body) = (Vec::from_iter(source.scopes.iter().map(|scope| scope.parent)), prologue_end(func));
        out.nested(&parents, &source.innermost, size, |out, index, ranges| {
            if index > 0 {
                out.entry.put(&[abbreviation::SCOPE]);
                out.range_list(ranges);
            }
            source.scopes[index].variables.iter().for_each(|variable| out.variable(variable, body, size));
        });
        return out;
    }
    let parents = Vec::from_iter(func.inline_tree.iter().map(|call| call.parent));
    out.nested(&parents, &func.inlines, size, |out, index, ranges| {
        let call = &func.inline_tree[index];
        out.entry.put(&[abbreviation::INLINED_CALL]);
        out.entry.link(Link::Origin(call.callee));
        out.range_list(ranges);
        out.entry.put(&file(call.file));
        out.entry.unsigned(call.line);
    });
    out.entry.put(&[END_OF_CHILDREN]);
    out
}

pub(crate) fn abstract_function(name: Name, line: u32) -> Piece {
    let mut out = Piece::default();
    out.put(&[abbreviation::ABSTRACT_FUNCTION]);
    out.string(&name);
    out.put(&[WAS_INLINED]);
    out.unsigned(line);
    out.put(&[1, END_OF_CHILDREN]);
    out
}

pub(crate) fn global(name: Name, ty: SymRef) -> Piece {
    let mut out = Piece::default();
    out.put(&[abbreviation::GLOBAL]);
    out.string(&name);
    out.put(&[1 + Link::OwnerAddress.size(), OP_ADDRESS]);
    out.link(Link::OwnerAddress);
    out.link(Link::Type(ty));
    out.put(&[1]);
    out
}

pub(crate) fn constants(list: &[(String, SymRef, i64)]) -> Piece {
    let mut out = Piece::default();
    for (name, ty, bits) in list {
        out.put(&[abbreviation::CONSTANT]);
        out.string(name);
        out.link(Link::Type(*ty));
        out.signed(*bits);
    }
    out
}

impl Function {
    /// Writes a forest of entries, given the parent of each or -1, and the innermost one at each byte of code. `open`
    /// writes what comes before an entry's children. Entries without code are left out.
    fn nested(
        &mut self,
        parents: &[i32],
        innermost: &PcTable<i32>,
        size: u32,
        mut open: impl FnMut(&mut Self, usize, &[Range<u32>]),
    ) {
        let index = |number: i32| usize::try_from(number).ok();
        let mut ranges = vec![Vec::<Range<u32>>::new(); parents.len()];
        let ends = innermost.runs().iter().skip(1).map(|run| run.0).chain([size]);
        for (&(start, number), end) in innermost.runs().iter().zip(ends) {
            for node in std::iter::successors(index(number), |&node| index(parents[node])) {
                match ranges[node].last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => ranges[node].push(start..end),
                }
            }
        }
        let mut by_parent = Vec::from_iter((0..parents.len()).filter(|&node| !ranges[node].is_empty()));
        by_parent.sort_by_key(|&node| parents[node]);
        let children = |parent: i32| {
            let first = by_parent.partition_point(|&node| parents[node] < parent);
            by_parent[first..].iter().copied().take_while(move |&node| parents[node] == parent)
        };
        let mut path = vec![children(-1)];
        while let Some(siblings) = path.last_mut() {
            if let Some(node) = siblings.next() {
                open(self, node, &ranges[node]);
                path.push(children(node as i32));
            } else {
                path.pop();
                self.entry.bytes.extend(path.last().map(|_| END_OF_CHILDREN));
            }
        }
    }

    fn range_list(&mut self, ranges: &[Range<u32>]) {
        self.entry.link(Link::Ranges(self.ranges.len()));
        self.ranges.begin_list();
        ranges.iter().for_each(|range| self.ranges.list_item(range));
        self.ranges.put(&[LIST_END]);
    }

    fn variable(&mut self, variable: &Variable, body: u32, size: u32) {
        let entry = &mut self.entry;
        entry.put(&[match variable.role {
            Role::Local => abbreviation::LOCAL,
            Role::Parameter(_) => abbreviation::PARAMETER_WITH_LIST,
            Role::Result => abbreviation::PARAMETER,
        }]);
        entry.string(&variable.name);
        if !matches!(variable.role, Role::Local) {
            entry.put(&[matches!(variable.role, Role::Result).into()]);
        }
        entry.unsigned(variable.line);
        entry.link(Link::Type(variable.ty));

        let mut slot = in_frame(variable.offset);
        slot.bytes.extend(variable.indirect.then_some(OP_DEREFERENCE));
        let Role::Parameter(arrival) = &variable.role else { return entry.expression(&slot) };
        entry.link(Link::Locations(self.locations.len()));
        self.locations.begin_list();
        for (range, place) in [(0..body, on_arrival(arrival)), (body..size, slot)] {
            self.locations.list_item(&range);
            self.locations.expression(&place);
        }
        self.locations.put(&[LIST_END]);
    }
}

impl Piece {
    fn begin_list(&mut self) {
        self.put(&[LIST_BASE]);
        self.link(Link::OwnerIndex);
    }

    fn list_item(&mut self, range: &Range<u32>) {
        self.put(&[LIST_OFFSETS]);
        self.unsigned(range.start);
        self.unsigned(range.end);
    }

    fn expression(&mut self, expression: &Self) {
        self.unsigned(expression.len());
        self.put(&expression.bytes);
    }
}

fn in_frame(offset: i32) -> Piece {
    let mut out = Piece::default();
    out.put(&[OP_FRAME_OFFSET]);
    out.signed(offset);
    out
}

fn on_arrival(arrival: &Arrival) -> Piece {
    let parts = match arrival {
        &Arrival::Stack(offset) => return in_frame(offset as i32),
        Arrival::Registers(parts) => parts,
    };
    let mut out = Piece::default();
    for &(register, size) in parts {
        match register {
            Some(number @ ..32) => out.put(&[OP_REGISTER_0 + number]),
            Some(number) => out.put(&[OP_REGISTER_NUMBERED, number]),
            None => {}
        }
        if parts.len() > 1 {
            out.put(&[OP_PIECE]);
            out.unsigned(size);
        }
    }
    out
}
