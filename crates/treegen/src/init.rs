//! Package-level variables, and the `init` function that gives them the values which the linker cannot.
//!
//! As much as possible is laid out statically, down to single elements of a literal. That is not only faster: the
//! runtime reads its variables before any initialization has run.

use base::{Diagnostic, HashMap, Name};
use check::{Checked, EntityId, Initializer};
use syntax::{GoVersion, ast};
use tree::{DeclName, Expr, ExprKind, FuncKind, Unit, VarDecl, VarInit};
use types::{Basic, Kind, Type};

use crate::builder::{Builder, TypeTable, has_call};
use crate::{Config, Output};

pub(crate) fn package_variables(
    source: &syntax::Package,
    checked: &Checked<'_>,
    config: &Config<'_>,
    output: &mut Output,
) -> Result<(), Diagnostic> {
    let pos = source.files.first().map(|file| file.package.pos).unwrap_or_default();
    let builder = Builder::new(checked, GoVersion::LATEST);
    let mut init = Init { builder, values: HashMap::default(), copyable: HashMap::default() };
    init.builder.begin_func(Name::default(), FuncKind::Declared, pos, pos);
    if let Some(coverage) = config.coverage {
        init.builder.register_coverage(coverage, pos);
    }
    for initializer in &checked.init_order {
        init.builder.version = checked.file_versions[initializer.file];
        init.initialize(initializer);
    }
    let Init { mut builder, mut values, .. } = init;
    if let Some(coverage) = config.coverage.filter(|_| checked.package.pkg.path == "main") {
        builder.install_coverage_hook(coverage, pos);
    }

    let decls = source.files.iter().flat_map(|file| &file.decls);
    for spec in decls.flat_map(|decl| if let ast::Decl::Var(specs) = decl { &specs[..] } else { &[] }) {
        let names = spec.names.iter().filter(|name| !name.name.is_blank());
        for id in names.filter_map(|name| checked.entity_at(name.id)) {
            let entity = checked.entity(id);
            let mut types = TypeTable::default();
            let ty = types.add(entity.ty);
            let init = match values.remove(&id) {
                Some(mut value) => {
                    move_types(&mut value, &builder.types, &mut types);
                    VarInit::Static(value)
                }
                None if spec.embeds.is_empty() => VarInit::Zero,
                None => VarInit::Embed(config.embeds.files(spec, entity.ty)?),
            };
            let decl = VarDecl { ty, pos: entity.pos, init };
            output.vars.push((entity.name, Unit { params: Vec::new(), types: types.list, decl }));
        }
    }

    if !builder.frame().stmts.is_empty() {
        output.info.init_funcs.push("init".into());
    }
    builder.end_func();
    output.funcs.push(("init".into(), builder.finish(Vec::new())));
    Ok(())
}

struct Init<'a> {
    builder: Builder<'a>,
    /// The static part of each variable's value.
    values: HashMap<EntityId, Expr>,
    /// The variables that are known to hold exactly their static value at this point.
    copyable: HashMap<DeclName, EntityId>,
}

