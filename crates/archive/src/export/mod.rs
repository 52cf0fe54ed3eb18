//! Writes a package's exported declarations in Go's unified export format, which `go vet` and other tools read.
//!
//! The compiler itself never reads this. Aliases are resolved, embedded interfaces are merged, parameters have no
//! names, and only the package's own top-level names have positions.

mod sections;

use base::{HashMap, Name, Pos};
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, Sign};
use types::{
    Basic, ChanDir, Constant, Ident, Interface, Kind, Method, Object, ObjectKind, Package, Pkg, Type, TypeDecl,
    TypeParam,
};

use self::sections::{Element, Section, Sections};

#[derive(Clone, Copy)]
enum ObjectTag {
    Alias,
    Const,
    Type,
    Func,
    Var,
    Predeclared,
}

enum TypeTag {
    Basic,
    Named,
    Pointer,
    Slice,
    Array,
    Chan,
    Map,
    Func,
    Struct,
    Interface,
    Union,
    Param,
}

enum ValueTag {
    Bool = 0,
    String = 1,
    Int = 3,
    Ratio = 4,
    Float = 5,
}

/// `files` is what the positions of the package's objects index.
pub(crate) fn write(package: &Package, files: &[Name], out: &mut Vec<u8>) {
    let mut writer = Writer {
        package,
        files,
        sections: Sections::default(),
        file_indices: HashMap::default(),
        pkgs: HashMap::default(),
        names: HashMap::default(),
        types: HashMap::default(),
        waiting: Vec::new(),
        scope: Scope::default(),
    };
    let mut root = Element::default();
    writer.pkg(&mut root, package.pkg);
    let exported = Vec::from_iter(package.objects().iter().filter(|object| object.name.is_exported()));
    root.count(exported.len());
    for object in exported {
        let index = writer.object(object);
        root.refer(Section::Object, index).count(0);
    }
    while let Some((decl, index)) = writer.waiting.pop() {
        writer.defined_type(decl, index);
    }
    writer.sections.add(Section::Root, root);
    writer.sections.add(Section::Root, Element::default());
    out.extend(b"$$B\nu");
    writer.sections.write(out);
    out.extend(b"\n$$\n");
}

struct Writer<'a> {
    package: &'a Package,
    files: &'a [Name],
    sections: Sections,
    file_indices: HashMap<u32, u32>,
    pkgs: HashMap<Pkg, u32>,
    names: HashMap<(Pkg, Name), u32>,
    types: HashMap<Type, u32>,
    /// Defined types that have an index and no element yet.
    waiting: Vec<(TypeDecl, u32)>,
    scope: Scope,
}

/// The object that is being written. Types that mention its parameters are listed in its dictionary.
#[derive(Default)]
struct Scope {
    home: Pkg,
    params: Vec<TypeParam>,
    derived: Vec<u32>,
    derived_indices: HashMap<Type, usize>,
}

