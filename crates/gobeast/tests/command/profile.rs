//! Profile-guided optimization.

use crate::support::{gobeast, outcome, output};
use crate::{module, write};

const PROGRAM: &str = "\
package main

import (
	\"os\"
	\"runtime/pprof\"
	\"time\"
)

type stage interface{ next(uint) uint }
type (
	busy uint
	idle[T any] struct{}
)

func (b busy) next(x uint) uint {
	for range 200 {
		x = x*31 + uint(b)
	}
	return x
}
func (idle[T]) next(x uint) uint { return x + 1 }

var stages = []any{busy(7), idle[int]{}, idle[uint]{}, idle[bool]{}, idle[byte]{}}

//go:noinline
func run(which int, x uint) uint { return stages[which].(stage).next(x) }

//go:noinline
func checksum(data []uint32, plain bool) (sum uint32) {
	if plain {
		for _, x := range data {
			sum += x
		}
		return sum
	}
	for _, x := range data {
		sum = sum*sum%1000003 + x
	}
	return sum
}

func main() {
	data := make([]uint32, 1e6)
	if len(os.Args) > 1 {
		file, _ := os.Create(os.Args[1])
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
		for start := time.Now(); time.Since(start) < 2*time.Second; {
			checksum(data, false)
			for i := range uint(10000) {
				run(0, i)
			}
		}
	}
	println(run(0, 1)%1000, run(3, 1), checksum(data, true))
}
";

#[test]
fn a_profile_guides_calls_and_loops_and_changes_no_result() {
    let dir = module(&[("main.go", PROGRAM)]);
    let run = |args: &[&str]| output(gobeast(dir.path()).arg("run").args(args));
    let is_guided = |flag| run(&[flag, "-gcflags=-m", "."]).contains("(*busy).next, behind a test");
    let is_vectorized = || run(&["-gcflags=-m", "."]).contains("loop vectorized");
    assert!(!is_guided("-pgo=auto") && is_vectorized());
    let printed = run(&[".", "default.pgo"]);
    assert!(is_guided("-pgo=auto") && !is_guided("-pgo=off"));
    assert!(!is_vectorized(), "the profile has never seen that loop");
    assert_eq!(run(&["."]), printed);

    write(
        dir.path(),
        &[("main.go", &PROGRAM.replace("run(", "apply(").replace("\tif plain", "\n\n\n\n\n\n\n\n\n\n\tif plain"))],
    );
    assert!(!is_guided("-pgo=auto") && is_vectorized(), "a stale profile changes nothing");
    assert_eq!(run(&["."]), printed);

    write(dir.path(), &[("damaged.pgo", "not a profile")]);
    let (code, text) = outcome(gobeast(dir.path()).args(["build", "-pgo=damaged.pgo"]));
    assert!(code != Some(0) && text.contains("error parsing profile"), "{text}");
}
