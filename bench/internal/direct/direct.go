// Package direct calls C functions on the goroutine's own stack, without the
// cost of cgo, which would outweigh a short loop.
package direct

import "unsafe"

// Call runs a C function that takes one pointer, needs less than 16 KiB of
// stack and keeps no Go pointer.
//
//go:noescape
func Call(function, arguments unsafe.Pointer)
