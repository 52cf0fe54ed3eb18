//! Which types and functions reach each indirect call, through parameters, results, fields and variables.
//!
//! The call graph and the flow are solved together: a value that reaches a call opens the way for its arguments and
//! results. Reflection and `unsafe` can write a field unseen, so the answer is only likely, and callers test it.

use base::{HashMap, HashSet, Pos};
use ir::{Sym, SymKind};
use smallvec::SmallVec;
use ssagen::flow::{Cell, Flows, IndirectCall};
use types::{Ident, InterfaceMethod, Type};

use super::class;
use crate::{Program, profile};

const MAX_VALUES: usize = 3;

/// [`Cell::Boxed`] or [`Cell::Code`]; or for too many, [`Cell::Unknown`] alone.
type Values = SmallVec<[Cell; MAX_VALUES]>;

/// What reaches the calls at each position of each function.
#[derive(Default)]
pub(crate) struct Likely(HashMap<(Sym, Pos), Values>);

#[derive(Default)]
struct Holder {
    values: Values,
    /// The holders that its values move to, and the calls that they are the callee of.
    successors: SmallVec<[usize; 2]>,
    calls: SmallVec<[usize; 1]>,
}

struct Solver<'a> {
    program: &'a Program<'a>,
    numbers: HashMap<(Option<Sym>, Cell), usize>,
    holders: Vec<Holder>,
    calls: Vec<(Sym, &'a IndirectCall)>,
    /// Values that have yet to be given to holders.
    work: Vec<(Cell, usize)>,
    /// The parameters that are known to receive anything, of all candidates for a call.
    opened: HashSet<(Type, Option<Ident>, u32)>,
}

impl Likely {
    /// Each list comes with the function or variable that it is about.
    pub(crate) fn solve(program: &Program<'_>, lists: &[(Sym, Flows)]) -> Self {
        let (numbers, holders, calls, work, opened) = Default::default();
        let mut solver = Solver { program, numbers, holders, calls, work, opened };
        for (owner, flows) in lists {
            flows.moves.iter().for_each(|&(from, to)| solver.connect(*owner, from, to));
            for call in &flows.calls {
                let callee = solver.holder(*owner, call.callee);
                solver.holders[callee].calls.push(solver.calls.len());
                solver.calls.push((*owner, call));
            }
        }
        while let Some((value, holder)) = solver.work.pop() {
            solver.give(value, holder);
        }
        let mut sites = HashMap::<_, Values>::default();
        for &(owner, call) in &solver.calls {
            let values = &solver.holders[solver.numbers[&key(owner, call.callee)]].values;
            sites.entry((owner, call.pos)).or_default().extend_from_slice(values);
        }
        sites.retain(|_, values| !values.contains(&Cell::Unknown));
        Self(sites)
    }
}

fn key(owner: Sym, cell: Cell) -> (Option<Sym>, Cell) {
    (matches!(cell, Cell::Local(_)).then_some(owner), cell)
}

