//! Goes from declarations to the linker's names, and from those to the one definition that each has.

use base::{HashMap, HashSet, Name, Stamp};
use ir::{Abi, Sym, SymKind};
use serde::Serialize;
use tree::DeclName;
use types::{Ident, Style, Type, escape_path};

use crate::{Package, World};

/// The runtime's variables that the linker fills in.
const WRITTEN_BY_LINKER: &[&str] = &[
    "go:fipsinfo",
    "runtime.buildVersion",
    "runtime.defaultGOROOT",
    "runtime.disableMemoryProfiling",
    "runtime.firstmoduledata",
    "runtime.godebugDefault",
    "runtime.isarchive",
    "runtime.islibrary",
    "runtime.lastmoduledatap",
    "runtime.modinfo",
    "runtime.runtime_inittasks",
];

#[derive(Default)]
pub(crate) struct Linkage {
    linknames: HashMap<DeclName, Name>,
    /// The inverse of `linknames`, in package order.
    aliases: HashMap<Name, Vec<DeclName>>,
    /// Import paths by the prefix of their symbols.
    prefixes: HashMap<String, Name>,
    assembly: HashMap<Name, Abi>,
    from_c: HashSet<Name>,
    set_by_linker: HashSet<Name>,
}

/// What a symbol depends on beyond its kind. A name can lead to different declarations in different programs.
#[derive(Serialize)]
pub enum Binding {
    /// Its kind says everything.
    Plain,
    /// `chosen` unless its name leads to another declaration.
    Func {
        package: Option<Stamp>,
        chosen: bool,
    },
    Global {
        package: Option<Stamp>,
        chosen: bool,
        set_by_linker: bool,
    },
    /// What the name could mean instead, and the declaration that gives a bridge to it a signature.
    Foreign {
        in_go: bool,
        assembly: Option<Abi>,
        declared: Option<(DeclName, Stamp)>,
    },
}

impl Linkage {
    pub(crate) fn new(packages: &[Package], set_by_linker: &[String]) -> Self {
        let mut linkage = Self::default();
        for Package { info, assembly_defs, .. } in packages {
            linkage.prefixes.insert(escape_path(&info.path), info.path);
            for linkname in &info.linknames {
                let decl = DeclName { pkg: info.path, name: linkname.local };
                linkage.linknames.insert(decl, linkname.target);
                linkage.aliases.entry(linkname.target).or_default().push(decl);
            }
            for def in assembly_defs {
                let abi = linkage.assembly.entry(def.name).or_insert(Abi::Stack);
                if def.internal {
                    *abi = Abi::Internal;
                }
            }
            for pragma in &info.cgo_pragmas {
                if let [verb, local, ..] = &pragma[..]
                    && verb.starts_with("cgo_import_")
                {
                    linkage.from_c.insert(Name::new(local));
                }
            }
        }
        let given = set_by_linker.iter().filter_map(|name| name.rsplit_once('.'));
        linkage.set_by_linker.extend(given.map(|(path, name)| Name::from(format!("{}.{name}", escape_path(path)))));
        linkage.set_by_linker.extend(WRITTEN_BY_LINKER.iter().map(|&name| Name::new(name)));
        linkage
    }

    fn linker_name(&self, decl: DeclName) -> Name {
        self.linknames.get(&decl).copied().unwrap_or_else(|| format!("{}.{}", escape_path(&decl.pkg), decl.name).into())
    }

    /// The declaration that would have this name without any linkname.
    fn split(&self, name: Name) -> Option<DeclName> {
        let last_element = name.rfind('/').unwrap_or(0);
        let dot = last_element + name[last_element..].find('.')?;
        Some(DeclName { pkg: *self.prefixes.get(&name[..dot])?, name: name[dot + 1..].into() })
    }

    /// The declarations that may have this name: the one that has it by nature comes first. They need not exist.
    pub(crate) fn candidates(&self, name: Name) -> impl Iterator<Item = DeclName> {
        let natural = self.split(name).filter(|decl| self.linknames.get(decl).is_none_or(|&target| target == name));
        natural.into_iter().chain(self.aliases.get(&name).into_iter().flatten().copied())
    }
}

