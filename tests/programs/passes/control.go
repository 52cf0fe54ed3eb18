package main

import (
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"
)

var depth int

// lacks: deferreturn
//
//go:noinline
func quietDefer(x int) (result int) {
	depth++
	defer func() { depth--; result *= 2 }()
	return x + depth
}

// has: deferreturn
//
//go:noinline
func deferOverCheck(s []int) int {
	depth++
	defer func() { depth-- }()
	return s[3]
}

//go:noinline
func deferOverAtomic(p *int32) {
	depth++
	defer func() { depth-- }()
	atomic.AddInt32(p, 1)
}

//go:noinline
func deferOverConversion(s []int) [2]int {
	depth++
	defer func() { depth-- }()
	return [2]int(s)
}

//go:noinline
func deferOverComparison(a, b any) bool {
	depth++
	defer func() { depth-- }()
	return a == b
}

//go:noinline
func quit() { runtime.Goexit() }

//go:noinline
func deferOverGoexit(done *atomic.Bool) {
	defer func() { done.Store(true) }()
	quit()
}

// These enter a loop at two places, one of them with a call pending.
//
//go:noinline
func deferIntoLoop(s []int, skip bool, n int) (sum int) {
	if skip {
		depth++
		defer func() { depth-- }()
		goto test
	}
again:
	sum += s[n]
test:
	if n--; n > 0 {
		goto again
	}
	return sum
}

//go:noinline
func deferIntoLoopMirrored(s []int, skip bool, n int) (sum int) {
	if !skip {
		goto again
	}
	depth++
	defer func() { depth-- }()
	goto test
again:
	sum += s[n]
test:
	if n--; n > 0 {
		goto again
	}
	return sum
}

var _ = check(func() {
	equal("quietDefer", quietDefer(2), 6)
	for name, f := range map[string]func(){
		"deferOverCheck":        func() { deferOverCheck(nil) },
		"deferOverAtomic":       func() { deferOverAtomic(nil) },
		"deferOverConversion":   func() { deferOverConversion(nil) },
		"deferOverComparison":   func() { deferOverComparison([]int{}, []int{}) },
		"deferOverOffset":       func() { deferOverOffset(nil) },
		"deferOverCopy":         func() { deferOverCopy(nil) },
		"deferOverPromotion":    func() { deferOverPromotion(embedsNothing{}) },
		"deferIntoLoop":         func() { deferIntoLoop(nil, true, 3) },
		"deferIntoLoopMirrored": func() { deferIntoLoopMirrored(nil, true, 3) },
	} {
		depth = 0
		panics(name, f)
		equal(name+" runs its deferred call", depth, 0)
	}
	var done atomic.Bool
	ended := make(chan bool)
	go func() {
		defer close(ended)
		deferOverGoexit(&done)
	}()
	<-ended
	equal("deferOverGoexit", done.Load(), true)
})

type far struct {
	near int
	_    [1 << 12]int
	last int
}

// amd64 lacks: TESTB	AL, (
// arm64 lacks: ), ZR
//
//go:noinline
func checkedOnBothPaths(p, q *far, first bool) int {
	r := p
	if first {
		p.near++
	} else {
		q.near--
		r = q
	}
	return r.last
}

// amd64 has: TESTB	AL, (
// arm64 has: ), ZR
//
//go:noinline
func checkedOnOnePath(p, q *far, first bool) *int {
	r := q
	if first {
		p.near++
		r = p
	}
	return &r.last
}

// Each iteration has another pointer.
//
//go:noinline
func checkedEarlier(list []*far) (last *int) {
	p := new(far)
	for _, next := range list {
		last, p = &p.last, next
	}
	return last
}

var _ = check(func() {
	equal("checkedOnBothPaths", checkedOnBothPaths(nil, &far{last: 4}, false), 4)
	panics("checkedOnOnePath", func() { checkedOnOnePath(new(far), nil, false) })
	panics("checkedEarlier", func() { checkedEarlier([]*far{nil, nil}) })
})

