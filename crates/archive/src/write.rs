//! Encodes a package.

use base::{HashMap, Name, Stamp};
use tree::{FuncDecl, Unit, VarDecl, VarInit};
use types::{Ident, Kind, ObjectKind, Package, Pkg, Type, TypeDecl, TypeParam};

use crate::format::*;
use crate::{Summary, ar, export};

pub struct Contents<'a> {
    /// The go command finds and rewrites this in the file.
    pub build_id: &'a str,
    pub summary: &'a Summary,
    pub package: &'a Package,
    pub funcs: &'a [(Name, Unit<Type, FuncDecl>)],
    pub vars: &'a [(Name, Unit<Type, VarDecl>)],
}

/// Gives the bytes of the archive file.
pub fn write(contents: &Contents<'_>) -> Vec<u8> {
    let mut encoder = Encoder::default();
    encoder.pkg(contents.package.pkg);

    let mut objects = TableBuilder::default();
    for object in sorted(contents.package.objects(), |object| object.name) {
        let kind = match &object.kind {
            ObjectKind::Const(value) => ObjectKindRow::Const(value.into()),
            ObjectKind::Var => ObjectKindRow::Var,
            ObjectKind::Func { params } => ObjectKindRow::Func(encoder.params(params)),
            ObjectKind::Type => ObjectKindRow::Type,
            ObjectKind::Alias { params } => ObjectKindRow::Alias(encoder.params(params)),
        };
        let row: ObjectRow<'_> = (&object.name, object.pos, encoder.ty(object.ty), kind);
        objects.push(&row);
    }
    let mut funcs = TableBuilder::default();
    for (name, unit) in sorted(contents.funcs, |(name, _)| *name) {
        funcs.push(&(name, unit.decl.funcs[0].body.is_some(), encoder.unit(unit)));
    }
    let mut vars = TableBuilder::default();
    for (name, unit) in sorted(contents.vars, |(name, _)| *name) {
        vars.push(&(name, !matches!(unit.decl.init, VarInit::Zero), encoder.unit(unit)));
    }
    let (decls, params) = encoder.declarations();

    let root = Root {
        summary: &encode(contents.summary, Vec::new()),
        pkgs: encoder.pkgs.table(),
        types: encoder.types.table(),
        decls: decls.table(),
        params: params.table(),
        objects: objects.table(),
        funcs: funcs.table(),
        vars: vars.table(),
    };
    let mut pkgdef = format!("go object gobeast\nbuild id \"{}\"\n\n", contents.build_id).into_bytes();
    export::write(contents.package, &contents.summary.info.files, &mut pkgdef);
    let mut member = encode(&root, Vec::new());
    member.extend(Stamp::of(blake3::hash(&member).into()).0);
    ar::write([ar::Member { name: PKGDEF, data: &pkgdef }, ar::Member { name: MEMBER, data: &member }])
}

fn sorted<T>(items: &[T], name: impl Fn(&T) -> Name) -> Vec<&T> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| name(item));
    items
}

/// Numbers things in the order in which they are first mentioned.
struct Numbering<T> {
    items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }
}

#[derive(Default)]
struct Encoder {
    pkgs: TableBuilder,
    pkg_indices: HashMap<Pkg, PkgIndex>,
    types: TableBuilder,
    type_indices: HashMap<Type, TypeIndex>,
    decls: Numbering<TypeDecl>,
    params: Numbering<TypeParam>,
}

