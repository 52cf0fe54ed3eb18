// Each of arm64's combined instructions has a function here that must use it, and one that must not.
// Running the program compares each with the same sum done in steps that cannot be combined.
package main

import (
	"fmt"
	"math"
	"os"
)

var (
	checks []func(x, y uint64)
	failed bool
)

// check has f called with pairs of numbers at the edges of each width.
func check(f func(x, y uint64)) bool {
	checks = append(checks, f)
	return true
}

func equal[T comparable](what string, got, want T) {
	if got != want {
		fmt.Printf("FAIL: %s: got %v, want %v\n", what, got, want)
		failed = true
	}
}

// step hides a value from the optimizer.
func step[T any](x T) T {
	hidden = x
	return reveal().(T)
}

var hidden any

//go:noinline
func reveal() any { return hidden }

func main() {
	edges := []uint64{0, 1, 5, 0x7f, 0x80, 0xffff, 1 << 31, math.MaxUint32, 0x0123456789abcdef, 1 << 63, math.MaxUint64}
	for _, f := range checks {
		for _, x := range edges {
			for _, y := range edges {
				f(x, y)
			}
		}
	}
	if failed {
		os.Exit(1)
	}
	fmt.Println("ok")
}
