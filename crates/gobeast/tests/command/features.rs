//! The go command's build modes, flags and kinds of project.
//!
//! Most of these settings compile the library afresh, so the programs import as little as they can.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{gobeast, outcome, output};
use crate::{go, goroot, module};

/// Builds the module's program, and gives what that prints.
fn build_and_run(dir: &Path, flags: &[&str], settings: &[(&str, &str)]) -> String {
    output(gobeast(dir).args(["build", "-o", "program"]).args(flags).envs(settings.iter().copied()));
    output(&mut Command::new(dir.join("program")))
}

#[test]
fn builds_position_independent_executables() {
    let source = "package main
type shape interface{ area() int }
type square struct{ side int }
func (s *square) area() int { return s.side * s.side }
var shapes = map[string]shape{\"a\": &square{3}}
var table = []func(int) int{func(n int) int {
	switch n { case 0: return 5; case 1: return 9; case 2: return 2; case 3: return 7; case 4: return 1
	case 5: return 8; case 6: return 3; case 7: return 6; case 9: return 42 }
	return 0
}}
func main() {
	done := make(chan int)
	go func() { done <- table[0](shapes[\"a\"].area()) }()
	println(<-done)
}
";
    let dir = module(&[("main.go", source)]);
    assert_eq!(build_and_run(dir.path(), &["-buildmode=pie"], &[]), "42\n");
    const SHARED_OBJECT: [u8; 2] = [3, 0];
    assert_eq!(fs::read(dir.path().join("program")).expect("the program")[16..18], SHARED_OBJECT);
}

#[test]
fn builds_libraries_for_c() {
    let library = "package main
import \"C\"
import \"runtime\"
var base = map[bool]C.int{true: 100}
//export Sum
func Sum(n C.int) (sum C.int) {
	defer func() { recover(); runtime.GC() }()
	if sum = base[true]; n > 0 { sum = n + Sum(n-1) }
	var missing *C.int
	return *missing
}
func main() {}
";
    let user = "#include <pthread.h>
#include <stdio.h>
#include \"libdemo.h\"
static void *work(void *n) { printf(\"%d\\n\", Sum(*(int *)n)); return 0; }
int main(void) {
	int n = 10;
	pthread_t thread;
	work(&n);
	return pthread_create(&thread, 0, work, &n) || pthread_join(thread, 0);
}
";
    let dir = module(&[("main.go", library), ("c/user.c", user)]);
    let c_compiler = std::env::var("CC").unwrap_or("cc".into());
    for (mode, file) in [("-buildmode=c-archive", "./libdemo.a"), ("-buildmode=c-shared", "./libdemo.so")] {
        output(gobeast(dir.path()).args(["build", mode, "-o", file]));
        output(
            Command::new(&c_compiler).args(["-I.", "c/user.c", file, "-pthread", "-o", "user"]).current_dir(dir.path()),
        );
        assert_eq!(output(Command::new(dir.path().join("user")).current_dir(dir.path())), "155\n155\n", "{mode}");
    }
}

const WHERE: &str = "package main
import \"runtime\"
var version = \"none\"
func main() {
	_, file, line, _ := runtime.Caller(0)
	println(file, line, version)
}
";

#[test]
fn trims_paths_sets_variables_and_records_the_build() {
    let [one, other] = [0, 1].map(|_| module(&[("main.go", WHERE)]));
    let [program, same] = [&one, &other].map(|dir| {
        let printed = build_and_run(dir.path(), &["-trimpath", "-ldflags=-X 'main.version=1.0 beta'"], &[]);
        assert_eq!(printed, "demo/main.go 5 1.0 beta\n");
        fs::read(dir.path().join("program")).expect("the program")
    });
    assert!(program == same, "the folder leaves no trace");
    let info = output(go(&goroot(), one.path()).args(["version", "-m", "program"]));
    for part in ["program: go1.27.", "\tpath\tdemo\n", "\tbuild\t-trimpath=true\n"] {
        assert!(info.contains(part), "{info}");
    }
}

#[test]
fn an_overlay_replaces_a_file_and_keeps_its_name() {
    let overlay = r#"{"Replace": {"main.go": "edits/new.txt"}}"#;
    let dir = module(&[("main.go", "broken"), ("edits/new.txt", WHERE), ("overlay.json", overlay)]);
    let expected = format!("{} 5 none\n", dir.path().canonicalize().expect("a folder").join("main.go").display());
    assert_eq!(build_and_run(dir.path(), &["-overlay=overlay.json"], &[]), expected);
}

#[test]
fn each_module_has_its_own_language_version() {
    let count = "func Count() (sum int) {
	var all []*int
	for i := 0; i < 3; i++ { all = append(all, &i) }
	for _, v := range []int{10, 20} { all = append(all, &v) }
	for _, p := range all { sum += *p }
	return
}
";
    let main =
        format!("package main\nimport \"example.com/old\"\n{count}func main() {{ println(old.Count(), Count()) }}\n");
    let old = format!("package old\n{count}");
    let workspace = module(&[
        ("go.work", "go 1.27\nuse .\nuse ./old\n"),
        ("main.go", &main),
        ("old/go.mod", "module example.com/old\ngo 1.21\n"),
        ("old/old.go", &old),
    ]);
    assert_eq!(build_and_run(workspace.path(), &[], &[("GOWORK", "")]), "49 33\n");

    let vendored = module(&[
        ("go.mod", "module demo\ngo 1.27\nrequire example.com/old v1.0.0\n"),
        ("main.go", &main),
        ("vendor/modules.txt", "# example.com/old v1.0.0\n## explicit; go 1.21\nexample.com/old\n"),
        ("vendor/example.com/old/old.go", &old),
    ]);
    assert_eq!(build_and_run(vendored.path(), &[], &[]), "49 33\n");

    let too_new = module(&[("go.mod", "module demo\ngo 1.21\n"), ("a.go", "package a\nfunc f() { for range 3 {} }\n")]);
    let (code, text) = outcome(gobeast(too_new.path()).arg("build"));
    assert!(code == Some(1) && text.contains("requires go1.22 or later"), "{text}");
}

/// Each product is `1 - 2⁻⁶⁰`, which rounds to 1. The expected lines are what gc's programs print.
#[test]
#[cfg(target_arch = "x86_64")]
fn fuses_multiplication_and_addition_from_level_3() {
    let source = "package main
import \"math/bits\"
type point struct{ x, y float64 }
func times(x, y float64) float64 { return x * y }
var funcs = []func(x, y, z float64) float64{
	func(x, y, z float64) float64 { return x*y + z },
	func(x, y, z float64) float64 { product := x * y; z += product; return z },
	func(x, y, z float64) float64 { return times(x, y) + z },
	func(x, y, z float64) float64 { return imag(complex(x, z) * complex(-z, y)) },
	func(x, y, z float64) float64 { return float64(x*y) + z },
	func(x, y, z float64) float64 { return x*y - z*z },
	func(x, y, z float64) float64 { return inMemory(&point{x, y}, z) },
}
//go:noinline
func inMemory(p *point, z float64) float64 { return p.x*p.y + z }
var n = uint64(0xf0)
func main() {
	for _, f := range funcs { print(f(1+0x1p-30, 1-0x1p-30, -1) != 0, \" \") }
	println(bits.OnesCount64(n), bits.TrailingZeros64(n), bits.LeadingZeros64(n), n&^(n>>(n&3+1)))
}
";
    let dir = module(&[("main.go", source)]);
    let (plain, fused) = ("false false false false", "true true true true");
    let (v3, v4) = (is_x86_feature_detected!("fma"), is_x86_feature_detected!("avx512vl"));
    for (level, runs_here, sums) in [("v1", true, plain), ("v2", true, plain), ("v3", v3, fused), ("v4", v4, fused)] {
        output(gobeast(dir.path()).args(["build", "-o", "program"]).envs([
            ("GOARCH", "amd64"),
            ("CGO_ENABLED", "0"),
            ("GOAMD64", level),
        ]));
        let printed = outcome(&mut Command::new(dir.path().join("program"))).1;
        match runs_here {
            true => assert_eq!(printed, format!("{sums} false false false 4 4 56 128\n"), "{level}"),
            false => assert!(printed.contains(&format!("with {level} microarchitecture support")), "{printed}"),
        }
    }
}

#[test]
fn a_linkname_reaches_only_what_the_library_offers() {
    let source = |body: &str| {
        let pull = "package main\nimport _ \"unsafe\"\n//go:linkname count runtime.gcount\nfunc count(bool) int32\n";
        format!("{pull}func main() {{ {body} }}\n")
    };
    let unused = module(&[("main.go", &source("println(1)")), ("empty.s", "")]);
    assert_eq!(build_and_run(unused.path(), &[], &[]), "1\n");

    let used = module(&[("main.go", &source("println(count(false) > 0)")), ("empty.s", "")]);
    assert_eq!(build_and_run(used.path(), &["-ldflags=-checklinkname=0"], &[]), "true\n");
    // By now the code is in the cache.
    let (code, text) = outcome(gobeast(used.path()).arg("build"));
    assert!(code == Some(1) && text.contains("link: main: invalid reference to runtime.gcount"), "{text}");
}

#[test]
fn preemption_leaves_the_upper_halves_of_vectors_unused() {
    let dir = module(&[("main.go", "package main\n\nfunc main() {}\n")]);
    output(gobeast(dir.path()).args(["build", "-o", "program"]).envs([("GOOS", "linux"), ("GOARCH", "amd64")]));
    let program = fs::read(dir.path().join("program")).expect("the program");
    // The last `ORQ 984(AX), CX`, which a jump past a `VZEROUPPER` follows.
    let tests = program.windows(7).enumerate().filter(|(_, bytes)| *bytes == [0x48, 0x0b, 0x88, 0xd8, 0x03, 0, 0]);
    let clears = |&(at, _): &(usize, _)| program[at..at + 16].windows(3).any(|bytes| bytes == [0xc5, 0xf8, 0x77]);
    assert_eq!(tests.filter(clears).count(), 2, "one for AVX2 and one for AVX-512");
}

/// On arm64 a test of a bit reaches 32 KB, and any other conditional branch 1 MB.
#[test]
fn branches_reach_across_a_very_long_function() {
    let stores = |count: u64| {
        let store = |n: u64| format!("\t\t\tp[{}] = {}\n", 2 * n, (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        String::from_iter((0..count).map(store))
    };
    let source = format!(
        "package main
var all [100000]uint64
//go:noinline
func fill(p *[100000]uint64, rounds, flags int) (done int) {{
	for ; done < rounds; done++ {{
		if flags&4 != 0 {{\n{}}}
		p = next(p)
		if flags > done {{\n{}}}
	}}
	return done
}}
//go:noinline
func next(p *[100000]uint64) *[100000]uint64 {{ return p }}
func main() {{
	for _, flags := range []int{{0, -4, 1}} {{ println(fill(&all, 3, flags), all[2] != 0, all[80000] != 0) }}
}}
",
        stores(2_000),
        stores(46_000),
    );
    assert_eq!(
        build_and_run(module(&[("main.go", &source)]).path(), &[], &[]),
        "3 false false\n3 true false\n3 true true\n"
    );
}
