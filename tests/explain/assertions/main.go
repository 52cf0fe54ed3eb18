// Each assertion whose function or loop has a comment on its first line is broken, and the error has the comment's words.
// The others hold.
package main

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
)

var (
	n    = len(os.Args)
	kept *int
	mu   sync.Mutex
)

//go:noinline
func box(x int) *int { return &x }

//go:noinline
func through(x int) { kept = box(x) }

//gobeast:noalloc
func callsAllocator() { through(n) } // calls main.through; calls main.box; x is moved to the heap; returned

//gobeast:noalloc
func callsLibrary() string { return strconv.Quote(os.Args[0]) } // calls strconv.Quote; allocates

//gobeast:noalloc
func appends(s []int) []int { return append(s, n) } // append allocates (only when it grows)

//gobeast:noalloc
func allocatesInClosure() func() { return func() { kept = new(int) } } // new(int) allocates

//gobeast:noalloc
func keeps[T any](x T) any { return &x } // x is moved to the heap

var hooks = []func() int{func() int { return 1 }, func() int { return 2 }, func() int { return 3 }, os.Getpid, os.Getuid}

//gobeast:noalloc
func callsUnknown() int { return hooks[n]() } // is indirect; so it may allocate

//gobeast:noalloc
func staysInFrame(s []int, done chan int) int {
	mu.Lock()
	defer mu.Unlock()
	if n < 0 {
		panic(errors.New("negative: " + strconv.Itoa(n)))
	}
	p := new(int)
	slices.Sort(s)
	done <- *p
	return *p
}

//gobeast:nobounds
func unguarded(s []int) int { return s[n] } // index is checked; less than the length

func first(s []int) int { return s[0] }

//gobeast:nobounds
func checkedInCallee(s []int) int { return first(s) } // calls main.first, inlined; index is checked

//gobeast:nobounds // Several may stand together.
//gobeast:noalloc
//gobeast:inline
func guarded(s []int, i int) int {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

//gobeast:inline
func starts() { go println() } // is not inlined; it starts a goroutine

//gobeast:inline
func fib(x int) int { // call of main.fib is not inlined
	if x < 2 {
		return x
	}
	return fib(x-1) + fib(x-2)
}

//go:noinline
func loops(s []int, f []float64) (sum float64) {
	//gobeast:vectorize
	for i := range s {
		s[i] += 3
	}
	//gobeast:vectorize
	for _, x := range f { // floats must be accumulated in order
		sum += x
	}
	for i := range s {
		s[i] /= n
	}
	return sum
}

var (
	ints   = make([]int, n)
	others = make([]int, n)
	floats = make([]float64, n)
	result any
)

//go:noinline
func use(...any) {}

//gobeast:noalloc
func beforePanic() { kept = new(int) } // new(int) allocates

//gobeast:noalloc
func mayPanic() {
	if n < 0 {
		panic(new(int))
	}
}

// Its own panic is no excuse for what is inlined into it.
//
//go:noinline
func dies() {
	mayPanic()
	beforePanic()
	panic("the end")
}

func main() {
	if n > 9 {
		dies()
	}
	callsAllocator()
	starts()
	result = allocatesInClosure()
	result.(func())()
	ints, result = appends(ints), keeps(n)
	use(callsLibrary(), callsUnknown(), staysInFrame(ints, make(chan int, 1)), unguarded(ints), checkedInCallee(others))
	use(guarded(ints, n), fib(n), loops(ints, floats))
	// This is no panic, so what leads to it counts.
	select {}
}
