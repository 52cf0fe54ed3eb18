package main

import "unsafe"

func panics(f func()) (did bool) {
	defer func() { did = recover() != nil }()
	f()
	return
}

// With a call in it, the operand of len or cap is evaluated, though the result is known.
func arrayLengths() {
	none := func() *[2][3]int { return nil }
	five := func() int { return 5 }
	var grid [2][3]int
	check("len through nil", panics(func() { _ = len(*none()) }))
	check("cap out of range", panics(func() { _ = cap(grid[five()]) }))
	check("len of a nil pointer", len(none()) == 2)
	check("range with a blank value", panics(func() {
		var rows *[2]int
		for i, _ := range *rows {
			grid[i][0]++
		}
	}))
	check("range over a type parameter", panics(func() { visit[[4]int](nil) }))
}

// The length of a type parameter is never constant.
func visit[T ~[4]int](p *T) {
	for range *p {
	}
}

type record struct {
	name  string
	id    int
	extra any
	note  string
}

//go:noinline
func sameRecord(a, b *record) bool { return *a == *b }

func fieldOrder() {
	unreadable := func(at int) string { return unsafe.String((*byte)(unsafe.Add(nil, 1<<46+at)), 4) }
	check("numbers before bytes", !sameRecord(&record{name: unreadable(0), id: 1}, &record{name: unreadable(8), id: 2}))
	slice := []int{}
	check("bytes before a panic", !sameRecord(&record{name: "a", extra: slice}, &record{name: "b", extra: slice}))
	check("a panic before lengths", panics(func() { sameRecord(&record{extra: slice, note: "a"}, &record{extra: slice}) }))
	check("last bytes", !sameRecord(&record{note: "a"}, &record{note: "b"}))
	check("equal", sameRecord(&record{"a", 1, 2, "b"}, &record{"a", 1, 2, "b"}))
}

type queue struct{ items []int }

// lacks: runtime.writeBarrier
//
//go:noinline
func truncate(q *queue, n int) { q.items = q.items[:n] }

// has: runtime.writeBarrier
//
//go:noinline
func advance(q *queue, n int) { q.items = q.items[n:] }

func reslicing() {
	q := &queue{[]int{1, 2, 3, 4}}
	truncate(q, 3)
	advance(q, 1)
	check("resliced", len(q.items) == 2 && cap(q.items) == 3 && q.items[0] == 2)
	replace := func() int { q.items = []int{7, 8}; return 1 }
	q.items = q.items[:replace()]
	check("replaced by a bound", len(q.items) == 1 && q.items[0] == 7)
	first, both := readOnce([]byte{1, 2})
	check("read once", first == 1 && both == 0x201)
}

// Another goroutine could change the first byte between two reads of it.
//
// amd64 lacks: MOVWLZX (AX)
//
//go:noinline
func readOnce(b []byte) (byte, uint16) {
	_ = b[1]
	first := b[0]
	return first, uint16(first) | uint16(b[1])<<8
}

type labelled struct {
	label string
	count int
}

//go:noinline
func relabel(from *labelled) (result labelled) {
	defer func() { recover() }()
	result = labelled{label: "old"}
	return labelled{label: from.label}
}

// A result is assigned only once its expression has been evaluated.
func resultAtPanic() { check("a result at a panic", relabel(nil).label == "old") }
