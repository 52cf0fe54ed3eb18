//! A function at rest, in a seventh of its memory. A link holds every function between its steps.

use base::{HashMap, Pos};
use cranelift_entity::EntityRef;

use crate::{BlockData, Edge, Exit, ExitKind, Function, Inst, Loc, Op, Ty, Value, Values};

const EXIT_KINDS: [ExitKind; 6] =
    [ExitKind::Unreachable, ExitKind::Jump, ExitKind::Branch, ExitKind::Table, ExitKind::Return, ExitKind::Recoverable];

pub struct Frozen {
    /// Without values and blocks.
    shell: Function,
    /// Each distinct one.
    operations: Box<[(Op, Ty)]>,
    /// Numbers of variable length: the values, which of them are the function's constants, then the blocks.
    numbers: Box<[u8]>,
}

impl Function {
    pub fn freeze(mut self) -> Frozen {
        let (values, blocks) = (std::mem::take(&mut self.values), std::mem::take(&mut self.blocks));
        let (mut operations, mut places) = (Vec::new(), HashMap::default());
        let mut out = Writer { bytes: Vec::with_capacity(values.len() * 12), loc: Loc::default() };
        places.reserve(values.len() / 2);
        out.number(values.len());
        for inst in values.values() {
            out.number(*places.entry((inst.op, inst.ty)).or_insert_with(|| {
                operations.push((inst.op, inst.ty));
                operations.len() - 1
            }));
            out.list(&inst.args);
            out.loc(inst.loc);
        }
        out.list(&Vec::from_iter(std::mem::take(&mut self.constants).into_values()));
        out.number(blocks.len());
        for BlockData { params, insts, exit, cold, settled } in blocks.values() {
            [&params[..], insts, &exit.args].into_iter().for_each(|list| out.list(list));
            out.number((exit.kind as usize) << 2 | usize::from(*cold) << 1 | usize::from(*settled));
            out.loc(exit.loc);
            out.number(exit.edges.len());
            for edge in &exit.edges {
                out.number(edge.to.index());
                out.list(&edge.args);
            }
        }
        Frozen { shell: self, operations: operations.into(), numbers: out.bytes[..].into() }
    }
}

impl Frozen {
    /// The same function, with the same numbers.
    pub fn thaw(&self) -> Function {
        let (mut func, mut from) = (self.shell.clone(), Reader { bytes: self.numbers.iter(), loc: Loc::default() });
        let count = from.number();
        // Passes add values at once.
        func.values.reserve(count + count / 4);
        for _ in 0..count {
            let (op, ty) = self.operations[from.number()];
            func.values.push(Inst { op, ty, args: from.operands(), loc: from.loc() });
        }
        let constants = from.list();
        func.constants =
            constants.into_iter().map(|value| ((func.values[value].op, func.values[value].ty), value)).collect();
        let count = from.number();
        func.blocks.reserve(count);
        for _ in 0..count {
            let (params, insts, args, flags, loc) =
                (from.list(), from.list(), from.operands(), from.number(), from.loc());
            let edges =
                (0..from.number()).map(|_| Edge { to: EntityRef::new(from.number()), args: from.operands() }).collect();
            let exit = Exit { kind: EXIT_KINDS[flags >> 2], args, edges, loc };
            func.blocks.push(BlockData { params, insts, exit, cold: flags & 2 != 0, settled: flags & 1 != 0 });
        }
        func
    }
}

struct Writer {
    bytes: Vec<u8>,
    /// The latest. Each is written as the bits in which it differs.
    loc: Loc,
}

impl Writer {
    #[inline]
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn list(&mut self, values: &[Value]) {
        self.number(values.len());
        values.iter().for_each(|value| self.number(value.index()));
    }

    fn loc(&mut self, loc: Loc) {
        let old = fields(std::mem::replace(&mut self.loc, loc));
        fields(loc).into_iter().zip(old).for_each(|(new, old)| self.number((new ^ old) as usize));
    }
}

fn fields(Loc { pos, frame }: Loc) -> [u32; 4] {
    [pos.file, pos.line, pos.col, frame]
}

struct Reader<'a> {
    bytes: std::slice::Iter<'a, u8>,
    loc: Loc,
}

impl Reader<'_> {
    #[inline]
    fn number(&mut self) -> usize {
        if let Some(&small @ ..0x80) = self.bytes.as_slice().first() {
            self.bytes.next();
            return small.into();
        }
        let (mut number, mut shift) = (0, 0);
        for &byte in &mut self.bytes {
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
            shift += 7;
        }
        number
    }

    #[inline]
    fn list(&mut self) -> Vec<Value> {
        (0..self.number()).map(|_| Value::new(self.number())).collect()
    }

    #[inline]
    fn operands(&mut self) -> Values {
        let mut values = Values::from_elem(Value::new(0), self.number());
        values.iter_mut().for_each(|value| *value = Value::new(self.number()));
        values
    }

    fn loc(&mut self) -> Loc {
        let [file, line, col, frame] = fields(self.loc).map(|old| old ^ self.number() as u32);
        self.loc = Loc { pos: Pos { file, line, col }, frame };
        self.loc
    }
}
