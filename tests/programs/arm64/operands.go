package main

import "math/bits"

// arm64 has: <<3, R
// arm64 lacks: LSL
//
//go:noinline
func addShifted(x, y uint64) uint64 { return x + y<<3 }

// arm64 has: ->7, R
// arm64 lacks: ASR
//
//go:noinline
func subtractShifted(x, y int64) int64 { return x - y>>7 }

// A shift of the whole register would bring down bits that are not part of the byte.
//
// arm64 lacks: >>2
//
//go:noinline
func addNarrowShifted(x, y uint8) uint8 { return x + (x+y)>>2 }

// arm64 has: @>
//
//go:noinline
func xorRotated(x, y uint64) uint64 { return x ^ bits.RotateLeft64(y, 9) }

// Only logical instructions rotate an operand.
//
// arm64 lacks: @>
//
//go:noinline
func addRotated(x, y uint64) uint64 { return x + bits.RotateLeft64(y, 9) }

// arm64 has: .SXTW<<2
//
//go:noinline
func addExtended(x int64, y int32) int64 { return x + int64(y)*4 }

// An extended operand can be shifted by at most 4.
//
// arm64 lacks: .SXTW<<
//
//go:noinline
func addExtendedFar(x int64, y int32) int64 { return x + int64(y)<<5 }

// arm64 has: BIC
//
//go:noinline
func clearBits(x, y uint64) uint64 { return x &^ y }

// arm64 has: MADD
//
//go:noinline
func addProduct(x, y uint64) uint64 { return x + x*y }

// arm64 has: SMULL
//
//go:noinline
func longProduct(x, y int32) int64 { return int64(x) * int64(y) }

// arm64 lacks: MULL
//
//go:noinline
func mixedProduct(x int32, y uint32) int64 { return int64(x) * int64(y) }

// arm64 lacks: MUL
//
//go:noinline
func timesNine(x uint64) uint64 { return x * 9 }

// arm64 has: UBFX
// arm64 lacks: AND
//
//go:noinline
func field(x uint64) uint64 { return x >> 5 & 0x3ff }

// arm64 lacks: UBFX
//
//go:noinline
func fieldWithGap(x uint64) uint64 { return x >> 5 & 0x3df }

// arm64 has: SBFX
//
//go:noinline
func signedField(x int64) int64 { return x << 20 >> 40 }

// arm64 has: BFI
//
//go:noinline
func insert(x, y uint64) uint64 { return x&^0xff00 | y&0xff<<8 }

// The hole is wider than what fills it.
//
// arm64 lacks: BFI
//
//go:noinline
func insertShort(x, y uint64) uint64 { return x&^0xff00 | y&0x7f<<8 }

// arm64 has: EXTR
//
//go:noinline
func funnel(x, y uint64) uint64 { return x<<12 | y>>52 }

// arm64 lacks: EXTR
//
//go:noinline
func almostFunnel(x, y uint64) uint64 { return x<<12 | y>>51 }

// arm64 has: RBIT
//
//go:noinline
func reverse(x uint64) uint64 { return bits.Reverse64(x) }

// arm64 has: CLZ
// arm64 lacks: SUB
//
//go:noinline
func leadingZeros(x uint64) int { return bits.LeadingZeros64(x) }

// arm64 has: VCNT
// arm64 lacks: CALL
//
//go:noinline
func ones(x uint64) int { return bits.OnesCount64(x) }

// arm64 has: ADCS
// arm64 lacks: CSET
//
//go:noinline
func addWide(a, b, c, d uint64) (high, low uint64) {
	low, carry := bits.Add64(b, d, 0)
	high, _ = bits.Add64(a, c, carry)
	return
}

var _ = check(func(x, y uint64) {
	equal("addShifted", addShifted(x, y), x+step(y<<3))
	equal("subtractShifted", subtractShifted(int64(x), int64(y)), int64(x)-step(int64(y)>>7))
	equal("addNarrowShifted", addNarrowShifted(uint8(x), uint8(y)), uint8(x)+step(uint8(x+y))>>2)
	equal("xorRotated", xorRotated(x, y), x^step(bits.RotateLeft64(y, 9)))
	equal("addRotated", addRotated(x, y), x+step(bits.RotateLeft64(y, 9)))
	equal("addExtended", addExtended(int64(x), int32(y)), int64(x)+step(int64(int32(y)))*4)
	equal("addExtendedFar", addExtendedFar(int64(x), int32(y)), int64(x)+step(int64(int32(y)))<<5)
	equal("clearBits", clearBits(x, y), x&step(^y))
	equal("addProduct", addProduct(x, y), x+step(x*y))
	equal("longProduct", longProduct(int32(x), int32(y)), step(int64(int32(x)))*step(int64(int32(y))))
	equal("mixedProduct", mixedProduct(int32(x), uint32(y)), step(int64(int32(x)))*step(int64(uint32(y))))
	equal("timesNine", timesNine(x), x*step[uint64](9))
	equal("field", field(x), step(x>>5)&0x3ff)
	equal("fieldWithGap", fieldWithGap(x), step(x>>5)&0x3df)
	equal("signedField", signedField(int64(x)), step(int64(x)<<20)>>40)
	equal("insert", insert(x, y), step(x&^0xff00)|step(y&0xff<<8))
	equal("insertShort", insertShort(x, y), step(x&^0xff00)|step(y&0x7f<<8))
	equal("funnel", funnel(x, y), step(x<<12)|step(y>>52))
	equal("almostFunnel", almostFunnel(x, y), step(x<<12)|step(y>>51))
	equal("reverse", reverse(x), step(bits.Reverse64)(x))
	equal("leadingZeros", leadingZeros(x), 64-step(bits.Len64(x)))
	equal("ones", ones(x), step(bits.OnesCount32(uint32(x)))+bits.OnesCount32(uint32(x>>32)))
	high, low := addWide(y, x, x, y)
	equal("addWide", [2]uint64{high, low}, [2]uint64{x + y + step(x&y|(x|y)&^(x+y))>>63, x + y})
})
