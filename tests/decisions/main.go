// What -m=2 must say. A comment at the end of a line lists the starts of that
// line's findings, and after "!" what none of them may contain.
package main

import "demo/lib"

func main() {
	count := 1 // moved to heap: count |   passed to lib.Record, in main at ./main.go: |   passed to lib.keep, in lib.Record at lib/lib.go:6:27 |   stored in the package-level variable demo/lib.last, in lib.keep at lib/lib.go:9:26
	lib.Record(&count)
	println(removed(count), rare(count), sized(count), bounded(count), boxed(count), chain(count), spaces(nil))
	println(*same(&count), loops(nil, nil, count), calls(nil, count), recursive(&count, count))
	println(hold[bool](count), hold[int](count), mixOnce(count))
	link(new(node), &node{}) // new(node) does not escape | call of link is not inlined: marked go:noinline | !escapes to heap
}

type node struct {
	next  *node
	value int
}

var kept any

//go:noinline
func removed(n int) int {
	p := &node{value: n} // new(node) does not escape
	return p.value
}

//go:noinline
func rare(n int) int {
	x := node{value: n} // moved to heap: x on the branch at line  |   stored in the package-level variable main.kept
	link(&x, nil)
	if n < 0 {
		kept = &x
	}
	return x.value
}

//go:noinline
func sized(n int) int { return sum(make([]int, n)) } // make([]int) escapes to heap if it needs more than 32 bytes | !does not escape

//go:noinline
func bounded(n int) int { return sum(make([]int, n&15)) } // make([]int) does not escape

//go:noinline
func boxed(n int) int {
	kept = n     // int value escapes to heap unless it is from 0 to 255
	kept = n > 0 // bool value does not escape
	return n
}

//go:noinline
func chain(n int) int {
	var head *node
	for range n {
		head = &node{next: head} // new(node) escapes to heap |   still in use when the loop makes the next one
	}
	return head.value
}

//go:noinline
func spaces(text []byte) int {
	copied := string(text) // string(...) escapes to heap if it needs more than 32 bytes
	clear(text)
	return length(copied) + length(string(text)) // string(...) does not escape
}

//go:noinline
func length(text string) int { return len(text) }

//go:noinline
func same(p *int) *int { return p } // leaking param: p to result ~r0 level=0 | cannot inline same: marked go:noinline

//go:noinline
func link(p, q *node) { p.next = q } // p does not escape | leaking param: q to *p

//go:noinline
func sum(s []int) (total int) {
	for _, x := range s { // loop vectorized: 4 lanes | !not vectorized
		total += x
	}
	return total
}

//go:noinline
func loops(rows [][]int, s []float64, n int) (total int) {
	for _, row := range rows { // loop not vectorized:
		for i := 0; i < 3; i++ { // loop unrolled: all 3 iterations | !not vectorized
			total += row[i]
		}
	}
	for range n { // loop not vectorized: it makes a call
		total += length("")
	}
	for more(total, len(rows)) { // loop not vectorized: it makes a call | inlining call to more
		total += length("")
	}
	for total = 0; total > 1; { // loop not vectorized: other passes have removed it
		total += sum(nil)
	}
	f := 0.0
	for _, x := range s { // loop not vectorized: floats must be accumulated in order | !unrolled
		f += x
	}
	for i := range s { // loop not vectorized: an iteration depends on a value from the one before | loop unrolled: 4 iterations at a time
		total = total*31 + i
	}
	return total + int(f)
}

//go:noinline
func calls(table []func(), n int) int {
	for _, f := range table {
		f() // call of a function value stays indirect: reflection, unsafe
	}
	return fib(n)
}

func fib(n int) int { // can inline fib with cost
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2) // call of fib is not inlined: it is recursive
}

//go:noinline
func recursive(p *int, n int) int { // leaking param: p |   passed to lib.Record, in recursive
	if n > 0 {
		return recursive(p, n-1) + 1
	}
	lib.Record(p)
	return 0
}

func more(done, all int) bool { return done < all }

// Only one instance keeps its closure, so nothing may say that it does not escape.
//
//go:noinline
func hold[T any](n int) int {
	f := func() int { return n } // func literal escapes to heap | !does not escape
	if _, keeps := any(*new(T)).(bool); keeps {
		kept = f
	}
	return f()
}

func mix(a, b, c int) int {
	for range a {
		a, b, c = a*b+c>>3, b*c^a<<5, c*a-b>>7
		a, b, c = a*b+c>>2, b*c^a<<4, c*a-b>>6
		a, b, c = a*b+c>>1, b*c^a<<3, c*a-b>>5
		a, b, c = a*b+c>>4, b*c^a<<2, c*a-b>>4
		a, b, c = a*b+c>>5, b*c^a<<1, c*a-b>>3
	}
	return a + b + c
}

//go:noinline
func mixOnce(n int) int {
	return mix(n, n+1, n+2) // call of mix is not inlined: cost
}
