//! `-m`, `-S`, `-d`, `-B`, `GOSSAFUNC`, `-off` and `gobeast bisect`. The programs import nothing large, to link quickly.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::assembly::{self, target_arch};
use crate::support::{GOBEAST, gobeast, outcome, output};
use crate::{GREETER, go, goroot, module};

const CHECK_BCE: &str = "-gcflags=-d=ssa/check_bce/debug=1";
const ALONE: &str = "# not in the binary, compiled alone:\n";

const TABLE: &str = "\
package main

var table = [8]int{2, 3, 5, 7, 11, 13, 17, 19}

func guarded(k int) int {
	if uint(k) < uint(len(table)) {
		return table[k]
	}
	return -1
}

func unguarded(k int) int { return table[k] }

func loose(k int) int {
	if k > 100 {
		return -1
	}
	return table[k]
}

var index int

func main() {
	println(guarded(index), loose(5))
	println(unguarded(index))
	index++
}
";

const ARITHMETIC: &str = "\
package main

func sum(n int) (total int) {
	for i := 0; i < n; i++ {
		total += i * 2
	}
	return total
}

func shifted(n int) (total int) {
	for i := 0; i < n; i++ {
		total += i << 1
	}
	return total
}

func dead(n int) int {
	level := 1
	if level > 2 {
		n *= n
	}
	return n + level
}

func fold() int {
	width := 30
	area := (9 - width/5) * 4
	if area > 10 {
		area -= 10
	}
	return area * (60 / width)
}

func main() { println(sum(10), shifted(10), dead(10), fold()) }
";

const LIBRARY: &str = "\
package lib

type Queue struct{ items []int }

//go:noinline
func (q *Queue) Rest(n int) []int { return q.items[n:] }

func First[T any](s []T) T { return s[0] }

func Each(s []int) func(int) int { return func(i int) int { return s[i] } }
";

fn with_library() -> TempDir {
    let main = "package main\n\nimport \"demo/lib\"\n\nfunc main() { println(len(new(lib.Queue).Rest(0))) }\n";
    module(&[("lib/lib.go", LIBRARY), ("main.go", main)])
}

fn build(dir: &TempDir, args: &[&str]) -> String {
    output(gobeast(dir.path()).args(["build", "-o", "/dev/null"]).args(args))
}

/// Each heading of a function's page with the text up to the next, as the usual script splits it.
fn passes(dir: &TempDir, func: &str, args: &[&str]) -> Vec<(String, String)> {
    output(gobeast(dir.path()).args(["build", "-o", "/dev/null"]).args(args).env("GOSSAFUNC", func));
    let page = fs::read_to_string(dir.path().join("ssa.html")).expect("the page");
    let section = |text: &str| (text[..text.find('<').expect("a tag")].trim().to_owned(), text.to_owned());
    page.split("<h2>").skip(1).map(section).collect()
}

/// A function's instructions, each followed by `; `.
fn instructions(listing: &str, func: &str) -> String {
    assembly::instructions(listing, func).iter().map(|text| text.replace('\t', " ") + "; ").collect()
}

#[test]
fn lists_the_checks_of_the_binary_apart_from_the_others() {
    let dir = module(&[("main.go", TABLE)]);
    let found = |place| format!("./main.go:{place}: Found IsInBounds\n");
    let expected = ["# demo\n", &found("25:19"), ALONE, &found("12:41"), &found("18:14")].concat();
    assert_eq!(build(&dir, &[CHECK_BCE]), expected);
    for checkout in [&dir, &module(&[("main.go", TABLE)])] {
        assert_eq!(build(checkout, &["-trimpath", CHECK_BCE]), expected);
    }
    // The second build has nothing to do.
    for _ in 0..2 {
        assert_eq!(output(gobeast(dir.path()).args(["build", CHECK_BCE])), expected);
    }
    let plain = ["# demo\n", &found("7:15"), &found("12:41"), &found("18:14")].concat();
    assert_eq!(build(&dir, &["-gcflags=-N -d=ssa/check_bce"]), plain);
    assert!(build(&dir, &["-gcflags=-d=ssa/prove/off,ssa/check_bce"]).contains(&found("7:15")));
    let detailed = build(&dir, &["-gcflags=-d=ssa/check_bce/debug=2"]);
    assert!(detailed.contains("(inlined from unguarded at main.go:12)\n"), "{detailed}");
    assert_eq!(detailed.matches("Found IsInBounds: ").count(), 3, "{detailed}");
}

