// flags: -gcflags=all=-d=maymorestack=runtime.mayMoreStackMove
//
// The stack moves at every call, and arguments and captured variables survive that.
package main

import "unsafe"

//go:noinline
func leaf() {}

//go:noinline
func scale(p *int, by float64) int {
	leaf()
	return int(float64(*p) * by)
}

//go:noinline
func call(f func() int) int { return f() }

func main() {
	local := 21
	for range 10 {
		before := uintptr(unsafe.Pointer(&local))
		if scale(&local, 2) != 42 {
			panic("an argument is lost")
		}
		if uintptr(unsafe.Pointer(&local)) == before {
			panic("the stack has not moved")
		}
		if call(func() int { return scale(&local, 3) }) != 63 {
			panic("a captured variable is lost")
		}
	}
	println("ok")
}