impl Solver<'_> {
    fn holder(&mut self, owner: Sym, cell: Cell) -> usize {
        *self.numbers.entry(key(owner, cell)).or_insert_with(|| {
            let is_source = matches!(cell, Cell::Boxed(_) | Cell::Code(_) | Cell::Unknown);
            self.work.extend(is_source.then_some((cell, self.holders.len())));
            self.holders.push(Holder::default());
            self.holders.len() - 1
        })
    }

    fn connect(&mut self, owner: Sym, from: Cell, to: Cell) {
        let (from, to) = (self.holder(owner, from), self.holder(owner, to));
        self.holders[from].successors.push(to);
        self.work.extend(self.holders[from].values.iter().map(|&value| (value, to)));
    }

    fn give(&mut self, mut value: Cell, holder: usize) {
        let Holder { values, successors, calls } = &mut self.holders[holder];
        if values.contains(&value) || values.contains(&Cell::Unknown) {
            return;
        }
        if values.len() == MAX_VALUES || value == Cell::Unknown {
            (value, *values) = (Cell::Unknown, Values::new());
        }
        values.push(value);
        self.work.extend(successors.iter().map(|&successor| (value, successor)));
        for call in calls.clone() {
            let (owner, call) = self.calls[call];
            if call.args.is_empty() && call.results.is_empty() {
            } else if value == Cell::Unknown {
                self.give_up(owner, call);
            } else if let Some(target) = self.program.target(value, call.ty, call.method) {
                let target = self.declaration(target);
                call.args.iter().for_each(|&(place, arg)| self.connect(owner, arg, Cell::Param(target, place)));
                call.results.iter().for_each(|&(place, to)| self.connect(owner, Cell::Result(target, place), to));
            }
        }
    }

    fn give_up(&mut self, owner: Sym, call: &IndirectCall) {
        call.results.iter().for_each(|&(_, result)| self.connect(owner, Cell::Unknown, result));
        let program = self.program;
        for &(place, _) in &call.args {
            if !self.opened.insert((call.ty, call.method, place)) {
                continue;
            }
            for target in program.candidates(call.ty, call.method) {
                self.connect(owner, Cell::Unknown, Cell::Param(self.declaration(target), place));
            }
        }
    }

    /// The function that a wrapper passes its arguments to.
    fn declaration(&self, code: Sym) -> Sym {
        let (SymKind::MethodWrapper { method, .. }
        | SymKind::DataWordMethod { method, .. }
        | SymKind::BoundMethod { method, .. }) = code.kind()
        else {
            return code;
        };
        let is_method =
            |callee: &Sym| matches!(callee.kind(), SymKind::Func { decl, .. } if decl.name.ends_with(&*method.name));
        self.program.node(code).and_then(|node| node.built.outline.callees().find(is_method)).unwrap_or(code)
    }
}

fn method_at(iface: Type, index: Option<u16>) -> Option<Ident> {
    Some(iface.interface()?.methods.get(usize::from(index?))?.ident)
}

fn interface_method(iface: Type, ident: Option<Ident>) -> Option<InterfaceMethod> {
    iface.interface()?.methods.iter().copied().find(|method| Some(method.ident) == ident)
}

impl Program<'_> {
    /// What runs when a value is called as a `ty`, if that can happen.
    fn target(&self, value: Cell, ty: Type, method: Option<Ident>) -> Option<Sym> {
        match value {
            Cell::Code(code) if !code.is_renamed() => {
                (class(self.node(code)?.built.outline.sig) == class(ty)).then_some(code)
            }
            Cell::Boxed(held) => {
                let method = interface_method(ty, method)?;
                let is_possible = self.methods.is_live(held, method) && held.implements(ty);
                is_possible.then(|| self.world.interface_entry(held, method.ident))
            }
            _ => None,
        }
    }

    /// All that a call can reach, unless reflection makes more.
    fn candidates(&self, ty: Type, method: Option<Ident>) -> impl Iterator<Item = Sym> {
        let boxed = interface_method(ty, method).map_or(&[][..], |method| self.methods.receivers(method));
        let functions = class(ty).and_then(|sig| self.census.functions.get(&sig)).into_iter().flatten();
        let values = boxed.iter().copied().map(Cell::Boxed).chain(functions.copied().map(Cell::Code));
        values.filter_map(move |value| self.target(value, ty, method))
    }

    /// As [`Program::likely_targets`], by the profile.
    pub(crate) fn hot_targets(&self, site: profile::Site, ty: Type, method: Option<u16>) -> Option<Vec<Sym>> {
        let targets = self.options.profile.targets(site, self.candidates(ty, method_at(ty, method)));
        Some(targets).filter(|targets| !targets.is_empty() && targets.iter().all(|target| target.is_compiled_func()))
    }

    /// Of the call at a position in a function's source. `ty` is the type of the function, or of the method's interface.
    pub(crate) fn likely_targets(&self, owner: Sym, pos: Pos, ty: Type, method: Option<u16>) -> Option<Vec<Sym>> {
        let method = method_at(ty, method);
        super::few(self.likely.0.get(&(owner, pos))?.iter().filter_map(|&value| self.target(value, ty, method))).ok()
    }
}
