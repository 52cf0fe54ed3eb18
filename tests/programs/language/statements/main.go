// Statements that become closures, temporaries or jumps in the tree.
package main

import (
	"fmt"
	"slices"
)

func note[T any](label string, value T) T {
	fmt.Print(label, " ")
	return value
}

func try(name string, f func()) {
	defer func() { fmt.Println(name+":", recover()) }()
	f()
}

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		defer fmt.Print("end", n, " ")
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

func jumps(stop int) (sum int, how string) {
	defer func() { sum *= 10 }()
outer:
	for a := range count(4) {
		defer fmt.Print("deferred", a, " ")
		for b := range count(3) {
			sum++
			switch {
			case a == 0:
				continue outer
			case a == 1 && b == 0:
				break
			case stop == 0:
				break outer
			case stop == 1:
				goto done
			default:
				return sum + 100, "return"
			}
		}
	}
	return sum, "break"
done:
	return sum, "goto"
}

func misbehavingIterators() {
	try("after break", func() {
		for range func(yield func() bool) { yield(); yield() } {
			break
		}
	})
	try("after the loop", func() {
		var kept func() bool
		for range func(yield func() bool) { kept = yield } {
		}
		kept()
	})
	try("swallowed panic", func() {
		for range func(yield func() bool) { defer func() { recover() }(); yield() } {
			panic("lost")
		}
	})
}

func loopVariables() {
	var funcs []func() int
	var pointers []*int
	for i := 0; i < 3; i++ {
		funcs = append(funcs, func() int { return i })
	}
	for i := 0; i < 6; i++ {
		funcs = append(funcs, func() int { return i })
		pointers = append(pointers, &i)
		i++
	}
	var last int
	for last = range slices.Values([]int{7, 8}) {
		funcs = append(funcs, func() int { return last })
	}
	for _, f := range append(funcs, sharedLoopVariables()...) {
		fmt.Print(f(), " ")
	}
	fmt.Println(*pointers[0], *pointers[2])
}

type greeter interface{ greet(...any) }

type name string

func (n name) greet(args ...any) { fmt.Println(n, args) }

func pair() (int, string) { return 1, "two" }

func postponed() {
	who, m := name("first"), map[int]int{1: 1}
	defer func() { fmt.Println(len(m)) }()
	defer delete(m, note("key", 1))
	defer who.greet(pair())
	defer note("receiver", greeter(who)).greet(note("argument", who), nil)
	who = "second"
	var missing greeter
	defer missing.greet()
	fmt.Println("not reached")
}

func switches(x any) {
	switch 2 {
	case x:
		fmt.Print("interface case ")
		fallthrough
	default:
		fmt.Print("default ")
		fallthrough
	case note("tested", 3):
		fmt.Print("last ")
	}
	switch v := x.(type) {
	case nil, string:
		fmt.Println("nil or string", v)
	case int:
		fmt.Println("int", v+1)
	}
}

func selects() {
	c := make(chan int, 1)
	c <- 5
	got, ok := map[string]any{}, any(nil)
	select {
	case got[note("target", "k")], ok = <-note("channel", c):
	case note("nil channel", chan int(nil)) <- note("value", 1):
	}
	fmt.Println(got, ok)
}

type inner struct{ a, b int }

type outer struct {
	inner
	c int
}

func literals() {
	fmt.Println(outer{a: note("a", 1), c: note("c", 2), b: note("b", 3)}, struct{ _, x int }{note("blank", 1), 2})
	var array *[3]int
	for i := range *array {
		fmt.Print(i)
	}
	fmt.Println()
}

func main() {
	for stop := range 3 {
		fmt.Println(jumps(stop))
	}
	misbehavingIterators()
	loopVariables()
	try("nil receiver", postponed)
	switches(2)
	switches(nil)
	selects()
	literals()
}
