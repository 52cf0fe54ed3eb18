//! Each file in `errors/` must give the messages in the file beside it. `UPDATE_EXPECT=1` rewrites those.

use std::fs;
use std::path::Path;

use expect_test::expect_file;
use gobeast_check::{Config, Origin, check};
use syntax::{GoVersion, MAX_COSTLY_DEPTH, MAX_DEPTH};

fn messages(name: &str, source: Vec<u8>) -> String {
    let name = name.to_owned();
    let run = move || {
        let mut syntax = syntax::Package::default();
        let importer = &mut |_: &str| Err("no such package".to_owned());
        let config =
            Config { path: "p".into(), lang: GoVersion::LATEST, complete: true, origin: Origin::User, importer };
        let result = syntax.parse_file(&name, source).and_then(|()| check(&syntax, config).map(drop));
        let errors = result.err().unwrap_or_default();
        errors.iter().map(|error| format!("{}: {}\n", syntax.describe(error.pos), error.message)).collect()
    };
    std::thread::Builder::new().stack_size(syntax::STACK_BYTES).spawn(run).unwrap().join().unwrap()
}

#[test]
fn invalid_files_give_their_messages() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/errors")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "input") {
            let name = path.with_extension("go");
            let found = messages(name.file_name().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
            expect_file![path.with_extension("errors")].assert_eq(&found);
        }
    }
}

#[test]
fn byte_order_marks_and_carriage_returns_are_ignored() {
    let source = "\u{feff}package p\r\n\r\nconst s = `a\r\nb`\r\n\r\nvar _ [len(s)]int = [3]int{}\r\n";
    assert_eq!(messages("a.go", source.into()), "");
    assert_eq!(messages("a.go", b"package p\n// \xff".into()), "a.go:2:4: invalid UTF-8 encoding\n");
}

#[test]
fn deep_nesting_is_accepted_and_refused_beyond_the_limit() {
    let shapes = [
        ("var x int; var _ = ", "(", "x", ")", ""),
        ("var x int; var _ = x", "", "", " + x", ""),
        ("const _ = \"\"", "", "", " + \"some text\"", ""),
        ("func f(int) int { return 0 }; var _ = ", "f(", "1", ")", ""),
        ("type t []t; var _ = t", "{", "", "}", ""),
        ("func _(b bool) { ", "if b {} else ", "{}", "", " }"),
    ];
    let costly = [
        ("type _ ", "struct { f ", "int", " }", ""),
        ("func _() { ", "for { ", "", " }", " }"),
        ("func _() { ", "func() { ", "", " }()", " }"),
    ];
    let limited =
        shapes.map(|shape| (shape, MAX_DEPTH)).into_iter().chain(costly.map(|shape| (shape, MAX_COSTLY_DEPTH)));
    for ((head, open, middle, close, tail), limit) in limited {
        let nested = |depth| format!("package p; {head}{}{middle}{}{tail}", open.repeat(depth), close.repeat(depth));
        assert_eq!(messages("a.go", nested(limit as usize / 2 - 10).into()), "", "{head}{open}");
        let refusal = messages("a.go", nested(limit as usize + 10).into());
        assert!(refusal.contains("nested too deeply"), "{head}{open}: {refusal}");
    }
}

#[test]
fn long_chains_of_declarations_are_accepted_and_refused_beyond_the_limit() {
    for (link, end) in [("const d# = d@", "const d# = 1"), ("var d# = d@", "var d# = 1"), ("type d# d@", "type d# int")]
    {
        let numbered = |text: &str, n: u32| text.replace('#', &n.to_string()).replace('@', &(n + 1).to_string()) + "\n";
        let chain = |len| {
            format!("package p\n{}{}", String::from_iter((0..len).map(|n| numbered(link, n))), numbered(end, len))
        };
        assert_eq!(messages("a.go", chain(MAX_DEPTH - 10).into()), "", "{link}");
        let refusal = messages("a.go", chain(2 * MAX_DEPTH + 10).into());
        assert!(refusal.contains("depend on later ones too deeply"), "{link}: {refusal}");
    }
}
