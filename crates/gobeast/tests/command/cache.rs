//! The code cache never changes a program, whatever state it is in.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{GOBEAST, gobeast, outcome, output, repository};
use crate::{GREETER, go, goroot, module, write};

struct Project {
    dir: TempDir,
    flags: Vec<&'static str>,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        Self { dir: module(files), flags: Vec::new() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The go command links only if the program is not there yet.
    fn command(&self, name: &str) -> Command {
        let _ = fs::remove_file(self.path(name));
        let mut command = gobeast(self.dir.path());
        command.args(["build", "-o", name]).args(&self.flags).env("GOBEAST_CACHE", self.path("cache"));
        command
    }

    fn build(&self, settings: &[(&str, &str)]) -> Vec<u8> {
        output(self.command("program").envs(settings.iter().copied()));
        fs::read(self.path("program")).expect("the program")
    }

    fn build_without_cache(&self) -> Vec<u8> {
        self.build(&[("GOBEAST_CACHE", "off")])
    }

    fn cache_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("cache")).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    fn cache_size(&self) -> u64 {
        self.cache_files().iter().map(|file| fs::metadata(file).expect("a file").len()).sum()
    }

    fn damage_cache(&self, damage: impl Fn(&mut Vec<u8>)) {
        for file in self.cache_files() {
            let mut bytes = fs::read(&file).expect("a pack");
            damage(&mut bytes);
            fs::write(file, bytes).expect("a pack");
        }
    }
}

#[test]
fn threads_races_and_damage_change_no_byte() {
    let project = Project::new(&[("main.go", GREETER)]);
    let expected = project.build_without_cache();
    assert!(project.cache_files().is_empty());

    std::thread::scope(|scope| {
        for threads in ["1", "7"] {
            let (project, expected) = (&project, &expected);
            scope.spawn(move || {
                output(project.command(threads).env("RAYON_NUM_THREADS", threads));
                assert!(fs::read(project.path(threads)).expect("the program") == *expected, "{threads} threads");
            });
        }
    });
    let size = project.cache_size();
    assert!(project.build(&[]) == expected, "warm");
    assert!(size > 0 && project.cache_size() == size, "a warm link has nothing to add");

    project.damage_cache(|bytes| bytes.iter_mut().skip(4).step_by(20_011).for_each(|byte| *byte ^= 0x10));
    assert!(project.build(&[]) == expected, "flipped bits");
    assert!(project.cache_size() > size, "what was damaged is made again");
    project.damage_cache(|bytes| bytes.truncate(bytes.len() * 9 / 10));
    assert!(project.build(&[]) == expected, "truncated");

    assert!(project.build(&[("GOBEAST_CACHE_MB", "1")]) == expected, "over the limit");
    assert!(project.cache_size() <= 1 << 20);
}

#[test]
fn an_interrupted_build_or_a_full_disk_leaves_nothing_wrong() {
    let project = Project::new(&[("main.go", GREETER)]);
    let expected = project.build_without_cache();

    // The build is killed as soon as it starts to write the cache.
    let mut command = project.command("program");
    let mut build = command.env("GOTMPDIR", project.dir.path()).process_group(0).spawn().expect("the build starts");
    while project.cache_files().is_empty() && build.try_wait().expect("a status").is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    outcome(Command::new("sh").arg("-c").arg(format!("kill -KILL -{}", build.id())));
    build.wait().expect("a status");
    assert!(project.build(&[]) == expected, "after an interruption");

    // The tools can make no file larger than the limit, which is in blocks of 512 bytes.
    let build_with_room = |blocks: usize| {
        let _ = fs::remove_file(project.path("program"));
        write(project.dir.path(), &[("limit.sh", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$TOOL\" \"$@\""))]);
        let mut command = go(&goroot(), project.dir.path());
        command.args(["build", "-o", "program", &format!("-toolexec=sh '{}'", project.path("limit.sh").display())]);
        outcome(command.env("TOOL", GOBEAST).env("GOBEAST_CACHE", project.path("cache")))
    };
    let (code, text) = build_with_room(expected.len() / 512 / 4);
    assert!(code == Some(1) && text.contains("File too large") && !text.contains("internal compiler error"), "{text}");
    assert!(!project.path("program").exists());

    let pack = project.cache_files().iter().map(|file| fs::metadata(file).expect("a file").len()).max();
    fs::remove_dir_all(project.path("cache")).expect("the cache");
    let (code, text) = build_with_room(pack.expect("a pack") as usize / 512 - 1);
    assert_eq!(code, Some(0), "only the cache lacks room: {text}");
    assert!(fs::read(project.path("program")).expect("the program") == expected && project.cache_files().is_empty());
}

const LIBRARY: &str = "package lib
import _ \"unsafe\"
var Version = \"none\"
type Shape interface{ Area() int }
type Square struct{ Side int }
func (s Square) Area() int { return s.Side * s.Side }
func (s Square) Corners() int { return 4 }
//go:linkname hook
func hook(*int)
//go:noinline
func Report[T Shape](shape T) any {
	area := shape.Area()
	hook(&area)
	println(Version, area)
	return shape
}
";

fn user(declarations: &str, body: &str) -> String {
    let imports = "package main\nimport (\n\"demo/lib\"\n_ \"unsafe\"\n)\n";
    format!("{imports}//go:linkname hook demo/lib.hook\n{declarations}\nfunc main() {{ {body} }}\n")
}

