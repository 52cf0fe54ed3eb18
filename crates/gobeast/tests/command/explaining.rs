//! What `-m` and `-m=2` say. `tests/programs/workflows` counts the allocations of the same programs as they run.

use std::fs;

use crate::module;
use crate::support::{gobeast, output, repository};

const ALONE: &str = "# not in the binary, compiled alone:\n";

fn report(dir: &str, flags: &str, package: &str) -> String {
    let mut command = gobeast(&repository().join("tests").join(dir));
    output(command.args(["build", "-o", "/dev/null", "-gcflags", flags, package]))
}

/// The findings on one line of `main.go`, without their positions.
fn findings(report: &str, line: usize) -> Vec<&str> {
    let place = format!("main.go:{line}:");
    let at = |text| str::split_once(text, ": ").filter(|(position, _)| position.contains(&place)).map(|parts| parts.1);
    report.lines().filter_map(at).collect()
}

#[track_caller]
fn expect(report: &str, expected: &[(usize, &str)]) {
    for &(line, finding) in expected {
        assert!(findings(report, line).contains(&finding), "line {line} lacks {finding}\n{report}");
    }
}

#[test]
fn gives_the_reason_for_each_decision() {
    let source = fs::read_to_string(repository().join("tests/decisions/main.go")).expect("the program");
    let (detailed, mut count) = (report("decisions", "-m=2", "."), 0);
    for (line, number) in source.lines().zip(1..).filter(|line| !line.0.starts_with("//")) {
        let found = findings(&detailed, number);
        for wanted in line.split_once(" // ").into_iter().flat_map(|parts| parts.1.split(" | ")) {
            let holds = match wanted.strip_prefix('!') {
                Some(unwanted) => found.iter().all(|finding| !finding.contains(unwanted)),
                None => found.iter().any(|finding| finding.starts_with(wanted)),
            };
            assert!(holds, "line {number}: {wanted}\n{detailed}");
            count += 1;
        }
        let is_answered = found.iter().any(|finding| finding.starts_with("loop "));
        assert_eq!(line.trim_start().starts_with("for "), is_answered, "line {number}\n{detailed}");
    }
    assert!(count > 30);
    let brief = report("decisions", "-m", ".");
    assert!(["cost", "is not inlined", "stays indirect", ":   "].iter().all(|text| !brief.contains(text)), "{brief}");
}

#[test]
fn follows_an_escape_into_the_standard_library() {
    let source = "package main\n\nimport \"fmt\"\n\nfunc main() {\n\tn := 1\n\tfmt.Println(&n)\n}\n";
    let text = output(gobeast(module(&[("main.go", source)]).path()).args(["build", "-gcflags=-m=2"]));
    let path = findings(&text, 6);
    assert_eq!(path[0], "moved to heap: n", "{text}");
    assert!(
        path.len() > 3 && path.last().is_some_and(|step| step.contains(" in fmt.") || step.contains(" in reflect.")),
        "{text}"
    );
}

#[test]
fn no_function_of_devirt_allocates_or_calls_indirectly() {
    let text = report("programs/workflows", "-m=2 -S", "./devirt");
    let direct = "devirtualizing I.bin to (*a).bin";
    expect(&text, &[17, 23, 30, 37, 43].map(|line| (line, direct)));
    expect(&text, &[16, 22, 29, 36, 45, 49].map(|line| (line, "new(a) does not escape")));
    expect(&text, &[(53, &format!("{direct} or (*b).bin")), (51, "new(b) does not escape")]);
    assert!(findings(&text, 45).iter().any(|finding| finding.starts_with("specializing callee for *a, as callee·")));
    for name in ["declared", "assigned", "replaced", "inField", "passed", "callee·", "either"] {
        let code = text.lines().skip_while(|line| !line.starts_with(&format!("main.{name}"))).skip(1);
        let code = Vec::from_iter(code.take_while(|line| line.starts_with('\t')));
        let mut calls = code.iter().filter_map(|line| Some(line.split_once("\tCALL\t")?.1));
        let is_harmless = |target: &str| target.starts_with("main.callee·") || target.starts_with("runtime.morestack");
        assert!(!code.is_empty() && calls.all(is_harmless), "{name}\n{text}");
    }
}

#[test]
fn an_inlined_constructor_is_told_apart_from_the_one_that_never_runs() {
    for (package, (inlined, alone)) in [
        ("./escape-return", ((12, "text does not escape"), &[(7, "moved to heap: text")][..])),
        (
            "./escape-struct",
            (
                (18, "new(Visitor) does not escape"),
                &[(11, "leaking param: name"), (12, "new(Visitor) escapes to heap")],
            ),
        ),
    ] {
        let text = report("programs/workflows", "-m", package);
        let parts = text.split_once(ALONE).expect("two parts");
        expect(parts.0, &[inlined]);
        expect(parts.1, alone);
    }
}

#[test]
fn says_which_sizes_and_uses_allocate() {
    let sizes = report("programs/workflows", "-m", "./escape-size");
    let (local, heap) = ("make([]int) does not escape", "make([]int) escapes to heap");
    let unknown = format!("{heap} if it needs more than 32 bytes");
    expect(&sizes, &[(18, local), (19, local), (20, heap), (23, &unknown), (31, "moved to heap: a")]);
    assert_eq!(findings(&sizes, 26), [""; 0]);

    let uses = report("programs/workflows", "-m", "./escape-other");
    let moved = Vec::from_iter((1..100).filter(|&line| findings(&uses, line).contains(&"moved to heap: x")));
    assert_eq!(moved, [18, 45, 59, 65]);
    expect(
        &uses,
        &[
            (31, "make([]*int) does not escape"),
            (39, "append escapes to heap when it grows"),
            (55, "int value does not escape"),
            (66, "func literal escapes to heap"),
            (75, "p does not escape"),
        ],
    );
}

#[test]
fn says_which_calls_of_a_benchmark_are_inlined() {
    let text = report("programs/workflows", "-m=2", "./inline");
    expect(&text, &[25, 32, 57].map(|line| (line, "inlining call to addInline")));
    expect(
        &text,
        &[(40, "call of addNoInline is not inlined: marked go:noinline"), (48, "inlining call to addMisspelled")],
    );
    // The loop over `b.Loop` is still there.
    assert!(
        findings(&text, 56).iter().any(|finding| finding.starts_with("loop ") && !finding.contains("removed")),
        "{text}"
    );
}

#[test]
fn an_operand_of_fmt_is_in_the_frame_only_if_its_array_is() {
    let many = "n, ".repeat(5000);
    let source = format!(
        "package main\n\nimport \"fmt\"\n\nvar n int\n\nfunc main() {{\n\tfmt.Print(n)\n\tfmt.Print({many})\n\tn++\n}}\n"
    );
    let dir = module(&[("main.go", &source)]);
    let build = |flags: &[&str]| output(gobeast(dir.path()).args(["build", "-gcflags=-m"]).args(flags));
    let shared = "int value escapes to heap unless it is from 0 to 255";
    expect(&build(&[]), &[(8, "int value does not escape"), (9, shared)]);
    expect(&build(&["-off=stack_alloc:main.main"]), &[(8, "int value escapes to heap")]);
}
