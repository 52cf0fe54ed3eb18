//! What the whole program makes possible, and `-beast=off` and `-stack`.

use std::fs;

use crate::support::{gobeast, outcome, output, repository};
use crate::{go, goroot, module};

#[test]
fn avoids_the_allocations_that_gc_makes() {
    let text = output(gobeast(&repository().join("tests/missed")).args(["test", "-vet=off", "-v", "./escape"]));
    assert_eq!(text.matches("--- PASS").count(), 20 + 8, "{text}");
}

#[test]
fn removes_the_bounds_checks_that_gc_keeps() {
    let (root, scratch) = (repository().join("tests/missed"), tempfile::tempdir().expect("a temporary folder"));
    let (program, read) =
        (scratch.path().join("bce"), |name: &str| fs::read_to_string(root.join(name)).expect("a file"));
    let found = output(gobeast(&root).args(["build", "-gcflags=-d=ssa/check_bce", "-o"]).arg(&program).arg("./bce"));
    assert_eq!(output(&mut std::process::Command::new(program)), read("bce/expected.txt"));
    for (file, mark, count, is_checked) in [("safe", "no check", 23, false), ("needed", "check", 11, true)] {
        let source = read(&format!("bce/{file}.go"));
        let marked =
            Vec::from_iter(source.lines().zip(1..).filter(|line| line.0.contains(&format!("// want: {mark}"))));
        assert_eq!(marked.len(), count);
        for (line, number) in marked {
            assert_eq!(found.contains(&format!("bce/{file}.go:{number}:")), is_checked, "{line}\n{found}");
        }
    }
}

/// Prints how often a chain of calls with 20 KiB of frames moves its stack, and whether an interface call allocates.
fn chain() -> String {
    let link = |depth: usize| {
        format!(
            "//go:noinline
func link{depth}(anchor *int) int {{
	var pad [128]int
	note(anchor, &pad)
	return link{}(anchor) + pad[1]
}}
",
            depth + 1
        )
    };
    let start = "package main

import (
	\"runtime\"
	\"unsafe\"
)

var (
	moves   = -1
	address uintptr
)

//go:noinline
func note(anchor *int, pad *[128]int) {
	if now := uintptr(unsafe.Pointer(anchor)); now != address {
		address = now
		moves++
	}
	pad[*anchor]++
}

func link20(*int) int { return 0 }

type reader interface{ read(*[128]int) }
type zero struct{}

func (zero) read(p *[128]int) { p[0] = 0 }

//go:noinline
func readFrom(readers []reader) { readers[0].read(new([128]int)) }

var before, after runtime.MemStats

func main() {
	done := make(chan int)
	go func() {
		var anchor int
		address, moves = uintptr(unsafe.Pointer(&anchor)), 0
		done <- link0(&anchor)
	}()
	<-done
	runtime.ReadMemStats(&before)
	for range 1000 {
		readFrom([]reader{zero{}})
	}
	runtime.ReadMemStats(&after)
	println(moves, after.Mallocs-before.Mallocs >= 1000)
}
";
    (0..20).map(link).fold(start.to_owned(), |text, link| text + &link)
}

#[test]
fn a_deep_chain_grows_its_stack_once_unless_a_flag_says_otherwise() {
    let dir = module(&[("main.go", &chain())]);
    let run = |flags: &[&str]| output(gobeast(dir.path()).arg("run").args(flags).arg("."));
    assert_eq!(run(&[]), "1 false\n");
    assert_eq!(run(&["-stack=32K"]), "0 false\n");
    let modest = run(&["-beast=off"]);
    assert!(matches!(&modest[..], "3 true\n" | "4 true\n"), "{modest}");
    for (flag, problem) in [("-stack=1", "is not a size"), ("-beast=maybe", "is neither on nor off")] {
        let (code, text) = outcome(gobeast(dir.path()).args(["build", flag]));
        assert!(code != Some(0) && text.contains(problem), "{text}");
    }
}

/// Each goroutine waits in a function that would go deep if it had work.
const PARKED: &str = "\
package main

import \"runtime\"

//go:noinline
func deep(depth int) int {
	var pad [256]int
	for i := range pad {
		pad[i] = i * depth
	}
	if depth == 0 {
		return pad[runtime.NumCPU()%256]
	}
	return deep(depth-1) + pad[depth%256]
}

func serve(ready chan<- bool, work <-chan int) {
	ready <- true
	for depth := range work {
		deep(depth)
	}
}

func main() {
	ready, work := make(chan bool), make(chan int)
	for range 100_000 {
		go serve(ready, work)
		<-ready
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	println(stats.StackInuse + stats.HeapInuse)
}
";

#[test]
fn parked_goroutines_take_no_more_memory_than_under_gc() {
    let dir = module(&[("main.go", PARKED)]);
    let [ours, theirs] = [gobeast(dir.path()), go(&goroot(), dir.path())]
        .map(|mut command| output(command.args(["run", "."])).trim().parse::<f64>().expect("a number of bytes"));
    assert!(ours <= 1.1 * theirs, "{ours} bytes against {theirs}");
}
