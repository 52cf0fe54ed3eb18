//! The code cache never changes a program, whatever state it is in.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::{GOBEAST, gobeast, outcome, output};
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

#[test]
fn refuses_settings_that_make_no_sense() {
    let project = Project::new(&[("main.go", GREETER)]);
    for (name, value) in [("GOBEAST_CACHE", Path::new("relative")), ("GOBEAST_CACHE_MB", Path::new("lots"))] {
        let (code, text) = outcome(project.command("program").env(name, value));
        assert!(code == Some(1) && text.contains(&format!("{name}={} is n", value.display())), "{text}");
    }
}
