//! The decisions that running a program cannot show: what is shared, what is static, what is left out.

use std::collections::BTreeMap;

use gobeast_treegen::{Config, Embeds, Output, generate};
use tree::{Func, StmtKind, VarInit};

fn lower(declarations: &str) -> Output {
    let mut source = syntax::Package::default();
    source.parse_file("p.go", format!("package p\n{declarations}\n").into_bytes()).unwrap();
    let importer = &mut |_: &str| Err("no imports".to_owned());
    let config = check::Config {
        path: "p".into(),
        lang: syntax::GoVersion::LATEST,
        complete: false,
        origin: check::Origin::User,
        importer,
    };
    let checked = check::check(&source, config).unwrap_or_else(|errors| panic!("{errors:?}"));
    let embeds = Embeds { patterns: &BTreeMap::new(), read: &|_| Err("no files".to_owned()) };
    generate(&source, &checked, Config { files: vec!["p.go".into()], embeds, coverage: None }).unwrap()
}

fn funcs(output: &Output, name: &str) -> Vec<Func> {
    output.funcs.iter().find(|(found, _)| *found == name).unwrap().1.decl.funcs.clone()
}

fn body(statements: &str) -> Vec<Func> {
    let support = "func use(func() int); func g(int); func seq(func(int) bool); const debug = false";
    funcs(&lower(&format!("{support}\nfunc f(c bool) (r int) {{ {statements}\nreturn }}")), "f")
}

/// Whether `x` lives in memory, which the declaring function and its closures must agree on.
fn is_shared(statements: &str) -> bool {
    let funcs = body(&statements.replace("CAPTURE", "use(func() int { return x })"));
    let marks = Vec::from_iter(funcs.iter().flat_map(|func| &func.locals).filter(|local| local.name == "x"));
    assert!(marks.iter().all(|local| local.address_taken == marks[0].address_taken), "{statements}");
    marks[0].address_taken
}

#[test]
fn a_variable_that_no_longer_changes_is_copied() {
    for statements in [
        "x := 1; CAPTURE",
        "x := 1; if c { x = 2 }; CAPTURE",
        "x := 1; for c { x++ }; CAPTURE",
        "x := 1; x++; for c { CAPTURE }",
        "for c { x := 1; x++; CAPTURE }",
        "for x := 0; x < 3; x++ { CAPTURE }",
        "for x := range 3 { CAPTURE }",
    ] {
        assert!(!is_shared(statements), "{statements}");
    }
}

#[test]
fn a_variable_that_may_still_change_is_shared() {
    for statements in [
        "x := 1; CAPTURE; x = 2",
        "x := 1; CAPTURE; _ = &x",
        "x := 1; use(func() int { x++; return 0 })",
        "x := 1; for c { x++; CAPTURE }",
        "x := 1; again: x++; CAPTURE; if c { goto again }",
        "x := 1; for x = range 3 { CAPTURE }",
        "x := 1; for range seq { x++ }",
        "x := 0; for ; x < 3; x++ { CAPTURE }",
        "for x := 0; x < 3; x++ { CAPTURE; x++ }",
        "x := 1; switch { default: x++; case func() bool { return x > 0 }(): }",
        "var x [2]int; use(func() int { return x[0] }); x[1] = 1",
    ] {
        assert!(is_shared(statements), "{statements}");
    }
}

#[test]
fn closures_have_the_names_that_gc_gives_them() {
    let funcs = body(
        "for a := range seq { _ = func() { _ = func() {} }; defer g(a); for b := range seq { go g(b) } }; defer func() {}()",
    );
    let names = Vec::from_iter(funcs.iter().map(|func| func.suffix.as_str()));
    let expected = "-range1 -range1.1 -range1.1.1 -range1.deferwrap1 -range1-range1 -range1-range1.gowrap1 .func1";
    assert_eq!(names[1..].join(" "), expected);
}

#[test]
fn code_under_a_false_constant_is_left_out() {
    let is_kept = |guard: &str| body(&guard.replace("CODE", "use(func() int { return 0 })")).len() > 1;
    for guard in
        ["if debug { CODE }", "if c && debug { CODE }", "switch 1 { case 2: CODE }", "if !debug { return }; CODE"]
    {
        assert!(!is_kept(guard), "{guard}");
    }
    for guard in ["if c || debug { CODE }", "switch { case c: fallthrough; case debug: CODE }", "goto l; l: CODE"] {
        assert!(is_kept(guard), "{guard}");
    }
}

/// Whether `v` has a static part, and how many assignments `init` makes.
fn initialization(declarations: &str) -> (bool, usize) {
    let output = lower(&format!("func f() int; type T struct {{ a, b int }}; {declarations}"));
    let (_, unit) = output.vars.iter().find(|(name, _)| *name == "v").unwrap();
    let code = funcs(&output, "init").remove(0).body.unwrap();
    let assignments = code.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Assign(..))).count();
    (matches!(unit.decl.init, VarInit::Static(_)), assignments)
}

#[test]
fn variables_are_static_as_far_as_they_can_be() {
    assert_eq!(initialization("var t T; var v = []any{1, &t.b, &T{a: 1}, f, func() {}, []byte(\"x\")}"), (true, 0));
    assert_eq!(initialization("var v = []*T{{1, f()}, {f(), 2}}"), (true, 2));
    assert_eq!(initialization("var w = T{1, 2}; var v = w"), (true, 0));
}

#[test]
fn a_copy_that_could_differ_from_the_static_value_is_made_at_run_time() {
    assert_eq!(initialization("var w = \"set by -X\"; var v = w"), (false, 1));
    assert_eq!(initialization("var w = &T{}; var v = w"), (false, 1));
    assert_eq!(initialization("var w = 1; var _ = func() int { w++; return 0 }(); var v = w"), (false, 2));
}
