// A comment at the end of a line has the finding on it: its kind, what it is, and then words of its reason, causes or
// fix. Other lines have none, but for loops without a fix and calls over the inliner's budget.
package main

import (
	"os"
	"strings"

	"demo/costs/store"
)

var (
	n     = len(os.Args)
	kept  *store.Pair
	texts []string
	table = map[int]int{} // alloc: make(map) allocates
)

func leak() {
	count := n           // alloc: count is moved to the heap; passed to store.Record; passed to store.keep; package-level variable
	store.Record(&count) // call: call of store.Record is not inlined; remove //go:noinline
}

func pairs() int {
	kept = store.NewPair(n)
	return store.NewPair(n).B
}

func grow() {
	texts = append(texts, "a") // alloc: append allocates; only when it grows; capacity
	table[n]++                 // alloc: map insertion allocates; number of entries
}

func build() string {
	var b strings.Builder
	b.WriteByte(byte(n)) // alloc: call of strings.(*Builder).WriteByte allocates; $GOROOT/src/strings; Grow; calls strings.(*Builder).WriteByte, inlined
	return b.String()
}

func pick(s []int, i int) int {
	if uint(i+1) < uint(len(s)) {
		return s[i+1]
	}
	return s[i] // bounds: index is checked; not known to be at least 0 or less than the length; uint(i)
}

func total(s []float64) (sum float64) {
	for _, x := range s { // loop: loop is not vectorized; floats must be accumulated in order; several sums
		sum += x
	}
	return sum
}

func scale(s []float64) {
	for i := range s {
		s[i] *= 3
	}
}

type shape interface{ area() int }

type (
	a struct{}
	b struct{}
	c struct{}
	d struct{}
	e struct{}
)

func (a) area() int { return 1 }
func (b) area() int { return 2 }
func (c) area() int { return 3 }
func (d) area() int { return 4 }
func (e) area() int { return 5 }

var (
	shapes = []shape{a{}, b{}, c{}, d{}, e{}}
	ints   = []int{1, 2, 3}
	floats = []float64{1, 2, 3}
)

func areas() (sum int) {
	for _, each := range shapes {
		sum += each.area() // indirect: call of main.shape.area is indirect; more than 4 possible targets
	}
	return sum
}

// go:noinline
func unreachable() *int { return new(int) }

func main() {
	if n > 5 {
		shapes, ints, floats = nil, nil, nil
	}
	leak()
	grow()
	scale(floats)
	n = pairs() + pick(ints, n) + int(total(floats)) + areas() + len(build())
}
