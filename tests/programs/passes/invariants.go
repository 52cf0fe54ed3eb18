package main

import "math"

// The call leaves the loop, which can then be vectorized.
//
// amd64 has: VMULPD
// arm64 has: VFMUL
//
//go:noinline
func turn(s []float64, angle float64) {
	for i := range s {
		s[i] *= math.Sin(angle)
	}
}

var bias = 1.0

func biased(x float64, depth int) float64 {
	if depth == 0 {
		return x + bias
	}
	return math.Exp(biased(x, depth-1)) * 0
}

// The callee reads what the loop writes.
//
//go:noinline
func withBias(s []float64, x float64) {
	for i := range s {
		s[i] = biased(x, int(x)/100)
		bias++
	}
}

func steps(n, by int) int {
	if n <= 0 {
		return 0
	}
	return 1 + steps(n/by, by)
}

// The callee may panic, and the first store comes before that.
//
//go:noinline
func countSteps(s []int, by int) {
	for i := range s {
		s[i] = -1
		s[i] = steps(100, by)
	}
}

// amd64 has: ADDQ
// arm64 has: ADD
// amd64 lacks: IMULQ
// arm64 lacks: MUL
//
//go:noinline
func column(s []float64, rows, stride int) (sum float64) {
	for row := range rows {
		sum += s[row*stride]
	}
	return sum
}

// The counter wraps, so its product is no running sum.
//
// amd64 has: IMULQ
// arm64 has: MUL
//
//go:noinline
func wrappingColumn(s []float64, first uint8, rows, stride int) (sum float64) {
	for row := first; rows > 0; row, rows = row+1, rows-1 {
		sum += s[int(row)*stride]
	}
	return sum
}

var _ = check(func() {
	s := make([]float64, 300)
	for i := range s {
		s[i] = float64(i)
	}
	equal("column", column(s, 20, 3), 570)
	equal("wrappingColumn", wrappingColumn(s, 254, 4, 1), 510)
	turn(s, 0.5)
	turn(nil, 0.5)
	equal("turn", [2]float64{s[1], s[256]}, [2]float64{math.Sin(0.5), 256 * math.Sin(0.5)})
	withBias(s[:3], 10)
	equal("withBias", [3]float64(s), [3]float64{11, 12, 13})

	counts := make([]int, 3)
	countSteps(nil, 0)
	panics("countSteps", func() { countSteps(counts, 0) })
	equal("countSteps at a panic", [3]int(counts), [3]int{-1, 0, 0})
	countSteps(counts, 10)
	equal("countSteps", [3]int(counts), [3]int{3, 3, 3})
})

var grown []int32

// Growing a slice is rare, but not where it always happens.
//
// amd64 has: VPADDD
// arm64 has: VADD
//
//go:noinline
func sumAfterGrowing(s []int32) (sum int32) {
	if s == nil {
		return 0
	}
	grown = append([]int32{1}, 2)
	for _, x := range s {
		sum += x
	}
	return sum
}

var _ = check(func() { equal("sumAfterGrowing", sumAfterGrowing([]int32{4, 5})+grown[1], 11) })
