//! The Go functions and data that are used from outside Go: by assembly, by C, and by the linker itself.

use base::{HashSet, Name};
use ir::{Abi, Sym};
use types::Basic;
use world::World;

const LINKER_FUNCS: [&str; 4] =
    ["main.main", "runtime.deferreturn", "runtime.memProfileInternal", "runtime.unreachableMethod"];
const LINKER_VARS: [&str; 2] = ["runtime.runtime_inittasks", "runtime.zerobase"];

/// The types whose descriptors the linker reads in order to describe others to debuggers.
const DEBUG_TYPES: [(&str, &str); 3] = [
    ("runtime", "eface hchan iface slice stringStructDWARF sudog waitq"),
    ("internal/runtime/maps", "Map groupsReference table"),
    (
        "internal/abi",
        "ArrayType ChanType FuncType ITab Imethod InterfaceType MapType PtrType SliceType StructType Type",
    ),
];

pub(super) fn roots(world: &World, options: &program::Options) -> Vec<Sym> {
    let mut wanted = Vec::from(LINKER_FUNCS.map(|name| (Name::new(name), Abi::Internal)));
    wanted.extend(LINKER_VARS.map(|name| (Name::new(name), Abi::Stack)));
    wanted.extend(options.platform.runtime_symbols().iter().map(|name| (Name::new(name), Abi::Stack)));
    let mut roots = Vec::new();
    for package in world.packages() {
        let objects =
            package.archive.appended_members().iter().filter_map(|member| goobj::read_references(member.data));
        // A variable that assembly defines is among these too, since its Go declaration says nothing of its value.
        let symbols = objects.flat_map(|object| object.referenced.into_iter().chain(object.defined));
        wanted.extend(symbols.map(|symbol| (symbol.name, if symbol.internal { Abi::Internal } else { Abi::Stack })));

        let exports = package.info.cgo_pragmas.iter().filter_map(|pragma| exported_name(pragma));
        roots.extend(
            exports.filter_map(|name| world.defined_func(name).or_else(|| world.by_linker_name(name, Abi::Stack))),
        );
    }
    roots.extend(wanted.into_iter().filter_map(|(name, abi)| world.by_linker_name(name, abi)));

    let mut types = vec![world.named_type("runtime", "moduledata")];
    if options.dwarf {
        types.extend([Basic::UnsafePointer.ty(), Basic::Uintptr.ty()]);
        types.extend(world.packages().iter().flat_map(super::constants::described).map(|constant| constant.ty));
        for (path, names) in DEBUG_TYPES {
            types.extend(names.split(' ').map(|name| world.named_type(path, name)));
        }
    }
    roots.extend(types.into_iter().map(Sym::descriptor));

    let mut seen = HashSet::default();
    roots.retain(|&root| !matches!(root.kind(), ir::SymKind::Extern { .. }) && seen.insert(root));
    roots
}

/// The symbol that a `//go:cgo_export_*` pragma offers to C.
pub(super) fn exported_name(pragma: &[String]) -> Option<Name> {
    let [verb, local, ..] = pragma else { return None };
    verb.starts_with("cgo_export_").then(|| Name::new(local))
}
