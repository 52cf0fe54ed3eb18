//! `gobeast explain`, and the files of `-gcflags=-json`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{gobeast, outcome, output, repository};
use crate::{module, write};

fn findings(dir: &Path, args: &[&str]) -> Vec<Value> {
    let report: Value =
        serde_json::from_str(&output(gobeast(dir).args(["explain", "-json"]).args(args))).expect("JSON");
    report["findings"].as_array().expect("findings").clone()
}

fn text<'a>(finding: &'a Value, field: &str) -> &'a str {
    finding[field].as_str().unwrap_or_default()
}

/// The line and the description of each, in the order given.
fn listed(findings: &[Value]) -> Vec<String> {
    findings.iter().map(|finding| format!("{}: {}", finding["line"], text(finding, "what"))).collect()
}

#[test]
fn finds_each_kind_of_cost_and_nothing_else() {
    let dir = repository().join("tests/explain");
    let (mut found, mut count) = (findings(&dir, &["./costs"]), 0);
    assert_eq!(listed(&found[..1]), ["89: // go:noinline is only a comment"]);
    found.retain(|finding| finding["kind"] != "directive" && (finding["kind"] != "loop" || !finding["fix"].is_null()));
    // Budgets change as the inliner is tuned.
    found.retain(|finding| !text(finding, "why").contains("exceeds budget"));
    for file in ["costs/main.go", "costs/store/store.go"] {
        for (line, number) in fs::read_to_string(dir.join(file)).expect("the source").lines().zip(1..) {
            let here = Vec::from_iter(found.iter().filter(|at| at["file"] == file && at["line"] == number));
            let wanted = line.split_once(" // ").map(|parts| parts.1);
            assert_eq!(here.len(), usize::from(wanted.is_some()), "{file}:{number} {here:#?}");
            for (finding, wanted) in here.into_iter().zip(wanted) {
                let mut words = wanted.split("; ");
                assert_eq!(words.next(), Some(&*format!("{}: {}", text(finding, "kind"), text(finding, "what"))));
                let details = format!("{}{}{}", finding["why"], finding["causes"], finding["fix"]);
                assert!(words.all(|word| details.contains(word)), "{file}:{number} {finding:#}");
                count += 1;
            }
        }
    }
    assert!(count > 10 && count == found.len());
}

#[test]
fn filters_and_cuts_the_list_short() {
    let dir = repository().join("tests/explain");
    let chosen = |args: &[&str]| listed(&findings(&dir, &[args, &["./costs"]].concat()));
    assert_eq!(chosen(&["-kind", "bounds,indirect", "-func", "pick"]), ["44: index is checked"]);
    assert_eq!(chosen(&["-at", "main.go:20:2"]), ["20: count is moved to the heap"]);
    assert_eq!(chosen(&["-at", "costs/store/store.go", "-kind=alloc"]), ["14: new(store.Pair) allocates"]);
    let brief = output(gobeast(&dir).args(["explain", "./costs"]));
    assert_eq!(brief.lines().filter(|line| line.starts_with("costs/")).count(), 8, "{brief}");
    assert!(brief.contains(" more. -top 0 lists all"), "{brief}");
}

const LIBRARY: &str = "\
package demo

var Kept *int

func Rare() { Kept = new(int) }

func Hot(n int) {
	for range n {
		Kept = new(int)
	}
}

func At(s []int, i int) int { return s[i] }
";