// amd64 lacks: IMUL
// arm64 lacks: MUL
//
//go:noinline
func neverChanges(n int) int {
	factor := 1
	for i := range n {
		if factor != 1 {
			factor *= i
		}
	}
	return factor * n
}

// amd64 has: IMUL
// arm64 has: MUL
//
//go:noinline
func changesLate(n int) int {
	a, b, c := 1, 1, 1
	for range n {
		a, b, c = b, c, 7
	}
	return a * n
}

// The two zeros are equal, and are not the same constant.
//
//go:noinline
func flipsZero(n int) float64 {
	zero := 0.0
	for range n {
		if zero == 0 {
			zero = -zero
		}
	}
	return zero
}

var _ = check(func() {
	equal("neverChanges", neverChanges(5), 5)
	equal("changesLate", changesLate(3), 21)
	equal("flipsZero", math.Signbit(flipsZero(3)), true)
})

// has: $25
// lacks: $122
//
//go:noinline
func countLower(c byte) {
	if 'a' <= c && c <= 'z' {
		depth++
	}
}

// One bound is signed and the other is not.
//
//go:noinline
func countMixed(c int8) {
	if c >= -100 && uint8(c) <= 200 {
		depth++
	}
}

// The two ways out differ.
//
//go:noinline
func countSides(c int8) {
	if c < -100 {
		depth += 1000
	} else if c <= 100 {
		depth++
	}
}

var _ = check(func() {
	count := func(f func(byte)) int {
		depth = 0
		for c := range 256 {
			f(byte(c))
		}
		return depth
	}
	equal("countLower", count(countLower), 26)
	equal("countMixed", count(func(c byte) { countMixed(int8(c)) }), 128+45)
	equal("countSides", count(func(c byte) { countSides(int8(c)) }), 28*1000+201)
})

//go:noinline
func total(s []int) (sum int) {
	for _, x := range s {
		sum += x
	}
	return sum
}

//go:noinline
func bump(s []int) { s[0]++ }

// lacks: panicBounds
//
//go:noinline
func loadAcrossReader(p *[]int) int {
	if len(*p) == 0 {
		return 0
	}
	sum := total(*p)
	return sum + (*p)[0]
}

//go:noinline
func loadAcrossWriter(s []int) int {
	before := s[0]
	bump(s)
	return s[0] - before
}

var _ = check(func() {
	equal("loadAcrossReader", loadAcrossReader(&[]int{1, 2}), 4)
	equal("loadAcrossWriter", loadAcrossWriter([]int{1}), 1)
})

type embedsNothing struct{ *insect }

// These reach memory through a nil pointer in less obvious ways.
//
//go:noinline
func deferOverOffset(p *[4]int) int {
	depth++
	defer func() { depth-- }()
	return *(*int)(unsafe.Add(unsafe.Pointer(p), 8))
}

//go:noinline
func deferOverCopy(p *large) large {
	depth++
	defer func() { depth-- }()
	return *p
}

//go:noinline
func deferOverPromotion(e embedsNothing) int {
	depth++
	defer func() { depth-- }()
	return e.legs()
}

// amd64 lacks: CMOV
// arm64 lacks: CSINC
//
//go:noinline
func eitherHolds(known bool, x, y int) bool { return known || x < y }

// amd64 has: CMOV
// arm64 has: CSINC
//
//go:noinline
func oneOrOther(known bool, other uint8) uint8 {
	if known {
		other = 1
	}
	return other
}

var _ = check(func() {
	equal("eitherHolds", [3]bool{eitherHolds(true, 1, 0), eitherHolds(false, 0, 1), eitherHolds(false, 1, 0)}, [3]bool{true, true, false})
	equal("oneOrOther", oneOrOther(true, 6)+oneOrOther(false, 6), 7)
})
