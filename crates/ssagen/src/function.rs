//! Entering and leaving a function that has a Go body.

use ir::{Attrs, ExitKind, Frame, Function, Op, Shape, Sym, Ty, Values};
use tree::{DeclName, Expr, FuncKind, LocalId};
use types::{Basic, Field, Kind, Subst, Type};
use world::World;

use crate::defer::Defers;
use crate::place::{Place, Storage};
use crate::{Builder, MethodUses, Options, Val};

const MAX_CAPTURED_PARTS: usize = 16;

pub(crate) fn build(
    world: &World,
    sym: Sym,
    decl: DeclName,
    args: &[Type],
    index: u32,
    options: Options<'_>,
) -> (Function, MethodUses) {
    let unit = world.func_unit(decl);
    let package = world.package(decl.pkg);
    let params: Vec<_> = unit
        .params
        .iter()
        .filter_map(|ty| if let Kind::Param(param) = ty.kind() { Some(*param) } else { None })
        .collect();
    let types = Subst::new(&params, args).apply_all(&unit.types);
    let source = &unit.decl.funcs[index as usize];

    let types_of = |ids: &[LocalId]| ids.iter().map(|id| types[source.locals[id.0 as usize].ty.0 as usize]).collect();
    let frame = Frame {
        func: sym,
        files: package.files,
        pos: source.pos,
        wrapper: source.kind == FuncKind::Wrapper,
        unpreemptible: package.is_runtime || source.pragmas.nosplit,
        call: None,
    };
    let attrs = Attrs {
        pragmas: source.pragmas,
        has_context: source.captures.iter().any(|id| source.locals[id.0 as usize].constant.is_none()),
        runtime: package.is_runtime,
        fast_path: package.is_in_fast_path(source.pos),
        runs_once: index == 0 && package.info.init_funcs.contains(&decl.name),
        // The runtime relies on dead branches and needless write barriers going away.
        unoptimized: package.options.no_optimize && !package.is_runtime,
        ..Attrs::default()
    };
    let mut func = Function::new(frame, Type::func(types_of(&source.params), types_of(&source.results)), attrs);

    let mut builder = Builder::new(&mut func, world, options);
    builder.types = &types;
    builder.funcs = &unit.decl.funcs;
    builder.locals = &source.locals;
    builder.results = &source.results;
    builder.storage = vec![None; source.locals.len()];
    builder.body(source);
    let mut uses = builder.finish();
    if !package.is_runtime {
        uses.flows = crate::flow::of_function(world, sym, &types, source);
    }
    (func, uses)
}

impl<'a> Builder<'a> {
    fn body(&mut self, source: &'a tree::Func) {
        let body = source.body.as_deref().unwrap_or_default();
        self.name_variables(source);
        self.bind_captures(&source.captures);
        let arguments = self.arguments();
        if source.pragmas.cgo_unsafe_args {
            self.bind_contiguous(source, arguments);
        } else {
            for (&id, value) in source.params.iter().zip(arguments) {
                self.bind_parameter(id, value);
            }
            if !self.plan_defers(body, source.end) {
                source.results.iter().for_each(|&id| self.declare(id, None));
            }
        }
        if self.c.block == Function::ENTRY {
            let start = self.c.new_block();
            self.c.enter(start, &[]);
        }
        self.plan_staging(body, !matches!(self.defers, Defers::None));
        self.mark_statement();
        self.stmts(body);
        self.c.loc.pos = source.end;
        self.mark_statement();
        self.return_stmt(&[]);
    }

    /// The function's parameters, one Go value each.
    pub(crate) fn arguments(&self) -> Vec<Val> {
        split(&self.c.func[Function::ENTRY].params, &self.c.func.signature().params)
    }

    /// The scalars of a variable in memory that is small enough for a closure to hold a copy, which saves an allocation.
    fn captured_parts(&self, id: LocalId) -> Option<smallvec::SmallVec<[ir::Scalar; 4]>> {
        let ty = self.local_type(id);
        let is_copied = !self.locals[id.0 as usize].address_taken && Shape::of(ty) == Shape::Memory;
        Shape::leaves(ty, MAX_CAPTURED_PARTS).filter(|parts| is_copied && !parts.is_empty())
    }

    fn bind_captures(&mut self, captures: &[LocalId]) {
        let mut index = 0..;
        for &id in captures {
            if let Some(constant) = &self.locals[id.0 as usize].constant {
                let value = self.constant(self.local_type(id), constant);
                self.declare(id, Some(&value));
                continue;
            }
            if let Some(parts) = self.captured_parts(id) {
                let values = Values::from_iter(
                    parts.iter().zip(&mut index).map(|(part, i)| self.c.emit(Op::Capture(i), part.ty, &[])),
                );
                let address = self.allocate_local(id);
                parts.iter().zip(values).for_each(|(part, value)| self.c.store(address, part.offset as i32, value));
                self.bind_address(id, address);
                continue;
            }
            let in_memory = self.is_captured_by_address(id);
            let types = if in_memory { [Ty::Ptr][..].into() } else { Shape::value_types(&[self.local_type(id)]) };
            let values: Values =
                types.iter().zip(&mut index).map(|(&ty, i)| self.c.emit(Op::Capture(i), ty, &[])).collect();
            if in_memory { self.bind_address(id, values[0]) } else { self.declare(id, Some(&values)) }
        }
    }

