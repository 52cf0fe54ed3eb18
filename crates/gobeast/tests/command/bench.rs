//! `gobeast bench`. The benchmarks report figures of their own choosing, so nothing here depends on a clock.

use std::fs;

use serde_json::Value;

use crate::support::{gobeast, outcome, output};
use crate::{module, write};

const BENCHMARKS: &str = "\
package demo

import \"testing\"

func report(b *testing.B, nanoseconds, allocations float64) {
	b.ReportMetric(nanoseconds, \"ns/op\")
	b.ReportMetric(8*allocations, \"B/op\")
	b.ReportMetric(allocations, \"allocs/op\")
}

func BenchmarkSame(b *testing.B) { b.Run(\"a+b\", func(b *testing.B) { report(b, 40, 0) }) }
func BenchmarkWork(b *testing.B) { report(b, work, work/1000) }
func BenchmarkGone(b *testing.B) { report(b, 0.2, 0) }

func TestChecksum(t *testing.T) {
	if work != 4000 {
		t.Fatal(\"wrong checksum\")
	}
}
";

fn suite() -> tempfile::TempDir {
    module(&[
        ("it_test.go", BENCHMARKS),
        ("slow.go", "//go:build !fast\n\npackage demo\n\nconst work = 4000\n"),
        ("fast.go", "//go:build fast\n\npackage demo\n\nconst work = 1000\n"),
    ])
}

const QUICK: [&str; 3] = ["bench", "-count=6", "-benchtime=1000x"];

#[test]
fn compares_gc_with_gobeast() {
    let dir = suite();
    let expected = "\
                           gc        gobeast    B/op  allocs/op  speed (95% interval)
Same/a+b        40.00 ns ± 0%  40.00 ns ± 0%  0 -> 0     0 -> 0  no clear difference (1.00 to 1.00)
Work             4.00 µs ± 0%   1.00 µs ± 0% 32 -> 8     4 -> 1  4.00x faster (4.00 to 4.00)
Gone             0.20 ns ± 0%   0.20 ns ± 0%  0 -> 0     0 -> 0  no clear difference (1.00 to 1.00)
geometric mean                                                   2.00x faster (2.00 to 2.00)
2 benchmarks: median 2.50x, worst 1.00x
warning: the work of Gone seems to be optimized away, so it is left out of the mean; keep its results, or use `for b.Loop()`
";
    let table = output(gobeast(dir.path()).args(QUICK).args(["-cpu=2", "-with=-tags=fast", "-o=out"]));
    assert!(table.split_whitespace().eq(expected.split_whitespace()), "{table}");
    for (name, figures) in [("base.txt", "4000 ns/op\t32 B/op\t4"), ("new.txt", "1000 ns/op\t8 B/op\t1")] {
        let text = fs::read_to_string(dir.path().join("out").join(name)).expect("a file for benchstat");
        let [os, arch] = platform::host();
        let line = format!("BenchmarkWork-2\t1000\t{figures} allocs/op\n");
        assert!(
            text.starts_with(&format!("goos: {os}\ngoarch: {arch}\npkg: demo\n")) && text.matches(&line).count() == 6,
            "{text}"
        );
    }
}

#[test]
fn each_side_has_its_own_compiler_flags_and_folder() {
    // Only the whole program shows that the method keeps no pointer.
    let source = "package demo\n\nimport \"testing\"\n\ntype I interface{ m(*int) }\ntype T int\n\nfunc (T) m(*int) {}\n\n\
        var V I = T(0)\n\nfunc BenchmarkIt(b *testing.B) {\n\tfor range b.N {\n\t\tV.m(new(int))\n\t}\n}\n";
    let old = source.replace("m(*int) {}", "m(p *int) { kept = p }\n\nvar kept *int");
    let (dir, old) = (
        module(&[("it_test.go", source), ("list.tsv", "\u{feff}# one\r\n.\t^BenchmarkIt$\r\n")]),
        module(&[("it_test.go", &old)]),
    );
    let allocations = |flag: &str| {
        let report: Value =
            serde_json::from_str(&output(gobeast(dir.path()).args(QUICK).args(["-json", flag]))).expect("JSON");
        ["base", "new"].map(|side| report["benchmarks"][0][side]["allocations"]["median"].as_f64().expect("a count"))
    };
    assert_eq!(allocations("-list=list.tsv"), [1.0, 0.0]);
    assert_eq!(allocations("-base="), [0.0, 0.0]);
    assert_eq!(allocations("-base=-beast=off"), [1.0, 0.0]);
    assert_eq!(allocations(&format!("-basedir={}", old.path().display())), [1.0, 0.0]);
}

#[test]
fn names_the_cause_of_each_failure() {
    let dir = suite();
    write(
        dir.path(),
        &[("bare/it.go", "package bare\n"), ("plain/it_test.go", "package plain\n"), ("bad.tsv", "\n. Work\n")],
    );
    for (args, message) in [
        ("./bare", "there are no benchmarks: no test files are in ./bare"),
        ("./plain", "there are no benchmarks in demo/plain"),
        ("-bench=Other", "no benchmark of demo matches Other"),
        ("-run=Checksum -with=-tags=fast", "wrong checksum\nFAIL\ngobeast: a test of demo (gobeast) has failed"),
        ("-count=5", "a confidence interval takes 6 to 1000 rounds"),
        ("-list=none.tsv", "cannot read none.tsv"),
        ("-list=bad.tsv", "bad.tsv:2: want a package, a tab and a regular expression"),
        ("-basedir=none", "cannot enter none"),
    ] {
        let (code, text) = outcome(gobeast(dir.path()).args(QUICK).args(args.split(' ')));
        assert!(code == Some(2) && text.contains(message), "{args}\n{text}");
    }
}
