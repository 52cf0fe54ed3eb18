//! The command line, and gobeast's place among the go command's tools.

mod arm64;
#[path = "../support/assembly.rs"]
mod assembly;
mod assertions;
mod bench;
mod cache;
mod explain;
mod explaining;
mod features;
mod inspecting;
mod profile;
#[path = "../support/mod.rs"]
mod support;
mod whole_program;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{GOBEAST, gobeast, outcome, output, repository};
use tempfile::TempDir;

const GREETER: &str = "\
package main

func greeting() *string {
	text := \"hello\"
	return &text
}

var kept *string

func main() {
	kept = greeting()
	println(*kept)
}
";

/// A module in a folder whose name has a space and letters outside ASCII.
fn module(files: &[(&str, &str)]) -> TempDir {
    let dir = tempfile::Builder::new().prefix("mön ster").tempdir().expect("a temporary folder");
    write(dir.path(), &[("go.mod", "module demo\n\ngo 1.27\n")]);
    write(dir.path(), files);
    dir
}

fn write(dir: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        let path = dir.join(name);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a folder");
        fs::write(path, text).expect("a written file");
    }
}

fn goroot() -> PathBuf {
    output(gobeast(Path::new("/")).args(["list", "-f", "{{.Root}}", "unsafe"])).lines().next().expect("a line").into()
}

fn go(root: &Path, dir: &Path) -> Command {
    let mut command = Command::new(root.join("bin/go"));
    command.current_dir(dir).envs([("GOTOOLCHAIN", "local"), ("GOWORK", "off"), ("GOFLAGS", "")]).env("GOROOT", root);
    command
}

#[test]
fn prints_version_and_help() {
    let here = Path::new(".");
    assert!(output(gobeast(here).arg("version")).starts_with("gobeast version "));
    assert!(output(gobeast(here).arg("help")).contains("gobeast <command>"));
    assert_eq!(outcome(gobeast(here).arg("fly")).0, Some(2));
}

#[test]
fn runs_the_examples() {
    let examples = repository().join("examples");
    assert_eq!(output(gobeast(&examples).args(["run", "./hello"])), "Hello from gobeast: [the beast]\n");
    let served = output(gobeast(&examples).args(["run", "./server", "-requests=2000"]).env("GOGC", "10"));
    assert_eq!(served, "served 2000 requests\n");
}

#[test]
fn reads_files_with_a_byte_order_mark_and_crlf() {
    let source = "\u{feff}package main\n\nfunc main() { println(len(`a\nb`)) }\n".replace('\n', "\r\n");
    assert_eq!(output(gobeast(module(&[("main.go", &source)]).path()).args(["run", "."])), "3\n");
}

#[test]
fn reports_errors_with_their_position() {
    let dir = module(&[("main.go", "package main\n\nfunc main() {\n\tx := 1\n\tmissing()\n}\n")]);
    let expected = "# demo\n./main.go:4:2: declared and not used: x\n./main.go:5:2: undefined: missing\n";
    assert_eq!(outcome(gobeast(dir.path()).arg("build")), (Some(1), expected.into()));
}

#[test]
fn tests_pass_fail_and_are_vetted() {
    let test = |body: &str| {
        let source = format!("package demo\n\nimport \"testing\"\n\nfunc TestIt(t *testing.T) {{\n\t{body}\n}}\n");
        outcome(gobeast(module(&[("it_test.go", &source)]).path()).arg("test"))
    };
    assert_eq!(test("t.Log(1)").0, Some(0));
    let (code, text) = test("t.Error(\"wrong\")");
    assert!(code == Some(1) && text.contains("it_test.go:6: wrong"), "{text}");
    let (code, text) = test("t.Logf(\"%d\", \"text\")");
    assert!(code == Some(1) && text.contains("wrong type string"), "{text}");
}

#[test]
fn measures_coverage() {
    let code = "package demo\n\nfunc sign(x int) int {\n\tif x < 0 {\n\t\treturn -1\n\t}\n\treturn 1\n}\n";
    let test = "package demo\n\nimport \"testing\"\n\nfunc TestSign(*testing.T) { sign(1) }\n";
    let text = output(gobeast(module(&[("it.go", code), ("it_test.go", test)]).path()).args(["test", "-cover"]));
    assert!(text.contains("coverage: 66.7% of statements"), "{text}");
}

#[test]
fn a_type_is_the_same_through_every_import() {
    let files = [
        (
            "a/a.go",
            "package a\ntype List[T any] struct{ Next *List[T]; value T }\nfunc (l *List[T]) Get() T { return l.value }\n",
        ),
        ("b/b.go", "package b\nimport \"demo/a\"\nvar Ints a.List[int]\n"),
        ("c/c.go", "package c\nimport \"demo/a\"\nfunc First[E any](l *a.List[E]) E { return l.Get() }\n"),
        ("m.go", "package m\nimport (\n\"demo/b\"\n\"demo/c\"\n)\nvar N int = c.First(b.Ints.Next) + b.Ints.Get()\n"),
    ];
    assert_eq!(outcome(gobeast(module(&files).path()).arg("build")), (Some(0), String::new()));
}