impl World {
    /// What a direct call of the function calls. Assembly keeps the ABI that it was written for.
    pub fn func(&self, decl: DeclName, args: &[Type]) -> Sym {
        self.funcs.get((decl, args.to_vec()), || {
            if !args.is_empty() {
                let name = self.instance_name(decl, args).into();
                return Sym::new(SymKind::Func { name, decl, args: args.to_vec(), index: 0 });
            }
            let name = self.linkage.linker_name(decl);
            // The linker reports a function that nothing defines, if the program can reach it.
            self.defined_func(name).unwrap_or_else(|| Sym::new(SymKind::Extern { name, abi: Abi::Internal }))
        })
    }

    /// The function's code with the register ABI, as a function value needs it.
    pub fn func_entry(&self, decl: DeclName, args: &[Type]) -> Sym {
        let func = self.func(decl, args);
        self.in_abi(func, Abi::Internal).unwrap_or(func)
    }

    /// The function's code with the stack ABI.
    pub fn func_abi0(&self, decl: DeclName) -> Sym {
        match self.func(decl, &[]) {
            func if self.defined_func(func.name()).is_some() => self.in_abi(func, Abi::Stack).unwrap_or(func),
            func => Sym::new(SymKind::Extern { name: func.name(), abi: Abi::Stack }),
        }
    }

    /// Entry `index` of the declaration that holds `parent`, in the same instance.
    pub fn closure(&self, parent: Sym, index: u32) -> Sym {
        let SymKind::Func { decl, args, .. } = parent.kind() else { panic!("{parent:?} has no closures") };
        if index == 0 {
            return self.func(*decl, args);
        }
        let suffix = self.func_unit(*decl).decl.funcs[index as usize].suffix;
        let name = (self.instance_name(*decl, args) + &suffix).into();
        Sym::new(SymKind::Func { name, decl: *decl, args: args.clone(), index })
    }

    /// The function that the linker knows as `runtime.<name>`, in whichever package or language it is written.
    pub fn runtime_func(&self, name: &str) -> Sym {
        self.runtime_funcs.get(name.into(), || {
            self.defined_func(format!("runtime.{name}").into()).unwrap_or_else(|| panic!("no function runtime.{name}"))
        })
    }

    pub fn global(&self, decl: DeclName) -> Sym {
        self.globals.get(decl, || {
            let name = self.linkage.linker_name(decl);
            self.defined_var(name).unwrap_or_else(|| Sym::new(SymKind::Extern { name, abi: Abi::Stack }))
        })
    }

    /// The types that the declarations of a name give it, if a linkname is among them.
    pub fn aliased_types(&self, name: Name) -> Vec<Type> {
        if self.linkage.aliases.contains_key(&name) { self.declared_types(name) } else { Vec::new() }
    }

    pub fn declared_types(&self, name: Name) -> Vec<Type> {
        let declared_type = |decl: DeclName| match &self.package(decl.pkg).archive {
            archive if archive.find_func(&decl.name).is_some() => Some(self.func_type(decl)),
            archive => archive.find_var(&decl.name).map(|_| self.var_type(decl)),
        };
        self.linkage.candidates(name).filter_map(declared_type).collect()
    }

    /// Whether the linker gives the variable its value, so that the declared one says nothing.
    pub fn is_set_by_linker(&self, global: Sym) -> bool {
        self.linkage.set_by_linker.contains(&global.name())
    }

    /// The Go code or variable that answers a reference from assembly, C or the linker. None if it is not ours to define.
    pub fn by_linker_name(&self, name: Name, abi: Abi) -> Option<Sym> {
        match self.defined_func(name) {
            Some(func) => self.in_abi(func, abi).filter(|sym| sym.is_compiled_func()),
            None => self.defined_var(name).filter(|_| abi == Abi::Stack),
        }
    }

    /// The functions that Go declares and assembly defines with the stack ABI, and their types.
    pub fn assembly_funcs(&self) -> Vec<(Name, Type)> {
        let defs = self.packages.iter().flat_map(|package| &package.assembly_defs).filter(|def| !def.internal);
        let mut seen = HashSet::default();
        defs.filter(|def| seen.insert(def.name))
            .filter_map(|def| Some((def.name, self.func_type(self.func_decls(def.name).next()?.0))))
            .collect()
    }

    /// The definition of the function with this linker name, in Go or in assembly.
    pub fn defined_func(&self, name: Name) -> Option<Sym> {
        if let Some((decl, _)) = self.func_decls(name).find(|&(_, has_body)| has_body) {
            return Some(Sym::new(SymKind::Func { name, decl, args: Vec::new(), index: 0 }));
        }
        match self.linkage.assembly.get(&name) {
            Some(&abi) => Some(Sym::new(SymKind::Extern { name, abi })),
            None => self.implied_method(self.linkage.split(name)?),
        }
    }

