//! Each file in `errors/` must give the messages in the file beside it. `UPDATE_EXPECT=1` rewrites those.

use std::fs;
use std::path::Path;

use expect_test::expect_file;
use gobeast_check::{Config, Origin, check};
use syntax::{GoVersion, MAX_DEPTH};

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
        ("type _ ", "struct { f ", "int", " }", ""),
        ("func _(b bool) { ", "if b {} else ", "{}", "", " }"),
        ("func _() { ", "for { ", "", " }", " }"),
    ];
    for (head, open, middle, close, tail) in shapes {
        let nested = |depth| format!("package p; {head}{}{middle}{}{tail}", open.repeat(depth), close.repeat(depth));
        assert_eq!(messages("a.go", nested(MAX_DEPTH as usize / 2 - 10).into()), "", "{head}{open}");
        let refusal = messages("a.go", nested(MAX_DEPTH as usize + 10).into());
        assert!(refusal.contains("nested too deeply"), "{head}{open}: {refusal}");
    }
}
