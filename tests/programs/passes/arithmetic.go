package main

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// lacks: div
//
//go:noinline
func byConstant(x int, y uint32) (int, uint32) { return x / 7, y % 10 }

// has: div
//
//go:noinline
func byVariable(x, y int) int { return x / y }

// amd64 has: rol
// arm64 has: EXTR
//
//go:noinline
func rotate(x uint32) uint32 { return x<<5 | x>>27 }

// amd64 lacks: rol
// arm64 lacks: EXTR
//
//go:noinline
func almostRotate(x int32) int32 { return x<<5 | x>>27 }

// lacks: mul
//
//go:noinline
func repeated(x, y int) int { return x*y - y*x }

// Neither a NaN nor an infinity cancels itself.
//
// has: sub
//
//go:noinline
func repeatedFloat(x float64) float64 { return x - x }

// amd64 has: bswap
// amd64 lacks: shl
// arm64 has: REVW
// arm64 lacks: <<
//
//go:noinline
func bigEndian(b []byte) uint32 { return binary.BigEndian.Uint32(b) }

// amd64 lacks: bswap
// arm64 lacks: REVW
//
//go:noinline
func withGap(b *[4]byte) uint32 { return uint32(b[0])<<16 | uint32(b[1])<<8 | uint32(b[3]) }

// amd64 lacks: shr
// arm64 lacks: LSR
//
//go:noinline
func putLittle(b []byte, x uint64) { binary.LittleEndian.PutUint64(b, x) }

// The first store happens even if the second panics.
//
//go:noinline
func putChecked(b []byte, x uint16) {
	b[0] = byte(x)
	b[1] = byte(x >> 8)
}

// amd64 has: cmov
// arm64 has: CSEL
//
//go:noinline
func clamp(x int) int {
	if x > 100 {
		x = 100
	}
	return x
}

// amd64 lacks: cmov
// arm64 lacks: CSEL
//
//go:noinline
func valueOr(p *int) int {
	x := 0
	if p != nil {
		x = *p
	}
	return x
}

// lacks: call
//
//go:noinline
func wide(x, y uint64) uint64 {
	hi, _ := bits.Mul64(x, y)
	return hi + uint64(bits.TrailingZeros64(x))
}

var _ = check(func() {
	q, r := byConstant(-50, math.MaxUint32)
	equal("byConstant", [2]int{q, int(r)}, [2]int{-7, 5})
	equal("byVariable", byVariable(math.MinInt, -1), math.MinInt)
	equal("rotate", rotate(1<<31|1), 48)
	equal("almostRotate", almostRotate(math.MinInt32), -16)
	equal("repeated", repeated(3, 4), 0)
	equal("repeatedFloat", math.IsNaN(repeatedFloat(math.Inf(1))), true)
	equal("bigEndian", bigEndian([]byte{1, 2, 3, 4}), 0x01020304)
	equal("withGap", withGap(&[4]byte{1, 2, 3, 4}), 0x010204)
	var b [8]byte
	putLittle(b[:], 0x0807060504030201)
	equal("putLittle", b, [8]byte{1, 2, 3, 4, 5, 6, 7, 8})
	panics("putChecked", func() { putChecked(b[:1], 0x0a09) })
	equal("putChecked", [2]byte(b[:]), [2]byte{9, 2})
	equal("clamp", clamp(500)+clamp(5), 105)
	equal("valueOr", valueOr(nil), 0)
	equal("wide", wide(1<<63, 4), 65)
})