#[test]
fn ranks_by_estimate_or_by_profile() {
    let test = "package demo\n\nimport (\n\t\"strings\"\n\t\"testing\"\n)\n\nvar s []string\n\nfunc TestIt(*testing.T) {\n\t\
        for range 900 {\n\t\tRare()\n\t}\n\tHot(100)\n\ts = strings.Fields(\"a b\")\n}\n\n\
        func BenchmarkIt(b *testing.B) { Hot(b.N) }\n";
    let dir = module(&[("it.go", LIBRARY), ("it_test.go", test)]);
    assert_eq!(listed(&findings(dir.path(), &["-kind=alloc"])), ["9: new(int) allocates", "5: new(int) allocates"]);

    output(gobeast(dir.path()).args([
        "test",
        "-vet=off",
        "-trimpath=false",
        "-memprofilerate=1",
        "-memprofile=mem.prof",
    ]));
    let found = findings(dir.path(), &["-test", "-profile=mem.prof"]);
    assert_eq!(
        listed(&found[..3]),
        ["5: new(int) allocates", "9: new(int) allocates", "15: call of strings.Fields allocates"]
    );

    output(std::process::Command::new(dir.path().join("demo.test")).current_dir(dir.path()).args([
        "-test.run=^$",
        "-test.bench=.",
        "-test.benchtime=50000000x",
        "-test.cpuprofile=cpu.prof",
    ]));
    let found = findings(dir.path(), &["-test", "-profile=cpu.prof", "-kind=alloc"]);
    assert!(found[0]["line"] == 9 && found[0]["heat"] != 0.0 && found[1]["heat"] == 0.0, "{found:#?}");

    let (code, message) = outcome(
        gobeast(&repository().join("examples"))
            .args(["explain", "./hello", "-profile"])
            .arg(dir.path().join("cpu.prof")),
    );
    assert!(code == Some(2) && message.contains("it has no sample in these packages"), "{message}");
}

#[test]
fn a_diff_fails_only_on_a_loss() {
    let dir = module(&[("it.go", LIBRARY)]);
    write(dir.path(), &[("old.json", &output(gobeast(dir.path()).args(["explain", "-json"])))]);
    let diff = |source: &str| {
        write(dir.path(), &[("it.go", source)]);
        outcome(gobeast(dir.path()).args(["explain", "-diff", "old.json"]))
    };
    let shifted = LIBRARY.replace("func ", "\n\nfunc ").replace("s[i] }", "  s[i] } // edited");
    assert_eq!(diff(&shifted), (Some(0), "0 gone, 0 new\n".into()));
    let gain = "gone: ./it.go:5:25: new(int) allocates, in demo.Rare\n1 gone, 0 new\n";
    assert_eq!(diff(&shifted.replace("{ Kept = new(int) }", "{}")), (Some(0), gain.into()));
    let (code, loss) = diff(&LIBRARY.replace("(n int) {", "(n int) {\n\tdefer func() { Kept = &n }()"));
    assert!(code == Some(1) && loss.contains("new:  ./it.go:7:10: n is moved to the heap"), "{loss}");
}

#[test]
fn reads_a_report_of_version_1() {
    let stored = repository().join("tests/explain/version1.json");
    let diff = output(gobeast(module(&[("it.go", "package demo\n")]).path()).args(["explain", "-diff"]).arg(stored));
    assert!(diff.contains("gone: costs/main.go:20:2: count is moved to the heap, in main.leak\n"), "{diff}");
    assert!(diff.ends_with("\n3 gone, 0 new\n"), "{diff}");
}

#[test]
fn names_the_cause_of_each_failure() {
    let dir = module(&[
        ("it.go", LIBRARY),
        ("cut.json", "{\"version\": 1, \"find"),
        ("next.json", "{\"version\": 2}"),
        ("empty", ""),
    ]);
    fs::write(dir.path().join("cut.prof"), [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0, 1]).expect("a file");
    for (args, message) in [
        ("-profile none.prof", "cannot read none.prof: No such file"),
        ("-profile cut.prof", "cannot read cut.prof: the profile is damaged"),
        ("-profile it.go", "cannot read it.go: it is not a profile in pprof's format"),
        ("-profile empty", "cannot read empty: it is not a profile"),
        ("-diff none.json", "cannot read none.json: No such file"),
        ("-diff cut.json", "cannot read cut.json: it is not the output of gobeast explain -json"),
        ("-diff next.json", "it has version 2, and this gobeast reads version 1"),
        ("-kind allocs", "-kind allocs: the kinds are alloc, bounds"),
        ("-top many", "-top many: not a whole number"),
        ("-html", "flag needs an argument: -html"),
        ("-html none/page.html", "cannot write none/page.html"),
        ("-test", "these packages have no test files"),
        ("./none", "directory not found"),
    ] {
        let (code, text) = outcome(gobeast(dir.path()).arg("explain").args(args.split(' ')));
        assert!(code == Some(2) && text.contains(message), "{args}\n{text}");
    }
}

