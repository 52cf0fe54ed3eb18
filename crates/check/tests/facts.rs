//! What the checker concludes about valid code: constant values, types and the order of initialization.

use gobeast_check::{Checked, Config, Origin, check};
use syntax::GoVersion;
use types::ObjectKind;

fn checked(declarations: &str) -> Checked<'static> {
    let syntax = Box::leak(Box::<syntax::Package>::default());
    syntax.parse_file("a.go", format!("package p; {declarations}").into()).unwrap();
    let importer = &mut |_: &str| Err(String::new());
    check(syntax, Config { path: "p".into(), lang: GoVersion::LATEST, complete: false, origin: Origin::User, importer })
        .unwrap()
}

#[test]
fn constants_are_exact() {
    for (expr, expected) in [
        ("7 / 2", "untyped int 3"),
        ("-7 % 2", "untyped int -1"),
        ("-7 >> 1", "untyped int -4"),
        ("7 / 2.0", "untyped float 3.5"),
        ("1.0 << 70 >> 68", "untyped int 4"),
        ("^uint8(1)", "byte 254"),
        ("-8 &^ 9", "untyped int -16"),
        ("'a' + 0b1_0", "untyped rune 99"),
        ("0x1.8p1 + 017 + 017.0", "untyped float 35"),
        ("1e5000 / 1e4999", "untyped float 10"),
        ("0.1 + 0.2 == 0.3", "untyped bool true"),
        ("float64(float32(0.1))", "float64 0.10000000149011612"),
        ("float32(1 + 0x1p-24 + 0x1p-80) > 1", "untyped bool true"),
        ("float64(-1e-400) == 0", "untyped bool true"),
        ("(1 + 2i) / (3 - 4i)", "untyped complex (-0.2 + 0.4i)"),
        ("min(3, 2.5, 'a')", "untyped float 2.5"),
        (r#""a" + "b" + "" + `\n` + string(rune(-1)) + "\x41""#, r#"string "ab\\n�A""#),
        ("unsafe.Sizeof(struct { a int32; b *int; c struct{} }{})", "uintptr 24"),
        ("unsafe.Offsetof(outer{}.b)", "uintptr 10"),
    ] {
        let types = "type inner struct { a byte; b int16 }; type outer struct { _ unsafe.Pointer; inner }";
        let checked = checked(&format!("import \"unsafe\"; {types}; const c = {expr}"));
        let object = checked.package.lookup("c".into()).unwrap();
        let ObjectKind::Const(value) = &object.kind else { panic!("{expr} is not constant") };
        assert_eq!(format!("{} {value}", object.ty), expected, "{expr}");
    }
}

#[test]
fn type_arguments_are_inferred() {
    let declarations = "
        type list[E any] []E
        func (list[E]) convert[F any](func(E) F) list[F] { return nil }
        func first[S ~[]E, E any](S) E { panic(0) }
        func pick[T any](...T) T { panic(0) }
        func id[T any](x T) T { return x }
        var ints list[int]";
    for (expr, expected) in [
        ("first(ints)", "int"),
        ("pick(1, 2.5)", "float64"),
        ("pick(1, int8(2))", "int8"),
        ("pick([]int{}, ints)", "p.list[int]"),
        ("ints.convert(func(int) string { return `` })", "p.list[string]"),
        ("list[int].convert(ints, id)", "p.list[int]"),
        ("[]func(bool) bool{id}[0]", "func(bool) bool"),
        ("(func(bool) bool)(id)", "func(bool) bool"),
    ] {
        let checked = checked(&format!("{declarations}; var v = {expr}"));
        assert_eq!(checked.package.lookup("v".into()).unwrap().ty.to_string(), expected, "{expr}");
    }
}

#[test]
fn variables_wait_for_what_they_mention() {
    let checked = checked(
        "type t struct{}
        var a = c + b(t{})
        var b = t.m
        var c, d = pair()
        var e = 1
        var f = 2
        var g = 3
        func (t) m() int { return f }
        func pair() (int, int) { return e, 0 }",
    );
    let names = checked.init_order.iter().flat_map(|step| &step.targets).map(|&id| checked.entity(id).name.as_str());
    assert_eq!(names.collect::<String>(), "ecdfbag");
}

#[test]
fn a_signature_may_measure_a_variable_that_holds_the_function() {
    let checked = checked(r#"import "unsafe"; func g() (r [unsafe.Sizeof(x)]int) { return }; var x = g"#);
    assert_eq!(checked.package.lookup("x".into()).unwrap().ty.to_string(), "func() [8]int");
}