impl Init<'_> {
    fn initialize(&mut self, initializer: &Initializer<'_>) {
        let checked = self.builder.checked;
        let value = self.builder.expr(initializer.value);
        if has_call(&value) {
            self.copyable.clear();
        }
        let name = |id| DeclName { pkg: checked.package.pkg.path, name: checked.entity(id).name };
        let places = Vec::from_iter(initializer.targets.iter().map(|&id| {
            let entity = checked.entity(id);
            (!entity.name.is_blank()).then(|| self.builder.node(entity.ty, entity.pos, ExprKind::Global(name(id))))
        }));
        let (id, entity) = (initializer.targets[0], checked.entity(initializer.targets[0]));
        match &places[..] {
            [Some(place)] => {
                let mut value = self.builder.convert(value, entity.ty);
                let emitted = self.builder.frame().stmts.len();
                self.keep_static_part(&mut value, place);
                // The linker's -X flag may replace a string.
                if self.builder.frame().stmts.len() == emitted && !entity.ty.is(Basic::is_string) && !allocates(&value)
                {
                    self.copyable.insert(name(id), id);
                }
                if !matches!(value.kind, ExprKind::Zero) {
                    self.values.insert(id, value);
                }
            }
            [None] if self.is_static(&value) => {}
            _ => self.builder.assign(places, vec![value], entity.pos),
        }
    }

    /// Replaces each part of the value that needs code by zero, and emits an assignment to that part of `place`.
    fn keep_static_part(&mut self, value: &mut Expr, place: &Expr) {
        let pos = place.pos;
        let part = |ty, kind| Expr { ty, pos, kind };
        match &mut value.kind {
            ExprKind::Struct(fields) => {
                for (index, field) in fields {
                    if !self.is_static(field) {
                        self.keep_static_part(field, &part(field.ty, ExprKind::Field(place.clone().into(), *index)));
                    }
                }
            }
            ExprKind::Array(elements) | ExprKind::SliceLit(_, elements) => {
                for (index, element) in elements {
                    if !self.is_static(element) {
                        let index = self.builder.int((*index).into(), pos).into();
                        self.keep_static_part(element, &part(element.ty, ExprKind::Index(place.clone().into(), index)));
                    }
                }
            }
            ExprKind::NewValue(target) if is_literal(target) => {
                self.keep_static_part(target, &part(target.ty, ExprKind::Deref(place.clone().into())));
            }
            ExprKind::Global(name) if self.copyable.contains_key(name) => {
                value.kind = self.values.get(&self.copyable[name]).map_or(ExprKind::Zero, |known| known.kind.clone());
            }
            _ => {
                if !self.is_static(value) {
                    let dynamic = std::mem::replace(value, part(value.ty, ExprKind::Zero));
                    self.builder.assign(vec![Some(place.clone())], vec![dynamic], pos);
                }
            }
        }
    }

    fn is_static(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Const(_) | ExprKind::Zero | ExprKind::Func(..) => true,
            // Only code is searched for the uses of reflection that keep methods in the program.
            ExprKind::Method(method) => !method.may_reflect(),
            ExprKind::Closure { captures, .. } => captures.is_empty(),
            ExprKind::AddrOf(place) => self.has_static_address(place),
            // What `new` makes is on the heap, where finalizers and `testing/synctest` can tell it from a variable.
            ExprKind::NewValue(target) if !is_literal(target) => false,
            ExprKind::Struct(_) | ExprKind::Array(_) | ExprKind::SliceLit(..) | ExprKind::NewValue(_) => {
                let mut all = true;
                value.for_each_operand(|operand| all = all && self.is_static(operand));
                all
            }
            ExprKind::Convert(operand) => {
                let (from, to) = (self.builder.type_of(operand), self.builder.type_of(value));
                let is_pointer = |ty: Type| ty.pointee().is_some() || ty.basic() == Some(Basic::UnsafePointer);
                let is_bytes = matches!(to.under(), Kind::Slice(elem) if elem.basic() == Some(Basic::Uint8));
                let direct = match to.is_interface() {
                    true => !from.is_interface(),
                    false => from.underlying() == to.underlying() || is_pointer(from) && is_pointer(to),
                };
                direct && self.is_static(operand) || is_bytes && matches!(operand.kind, ExprKind::Const(_))
            }
            _ => false,
        }
    }

    fn has_static_address(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Global(_) => true,
            ExprKind::Field(whole, _) => self.has_static_address(whole),
            ExprKind::Index(whole, index) => {
                matches!((self.builder.type_of(whole).under(), &index.kind), (Kind::Array(..), ExprKind::Const(_)))
                    && self.has_static_address(whole)
            }
            _ => false,
        }
    }
}

fn is_literal(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Struct(_) | ExprKind::Array(_) | ExprKind::SliceLit(..) | ExprKind::MapLit(_))
}

/// Whether a static value may point to memory of its own, which a copy of the expression would not share.
fn allocates(value: &Expr) -> bool {
    let mut found = match &value.kind {
        ExprKind::SliceLit(..) | ExprKind::NewValue(_) => true,
        ExprKind::Convert(operand) => matches!(operand.kind, ExprKind::Const(tree::Const::String(_))),
        _ => false,
    };
    value.for_each_operand(|operand| found = found || allocates(operand));
    found
}

/// Renumbers the types of a static value for another table.
fn move_types(value: &mut Expr, from: &TypeTable, to: &mut TypeTable) {
    value.ty = to.add(from.get(value.ty));
    match &mut value.kind {
        ExprKind::Func(_, args) => args.iter_mut().for_each(|arg| *arg = to.add(from.get(*arg))),
        ExprKind::Method(method) => {
            method.type_args.iter_mut().chain([&mut method.receiver]).for_each(|ty| *ty = to.add(from.get(*ty)));
        }
        ExprKind::Struct(fields) => fields.iter_mut().for_each(|(_, field)| move_types(field, from, to)),
        ExprKind::Array(elements) | ExprKind::SliceLit(_, elements) => {
            elements.iter_mut().for_each(|(_, element)| move_types(element, from, to));
        }
        ExprKind::AddrOf(operand)
        | ExprKind::NewValue(operand)
        | ExprKind::Convert(operand)
        | ExprKind::Field(operand, _) => {
            move_types(operand, from, to);
        }
        ExprKind::Index(whole, index) => [whole, index].into_iter().for_each(|operand| move_types(operand, from, to)),
        _ => {}
    }
}
