package main

import (
	"runtime"
	"slices"
)

var (
	keptInts    []int
	keptCounter func() int
	keptAddress *int
)

// has: growsliceAhead
//
//go:noinline
func doubled(out, in []int) []int {
	for _, x := range in {
		out = append(out, 2*x)
	}
	return out
}

// has: growsliceAhead
//
//go:noinline
func namesOf(ages map[string]int) (names []string) {
	for name := range ages {
		names = append(names, name)
	}
	return names
}

// lacks: growsliceAhead
//
//go:noinline
func doubledUntil(out, in []int, end int) []int {
	for _, x := range in {
		if x == end {
			break
		}
		out = append(out, 2*x)
	}
	return out
}

// Each step of the growth is seen.
//
// lacks: growsliceAhead
//
//go:noinline
func doubledInSight(out, in []int) []int {
	for _, x := range in {
		out = append(out, 2*x)
		keptInts = out
	}
	return out
}

//go:noinline
func newCounter(start, step int) func() int {
	n, calls := start, 0
	return func() int { n += step; calls++; return n + calls }
}

// The variable can outlive the closure, and can have a finalizer.
//
//go:noinline
func newExposedCounter() func() int {
	n := 0
	return func() int { keptAddress = &n; n++; return n }
}

// has: memclrNoHeapPointers
//
//go:noinline
func sumOfFresh(sizes []int) (sum int) {
	for _, size := range sizes {
		row := make([]int, size)
		for i := range row {
			sum += row[i] + 1
			row[(i*7)%len(row)] += i % 2
		}
	}
	return sum
}

// The array of one iteration is still in use in the next.
//
// lacks: memclrNoHeapPointers
//
//go:noinline
func sumOfPrevious(sizes []int) (sum int) {
	var previous []int
	for _, size := range sizes {
		row := make([]int, size)
		if previous != nil {
			sum += previous[0]
		}
		row[0] = size
		previous = row
	}
	return sum
}

// has: mapaccess2_fast64
//
//go:noinline
func addTo(totals map[int]int, key, amount int) { totals[key] = totals[key]*2 + amount }

//go:noinline
func emptyOut(totals map[int]int) int { clear(totals); return 1 }

// lacks: mapaccess2_fast64
//
//go:noinline
func addAfterCall(totals map[int]int, key int) {
	old := totals[key]
	old += emptyOut(totals)
	totals[key] = old
}

//go:noinline
func addAroundInsert(totals map[int]int, key int) {
	old := totals[key]
	for i := range 100 {
		totals[1000+i] = i
	}
	totals[key] = old + 1
}

var _ = check(func() {
	for _, count := range []int{0, 1, 5, 64, 65, 300, 9000, 200000} {
		in := make([]int, count)
		for i := range in {
			in[i] = i
		}
		for _, start := range [][]int{nil, make([]int, 3)} {
			got, want := doubled(start, in), doubledInSight(start, in)
			equal("doubled, with its spare room", slices.Equal(got[:cap(got)], want[:cap(want)]), true)
			equal("doubledUntil", len(doubledUntil(start, in, 3)), len(start)+min(count, 3))
		}
	}
	thousand := make([]int, 1000)
	allocates("doubled", 1, func() { keptInts = doubled(thousand[:1:1], thousand) })
	equal("namesOf", len(namesOf(map[string]int{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5})), 5)

	allocates("newCounter", 1, func() { keptCounter = newCounter(10, 5) })
	keptCounter()
	runtime.GC()
	equal("newCounter", keptCounter(), 22)
	allocates("newExposedCounter", 2, func() { keptCounter = newExposedCounter() })

	sizes := []int{100, 50, 0, 100, 3, 99}
	allocates("sumOfFresh", 1, func() { sumOfFresh(sizes) })
	apart := 0
	for _, size := range sizes {
		apart += sumOfFresh([]int{size})
	}
	equal("sumOfFresh", sumOfFresh(sizes), apart)
	panics("a negative size", func() { sumOfFresh([]int{100, -1}) })
	equal("sumOfPrevious", sumOfPrevious([]int{100, 90, 80}), 190)

	totals := map[int]int{}
	for i := range 60 {
		addTo(totals, i%20, 1)
	}
	equal("addTo", [2]int{len(totals), totals[7]}, [2]int{20, 7})
	panics("addTo a nil map", func() { addTo(nil, 0, 0) })
	addAfterCall(totals, 7)
	addAroundInsert(totals, 7)
	equal("a map that changes in between", [2]int{len(totals), totals[7]}, [2]int{101, 9})
})
