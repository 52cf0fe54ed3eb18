package main

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// lacks: memequal
//
//go:noinline
func isBefore(a, b string) bool { return cmp.Less(a, b) }

// amd64 has: UCOMISD
//
//go:noinline
func differsFromItself(x float64) bool { return x != x }

// has: memequal
//
//go:noinline
func halvesMatch(s string) bool { return s[:len(s)/2] == s[len(s)/2:] }

// amd64 has: BSWAPL
// lacks: MOVB
//
//go:noinline
func putLowHalf(to []byte, n int) { binary.BigEndian.PutUint32(to, uint32(n)) }

// The sign's copies are not bytes of n.
//
// has: MOVB
//
//go:noinline
func putSignedPieces(to *[2]byte, n int) { to[0], to[1] = byte(int16(n)>>8), byte(int16(n)>>15>>1) }

// amd64 lacks: CMOV
//
//go:noinline
func lowestSet(x uint64) int { return bits.TrailingZeros64(x) }

var cell [2]int64

// has: $42
//
//go:noinline
func storeAndReadBack(address uintptr) int64 {
	*(*int64)(unsafe.Pointer(address)) = 41
	return *(*int64)(unsafe.Pointer(address)) + 1
}

// lacks: $42
//
//go:noinline
func storeAndOverwrite(address, other uintptr) int64 {
	*(*int64)(unsafe.Pointer(address)) = 41
	*(*int32)(unsafe.Pointer(other)) = 6
	return *(*int64)(unsafe.Pointer(address)) + 1
}

var _ = check(func() {
	address := uintptr(unsafe.Pointer(&cell))
	equal("through numbers", [2]int64{storeAndReadBack(address), storeAndOverwrite(address, address)}, [2]int64{42, 7})
	panics("address 0", func() { storeAndReadBack(0) })

	equal("isBefore", [3]bool{isBefore("a", "b"), isBefore("b", "a"), isBefore("", "")}, [3]bool{true, false, false})
	equal("differsFromItself", differsFromItself(math.NaN()), true)
	equal("halvesMatch", [2]bool{halvesMatch("abab"), halvesMatch("abac")}, [2]bool{true, false})
	var word [4]byte
	putLowHalf(word[:], 0x0102030405)
	equal("putLowHalf", word, [4]byte{2, 3, 4, 5})
	putSignedPieces((*[2]byte)(word[:]), 0x128000)
	equal("putSignedPieces", word, [4]byte{0x80, 0xff, 4, 5})
	equal("lowestSet", [3]int{lowestSet(0), lowestSet(1), lowestSet(1 << 63)}, [3]int{64, 0, 63})
})
