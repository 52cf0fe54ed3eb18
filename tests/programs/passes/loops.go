package main

import (
	"fmt"
	"math"
)

// lacks: JMP
// amd64 lacks: JLT
// arm64 lacks: BLT
// amd64 lacks: JGE
// arm64 lacks: BGE
//
//go:noinline
func fourTerms(a *[4]int) (sum int) {
	for i := range a {
		sum = sum*3 + a[i]
	}
	return sum
}

// amd64 has: VPADDD
// arm64 has: VADD
//
//go:noinline
func sumInts(s []int32) (sum int32) {
	for _, x := range s {
		sum += x
	}
	return sum
}

// The order of the terms decides how the sum is rounded.
//
// amd64 lacks: VADDPD
// arm64 lacks: VFADD
//
//go:noinline
func sumFloats(s []float64) (sum float64) {
	for _, x := range s {
		sum += x
	}
	return sum
}

// amd64 has: VMULPD
// arm64 has: VFMUL
//
//go:noinline
func scale(to, from []float64, by float64) {
	for i := range to {
		to[i] = from[i] * by
	}
}

var _ = check(func() {
	equal("fourTerms", fourTerms(&[4]int{1, 2, 3, 4}), 58)
	ints, floats := make([]int32, 101), make([]float64, 101)
	for i := range ints {
		ints[i], floats[i] = int32(i), 1
	}
	equal("sumInts", sumInts(ints), 5050)
	scale(floats[1:], floats, 2)
	equal("scale, one element behind", floats[100], math.Ldexp(1, 100))
	clear(floats)
	panics("scale, short source", func() { scale(floats, []float64{69: 3}, 2) })
	equal("scale stops where it panics", floats[69], 6)
	for i := range floats {
		floats[i] = 1
	}
	floats[0] = 1 << 53
	equal("sumFloats", sumFloats(floats), 1<<53)
})

type number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

var awkward = []float64{
	0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1, -1, 0.1, -2.5, 3.5, 127, 128, -129, 255.9, 65535, 65536,
	1<<24 + 1, 1<<31 - 1, 1 << 31, -1<<31 - 1, 1<<32 - 1, 1 << 53, 1 << 63, 1e-45, 5e-324, math.MaxFloat32, -math.MaxFloat64,
}

// elementwise has a loop with f inlined into it.
func elementwise[T, R number](f func(x, y T) R, to []R, xs, ys []T) {
	for i := range to {
		to[i] = f(xs[i], ys[i])
	}
}

