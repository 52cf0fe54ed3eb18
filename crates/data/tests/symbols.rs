//! From source, through archives and a world, to the symbols that names resolve to and the bytes that they hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use archive::{Archive, AssemblyDef, Contents, Summary};
use gobeast_data::{build, is_plain_memory};
use ir::{Abi, Sym, SymKind};
use tree::DeclName;
use types::{Basic, Ident};
use world::World;

/// Each package is a path and its declarations. `v1.0/p.asm` is defined in assembly.
fn world(packages: &[(&str, &str)]) -> World {
    let loader = Arc::default();
    let archives = packages.iter().map(|&(path, declarations)| {
        let mut source = syntax::Package::default();
        source.parse_file("p.go", format!("package p\nimport _ \"unsafe\"\n{declarations}\n").into_bytes()).unwrap();
        let importer = &mut |_: &str| Err("no imports".to_owned());
        let config = check::Config {
            path: path.into(),
            lang: syntax::GoVersion::LATEST,
            complete: false,
            origin: check::Origin::User,
            importer,
        };
        let checked = check::check(&source, config).unwrap_or_else(|errors| panic!("{errors:?}"));
        let embeds = treegen::Embeds { patterns: &BTreeMap::new(), read: &|_| Err("no files".to_owned()) };
        let config = treegen::Config { files: vec!["p.go".into()], embeds, coverage: None };
        let treegen::Output { info, funcs, vars } = treegen::generate(&source, &checked, config).unwrap();
        let assembly_defs = vec![AssemblyDef { name: "v1.0/p.asm".into(), internal: false }];
        let summary = &Summary { info, assembly_defs, ..Summary::default() };
        let bytes =
            archive::write(&Contents { build_id: "", summary, package: &checked.package, funcs: &funcs, vars: &vars });
        Archive::from_bytes(bytes.leak(), &loader).unwrap()
    });
    World::new(archives.collect(), &[])
}

fn decl(pkg: &str, name: &str) -> DeclName {
    DeclName { pkg: pkg.into(), name: name.into() }
}

#[test]
fn linknames_lead_to_the_one_definition() {
    let world = world(&[
        ("a", "func pushed()\nfunc own() {}\nvar v int"),
        (
            "b",
            "//go:linkname push a.pushed\nfunc push() {}\n//go:linkname pull a.own\nfunc pull()\n//go:linkname w a.v\nvar w = 7",
        ),
    ]);
    let pushed = world.func(decl("a", "pushed"), &[]);
    assert!(matches!(pushed.kind(), SymKind::Func { name, decl, .. } if *name == "a.pushed" && decl.name == "push"));
    assert_eq!(world.func(decl("b", "pull"), &[]), world.func(decl("a", "own"), &[]));
    assert_eq!(world.by_linker_name("b.push".into(), Abi::Internal), None);

    let variable = world.global(decl("a", "v"));
    assert_eq!(variable, world.global(decl("b", "w")));
    assert_eq!(build(&world, variable, &|_, _, _| true).symbols[0].data, 7u64.to_le_bytes());
}

#[test]
fn a_bridge_stands_between_the_two_abis() {
    let world = world(&[("v1.0/p", "func asm(int)\nfunc f() {}")]);
    let (assembly, go) = (decl("v1.0/p", "asm"), decl("v1.0/p", "f"));
    assert!(matches!(world.func(assembly, &[]).kind(), SymKind::Extern { abi: Abi::Stack, .. }));
    assert!(matches!(world.func_entry(assembly, &[]).kind(), SymKind::AbiBridge { .. }));
    assert_eq!(world.func_entry(go, &[]), world.func(go, &[]));
    assert_eq!(world.by_linker_name("v1.0/p.f".into(), Abi::Stack), Some(world.func_abi0(go)));
    assert_eq!(world.assembly_funcs(), [("v1.0/p.asm".into(), world.func_type(assembly))]);
}

#[test]
fn methods_are_named_after_their_receivers() {
    let world = world(&[("x/y.v2", "type T[E any] struct{ a, b E }\nfunc (T[E]) M() {}")]);
    let generic = world.named_type("x/y.v2", "T").decl().unwrap();
    let (ty, ident) = (generic.instance(vec![Basic::Int.ty()]), Ident::new("M".into(), generic.pkg()));
    let (declared, entry) = (world.method(ty, ident, &[]), world.interface_entry(ty, ident));
    assert!(matches!(declared.kind(), SymKind::Func { name, .. } if *name == "x/y%2ev2.T[int].M"));
    assert!(matches!(entry.kind(), SymKind::MethodWrapper { name, .. } if *name == "x/y%2ev2.(*T[int]).M"));
}

#[test]
fn a_method_that_is_not_kept_brings_no_code() {
    let world = world(&[("a", "type T []int\nfunc (T) Dead() {}\nfunc (T) Live() {}")]);
    let built = build(&world, Sym::descriptor(world.named_type("a", "T")), &|_, ident, _| ident.name == "Live");
    let code = built.references.iter().filter(|sym| sym.is_compiled_func()).map(|sym| sym.name().as_str());
    assert_eq!(Vec::from_iter(code), ["a.(*T).Live", "a.T.Live"]);
    // The header, the element type, the uncommon part and two methods.
    let descriptor = built.symbols.last().unwrap();
    assert_eq!(descriptor.size, 48 + 8 + 16 + 2 * 16);
    assert_eq!(descriptor.data[76..88], [0xff; 12]);
}

#[test]
fn only_values_without_gaps_compare_as_memory() {
    let cases = [
        ("struct{ a, b int32; p *int }", true),
        ("[0]float64", true),
        ("struct{ a int8; b int32 }", false),
        ("struct{ a, _ int32 }", false),
        ("struct{ a int; b struct{} }", false),
        ("[2]float32", false),
        ("[0]func()", false),
    ];
    for (ty, plain) in cases {
        assert_eq!(is_plain_memory(world(&[("a", &format!("type T {ty}"))]).named_type("a", "T")), plain, "{ty}");
    }
}
