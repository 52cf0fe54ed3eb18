package main

import "math"

// lacks: panicBounds
//
//go:noinline
func countUp(s []int) (sum int) {
	for i := 0; i < len(s); i++ {
		sum += s[i]
	}
	return sum
}

// lacks: panicBounds
//
//go:noinline
func countDown(s []int) (sum int) {
	for i := len(s) - 1; i >= 0; i-- {
		sum += s[i]
	}
	return sum
}

// lacks: panicBounds
//
//go:noinline
func masked(table *[16]int, x uint) int { return table[x&15] }

// lacks: panicBounds
//
//go:noinline
func prefix(s []byte, n int) []byte {
	if n >= 0 && n <= len(s) {
		return s[:n]
	}
	return nil
}

// has: panicBounds
//
//go:noinline
func onePast(s []int) (sum int) {
	for i := 0; i <= len(s); i++ {
		sum += s[i]
	}
	return sum
}

// The counter can wrap around to a negative number.
//
// has: panicBounds
//
//go:noinline
func wrapping(s []int, step int) (sum int) {
	for i := 1; i < len(s); i += step {
		sum += s[i]
	}
	return sum
}

// lacks: panicdivide
// lacks: panicshift
//
//go:noinline
func guarded(x, n int) int {
	if n <= 0 {
		return 0
	}
	return x/n + x<<n
}

// has: panicdivide
//
//go:noinline
func unguarded(x, n int) int {
	if n < 0 {
		return 0
	}
	return x / n
}

// The first read cannot stand in for the check of a field so far away.
//
//go:noinline
func farField(p *struct {
	_ [1 << 24]byte
	x int
}) int {
	return p.x
}

var _ = check(func() {
	s := []int{1, 2, 3}
	equal("countUp", countUp(s), 6)
	equal("countDown", countDown(s), 6)
	equal("masked", masked(&[16]int{1: 7}, 17), 7)
	equal("prefix", string(prefix([]byte("abc"), 2)), "ab")
	equal("guarded", guarded(8, 2), 36)
	panics("onePast", func() { onePast(s) })
	panics("wrapping", func() { wrapping(s, math.MaxInt) })
	panics("unguarded", func() { unguarded(1, 0) })
	panics("farField", func() { farField(nil) })
})