// agree runs a loop on all pairs of awkward numbers: once whole, and once an
// element at a time, which is too short for vectors.
//
//go:noinline
func agree[T, R number](what string, loop func(to []R, xs, ys []T)) {
	var xs, ys []T
	for _, x := range awkward {
		for _, y := range awkward {
			xs, ys = append(xs, T(x)), append(ys, T(y))
		}
	}
	whole, single := make([]R, len(xs)), make([]R, 1)
	loop(whole, xs, ys)
	for i, got := range whole {
		single[0] = 0
		loop(single, xs[i:], ys[i:])
		if want := single[0]; (got == got || want == want) && (got != want || math.Signbit(float64(got)) != math.Signbit(float64(want))) {
			equal(fmt.Sprintf("%s of %T %v and %v", what, xs[i], xs[i], ys[i]), fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func choose[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func floatLoops[T float32 | float64]() {
	agree("arithmetic", func(to, xs, ys []T) { elementwise(func(x, y T) T { return (x+y)*x - y/x }, to, xs, ys) })
	agree("rounded product", func(to, xs, ys []T) { elementwise(func(x, y T) T { return T(x*y) + y }, to, xs, ys) })
	agree("negation", func(to, xs, ys []T) { elementwise(func(x, y T) T { return -x * (0 - y) }, to, xs, ys) })
	agree("root", func(to, xs, ys []T) {
		elementwise(func(x, y T) T { return T(math.Sqrt(float64(x))) + T(math.Abs(float64(y))) }, to, xs, ys)
	})
	agree("less", func(to, xs, ys []T) { elementwise(func(x, y T) T { return choose(x < y, x, y) }, to, xs, ys) })
	agree("not at least", func(to, xs, ys []T) { elementwise(func(x, y T) T { return choose(!(x >= y), x, y) }, to, xs, ys) })
	agree("unequal", func(to, xs, ys []T) { elementwise(func(x, y T) T { return choose(x != y, x, -y) }, to, xs, ys) })
	agree("between", func(to, xs, ys []T) { elementwise(func(x, y T) T { return choose(x > 0 && x <= y, x, 0) }, to, xs, ys) })
	agree("min and max", func(to, xs, ys []T) { elementwise(func(x, y T) T { return max(min(x, y), -1) }, to, xs, ys) })
	agree("flag", func(to []uint8, xs, ys []T) {
		elementwise(func(x, y T) uint8 { return choose[uint8](x <= y, 1, 0) }, to, xs, ys)
	})
	storeIf[T, float32]()
	storeIf[T, float64]()
	storeIf[T, int32]()
	searches[T]()
	conversion[T, int32]()
	conversion[T, uint8]()
	conversion[T, int16]()
	conversion[T, uint32]()
	conversion[T, float32]()
	conversion[T, float64]()
	conversion[int32, T]()
	conversion[uint32, T]()
	conversion[int8, T]()
	conversion[uint16, T]()
	conversion[int64, T]()
}

func storeIf[T, R number]() {
	agree("conditional store", func(to []R, xs, ys []T) {
		for i, x := range xs[:len(to)] {
			if y := ys[i]; !(x <= y) {
				to[i] = R(x)
			}
		}
	})
}

//go:noinline
func firstNotBelow[T number](s []T, limit T) int {
	for i, x := range s {
		if !(x < limit) {
			return i
		}
	}
	return -1
}

//go:noinline
func firstEqual[T number](s []T, wanted T) int {
	for i, x := range s {
		if x == wanted {
			return i
		}
	}
	return -1
}

func searches[T float32 | float64]() {
	s := make([]T, 100)
	for at := range s {
		for i := range s {
			s[i] = -1
		}
		s[at] = T(math.NaN())
		equal("firstNotBelow finds NaN", firstNotBelow(s, 0), at)
		equal("firstEqual finds no NaN", firstEqual(s, s[at]), -1)
		s[at] = T(math.Copysign(0, -1))
		equal("firstEqual finds either zero", firstEqual(s, 0), at)
	}
}

func conversion[T, R number]() {
	agree("conversion", func(to []R, xs, ys []T) { elementwise(func(x, y T) R { return R(x) + R(y) }, to, xs, ys) })
}

func intLoops[T int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64]() {
	agree("arithmetic", func(to, xs, ys []T) { elementwise(func(x, y T) T { return x*y + x>>3 - ^y<<2 }, to, xs, ys) })
	agree("shift", func(to, xs, ys []T) { elementwise(func(x, y T) T { return x>>(y&7) ^ x<<uint8(y) }, to, xs, ys) })
	agree("choice", func(to, xs, ys []T) {
		elementwise(func(x, y T) T { return choose(x <= y, max(x, 9), min(y, 99)) }, to, xs, ys)
	})
	storeIf[T, int32]()
	storeIf[T, uint64]()
	agree("narrowing", func(to []uint8, xs, ys []T) {
		elementwise(func(x, y T) uint8 { return uint8((int64(x) + int64(y)) >> 1) }, to, xs, ys)
	})
}

var _ = check(func() {
	floatLoops[float32]()
	floatLoops[float64]()
	intLoops[int8]()
	intLoops[uint8]()
	intLoops[int16]()
	intLoops[uint16]()
	intLoops[int32]()
	intLoops[uint32]()
	intLoops[int64]()
	intLoops[uint64]()
})