#[test]
fn an_edit_reaches_all_that_depends_on_it() {
    let first = user("func hook(n *int) { *n++ }", "lib.Report(lib.Square{3})");
    let mut project = Project::new(&[("lib/lib.go", LIBRARY), ("lib/empty.s", ""), ("main.go", &first)]);
    let run = |project: &Project| output(&mut Command::new(project.path("program")));
    project.build(&[]);
    assert_eq!(run(&project), "none 10\n");
    let whole = project.cache_size();

    // The library is unchanged, but what it calls, which of its methods are live, and its variable are not.
    let body = "println(lib.Report(lib.Square{3}).(interface{ Corners() int }).Corners(), *kept)";
    let second = user("var kept *int\nfunc hook(n *int) { *n *= 2; kept = n }", body);
    write(project.dir.path(), &[("main.go", &second)]);
    project.flags.push("-ldflags=-X=demo/lib.Version=v2");
    let warm = project.build(&[]);
    assert_eq!(run(&project), "v2 18\n4 18\n");
    assert!(project.cache_size() < whole + whole / 10, "the rest is reused");
    assert!(warm == project.build_without_cache());

    write(
        project.dir.path(),
        &[("lib/lib.go", &LIBRARY.replace("Side int", "Side int8").replace("s.Side * s.Side", "int(s.Side)"))],
    );
    let warm = project.build(&[]);
    assert_eq!(run(&project), "v2 6\n4 6\n");
    assert!(warm == project.build_without_cache());
}

/// Each edit is a line that changes a fact about the whole program, and what the program then prints in its column.
const EDITS: [(&str, &str, &str); 5] = [
    ("//implementer ", "4", "3"),
    ("//write ", "10", "20"),
    ("//escape ", "7", "8"),
    ("//function ", "2", "5"),
    ("//method ", "0", "1"),
];

const EDITED: [(&str, &str); 3] = [
    (
        "shapes/shapes.go",
        "package shapes
type Shape interface{ Corners() int }
type Square struct{}
func (Square) Corners() int { return 4 }
func (Square) Spare() int { return 1 }
var Limit, Kept, Step = 10, new(int), func(n int) int { return n + 1 }
//go:noinline
func Count(shape Shape) int { return shape.Corners() }
//go:noinline
func Look(n *int) {
	//escape Kept = n
}
",
    ),
    (
        "report/report.go",
        "package report
import \"demo/shapes\"
func seen() int {
	n := 7
	shapes.Look(&n)
	*shapes.Kept++
	return n
}
func Print(shape shapes.Shape, spare int) { println(shapes.Count(shape), shapes.Limit, seen(), shapes.Step(1), spare) }
",
    ),
    (
        "main.go",
        "package main
import (\"demo/report\"; \"demo/shapes\")
type triangle struct{}
func (triangle) Corners() int { return 3 }
var all = []any{shapes.Square{}}
func main() {
	shape, spare := all[0].(shapes.Shape), 0
	//implementer shape = triangle{}
	//write shapes.Limit = 20
	//function shapes.Step = func(n int) int { return n * 5 }
	//method spare = all[0].(interface{ Spare() int }).Spare()
	report.Print(shape, spare)
}
",
    ),
];

/// `GOBEAST_EDITS` asks for a longer sequence.
#[test]
fn random_edits_give_the_bytes_of_a_cold_link() {
    let count = std::env::var("GOBEAST_EDITS").map_or(8, |count| count.parse().expect("a number"));
    let (project, mut random, mut made) = (Project::new(&[]), fastrand::Rng::with_seed(count), [false; EDITS.len()]);
    for _ in 0..count {
        for (name, text) in EDITED {
            let edits = EDITS.iter().zip(made).filter(|(_, is_made)| *is_made);
            write(
                project.dir.path(),
                &[(name, &edits.fold(text.to_owned(), |text, (edit, _)| text.replace(edit.0, "")))],
            );
        }
        let warm = project.build(&[]);
        let expected =
            Vec::from_iter(EDITS.iter().zip(made).map(|(edit, is_made)| if is_made { edit.2 } else { edit.1 }));
        assert_eq!(output(&mut Command::new(project.path("program"))), expected.join(" ") + "\n");
        assert!(warm == project.build_without_cache(), "with the edits {made:?}");
        for _ in 0..random.usize(1..=2) {
            made[random.usize(..EDITS.len())] ^= true;
        }
    }
}

#[test]
fn archives_travel_through_a_cache_program() {
    let (project, remote) = (Project::new(&[("main.go", GREETER)]), tempfile::tempdir().expect("a temporary folder"));
    let server = remote.path().join("cacheprog");
    output(gobeast(&repository().join("tests/cacheprog")).args(["build", "-o"]).arg(&server));
    let [first, second] = ["one machine", "another"].map(|machine| {
        let (local, trace) = (project.path(machine), project.path("trace.json"));
        let program = project.build(&[
            ("GOCACHEPROG", &format!("'{}' '{}'", server.display(), remote.path().display())),
            ("GOCACHE", &local.to_string_lossy()),
            ("GOBEAST_TRACE", "trace.json"),
        ]);
        let text = fs::read_to_string(trace).expect("a trace");
        let events: Vec<serde_json::Value> =
            serde_json::from_str(&format!("{}]", text.trim_end_matches([',', '\n']))).expect("JSON");
        (program, ["compile", "link"].map(|name| events.iter().filter(|event| event["name"] == name).count()))
    });
    assert!(first.0 == second.0);
    assert!(first.1[0] > 10 && second.1 == [0, 1], "compiles and links: {:?}, then {:?}", first.1, second.1);
}

#[test]
fn refuses_settings_that_make_no_sense() {
    let project = Project::new(&[("main.go", GREETER)]);
    for (name, value) in [("GOBEAST_CACHE", Path::new("relative")), ("GOBEAST_CACHE_MB", Path::new("lots"))] {
        let (code, text) = outcome(project.command("program").env(name, value));
        assert!(code == Some(1) && text.contains(&format!("{name}={} is n", value.display())), "{text}");
    }
}
