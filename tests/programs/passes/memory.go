package main

type ring struct {
	before int
	slots  [4]int
}

// lacks: mul
//
//go:noinline
func storeBesideArray(r *ring, i int) int {
	r.before = 6
	r.slots[i] = 7
	return r.before * r.before
}

// has: mul
//
//go:noinline
func storeInArray(r *ring, i int) int {
	r.slots[3] = 6
	r.slots[i] = 7
	return r.slots[3] * r.slots[3]
}

// amd64 has: JEQ
// arm64 has: BEQ
//
//go:noinline
func copyOntoItself(to, from []byte) int { return copy(to, from) }

var _ = check(func() {
	equal("storeBesideArray", storeBesideArray(new(ring), 0), 36)
	equal("storeInArray", storeInArray(new(ring), 3), 49)
	text := []byte("abc")
	equal("copyOntoItself", copyOntoItself(text, text)+copyOntoItself(text, text[1:]), 5)
	equal("copyOntoItself", string(text), "bcc")
})

type node struct {
	next  *node
	value int
}

// lacks: mul
//
//go:noinline
func storeThenLoad(p *node) int {
	p.value = 6
	p.next = nil
	return p.value * p.value
}

// has: mul
//
//go:noinline
func storeThroughAlias(p, q *node) int {
	p.value = 6
	q.value = 7
	return p.value * p.value
}

// lacks: mul
//
//go:noinline
func overwritten(p *node, x int) {
	p.value = x * x
	p.value = x
}

// has: mul
//
//go:noinline
func seenByPanic(p *node, s []int, x int) {
	p.value = x * x
	p.value = s[x]
}

// amd64 lacks: (SP)
// arm64 lacks: (RSP)
//
//go:noinline
func scalarized(x, y int) int {
	pair := &[2]int{x, y}
	return pair[0] - pair[1]
}

// amd64 has: (SP)
// arm64 has: (RSP)
//
//go:noinline
func indexed(x, y, i int) int {
	pair := [2]int{x, y}
	return pair[i&1]
}

// has: runtime.writeBarrier
//
//go:noinline
func link(p, q *node) { p.next = q }

// lacks: runtime.writeBarrier
//
//go:noinline
func shorten(p *[]int) { *p = (*p)[:0] }

// lacks: runtime.writeBarrier
//
//go:noinline
func linkInFrame(q *node) int {
	p := node{next: q}
	return length(&p)
}

//go:noinline
func length(p *node) (n int) {
	for ; p != nil; p = p.next {
		n++
	}
	return n
}

var _ = check(func() {
	p := new(node)
	equal("storeThenLoad", storeThenLoad(p), 36)
	equal("storeThroughAlias", storeThroughAlias(p, p), 49)
	overwritten(p, 3)
	equal("overwritten", p.value, 3)
	panics("seenByPanic", func() { seenByPanic(p, nil, 4) })
	equal("seenByPanic", p.value, 16)
	equal("scalarized", scalarized(5, 3), 2)
	equal("indexed", indexed(5, 3, 1), 3)
	link(p, new(node))
	equal("linkInFrame", linkInFrame(p), 3)
	s := []int{1}
	shorten(&s)
	equal("shorten", len(s), 0)
})

type large struct {
	values [4]int
	name   *string
}

// The argument is the variable, and changes to it stay in the callee.
//
//go:noinline
func changesOwnCopy(l large) int {
	bump(l.values[:])
	return l.values[0] + len(deep(100).String()) + len(*l.name)
}

var keptLarge *large

//go:noinline
func keepsOwnCopy(l large) { keptLarge = &l }

// The early return needs no frame. The other way starts again after the stack has grown.
//
//go:noinline
func descend(count int, p *int, x float64) float64 {
	if count == 0 {
		return x + float64(*p)
	}
	return descend(count-1, p, x+1) + 1
}

var _ = check(func() {
	name := "abc"
	l := large{[4]int{1}, &name}
	equal("changesOwnCopy", changesOwnCopy(l)+changesOwnCopy(l), 18)
	keepsOwnCopy(l)
	changesOwnCopy(large{name: new(string)})
	equal("keepsOwnCopy", *keptLarge, l)
	result := make(chan float64)
	go func() { result <- descend(10000, new(7), 0) }()
	equal("descend", <-result, 20007)
	panics("descend without a frame", func() { descend(3, nil, 0) })
})