/// The allocations in the package's own code that a complete heap profile has and `explain` lacks, and how many it has.
fn unforeseen(package: &str, build_flags: &[&str]) -> (Vec<String>, usize) {
    let (dir, scratch) = (repository().join(package), tempfile::tempdir().expect("a temporary folder"));
    let [binary, profile] = ["it.test", "mem.prof"].map(|name| scratch.path().join(name).display().to_string());
    let mut test = gobeast(&dir);
    test.args([
        "test",
        "-vet=off",
        "-bench=.",
        "-benchtime=1x",
        "-memprofilerate=1",
        "-memprofile",
        &profile,
        "-o",
        &binary,
    ]);
    let (code, log) = outcome(test.args(build_flags));
    assert!(code == Some(0) || !build_flags.is_empty(), "{log}");
    let (lacked, known): (Vec<_>, Vec<_>) = findings(&dir, &["-test", "-profile", &profile])
        .into_iter()
        .filter(|finding| finding["heat"] != 0.0 && finding["why"] != "the profile has allocations inside it")
        .partition(|finding| finding["what"] == "only the profile has this allocation");
    (lacked.iter().map(|finding| format!("{}:{}", finding["file"], finding["line"])).collect(), known.len())
}

#[track_caller]
fn expect_foreseen(package: &str) {
    let (lacked, known) = unforeseen(package, &[]);
    assert!(lacked.is_empty() && known > 20, "{package}: {known} are known, but not {lacked:?}");
}

#[test]
fn reports_every_allocation_of_the_services() {
    expect_foreseen("bench/services");
}

#[test]
fn reports_every_allocation_of_a_heap_profile() {
    ["tests/missed/escape", "bench/loops", "bench/abstraction"].into_iter().for_each(expect_foreseen);
    // The check can fail: this build allocates what the usual one keeps in frames.
    assert!(unforeseen("tests/missed/escape", &["-off=stack_alloc:missed/escape"]).0.len() > 10);
}

#[test]
fn writes_the_log_that_editors_read() {
    let main = "package main\n\nimport \"demo/a\"\n\nfunc main() { a.Rare() }\n";
    let dir = module(&[("a/it.go", &LIBRARY.replace("package demo", "package a")), ("main.go", main)]);
    let logs = dir.path().join("logs");
    let build = |more: &str, package: &str| {
        let _ = fs::remove_dir_all(&logs);
        let flags =
            format!("-gcflags=demo/...='-json=0,file://{}' {more}", logs.display().to_string().replace(' ', "%20"));
        let printed = output(gobeast(dir.path()).args(["build", &flags, package]));
        let log = fs::read_to_string(logs.join("demo%2Fa/it.json")).expect("a log");
        (printed, Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).expect("JSON"))))
    };
    // The second build of the program has nothing else to do.
    for package in [".", ".", "./a"] {
        let (printed, records) = build("", package);
        assert_eq!((&*printed, &records[0]["version"], text(&records[0], "package")), ("", &0.into(), "demo/a"));
        assert_eq!(Path::new(text(&records[0], "file")), dir.path().join("a/it.go"));
        let find = |code: &str, line: u32| {
            let found =
                records.iter().find(|record| record["code"] == code && record["range"]["start"]["line"] == line);
            found.unwrap_or_else(|| panic!("no {code} at {line}: {records:#?}"))
        };
        assert!(text(find("canInlineFunction", 5), "message").starts_with("cost: "));
        assert_eq!(find("isInBounds", 13)["source"], "go compiler");
        let uri = text(&find("escape", 9)["relatedInformation"][0]["location"], "uri");
        assert!(uri.starts_with("file:///") && uri.contains("m%C3%B6n%20ster") && uri.ends_with("/a/it.go"), "{uri}");
    }
    assert_eq!(build("-m", ".").0, output(gobeast(dir.path()).args(["build", "-gcflags=demo/...=-m"])));
    let (code, message) = outcome(gobeast(dir.path()).args(["build", "-gcflags=-json=1,/logs"]));
    assert!(code != Some(0) && message.contains("want -json=0,DIR"), "{message}");
}
