//! The `//gobeast:` comments.

use std::fs;

use crate::support::{gobeast, outcome, output, repository};
use crate::{module, write};

#[test]
fn fails_the_build_for_those_that_are_broken_and_no_others() {
    let (dir, scratch) =
        (repository().join("tests/explain/assertions"), tempfile::tempdir().expect("a temporary folder"));
    let build =
        |flags: &[&str]| outcome(gobeast(&dir).arg("build").args(flags).arg("-o").arg(scratch.path().join("it")));
    let (code, text) = build(&[]);
    assert!(code == Some(1) && !scratch.path().join("it").exists(), "{text}");
    let (errors, mut count) = (Vec::from_iter(text.split("\n./main.go:").skip(1)), 0);
    for (line, number) in fs::read_to_string(dir.join("main.go")).expect("the source").lines().zip(1..) {
        let Some((_, words)) = line.split_once(" // ").filter(|_| !line.starts_with("//")) else { continue };
        let error = errors.iter().find(|error| error.starts_with(&format!("{number}:")));
        assert!(error.is_some_and(|error| words.split("; ").all(|word| error.contains(word))), "line {number}\n{text}");
        count += 1;
    }
    assert!(count > 10 && count == errors.len(), "{text}");
    assert_eq!(build(&[]), (code, text), "from the cache");

    for flag in ["-beast=off", "-off=prove:main.guarded", "-gcflags=-N"] {
        assert_eq!(build(&[flag]), (Some(0), String::new()), "{flag}");
    }
    assert!(output(gobeast(&dir).args(["explain", "-func=unguarded"])).contains("index is checked"));
}

const BROKEN: &str = "package lib\n\nvar Kept *int\n\n//gobeast:noalloc\nfunc Make() { Kept = new(int) }\n";

#[test]
fn a_library_is_judged_without_a_program() {
    let dir = module(&[("lib/lib.go", &BROKEN.replace('\n', "\r\n"))]);
    for args in ["build ./...", "build ./lib", "build lib/lib.go", "install demo/lib", "build -C lib"] {
        let (code, text) = outcome(gobeast(dir.path()).args(args.split(' ')));
        assert!(code != Some(0) && text.contains("/lib.go:6:1: //gobeast:noalloc does not hold\n"), "{args}\n{text}");
    }
    write(dir.path(), &[("lib/lib.go", &BROKEN.replace("new(int)", "nil"))]);
    assert_eq!(output(gobeast(dir.path()).args(["build", "./..."])), "");
}

#[test]
fn other_peoples_modules_are_not_judged() {
    let dir = module(&[
        ("go.mod", "module demo\n\ngo 1.27\n\nrequire example.com/lib v1.0.0\n"),
        ("vendor/modules.txt", "# example.com/lib v1.0.0\n## explicit; go 1.27\nexample.com/lib\n"),
        ("vendor/example.com/lib/lib.go", &format!("{BROKEN}\n//gobeast:unheardof\n")),
        ("main.go", "package main\n\nimport \"example.com/lib\"\n\nfunc main() { lib.Make() }\n"),
    ]);
    assert_eq!(output(gobeast(dir.path()).arg("build")), "");
}

#[test]
fn a_misspelled_or_misplaced_one_is_an_error() {
    let source = "\
package lib

//gobeast:noallocs
func A() {}

//gobeast:noalloc
var B int

//gobeast:vectorize
func C(s []int) {
	//gobeast:nobounds
	for range s { //gobeast:vectorize
		for range s {
		}
	}
}

//gobeast:inline
";
    let function = "it goes on a line of its own before a func declaration with a body";
    let for_loop = "misplaced //gobeast:vectorize: it goes on a line of its own before a for statement";
    let expected = format!(
        "\
# demo
./lib.go:3:3: unknown directive //gobeast:noallocs; there are noalloc, nobounds, inline, vectorize
./lib.go:6:3: misplaced //gobeast:noalloc: {function}
./lib.go:9:3: {for_loop}
./lib.go:11:4: misplaced //gobeast:nobounds: {function}
./lib.go:12:18: {for_loop}
./lib.go:18:3: misplaced //gobeast:inline: {function}
"
    );
    assert_eq!(outcome(gobeast(module(&[("lib.go", source)]).path()).arg("build")), (Some(1), expected));
}

#[test]
fn coverage_does_not_misplace_one() {
    let code = "package demo\n\nfunc Add(s []int) {\n\tif len(s) == 0 {\n\t\treturn\n\t}\n\t//gobeast:vectorize\n\tfor i := range s {\n\t\ts[i]++\n\t}\n}\n";
    assert_eq!(output(gobeast(module(&[("it.go", code)]).path()).args(["build", "-cover"])), "");
}