impl Encoder {
    fn unit<'a, D>(&mut self, unit: &'a Unit<Type, D>) -> Unit<TypeIndex, &'a D> {
        Unit { params: self.list(&unit.params), types: self.list(&unit.types), decl: &unit.decl }
    }

    fn pkg(&mut self, pkg: Pkg) -> PkgIndex {
        *self.pkg_indices.entry(pkg).or_insert_with(|| self.pkgs.push(&(pkg.path, pkg.name)))
    }

    fn ident(&mut self, ident: Ident) -> IdentRow<'static> {
        (ident.name.as_str(), ident.pkg.map(|pkg| self.pkg(pkg)))
    }

    fn params(&mut self, params: &[TypeParam]) -> Vec<ParamIndex> {
        params.iter().map(|&param| self.params.number(param)).collect()
    }

    fn list(&mut self, types: &[Type]) -> Vec<TypeIndex> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    fn ty(&mut self, ty: Type) -> TypeIndex {
        if let Some(&index) = self.type_indices.get(&ty) {
            return index;
        }
        let row = match ty.kind() {
            &Kind::Basic(basic) => TypeRow::Basic(basic),
            &Kind::Pointer(elem) => TypeRow::Pointer(self.ty(elem)),
            &Kind::Slice(elem) => TypeRow::Slice(self.ty(elem)),
            &Kind::Array(elem, len) => TypeRow::Array(self.ty(elem), len),
            &Kind::Map(key, elem) => TypeRow::Map(self.ty(key), self.ty(elem)),
            &Kind::Chan(dir, elem) => TypeRow::Chan(dir, self.ty(elem)),
            Kind::Func(sig) => TypeRow::Func {
                params: self.list(&sig.params),
                results: self.list(&sig.results),
                variadic: sig.variadic,
            },
            Kind::Struct(fields) => TypeRow::Struct(Vec::from_iter(fields.iter().map(|field| FieldRow {
                ident: self.ident(field.ident),
                ty: self.ty(field.ty),
                embedded: field.embedded,
                tag: field.tag,
            }))),
            Kind::Interface(iface) => TypeRow::Interface {
                methods: iface.methods.iter().map(|method| (self.ident(method.ident), self.ty(method.ty))).collect(),
                terms: iface.terms.as_ref().map(|terms| terms.iter().map(|t| (t.tilde, self.ty(t.ty))).collect()),
                comparable: iface.comparable,
            },
            Kind::Named(..) if ty == Type::error() => TypeRow::Error,
            Kind::Named(..) if ty == Type::comparable() => TypeRow::Comparable,
            Kind::Named(decl, args) => TypeRow::Named(self.decls.number(*decl), self.list(args)),
            &Kind::Param(param) => TypeRow::Param(self.params.number(param)),
            Kind::Tuple(types) => TypeRow::Tuple(self.list(types)),
        };
        let index = self.types.push(&row);
        self.type_indices.insert(ty, index);
        index
    }

    /// Encodes the defined types and type parameters mentioned so far, and those that they mention in turn.
    fn declarations(&mut self) -> (TableBuilder, TableBuilder) {
        let (mut decls, mut params) = (TableBuilder::default(), TableBuilder::default());
        loop {
            if let Some(&decl) = self.decls.items.get(decls.len() as usize) {
                decls.push(&self.decl(decl));
            } else if let Some(&param) = self.params.items.get(params.len() as usize) {
                let row: ParamRow<'_> = (param.name().as_str(), param.constraint().map(|ty| self.ty(ty)));
                params.push(&row);
            } else {
                return (decls, params);
            }
        }
    }

    fn decl(&mut self, decl: TypeDecl) -> (DeclHead<'static>, DeclBody<'static>) {
        let head = DeclHead {
            pkg: self.pkg(decl.pkg()),
            name: decl.name().as_str(),
            local_index: decl.local_index(),
            params: self.params(decl.params()),
            implicit_params: decl.implicit_params(),
        };
        let underlying = decl.underlying().map(|ty| self.ty(ty));
        let methods = decl.methods().iter().map(|method| MethodRow {
            ident: self.ident(method.ident),
            ty: self.ty(method.ty),
            pointer_receiver: method.pointer_receiver,
            receiver_params: self.params(&method.receiver_params),
            params: self.params(&method.params),
        });
        (head, DeclBody { underlying, methods: methods.collect() })
    }
}
