//! Describes the statements, scopes and variables of a function that is built without optimization.

use std::ops::Range;

use base::{HashSet, Name};
use goobj::{Arrival, PcTable, Role, Scope, Source, Variable};
use ir::{Function, NamedVariable, Shape, Sym, SymKind};
use types::PTR_SIZE;

use crate::assembler::{Code, Note};
use crate::mir::Mir;
use crate::{Assignment, Frame, Target, symbol_ref};

/// Adds the descriptors that the description needs to the code's references.
pub(crate) fn describe<T: Target>(
    func: &Function,
    mir: &Mir<T>,
    frame: &Frame,
    lines: &PcTable<i32>,
    code: &mut Code,
) -> Option<Source> {
    let (true, SymKind::Func { decl, .. }) = (func.attrs.unoptimized, func.sym().kind()) else { return None };
    let dynamic = code.references.iter().filter_map(|sym| match sym.kind() {
        &(SymKind::Descriptor(ty) | SymKind::Itab { ty, .. }) => Some(symbol_ref(Sym::descriptor(ty))),
        _ => None,
    });
    let dynamic_types = dynamic.collect();

    let mut placed =
        Vec::from_iter(func.named.iter().zip(&mir.named).filter_map(|(named, &slot)| Some((named, slot?))));
    placed.sort_by_key(|(named, _)| named.lines.start);
    let mut scopes = Scopes::new();
    for (named, slot) in placed {
        let descriptor = Sym::descriptor(named.ty);
        code.references.push(descriptor);
        let role = match named.role {
            ir::Role::Parameter(index) => Role::Parameter(arrival::<T>(&frame.signature, index)),
            ir::Role::Result => Role::Result,
            ir::Role::Captured | ir::Role::Local => Role::Local,
        };
        // A return address and a saved frame pointer lie between the arguments and the other slots.
        let offset =
            T::RETURN_SLOT as i32 + frame.offsets[slot] - if frame.offsets[slot] < 0 { 2 * PTR_SIZE as i32 } else { 0 };
        let (name, line, indirect) = (named.name, named.lines.start, named.indirect);
        scopes.add(named, Variable { name, line, ty: symbol_ref(descriptor), role, offset, indirect });
    }

    let mut innermost = PcTable::default();
    lines.runs().iter().for_each(|&(pc, line)| innermost.set(pc, scopes.at(line as u32) as i32));
    let statements = code.notes.iter().filter(|note| matches!(note.1, Note::Statement)).map(|note| note.0).collect();
    Some(Source { package: decl.pkg, statements, scopes: scopes.list, innermost, dynamic_types })
}

/// The scopes of a function, in the order of their first lines.
struct Scopes {
    list: Vec<Scope>,
    lines: Vec<Range<u32>>,
    names: HashSet<(usize, Name)>,
}

impl Scopes {
    fn new() -> Self {
        let mut scopes = Self { list: Vec::new(), lines: Vec::new(), names: HashSet::default() };
        scopes.open(-1, 0..u32::MAX);
        scopes
    }

    fn open(&mut self, parent: i32, lines: Range<u32>) -> usize {
        self.list.push(Scope { parent, variables: Vec::new() });
        self.lines.push(lines);
        self.list.len() - 1
    }

    fn at(&self, line: u32) -> usize {
        let mut scope = self.lines.partition_point(|lines| lines.start <= line) - 1;
        while scope > 0 && line >= self.lines[scope].end {
            scope = self.list[scope].parent as usize;
        }
        scope
    }

    /// Variables come in the order of their lines. Those whose scopes end together share one, unless they share a name.
    fn add(&mut self, named: &NamedVariable, variable: Variable) {
        let Range { start, end } = named.lines;
        let mut scope = self.at(start);
        if end < self.lines[scope].end || self.names.contains(&(scope, named.name)) {
            scope = self.open(scope as i32, start..end.max(start + 1).min(self.lines[scope].end));
        }
        self.names.insert((scope, named.name));
        self.list[scope].variables.push(variable);
    }
}

fn arrival<T: Target>(signature: &Assignment, index: usize) -> Arrival {
    let value_count = |param: &(types::Type, u32)| Shape::of(param.0).value_count();
    let first: usize = signature.declared[..index].iter().map(value_count).sum();
    let (whole, start) = signature.declared[index];
    let (mut parts, mut end) = (Vec::new(), start);
    let passings = &signature.params[first..][..value_count(&signature.declared[index])];
    for (reg, ty, spill) in passings.iter().flat_map(|passing| passing.registers()) {
        parts.extend([(None, spill - end), (Some(T::dwarf_register(reg)), ty.bytes())]);
        end = spill + ty.bytes();
    }
    if parts.is_empty() {
        return Arrival::Stack(T::RETURN_SLOT + start);
    }
    parts.push((None, start + whole.size() as u32 - end));
    parts.retain(|part| part.1 > 0);
    Arrival::Registers(parts)
}
