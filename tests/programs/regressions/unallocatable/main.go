// An interface holds a pointer to an unallocatable type indirectly, and its methods must still get the pointer.
package main

import "runtime/cgo"

type handle struct {
	_  cgo.Incomplete
	id int
}

func (h *handle) next(step int) int { return h.id + step }

var (
	first   handle
	stepper interface{ next(int) int }
)

func main() {
	first.id = 40
	stepper = &first
	if bound := stepper.next; stepper.next(2) == 42 && bound(1) == 41 && stepper.(*handle) == &first {
		println("ok")
	}
}