#[test]
fn a_pass_tells_what_it_did_and_how_long_it_took() {
    let text = build(&module(&[("main.go", TABLE)]), &["-gcflags=-d=ssa/prove/debug=1,ssa/regalloc/time"]);
    assert!(text.contains("./main.go:23:6: \tregalloc\tTIME(ns)\t"), "{text}");
    assert!(text.contains("./main.go:7:15: Proved IsInBounds\n"), "{text}");
    assert!(!text.contains(":12:41: Proved") && !text.contains(":18:14: Proved"), "{text}");
}

#[test]
fn each_heading_counts_the_checks_that_are_left() {
    let dir = module(&[("main.go", TABLE)]);
    let guarded = passes(&dir, "guarded", &[]);
    let place = |name: &str| guarded.iter().position(|pass| pass.0 == name).expect(name);
    let landmarks = ["sources", "AST", "start", "opt", "prove", "check bce", "lower", "regalloc", "layout", "genssa"];
    assert!(landmarks.map(place).is_sorted());
    for (index, (name, text)) in guarded.iter().enumerate() {
        let is_there = (place("start")..place("prove")).contains(&index);
        assert_eq!(text.matches("IsInBounds").count(), usize::from(is_there), "{name}");
    }
    for (name, text) in &passes(&dir, "main.loose", &[])[2..] {
        assert_eq!(text.matches("IsInBounds").count(), 1, "{name}");
    }
    let plain = passes(&dir, "guarded", &["-gcflags=-N"]);
    assert!(plain.iter().all(|pass| pass.0 != "prove") && plain[2..].iter().all(|pass| pass.1.contains("IsInBounds")));
}

#[test]
fn the_page_is_written_on_a_cached_build_or_the_name_is_refused() {
    let (dir, root) = (module(&[("main.go", TABLE)]), goroot());
    let page = dir.path().join("pages/ssa.html");
    for _ in 0..2 {
        let text = output(gobeast(dir.path()).arg("build").envs([("GOSSAFUNC", "loose+"), ("GOSSADIR", "pages")]));
        assert!(
            text.contains("pass prove [") && text.ends_with("dumped SSA for loose,1 to pages/ssa.html\n"),
            "{text}"
        );
        fs::remove_file(&page).expect("the page");
        output(
            go(&root, dir.path())
                .args(["build", "-toolexec", GOBEAST])
                .envs([("GOSSAFUNC", "loose"), ("GOSSADIR", "pages")]),
        );
        fs::remove_file(&page).expect("the page");
    }
    let (code, text) = outcome(gobeast(dir.path()).arg("build").env("GOSSAFUNC", "gaurded"));
    assert!(code == Some(2) && text.contains("did you mean main.guarded?"), "{text}");
}

#[test]
fn the_page_shows_the_specialized_copy_that_the_binary_has() {
    let source = "package main

func walk(n int, visit func(int)) {
	if n > 0 {
		walk(n-1, visit)
		visit(n)
		walk(n-2, visit)
	}
}

func main() { walk(9, func(n int) { println(n) }) }
";
    let dir = module(&[("main.go", source)]);
    let code = passes(&dir, "walk", &[]).pop().expect("a last pass").1;
    let page = fs::read_to_string(dir.path().join("ssa.html")).expect("the page");
    assert!(page.contains("A copy of main.walk for") && code.contains("runtime.printint"), "{code}");
}

