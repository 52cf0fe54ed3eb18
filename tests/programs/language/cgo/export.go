package main

import "C"

import "runtime"

//export twice
func twice(x C.int) C.int {
	runtime.GC()
	return 2 * x
}
