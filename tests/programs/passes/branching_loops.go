package main

// amd64 has: VPMOVMSKB
// arm64 has: VSHRN
//
//go:noinline
func firstDigit(s string) int {
	for i := 0; i < len(s); i++ {
		if '0' <= s[i] && s[i] <= '9' {
			return i
		}
	}
	return -1
}

// amd64 has: VPMOVMSKB
// arm64 has: VSHRN
//
//go:noinline
func commonPrefix(a, b []uint32) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// Nothing may be written beyond the element that ends it.
//
// amd64 lacks: VMOVDQU
// arm64 lacks: FMOVQ
//
//go:noinline
func copyToZero(to, from []byte) {
	for i, c := range from {
		if c == 0 {
			return
		}
		to[i] = c
	}
}

// amd64 has: VPMASKMOVD
//
//go:noinline
func markAbove(marks, s []int32, limit int32) {
	for i, x := range s {
		if x > limit {
			marks[i] = x
		}
	}
}

// No instruction stores only some of a vector's bytes, and the others may belong to another goroutine.
//
// amd64 lacks: VMOVDQU
// arm64 lacks: FMOVQ
//
//go:noinline
func markBytes(marks, s []byte) {
	for i, c := range s {
		if c > 9 {
			marks[i] = 1
		}
	}
}

// Each half is a plain loop once the choice is outside.
//
// amd64 has: VPADDB
// arm64 has: VADD
// amd64 has: VPXOR
// arm64 has: VEOR
//
//go:noinline
func addOrFlip(sums, flips []byte, adds bool) {
	flips = flips[:len(sums)]
	for i := range sums {
		if adds {
			sums[i] += 3
		} else {
			flips[i] ^= 5
		}
	}
}

// The loop changes its own condition.
//
// amd64 lacks: VPADDB
// arm64 lacks: VADD
//
//go:noinline
func addWhileSet(s []byte, flag *byte) {
	for i := range s {
		if *flag != 0 {
			s[i]++
		}
	}
}

var _ = check(func() {
	text, numbers, others := make([]byte, 9000), make([]uint32, 3000), make([]uint32, 3000)
	for at := range text {
		text[at] = '7'
		equal("firstDigit", firstDigit(string(text[at%37:])), at-at%37)
		equal("firstDigit, cut short", firstDigit(string(text[:at])), -1)
		text[at] = 'x'
	}
	for at := range numbers {
		equal("commonPrefix, cut short", commonPrefix(numbers[at%5:], others[:at/2]), at/2)
		others[at] = 1
		equal("commonPrefix", commonPrefix(numbers, others[at%7:]), at-at%7)
		others[at] = 0
	}

	to := make([]byte, 200)
	text[100] = 0
	copyToZero(to, text)
	equal("copyToZero", [2]byte(to[99:]), [2]byte{'x', 0})

	marks, samples := make([]int32, 100), make([]int32, 100)
	marks[41], samples[40], samples[41], samples[90] = 8, 6, 5, 7
	markAbove(marks, samples, 5)
	equal("markAbove", [3]int32(marks[39:]), [3]int32{0, 6, 8})
	markAbove(marks[:50], samples, 7)
	panics("markAbove, short marks", func() { markAbove(marks[:50], samples, 5) })
	markBytes(to, text[:200])
	equal("markBytes", [2]byte(to[99:]), [2]byte{1, 0})

	sums, flips := make([]byte, 100), make([]byte, 100)
	addOrFlip(sums, flips, true)
	addOrFlip(sums[:70], flips, false)
	equal("addOrFlip", [3]byte{sums[99], flips[69], flips[70]}, [3]byte{3, 5, 0})
	sums[50] = 255
	addWhileSet(sums, &sums[50])
	equal("addWhileSet", [3]byte(sums[49:]), [3]byte{4, 0, 3})
})