#[test]
fn vet_reads_the_declarations_of_imports() {
    let library = "package lib
const Huge, Third, Imaginary, Whole = 1e5000, 1.0 / 3, 2 + 3i, 1e300
type Number interface{ ~int | ~float64 }
type Box[T Number] struct{ V T }
func (b Box[T]) Map[U Number](f func(T) U) Box[U] { return Box[U]{f(b.V)} }
func (b *Box[E]) Get() E { return b.V }
type Boxes[T Number] = []Box[T]
func Clone[S ~[]E, E comparable](s S) S { return s }
";
    let user = "package m
import \"demo/lib\"
var _ [lib.Huge / 1e4999 * lib.Third * 3]int = [10]int{}
var _ [imag(lib.Imaginary)]int = [3]int{}
var box = lib.Clone(lib.Boxes[int]{})[0].Map(func(int) float64 { return 0 })
var _, _ float64 = box.Get(), -lib.Whole
func F() { box.V = box.V }
";
    let (code, text) = outcome(gobeast(module(&[("lib/lib.go", library), ("m.go", user)]).path()).arg("vet"));
    assert_eq!((code, &*text), (Some(1), "m.go:7:12: self-assignment of box.V\n"));
}

#[test]
fn refuses_unsupported_modes_by_name() {
    let dir = module(&[("main.go", GREETER)]);
    for flag in ["-race", "-msan", "-asan", "-buildmode=plugin", "-buildmode=shared"] {
        let (code, text) = outcome(gobeast(dir.path()).args(["build", flag]));
        assert!(code != Some(0) && text.contains(&format!("{flag} is not supported")), "{text}");
    }
    for (name, value) in
        [("GOOS", "windows"), ("GOARCH", "riscv64"), ("GOFIPS140", "latest"), ("GOEXPERIMENT", "arenas")]
    {
        let (code, text) = outcome(gobeast(dir.path()).arg("build").env(name, value));
        assert!(code != Some(0) && text.contains(&format!("{name}={value} is not supported")), "{text}");
    }
}

#[test]
fn a_long_link_shows_progress_on_a_terminal_only() {
    let dir = module(&[
        ("main.go", GREETER),
        ("slow-cc", "#!/bin/sh\ncase \"$*\" in *go.o*) sleep 3;; esac\nexec cc \"$@\"\n"),
    ]);
    fs::set_permissions(dir.path().join("slow-cc"), fs::Permissions::from_mode(0o755)).expect("a script");
    let on_terminal = |redirection: &str| {
        let _ = fs::remove_file(dir.path().join("demo"));
        let line =
            format!("\"$BEAST\" build -buildvcs=false -ldflags='-linkmode=external -extld=./slow-cc' {redirection}");
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &line, "/dev/null"]).current_dir(dir.path());
        output(script.envs([("BEAST", GOBEAST), ("TERM", "xterm"), ("GOWORK", "off")]))
    };
    let shown = on_terminal("");
    assert!(shown.contains("gobeast: linking (") && shown.ends_with("\r\x1b[K"), "{shown:?}");
    assert_eq!(on_terminal("2>log"), "");
    assert_eq!(fs::read_to_string(dir.path().join("log")).expect("a file"), "");
}

#[test]
fn says_what_to_do_without_go() {
    let dir = module(&[]);
    let (code, text) = outcome(gobeast(dir.path()).arg("build").env("PATH", dir.path()));
    assert!(code == Some(2) && text.contains("install Go 1.21 or later"), "{text}");
}

#[test]
fn works_as_toolexec_where_gc_only_tells_its_version() {
    let (real, root) = (goroot(), tempfile::tempdir().expect("a temporary folder"));
    let tools = &Path::new("pkg/tool").join(platform::host().join("_"));
    fs::create_dir_all(root.path().join(tools)).expect("a folder");
    for dir in [Path::new(""), Path::new("pkg"), tools] {
        for entry in fs::read_dir(real.join(dir)).expect("a folder").flatten() {
            let link = root.path().join(dir).join(entry.file_name());
            if !link.exists() && entry.file_name() != "compile" {
                symlink(entry.path(), link).expect("a link");
            }
        }
    }
    let version = output(Command::new(real.join(tools).join("compile")).arg("-V=full"));
    let compile = root.path().join(tools).join("compile");
    fs::write(&compile, format!("#!/bin/sh\n[ \"$*\" = -V=full ] && echo '{}'\n", version.trim_end()))
        .expect("a script");
    fs::set_permissions(&compile, fs::Permissions::from_mode(0o755)).expect("permissions");

    let dir = module(&[("main.go", GREETER)]);
    assert_eq!(output(go(root.path(), dir.path()).args(["run", "-a", "-toolexec", GOBEAST, "."])), "hello\n");
    assert_ne!(outcome(go(root.path(), dir.path()).args(["run", "-a", "."])).0, Some(0));
}