    fn bind_parameter(&mut self, id: LocalId, value: Val) {
        // The caller's copy can serve as the variable, unless a pointer or a closure might outlive it.
        let local = &self.locals[id.0 as usize];
        let is_shared = self.funcs.len() > 1 && self.captured_parts(id).is_none();
        if Shape::of(self.local_type(id)) == Shape::Memory && !local.address_taken && !is_shared {
            self.bind_address(id, value[0]);
        } else {
            let value = self.arrived(self.local_type(id), value);
            self.declare(id, Some(&value));
        }
    }

    /// Lays parameters and results out as the stack ABI does, for C code that is handed the address of the first.
    fn bind_contiguous(&mut self, source: &tree::Func, arguments: Vec<Val>) {
        let field = |&id: &LocalId| Field::synthetic("_", self.local_type(id));
        let aligner = Field::synthetic("_", Basic::Uintptr.ty().array(0));
        let fields = source.params.iter().map(field).chain([aligner]).chain(source.results.iter().map(field));
        let ty = Type::new(Kind::Struct(fields.collect()));
        let frame = self.c.emit(Op::Slot { ty, pinned: true }, Ty::Ptr, &[]);
        let ids = source.params.iter().map(Some).chain([None]).chain(source.results.iter().map(Some));
        for (index, id) in ids.enumerate() {
            let Some(&id) = id else { continue };
            let address = self.c.offset(frame, ty.field_offset(index) as i64);
            self.bind_address(id, address);
            if let Some(value) = arguments.get(index) {
                self.store(self.local_type(id), address, 0, value);
            }
        }
    }

    pub(crate) fn return_stmt(&mut self, values: &'a [Expr]) {
        values.iter().for_each(|value| self.prepare(value));
        let deferring = !matches!(self.defers, Defers::None);
        // A closure, a pointer or a debugger can see a result after the function has returned.
        let observable =
            deferring || self.results.iter().any(|&id| self.locals[id.0 as usize].address_taken || self.is_named(id));
        if !values.is_empty() && !observable {
            let values: Values = values.iter().flat_map(|value| self.eval(value)).collect();
            self.c.exit(ExitKind::Return, &values, []);
            return self.start_unreachable();
        }
        let copies: Vec<Val> = values.iter().map(|value| self.eval_stable(value, values.len() > 1)).collect();
        for (&id, value) in self.results.iter().zip(&copies) {
            let place = self.local_place(id);
            self.write(self.local_type(id), &place, value);
        }
        if self.run_defers() {
            let places: Vec<_> = self.results.iter().map(|&id| self.local_place(id)).collect();
            self.return_places(&places);
        }
        self.start_unreachable();
    }

    pub(crate) fn return_places(&mut self, places: &[Place]) {
        let types = &self.c.func.signature().results;
        let values: Values = types.iter().zip(places).flat_map(|(&ty, place)| self.read(ty, place)).collect();
        self.c.exit(ExitKind::Return, &values, []);
    }

    /// The closure of the declaration's function `index`.
    pub(crate) fn closure(&mut self, index: u32, captures: &[LocalId]) -> Val {
        let code = self.world.closure(self.c.func.sym(), index);
        let mut values = Values::new();
        for &id in captures.iter().filter(|id| self.locals[id.0 as usize].constant.is_none()) {
            match self.storage[id.0 as usize].clone() {
                Some(Storage::Memory(address)) if let Some(parts) = self.captured_parts(id) => {
                    let address = self.get(address);
                    values.extend(parts.iter().map(|part| self.c.load(part.ty, address, part.offset as i32)));
                }
                Some(Storage::Memory(address)) if self.is_captured_by_address(id) => values.push(self.get(address)),
                _ => {
                    let place = self.local_place(id);
                    values.extend(self.read(self.local_type(id), &place));
                }
            }
        }
        // The runtime may start a goroutine with a closure, but lets no other reach the heap.
        let frame = self.c.func.attrs.runtime && self.funcs[index as usize].kind != FuncKind::Wrapper;
        self.make_closure(code, frame, &values)
    }

    pub(crate) fn make_closure(&mut self, code: Sym, frame: bool, captures: &[ir::Value]) -> Val {
        crate::one(match captures {
            [] => self.c.address(Sym::func_value(code)),
            _ => self.c.emit(Op::MakeClosure { code, frame }, Ty::Ptr, captures),
        })
    }
}

/// Groups the SSA values of several Go values.
pub(crate) fn split(mut values: &[ir::Value], types: &[Type]) -> Vec<Val> {
    let take = |&ty: &Type| values.split_off(..Shape::of(ty).value_count()).unwrap_or_default().into();
    types.iter().map(take).collect()
}
