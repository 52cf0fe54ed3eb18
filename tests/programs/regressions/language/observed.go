package main

import "runtime"

func allocatedBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

// An object that is kept alive exists from where the source makes it.
func observedObjects() {
	before := allocatedBytes()
	block := new([1 << 20]byte)
	if allocatedBytes()-before < 1<<20 {
		println("FAIL: an object is made late")
	}
	runtime.KeepAlive(block)
}

var cleanups int

func guarded(f func()) {
	defer func() {
		recover()
		cleanups++
	}()
	f()
}

// A function that is called once, under a defer, has a frame of its own.
func framesUnderDefer() {
	hasFrame := false
	guarded(func() {
		var pcs [1]uintptr
		runtime.Callers(1, pcs[:])
		frame, _ := runtime.CallersFrames(pcs[:]).Next()
		hasFrame = frame.Func != nil
	})
	check("frame under a defer", hasFrame && cleanups == 1)
}
