package main

import "math/bits"

type byteSet [256]bool

func setOf(s string) (set byteSet) {
	for i := range len(s) {
		set[s[i]] = true
	}
	return
}

// amd64 lacks: X0
// arm64 lacks: FLDPQ
//
//go:noinline
func isAmong(s string, c byte) bool {
	set := setOf(s)
	return set[c]
}

// The original is read after the copy has changed.
//
// amd64 has: X0
// arm64 has: FLDPQ
//
//go:noinline
func wasAmong(s string, c, d byte) (before, after bool) {
	set := setOf(s)
	changed := set
	changed[c] = true
	return set[d], changed[d]
}

// A wide load would wait for the narrow store before it.
//
// amd64 lacks: MOVUPS
// arm64 lacks: FLDPQ
//
//go:noinline
func changeThenCopy(to *[4]int, from [4]int, i int) {
	from[i] = 9
	*to = from
}

// amd64 has: MOVUPS
//
//go:noinline
func copyUnchanged(to *[4]int, from [4]int) { *to = from }

var _ = check(func() {
	var to [4]int
	copyUnchanged(&to, [4]int{1, 2, 3, 4})
	changeThenCopy(&to, to, 2)
	equal("changeThenCopy", to, [4]int{1, 2, 9, 4})
})

// amd64 lacks: $64
//
//go:noinline
func sumOfBitNumbers(x uint64) (sum int) {
	for ; x != 0; x &= x - 1 {
		sum += bits.TrailingZeros64(x)
	}
	return sum
}

// amd64 has: $64
//
//go:noinline
func lowestBit(x uint64) int { return bits.TrailingZeros64(x) }

// Each case ends in its own indirect jump.
//
//go:noinline
func interpret(code []byte, x int) int {
	for pc := 0; ; pc++ {
		switch code[pc] {
		case 0:
			return x
		case 1:
			x++
		case 2:
			x *= 3
		case 3:
			x ^= 5
		case 4:
			x = -x
		case 5:
			x >>= 1
		case 6:
			x -= 7
		case 7:
			pc += x & 1
		case 8:
			x *= x
		}
	}
}

var _ = check(func() {
	equal("isAmong", [2]bool{isAmong("ab", 'b'), isAmong("ab", 'c')}, [2]bool{true, false})
	before, after := wasAmong("ab", 'c', 'c')
	equal("wasAmong", [2]bool{before, after}, [2]bool{false, true})
	equal("sumOfBitNumbers", sumOfBitNumbers(1<<63|1<<4|1), 67)
	equal("lowestBit", lowestBit(0), 64)
	equal("interpret", interpret([]byte{1, 2, 7, 4, 8, 99, 6, 0}, 2), 74)
	panics("interpret, no end", func() { interpret([]byte{1, 2}, 0) })
})
