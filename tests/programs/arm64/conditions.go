package main

import "math"

//go:noinline
func mark() bool { return step(true) }

func count(holds bool) uint64 { return step(map[bool]uint64{true: 1})[holds] }

// arm64 has: CSEL
//
//go:noinline
func smaller(x, y uint64) uint64 {
	if x < y {
		y = x
	}
	return y
}

// arm64 has: CSINC
//
//go:noinline
func countIf(x, y uint64) uint64 {
	if x < y {
		x++
	}
	return x
}

// arm64 has: CSNEG
//
//go:noinline
func magnitude(x int64) int64 {
	if x < 0 {
		x = -x
	}
	return x
}

// arm64 has: CCMP
//
//go:noinline
func both(x, y uint64) bool { return x > 5 && y != 1 }

// arm64 has: TBZ
// arm64 lacks: TST
//
//go:noinline
func onBit(x uint64) bool { return x&0x80 != 0 && mark() }

// arm64 lacks: TBZ
//
//go:noinline
func onBits(x uint64) bool { return x&0x180 != 0 && mark() }

// arm64 has: CBZ
//
//go:noinline
func onZero(x uint64) bool { return x != 0 && mark() }

// The sum has a carry above the byte.
//
// arm64 lacks: CBZ
// arm64 lacks: CBNZ
//
//go:noinline
func onNarrowZero(x, y uint8) bool { return x+y != 0 && mark() }

// No ordered comparison holds for a NaN, so its negation does.
//
// arm64 has: FCMPD
//
//go:noinline
func notLess(x, y float64) bool { return !(x < y) }

var _ = check(func(x, y uint64) {
	equal("smaller", smaller(x, y), step([]uint64{y, x})[count(x < y)])
	equal("countIf", countIf(x, y), x+count(x < y))
	equal("magnitude", magnitude(int64(x)), int64(x)^int64(x)>>63+int64(x>>63))
	equal("both", both(x, y), count(x > 5)+count(y != 1) == 2)
	equal("onBit", onBit(x), step(x&0x80) != 0)
	equal("onBits", onBits(x), step(x&0x180) != 0)
	equal("onZero", onZero(x), step(x != 0))
	equal("onNarrowZero", onNarrowZero(uint8(x), uint8(y)), step(uint8(x+y)) != 0)
	equal("notLess", notLess(math.Float64frombits(x), math.Float64frombits(y)), !step(math.Float64frombits(x) < math.Float64frombits(y)))
})
