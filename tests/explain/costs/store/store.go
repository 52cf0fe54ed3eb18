// Package store keeps what it is given.
package store

var last *int

//go:noinline
func Record(p *int) { keep(p) } // call: call of store.keep is not inlined

//go:noinline
func keep(p *int) { last = p }

type Pair struct{ A, B int }

func NewPair(a int) *Pair { return &Pair{a, a} } // alloc: new(store.Pair) allocates
