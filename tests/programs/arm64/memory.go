package main

import (
	"reflect"
	"sync/atomic"
)

type triple struct{ a, b, c uint64 }

// arm64 has: LDP
//
//go:noinline
func neighbours(t *triple) uint64 { return t.a - t.b }

// arm64 lacks: LDP
//
//go:noinline
func apart(t *triple) uint64 { return t.a - t.c }

// The store can change the second word.
//
// arm64 lacks: LDP
//
//go:noinline
func storeBetweenLoads(t *triple, p *uint64) uint64 {
	a := t.a
	*p = 7
	return a - t.b
}

// arm64 has: STP
//
//go:noinline
func setBoth(t *triple, x, y uint64) { t.b, t.c = x, y }

// The load can see the first store, and must not see the second.
//
// arm64 lacks: STP
//
//go:noinline
func loadBetweenStores(t *triple, p *uint64, x uint64) {
	t.a = x
	t.b = *p + 1
}

// arm64 has: <<3), R
//
//go:noinline
func element(table *[256]uint64, i uint8) uint64 { return table[i] }

// An index can be scaled only by the size of the access.
//
// arm64 lacks: <<4), R
//
//go:noinline
func halfOfElement(table *[256][2]uint64, i uint8) uint64 { return table[i][0] }

// arm64 has: MOVH	(R
// arm64 lacks: SXTH
//
//go:noinline
func loadSigned(p *int16) int64 { return int64(*p) }

// No access holds these offsets.
//
//go:noinline
func distant(p *[1 << 22]uint64, x uint64) uint64 {
	p[len(p)-1], p[4099] = x, x+1
	return step(p)[len(p)-1] + p[4099]
}

type afterBuffer struct {
	buffer [1 << 16]byte
	a, b   uint64
}

// The two loads share the sum that reaches their page.
//
// arm64 has: LDP
//
//go:noinline
func distantNeighbours(p *afterBuffer) uint64 { return p.a - p.b }

var large [1 << 22]uint64

var _ = check(func(x, y uint64) {
	t := triple{x, y, 3}
	equal("neighbours", neighbours(&t), x-y)
	equal("apart", apart(&t), x-3)
	equal("storeBetweenLoads", storeBetweenLoads(&t, &t.b), x-7)
	setBoth(&t, x, y)
	equal("setBoth", t, triple{x, x, y})
	loadBetweenStores(&t, &t.a, y)
	equal("loadBetweenStores", t, triple{y, y + 1, y})
	equal("element", element(&[256]uint64{255: y}, 255), y)
	equal("halfOfElement", halfOfElement(&[256][2]uint64{255: {x, y}}, 255), x)
	half := int16(x)
	equal("loadSigned", loadSigned(&half), step(int64(half)))
	equal("distantNeighbours", distantNeighbours(&afterBuffer{a: x, b: y}), x-y)
	equal("distant", distant(&large, x), 2*x+1)
})

// arm64 has: LDAXR
// arm64 has: LDADDAL
//
//go:noinline
func updates(wide *atomic.Uint64, narrow *atomic.Uint32, x, y uint64) (seen [6]uint64, swapped [2]bool) {
	wide.Store(x)
	narrow.Store(uint32(x))
	seen = [6]uint64{wide.Add(y), wide.Swap(x), wide.And(y), uint64(narrow.Or(uint32(y))), uint64(narrow.Add(1))}
	swapped = [2]bool{wide.CompareAndSwap(x, y), narrow.CompareAndSwap(uint32(x|y)+1, 9)}
	seen[5] = wide.Load() + uint64(narrow.Load())
	return seen, swapped
}

var _ = check(func(x, y uint64) {
	seen, swapped := updates(new(atomic.Uint64), new(atomic.Uint32), x, y)
	last := x & y
	if last == x {
		last = y
	}
	equal("updates", seen, [6]uint64{x + y, x + y, x, uint64(uint32(x)), uint64(uint32(x|y) + 1), last + 9})
	equal("swaps", swapped, [2]bool{x&y == x, true})
})

// A record is too large for amd64's registers, and just fits arm64's.
type record struct {
	name, city, street string
	tags               []string
	owner              any
	a, b, c, d         uint64
	small              int8
	weight             float32
}

//go:noinline
func swap(r record) record {
	r.name, r.street, r.a, r.d, r.small, r.weight = r.street, r.name, r.d, r.a, -r.small, 2*r.weight
	return r
}

// The first argument leaves no room for the second.
//
//go:noinline
func swapSecond(extra int8, r record) record {
	r.small += extra
	return swap(r)
}

// Package reflect has its own idea of where arguments go.
var _ = check(func(x, y uint64) {
	r := record{"n", "c", "s", []string{"t"}, &x, x, 1, 2, y, 3, 0.25}
	want := record{"s", "c", "n", r.tags, &x, y, 1, 2, x, -3, 0.5}
	made := reflect.MakeFunc(reflect.TypeOf(swap), reflect.ValueOf(swap).Call).Interface().(func(record) record)
	second := reflect.ValueOf(swapSecond).Call([]reflect.Value{reflect.ValueOf(int8(0)), reflect.ValueOf(r)})
	for _, got := range []any{swap(r), made(r), swapSecond(0, r), second[0].Interface()} {
		equal("swap", reflect.DeepEqual(got, want), true)
	}
})