#[test]
fn lists_assembly_as_gc_does() {
    let dir = module(&[("main.go", ARITHMETIC)]);
    let listing = build(&dir, &["-gcflags=-S"]);
    let headers = Vec::from_iter(listing.lines().filter(|line| line.contains(" STEXT")));
    let names = Vec::from_iter(headers.iter().filter_map(|line| line.split(' ').next()));
    assert_eq!(names, ["main.sum", "main.shifted", "main.dead", "main.fold", "main.main"]);
    assert!(headers[3].ends_with("compiled alone") && headers[4].ends_with("funcid=0x0"), "{listing}");
    assert!(listing.contains("main.go:25)\tTEXT\tmain.fold(SB), NOSPLIT|ABIInternal, $0-0\n"), "{listing}");

    let sum = instructions(&listing, "main.sum");
    assert!(sum.contains("RET") && !sum.contains("MUL") && sum == instructions(&listing, "main.shifted"), "{listing}");
    let [dead, fold] = match &*target_arch() {
        "amd64" => ["INCQ AX; RET; ", "MOVL $4, AX; RET; "],
        _ => ["ADD $1, R0, R0; RET; ", "MOVW $4, R0; RET; "],
    };
    assert_eq!(instructions(&listing, "main.dead"), dead);
    assert_eq!(instructions(&listing, "main.fold"), fold);
    assert!(instructions(&listing, "main.main").contains("CALL runtime.printint(SB); "));

    let dead = passes(&dir, "dead", &[]);
    let multiplies = |name: &str| dead.iter().any(|pass| pass.0 == name && pass.1.contains("Mul64"));
    assert!(multiplies("start") && !multiplies("check bce"));
}

#[test]
fn explains_inlining_and_escapes() {
    let dir = module(&[("main.go", GREETER)]);
    let remarks = build(&dir, &["-gcflags=-m"]);
    let (binary, alone) = remarks.split_once(ALONE).expect("two parts");
    for remark in ["3:6: can inline greeting", "11:17: inlining call to greeting", "11:17: moved to heap: text"] {
        assert!(binary.contains(&format!("./main.go:{remark}\n")), "{remarks}");
    }
    assert_eq!(alone, "./main.go:4:2: moved to heap: text\n");
    let calls = |args: &[&str]| instructions(&build(&dir, args), "main.main").contains("CALL main.greeting(SB)");
    assert!(!calls(&["-gcflags=-S"]) && calls(&["-gcflags=-S -l"]));
    assert!(calls(&["-gcflags=-S", "-off=inline:main.main"]) && !calls(&["-gcflags=-S", "-off=inline:main.other"]));
}

#[test]
fn reports_on_a_library_once_whether_it_is_linked_or_not() {
    let dir = with_library();
    let (rest, each) = ("lib/lib.go:6:51: Found IsSliceInBounds\n", "lib/lib.go:10:69: Found IsInBounds\n");
    let generic = "# First is generic and has no instance, so it has no code\n";
    for _ in 0..2 {
        assert_eq!(build(&dir, &[CHECK_BCE, "./lib"]), ["# demo/lib\n", ALONE, rest, each, generic].concat());
    }
    let linked = ["# demo\n# demo/lib\n", rest, ALONE, each, generic].concat();
    assert_eq!(build(&dir, &[CHECK_BCE, "./..."]), linked);
    assert_eq!(build(&dir, &["-gcflags=./lib=-d=ssa/check_bce"]), linked);
    assert_eq!(build(&dir, &[CHECK_BCE]), "");
    let listing =
        output(gobeast(Path::new("/")).args(["build", "-C"]).arg(dir.path()).args(["-gcflags", "-S", "./lib"]));
    assert!(instructions(&listing, "demo/lib.(*Queue).Rest").contains("CALL runtime.panicBounds(SB)"), "{listing}");

    for name in ["(*Queue).Rest", "demo/lib.(*Queue).Rest", "lib.Each.func1"] {
        assert!(passes(&dir, name, &["./lib"]).last().is_some_and(|pass| pass.1.contains("InBounds")), "{name}");
    }
    for (name, advice) in [("Rest", "did you mean lib.(*Queue).Rest"), ("First", "is generic")] {
        let (code, text) = outcome(gobeast(dir.path()).args(["build", "./lib"]).env("GOSSAFUNC", name));
        assert!(code == Some(2) && text.contains(advice), "{text}");
    }
}