    /// The symbol may be one that another program has.
    pub fn binding(&self, sym: Sym) -> Binding {
        let package = |decl: &DeclName| self.find_package(decl.pkg).map(|package| package.stamp);
        match sym.kind() {
            SymKind::Func { name, decl, args, index } => Binding::Func {
                package: package(decl),
                chosen: *index > 0 || !args.is_empty() || self.defined_func(*name) == Some(sym),
            },
            SymKind::Global { name, decl } => Binding::Global {
                package: package(decl),
                chosen: self.defined_var(*name) == Some(sym),
                set_by_linker: self.is_set_by_linker(sym),
            },
            &SymKind::Extern { name, .. } => Binding::Foreign {
                in_go: self.defined_func(name).is_some_and(Sym::is_compiled_func) || self.defined_var(name).is_some(),
                assembly: self.linkage.assembly.get(&name).copied(),
                declared: self.func_decls(name).next().map(|(decl, _)| (decl, self.package(decl.pkg).stamp)),
            },
            _ => Binding::Plain,
        }
    }

    /// A linkname may refer to `(*T).M` where the source declares only `T.M`, or promotes it.
    fn implied_method(&self, decl: DeclName) -> Option<Sym> {
        let (ty, method) = decl.name.strip_prefix("(*")?.split_once(").")?;
        let ty = self.find_type(&decl.pkg, ty).filter(|ty| !ty.has_params())?;
        let ident = Ident::new(method.into(), ty.decl()?.pkg());
        let declared = ty.decl()?.methods().iter().any(|method| method.ident == ident && method.pointer_receiver);
        let implied = !declared && ty.pointer().method_set().iter().any(|entry| entry.ident == ident);
        implied.then(|| self.method(ty.pointer(), ident, &[]))
    }

    /// The function declarations with this linker name, and whether each has a body.
    fn func_decls(&self, name: Name) -> impl Iterator<Item = (DeclName, bool)> {
        self.linkage.candidates(name).filter_map(|decl| {
            let archive = &self.package(decl.pkg).archive;
            Some((decl, archive.has_body(archive.find_func(&decl.name)?)))
        })
    }

    /// As in the linker, a declaration with a value beats those without, and then the largest wins.
    fn defined_var(&self, name: Name) -> Option<Sym> {
        if self.linkage.from_c.contains(&name) {
            return None;
        }
        let declared = self.linkage.candidates(name).filter_map(|decl| {
            let archive = &self.package(decl.pkg).archive;
            Some((decl, archive.has_value(archive.find_var(&decl.name)?)))
        });
        let (decl, _) = declared.min_by_key(|&(decl, has_value)| {
            let unit = self.var_unit(decl);
            std::cmp::Reverse((has_value, unit.types[unit.decl.ty.0 as usize].size()))
        })?;
        Some(Sym::new(SymKind::Global { name, decl }))
    }

    /// None if a bridge is needed and no Go declaration gives the signature for it.
    fn in_abi(&self, target: Sym, abi: Abi) -> Option<Sym> {
        let decl = match target.kind() {
            _ if target.abi() == abi => return Some(target),
            SymKind::Func { decl, .. } => *decl,
            _ => self.func_decls(target.name()).next()?.0,
        };
        Some(Sym::new(SymKind::AbiBridge { target, sig: self.func_type(decl) }))
    }

    /// `p.F[int]`, `p.(*T[int]).M` or `p.T[int].M[string]`.
    fn instance_name(&self, decl: DeclName, args: &[Type]) -> String {
        let prefix = escape_path(&decl.pkg);
        match decl.name.rsplit_once('.').filter(|_| !args.is_empty()) {
            None => format!("{prefix}.{}{}", decl.name, bracketed(args)),
            Some((receiver, method)) => {
                let ty = receiver.trim_matches(['(', '*', ')']);
                let (outer, own) = args.split_at(self.named_type(&decl.pkg, ty).type_args().len());
                let (open, close) = if ty == receiver { ("", "") } else { ("(*", ")") };
                format!("{prefix}.{open}{ty}{}{close}.{method}{}", bracketed(outer), bracketed(own))
            }
        }
    }
}

pub(crate) fn bracketed(args: &[Type]) -> String {
    if args.is_empty() {
        return String::new();
    }
    format!("[{}]", Vec::from_iter(args.iter().map(|arg| arg.spell(Style::Link))).join(","))
}
