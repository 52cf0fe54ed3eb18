//go:build c

// With the tag c, the loops are those of loops.c, under the same checksums.

package loops

/*
#cgo CFLAGS: -O3 -march=x86-64-v3
void total(void*), bounds(void*), count_above(void*), saxpy(void*), multiply(void*), relax(void*), primes(void*),
	advance(void*), convolve(void*), equalize(void*), upper_ascii(void*), checksum(void*), edit_distance(void*);
*/
import "C"

import (
	"unsafe"

	"bench/internal/direct"
)

type (
	Matrix struct {
		Rows, Cols int
		Data       []float64
	}
	Gray struct {
		Width, Height int
		Pix           []uint8
	}
	Kernel struct {
		Weights [3][3]int
		Shift   uint
	}
	Vec  struct{ X, Y, Z float64 }
	Body struct {
		Pos, Vel Vec
		Mass     float64
	}
)

func (v Vec) scale(s float64) Vec { return Vec{v.X * s, v.Y * s, v.Z * s} }

// call passes three arguments and room for the result, laid out as ARGUMENTS in loops.c.
func call[R, X, Y, Z any](function unsafe.Pointer, x X, y Y, z Z) R {
	arguments := struct {
		result R
		x      X
		y      Y
		z      Z
	}{x: x, y: y, z: z}
	direct.Call(function, unsafe.Pointer(&arguments))
	return arguments.result
}

func Total(s []int32) int64                 { return call[int64](C.total, s, 0, 0) }
func CountAbove(s []int32, limit int32) int { return call[int](C.count_above, s, limit, 0) }
func Saxpy(a float32, x, y []float32)       { call[int](C.saxpy, a, x, y) }
func (m *Matrix) Mul(a, b *Matrix)          { call[int](C.multiply, m, a, b) }
func Relax(next, grid [][]float64)          { call[int](C.relax, next, grid, 0) }
func Advance(bodies []Body, dt float64)     { call[int](C.advance, bodies, dt, 0) }
func Convolve(dst, src *Gray, k Kernel)     { call[int](C.convolve, dst, src, k) }
func Equalize(dst, src []uint8)             { call[int](C.equalize, dst, src, 0) }
func UpperASCII(dst, src []byte)            { call[int](C.upper_ascii, dst, src, 0) }
func InternetChecksum(p []byte) uint16      { return uint16(call[int](C.checksum, p, 0, 0)) }

func Bounds(s []int32) (lo, hi int32) {
	both := call[[2]int32](C.bounds, s, 0, 0)
	return both[0], both[1]
}

func Primes(limit int) []int {
	found := make([]int, limit/8)
	return found[:call[int](C.primes, make([]bool, limit), found, 0)]
}

func EditDistance(a, b string) int {
	return call[int](C.edit_distance, a, b, make([]int, 2*(len(b)+1)))
}
