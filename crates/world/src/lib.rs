//! The packages of one program, and what each name in it means.
//!
//! Several declarations can stand for one symbol, through `//go:linkname` or because assembly supplies the code. All
//! of them resolve to the same [`ir::Sym`] here, so later stages can compare symbols by identity.

mod fast_paths;
mod linkage;
mod methods;
mod restrictions;

pub use archive::Options;
use archive::{Archive, Summary};
use base::{HashMap, HashSet, Memo, Name, Stamp};
use ir::Sym;
use tree::{DeclName, FuncDecl, PackageInfo, Unit, VarDecl};
use types::{Ident, Type};

pub use crate::linkage::Binding;
use crate::linkage::Linkage;

pub struct World {
    packages: Vec<Package>,
    by_path: HashMap<Name, usize>,
    linkage: Linkage,
    func_units: Memo<DeclName, &'static Unit<Type, FuncDecl>>,
    var_units: Memo<DeclName, &'static Unit<Type, VarDecl>>,
    funcs: Memo<(DeclName, Vec<Type>), Sym>,
    globals: Memo<DeclName, Sym>,
    methods: Memo<(Type, Ident, Vec<Type>), Sym>,
    runtime_funcs: Memo<Name, Sym>,
    named_types: Memo<(Name, Name), Type>,
}

pub struct Package {
    pub info: PackageInfo,
    /// What `Pos::file` indexes.
    pub files: &'static [Name],
    pub options: Options,
    /// It is one of the packages that make up the runtime.
    pub is_runtime: bool,
    pub archive: Archive,
    /// Stands for its content, and that of all the packages that it imports, directly or not.
    pub stamp: Stamp,
    assembly_defs: Vec<archive::AssemblyDef>,
}

impl Package {
    fn new(archive: Archive) -> Self {
        let Summary { info, options, assembly_defs } = archive.summary();
        Self {
            files: info.files.clone().leak(),
            is_runtime: options.std && archive::is_runtime_package(&info.path),
            stamp: archive.stamp(),
            info,
            options,
            archive,
            assembly_defs,
        }
    }
}

impl World {
    /// The archives share one loader. `set_by_linker` names the variables of the linker's `-X` flags, as `path.name`.
    pub fn new(archives: Vec<Archive>, set_by_linker: &[String]) -> Self {
        let mut packages = dependency_order(archives.into_iter().map(Package::new).collect());
        let by_path: HashMap<_, _> =
            packages.iter().enumerate().map(|(index, package)| (package.info.path, index)).collect();
        for index in 0..packages.len() {
            let imports = packages[index].info.imports.iter().filter_map(|import| by_path.get(import));
            let stamps = Vec::from_iter([&index].into_iter().chain(imports).map(|&at| packages[at].stamp.0));
            packages[index].stamp = Stamp::of(blake3::hash(stamps.as_flattened()).into());
        }
        Self {
            by_path,
            linkage: Linkage::new(&packages, set_by_linker),
            packages,
            func_units: Memo::default(),
            var_units: Memo::default(),
            funcs: Memo::default(),
            globals: Memo::default(),
            methods: Memo::default(),
            runtime_funcs: Memo::default(),
            named_types: Memo::default(),
        }
    }

    /// Spells out the names of the files that archives know as being under [`archive::GOROOT`].
    pub fn place_goroot(&mut self, goroot: &str) {
        let place =
            |&file: &Name| file.strip_prefix(archive::GOROOT).map_or(file, |rest| format!("{goroot}{rest}").into());
        for package in &mut self.packages {
            package.files = Vec::from_iter(package.files.iter().map(place)).leak();
        }
    }

    /// Each package comes after those that it imports.
    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    pub fn find_package(&self, path: Name) -> Option<&Package> {
        self.by_path.get(&path).map(|&index| &self.packages[index])
    }

    pub fn package(&self, path: Name) -> &Package {
        self.find_package(path).unwrap_or_else(|| panic!("package {path} is not in the program"))
    }

    pub fn func_unit(&self, decl: DeclName) -> &'static Unit<Type, FuncDecl> {
        self.func_units.get(decl, || {
            let archive = &self.package(decl.pkg).archive;
            let id = archive.find_func(&decl.name).unwrap_or_else(|| panic!("no function {decl:?}"));
            Box::leak(Box::new(archive.func(id)))
        })
    }

    pub fn var_unit(&self, decl: DeclName) -> &'static Unit<Type, VarDecl> {
        self.var_units.get(decl, || {
            let archive = &self.package(decl.pkg).archive;
            let id = archive.find_var(&decl.name).unwrap_or_else(|| panic!("no variable {decl:?}"));
            Box::leak(Box::new(archive.var(id)))
        })
    }

    /// The type of a function that is not generic. A receiver is its first parameter.
    pub fn func_type(&self, decl: DeclName) -> Type {
        let unit = self.func_unit(decl);
        let func = &unit.decl.funcs[0];
        let types = |locals: &[tree::LocalId]| {
            locals.iter().map(|local| unit.types[func.locals[local.0 as usize].ty.0 as usize]).collect()
        };
        Type::func(types(&func.params), types(&func.results))
    }

    pub fn var_type(&self, decl: DeclName) -> Type {
        let unit = self.var_unit(decl);
        unit.types[unit.decl.ty.0 as usize]
    }

    /// A package-level type, exported or not.
    pub fn named_type(&self, pkg: &str, name: &str) -> Type {
        self.named_types.get((pkg.into(), name.into()), || {
            self.find_type(pkg, name).unwrap_or_else(|| panic!("no type {pkg}.{name}"))
        })
    }

    pub fn find_type(&self, pkg: &str, name: &str) -> Option<Type> {
        let object = self.find_package(pkg.into())?.archive.object(name)?;
        matches!(object.kind, types::ObjectKind::Type | types::ObjectKind::Alias { .. }).then_some(object.ty)
    }
}

/// The order depends only on the packages, not on the order in which they are given.
fn dependency_order(packages: Vec<Package>) -> Vec<Package> {
    fn visit(path: Name, waiting: &mut HashMap<Name, Package>, order: &mut Vec<Package>) {
        let Some(package) = waiting.remove(&path) else { return };
        package.info.imports.iter().for_each(|&import| visit(import, waiting, order));
        order.push(package);
    }
    let mut paths = Vec::from_iter(packages.iter().map(|package| package.info.path).collect::<HashSet<_>>());
    paths.sort();
    let mut waiting = packages.into_iter().map(|package| (package.info.path, package)).collect();
    let mut order = Vec::new();
    paths.into_iter().for_each(|path| visit(path, &mut waiting, &mut order));
    order
}
