package main

import "runtime"

func double(x int) int { return 2 * x }

//go:noinline
func triple(x int) int { return 3 * x }

// lacks: main.double
// has: main.triple
//
//go:noinline
func inlining(x int) int { return double(x) + triple(x) }

func rescue() { recover() }

// Called from a deferred function, recover stops nothing.
//
//go:noinline
func recoversTooDeep() {
	defer func() { rescue() }()
	panic("still panicking")
}

func callerName() string {
	pc, _, _, _ := runtime.Caller(1)
	return runtime.FuncForPC(pc).Name()
}

func inlinedFrame() string { return callerName() }

type shape interface{ area() int }

type square int

func (s square) area() int { return int(s * s) }

// lacks: call
//
//go:noinline
func knownType(side int) int {
	var s shape = square(side)
	return s.area()
}

//go:noinline
func unknownType(s shape) int { return s.area() }

func upTo(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

// lacks: main.upTo
// lacks: malloc
//
//go:noinline
func iterate(n int) (sum int) {
	for i := range upTo(n) {
		sum += i
	}
	return sum
}

var kept *node

func newNode(value int) *node { return &node{value: value} }

//go:noinline
func attach(p, q *node) { p.next = q }

//go:noinline
func staysLocal() int {
	p := newNode(1)
	attach(p, newNode(2))
	return length(p)
}

//go:noinline
func storedInHeap() { attach(kept, newNode(2)) }

// Each iteration needs an object of its own.
//
//go:noinline
func chain(n int) int {
	var head *node
	for i := range n {
		head = &node{next: head, value: i}
	}
	return length(head)
}

//go:noinline
func oneAtATime(n int) (sum int) {
	for range n {
		sum += length(new(node))
	}
	return sum
}

var _ = check(func() {
	equal("inlining", inlining(2), 10)
	panics("recoversTooDeep", recoversTooDeep)
	equal("inlinedFrame", inlinedFrame(), "main.inlinedFrame")
	equal("knownType", knownType(300), 90000)
	equal("unknownType", unknownType(square(3)), 9)
	equal("iterate", iterate(5), 10)
	kept = new(node)
	allocates("staysLocal", 0, func() { equal("staysLocal", staysLocal(), 2) })
	allocates("storedInHeap", 1, storedInHeap)
	allocates("chain", 3, func() { equal("chain", chain(3), 3) })
	allocates("oneAtATime", 0, func() { equal("oneAtATime", oneAtATime(3), 3) })
})