#[test]
fn a_report_does_not_change_the_program() {
    let dir = module(&[("main.go", TABLE)]);
    // A program records its flags, so these are equally long.
    let flags = ["-e -e -d=ssa/all/debug=0", "-m -S -d=ssa/all/debug=2"];
    let [plain, watched] = [(flags[0], ""), (flags[1], "main")].map(|(flags, func)| {
        output(gobeast(dir.path()).args(["build", "-ldflags=-buildid=", "-gcflags", flags]).env("GOSSAFUNC", func));
        fs::read(dir.path().join("demo")).expect("the program")
    });
    let differing = |a: &[u8], b: &[u8]| a.iter().zip(b).filter(|(a, b)| a != b).count();
    assert_eq!(plain.len(), watched.len());
    assert_eq!(differing(&plain, &watched), 2 * differing(flags[0].as_bytes(), flags[1].as_bytes()));
}

#[test]
fn bounds_checks_can_be_left_out() {
    let source = "package main\n\nvar all, i = []int{1, 2, 3}, 1\n\nfunc main() { i++; println(all[:1][i]) }\n";
    let dir = module(&[("main.go", source)]);
    assert!(outcome(gobeast(dir.path()).args(["run", "."])).1.contains("index out of range [2] with length 1"));
    assert_eq!(output(gobeast(dir.path()).args(["run", "-gcflags=-B -d=ssa/check_bce", "."])), "3\n");
}

#[test]
fn knows_its_settings() {
    let dir = module(&[("main.go", TABLE)]);
    let help = build(&dir, &["-gcflags=-d=ssa/help"]);
    assert!(help.contains("\tprove  ") && help.contains("\tcheck_bce  "), "{help}");
    for (flag, problem) in [("-gcflags=all=-d=ssa/porve/off", "the nearest is prove"), ("-off=lower", "is required")] {
        let (code, text) = outcome(gobeast(dir.path()).args(["build", flag]));
        assert!(code == Some(2) && text.lines().count() == 1 && text.contains(problem), "{text}");
    }
    let (code, text) = outcome(go(&goroot(), dir.path()).args(["build", "-toolexec", GOBEAST, "-gcflags=-d=wb"]));
    assert!(code == Some(1) && text.contains("-d=wb: unknown setting"), "{text}");
}

#[test]
fn an_internal_error_names_the_function_and_the_pass() {
    let dir = module(&[("main.go", "package main\n\nfunc main() {}\n")]);
    let crash = "-gcflags=-d=ssa/prove/crash";
    let (code, text) = outcome(gobeast(dir.path()).args(["build", crash]).env("RUST_BACKTRACE", "1"));
    assert!(code == Some(1) && text.contains("\tfunction: main.main\n\tpass:     prove\n"), "{text}");
    assert!(text.contains("open an issue") && text.ends_with("add -off=prove:main.main\n"), "{text}");
    assert!(!dir.path().join("demo").exists());
    build(&dir, &[crash, "-off=prove:main.main"]);
}

/// Fails when `suspect` keeps its buffer in the frame, which takes inlining and stack allocation.
const PLANTED: &str = "\
package main

import \"runtime\"

func fresh() *[64]byte { return new([64]byte) }

//go:noinline
func fill(buffer *[64]byte) { buffer[0]++ }

//go:noinline
func suspect() { fill(fresh()) }

//go:noinline
func bystander() { fill(fresh()) }

var before, after runtime.MemStats

func main() {
	bystander()
	runtime.ReadMemStats(&before)
	for range 1000 {
		suspect()
	}
	runtime.ReadMemStats(&after)
	if after.Mallocs-before.Mallocs < 1000 {
		panic(\"wrong\")
	}
}
";

#[test]
fn bisects_to_a_pass_and_a_function() {
    let dir = module(&[("main.go", PLANTED)]);
    let text = output(gobeast(dir.path()).args(["bisect", "run", "."]));
    let expected = "pass:     stack alloc\nfunction: main.suspect\nwith:     inline\n\
                    The command succeeds with -off=stack_alloc:main.suspect\n";
    assert!(text.starts_with(expected), "{text}");
    let (code, text) = outcome(gobeast(dir.path()).args(["bisect", "true"]));
    assert!(code == Some(2) && text.contains("nothing to bisect"), "{text}");
}

#[test]
fn a_program_runs_with_every_optimization_off() {
    let dir = module(&[("main.go", PLANTED)]);
    assert_eq!(output(gobeast(dir.path()).args(["run", "-off=all", "."]).env("GOGC", "1")), "");
}
