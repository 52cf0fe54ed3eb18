// Each optimization has a function here where it must fire and one where it
// must hold back. A "has:" or "lacks:" line before a function is looked for in
// that function's assembly, for each processor or for the one that it names.
// Running the program checks the results.
package main

import (
	"fmt"
	"os"
	"testing"
)

var (
	checks []func()
	failed bool
)

func check(f func()) bool {
	checks = append(checks, f)
	return true
}

func equal[T comparable](what string, got, want T) {
	if got != want {
		fmt.Printf("FAIL: %s: got %v, want %v\n", what, got, want)
		failed = true
	}
}

func panics(what string, f func()) {
	defer func() { equal(what+" panics", recover() != nil, true) }()
	f()
}

func allocates(what string, count float64, f func()) {
	equal(what+" allocations", testing.AllocsPerRun(10, f), count)
}

func main() {
	for _, f := range checks {
		f()
	}
	if failed {
		os.Exit(1)
	}
	fmt.Println("ok")
}