impl Writer<'_> {
    fn object(&mut self, object: &Object) -> u32 {
        let (tag, params) = match &object.kind {
            ObjectKind::Type => return self.decl(object.ty.decl().expect("a defined type has a declaration")),
            ObjectKind::Const(_) => (ObjectTag::Const, &[][..]),
            ObjectKind::Var => (ObjectTag::Var, &[][..]),
            ObjectKind::Func { params } => (ObjectTag::Func, &params[..]),
            ObjectKind::Alias { params } => (ObjectTag::Alias, &params[..]),
        };
        let index = self.name(self.package.pkg, object.name, tag);
        self.scope = Scope { home: self.package.pkg, params: params.to_vec(), ..Scope::default() };
        let dictionary = self.bounds(&[], params);
        let mut out = Element::default();
        self.pos(&mut out, Some(object.pos));
        if let ObjectKind::Func { .. } = object.kind {
            self.param_names(out.flag(false), params);
            self.signature(&mut out, object.ty);
        } else {
            self.param_names(&mut out, params);
            self.ty(&mut out, object.ty);
        }
        if let ObjectKind::Const(value) = &object.kind {
            self.constant(&mut out, value, object.ty);
        }
        self.finish(index, out, dictionary);
        index
    }

    /// Gives an object its index.
    fn name(&mut self, pkg: Pkg, name: Name, tag: ObjectTag) -> u32 {
        let mut out = Element::default();
        self.qualified(&mut out, pkg, &name);
        out.number(tag as u64);
        for section in [Section::Object, Section::Extension, Section::Dictionary] {
            self.sections.add(section, Element::default());
        }
        let index = self.sections.add(Section::Name, out);
        self.names.insert((pkg, name), index);
        index
    }

    fn decl(&mut self, decl: TypeDecl) -> u32 {
        if decl.pkg().path.is_empty() {
            return self.predeclared(&decl.name());
        }
        self.names.get(&(decl.pkg(), decl.name())).copied().unwrap_or_else(|| {
            let index = self.name(decl.pkg(), decl.name(), ObjectTag::Type);
            self.waiting.push((decl, index));
            index
        })
    }

    fn predeclared(&mut self, name: &str) -> u32 {
        let (pkg, name) = (Pkg::default(), Name::new(name));
        self.names.get(&(pkg, name)).copied().unwrap_or_else(|| self.name(pkg, name, ObjectTag::Predeclared))
    }

    /// The head of a dictionary: the constraints of a generic method's receiver, and of the object's own parameters.
    fn bounds(&mut self, receiver: &[TypeParam], own: &[TypeParam]) -> Element {
        let mut out = Element::default();
        out.count(0).count(receiver.len()).count(own.len());
        receiver.iter().chain(own).for_each(|param| self.ty(&mut out, param.constraint().unwrap_or_else(Type::any)));
        out
    }

    fn finish(&mut self, index: u32, object: Element, mut dictionary: Element) {
        dictionary.count(self.scope.derived.len());
        self.scope.derived.iter().for_each(|&ty| _ = dictionary.refer(Section::Type, ty));
        self.sections.set(Section::Object, index, object);
        self.sections.set(Section::Dictionary, index, dictionary);
    }

    fn defined_type(&mut self, decl: TypeDecl, index: u32) {
        let (generic, plain): (Vec<_>, _) =
            decl.methods().iter().enumerate().partition(|(_, method)| !method.params.is_empty());
        let generic =
            Vec::from_iter(generic.into_iter().map(|(place, method)| self.generic_method(decl, place, method)));

        self.scope = Scope { home: decl.pkg(), params: decl.params().to_vec(), ..Scope::default() };
        let dictionary = self.bounds(&[], decl.params());
        let mut out = Element::default();
        let own = self.package.lookup(decl.name()).filter(|_| decl.pkg() == self.package.pkg);
        self.pos(&mut out, own.map(|object| object.pos));
        self.param_names(&mut out, decl.params());
        // An equal type from another package would give the fields and methods to that package.
        let underlying = decl.ty().underlying();
        self.types.remove(&underlying);
        self.ty(&mut out, underlying);

        out.count(plain.len());
        for (place, method) in plain {
            self.scope.params.clone_from(&method.receiver_params);
            self.scope.derived_indices.clear();
            self.ident(out.count(place).flag(false), method.ident);
            self.receiver(&mut out, decl, method);
            self.signature(&mut out, method.ty);
            out.flag(false);
        }
        out.count(generic.len());
        generic.into_iter().for_each(|method| _ = out.refer(Section::Object, method));
        self.finish(index, out, dictionary);
    }

    fn generic_method(&mut self, decl: TypeDecl, place: usize, method: &Method) -> u32 {
        let index = self.name(decl.pkg(), format!("{}.{}", decl.name(), method.ident.name).into(), ObjectTag::Func);
        let params = [&method.receiver_params[..], &method.params].concat();
        self.scope = Scope { home: decl.pkg(), params, ..Scope::default() };
        let dictionary = self.bounds(&method.receiver_params, &method.params);
        let mut out = Element::default();
        self.ident(out.flag(false).flag(true), method.ident);
        self.receiver(&mut out, decl, method);
        self.param_names(out.count(place), &method.params);
        self.signature(&mut out, method.ty);
        self.finish(index, out, dictionary);
        index
    }

    fn receiver(&mut self, out: &mut Element, decl: TypeDecl, method: &Method) {
        self.param_names(out, &method.receiver_params);
        let ty = decl.instance(method.receiver_params.iter().map(|param| param.ty()).collect());
        self.param(out, if method.pointer_receiver { ty.pointer() } else { ty });
    }

    fn param_names(&mut self, out: &mut Element, params: &[TypeParam]) {
        params.iter().for_each(|param| self.qualified(out.flag(false), self.scope.home, &param.name()));
    }

    fn signature(&mut self, out: &mut Element, ty: Type) {
        let sig = ty.signature().expect("a function has a function type");
        for list in [&sig.params, &sig.results] {
            out.count(list.len());
            list.iter().for_each(|&ty| self.param(out, ty));
        }
        out.flag(sig.variadic);
    }

    fn param(&mut self, out: &mut Element, ty: Type) {
        self.qualified(out.flag(false), self.scope.home, "");
        self.ty(out, ty);
    }

    fn ty(&mut self, out: &mut Element, ty: Type) {
        if ty.has_params() {
            let index = self.scope.derived_indices.get(&ty).copied().unwrap_or_else(|| {
                let element = self.type_element(ty);
                self.scope.derived.push(element);
                self.scope.derived_indices.insert(ty, self.scope.derived.len() - 1);
                self.scope.derived.len() - 1
            });
            out.flag(true).count(index);
        } else {
            let element = self.types.get(&ty).copied().unwrap_or_else(|| {
                let element = self.type_element(ty);
                self.types.insert(ty, element);
                element
            });
            out.flag(false).refer(Section::Type, element);
        }
    }

    fn type_element(&mut self, ty: Type) -> u32 {
        let mut element = Element::default();
        let out = &mut element;
        match ty.kind() {
            // Messages are easier to read with the usual names.
            Kind::Basic(Basic::Uint8) => {
                _ = out.number(TypeTag::Named as u64).refer(Section::Object, self.predeclared("byte")).count(0)
            }
            _ if ty == Type::any() => {
                _ = out.number(TypeTag::Named as u64).refer(Section::Object, self.predeclared("any")).count(0)
            }
            &Kind::Basic(basic) => _ = out.number(TypeTag::Basic as u64).number(basic as u64),
            &Kind::Pointer(elem) => self.ty(out.number(TypeTag::Pointer as u64), elem),
            &Kind::Slice(elem) => self.ty(out.number(TypeTag::Slice as u64), elem),
            &Kind::Array(elem, len) => self.ty(out.number(TypeTag::Array as u64).number(len), elem),
            &Kind::Chan(dir, elem) => {
                let dir = match dir {
                    ChanDir::Both => 0,
                    ChanDir::Send => 1,
                    ChanDir::Recv => 2,
                };
                self.ty(out.number(TypeTag::Chan as u64).number(dir), elem);
            }
            &Kind::Map(key, elem) => {
                self.ty(out.number(TypeTag::Map as u64), key);
                self.ty(out, elem);
            }
            Kind::Func(_) => self.signature(out.number(TypeTag::Func as u64), ty),
            Kind::Struct(fields) => {
                out.number(TypeTag::Struct as u64).count(fields.len());
                for field in fields {
                    self.ident(out.flag(false), field.ident);
                    self.ty(out, field.ty);
                    self.sections.string(out, field.tag);
                    out.flag(field.embedded);
                }
            }
            Kind::Interface(iface) => self.interface(out, iface),
            Kind::Named(decl, args) => {
                out.number(TypeTag::Named as u64).refer(Section::Object, self.decl(*decl)).count(args.len());
                args.iter().for_each(|&arg| self.ty(out, arg));
            }
            Kind::Param(param) => {
                let index = self.scope.params.iter().position(|known| known == param);
                out.number(TypeTag::Param as u64).count(index.expect("a type parameter is used where it is declared"));
            }
            Kind::Tuple(_) => unreachable!("no declaration has a tuple type"),
        }
        self.sections.add(Section::Type, element)
    }

    fn interface(&mut self, out: &mut Element, iface: &Interface) {
        let mut embedded = Vec::from_iter(iface.comparable.then(Type::comparable));
        if iface.terms.as_ref().is_some_and(Vec::is_empty) {
            // The format spells an empty type set only as an intersection.
            embedded.extend([Basic::Int.ty(), Basic::String.ty()]);
        }
        let union = iface.terms.as_ref().filter(|terms| !terms.is_empty());
        let count = embedded.len() + usize::from(union.is_some());
        out.number(TypeTag::Interface as u64).count(iface.methods.len()).count(count);
        if iface.methods.is_empty() && count == 1 {
            out.flag(false);
        }
        for method in &iface.methods {
            self.ident(out.flag(false), method.ident);
            self.signature(out, method.ty);
        }
        embedded.into_iter().for_each(|ty| self.ty(out, ty));
        let Some(terms) = union else { return };
        let mut element = Element::default();
        element.number(TypeTag::Union as u64).count(terms.len());
        terms.iter().for_each(|term| self.ty(element.flag(term.tilde), term.ty));
        let index = self.sections.add(Section::Type, element);
        if terms.iter().any(|term| term.ty.has_params()) {
            out.flag(true).count(self.scope.derived.len());
            self.scope.derived.push(index);
        } else {
            out.flag(false).refer(Section::Type, index);
        }
    }

    fn constant(&mut self, out: &mut Element, value: &Constant, ty: Type) {
        let is_complex = ty.is(Basic::is_complex);
        out.flag(is_complex);
        for part in [value.real()].into_iter().chain(is_complex.then(|| value.imag())) {
            self.scalar(out, part, ty.is(Basic::is_integer));
        }
    }

    fn scalar(&mut self, out: &mut Element, value: &Constant, is_integer: bool) {
        match value {
            // Readers limit the size of an integer, but not of a fraction that happens to be whole.
            Constant::Int(value) if !is_integer => self.ratio(out, value, &IBig::ONE),
            Constant::Bool(value) => _ = out.number(ValueTag::Bool as u64).flag(*value),
            Constant::String(bytes) => self.sections.string(out.number(ValueTag::String as u64), bytes),
            Constant::Int(value) => self.integer(out.number(ValueTag::Int as u64), value),
            Constant::Ratio(value) => self.ratio(out, value.numerator(), &value.denominator().clone().into()),
            Constant::Float(value) => {
                let text = format!("{:#x}p{}", value.repr().significand(), value.repr().exponent());
                self.sections.string(out.number(ValueTag::Float as u64), text.as_bytes());
            }
            Constant::Complex(_) => unreachable!("the parts of a complex number are real"),
        }
    }

    fn ratio(&mut self, out: &mut Element, numerator: &IBig, denominator: &IBig) {
        self.integer(out.number(ValueTag::Ratio as u64), numerator);
        self.integer(out, denominator);
    }

    fn integer(&mut self, out: &mut Element, value: &IBig) {
        self.sections.string(out, &value.unsigned_abs().to_be_bytes());
        out.flag(value.sign() == Sign::Negative);
    }

    fn pos(&mut self, out: &mut Element, pos: Option<Pos>) {
        out.flag(pos.is_some());
        let Some(pos) = pos else { return };
        let file = *self.file_indices.entry(pos.file).or_insert_with(|| {
            let mut file = Element::default();
            self.sections.string(&mut file, self.files[pos.file as usize].as_bytes());
            file.flag(true);
            self.sections.add(Section::File, file)
        });
        out.refer(Section::File, file).number(pos.line.into()).number(pos.col.into());
    }

    fn ident(&mut self, out: &mut Element, ident: Ident) {
        self.qualified(out, ident.pkg.unwrap_or(self.scope.home), &ident.name);
    }

    fn qualified(&mut self, out: &mut Element, pkg: Pkg, name: &str) {
        self.pkg(out, pkg);
        self.sections.string(out, name.as_bytes());
    }

    fn pkg(&mut self, out: &mut Element, pkg: Pkg) {
        let index = *self.pkgs.entry(pkg).or_insert_with(|| {
            let path = match pkg.path.as_str() {
                _ if pkg == self.package.pkg => "",
                "" => "builtin",
                path => path,
            };
            let mut element = Element::default();
            [path, &pkg.name].into_iter().for_each(|text| self.sections.string(&mut element, text.as_bytes()));
            element.count(0);
            self.sections.add(Section::Package, element)
        });
        out.refer(Section::Package, index);
    }
}
