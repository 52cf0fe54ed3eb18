// What gc keeps off the heap, or on it, in ways that programs can observe. gc prints expected.txt too.
package main

import (
	"runtime"
	"unique"
)

var (
	boxed    any
	keptFunc func() any
	bytes    = make([]byte, 100)
	handle   unique.Handle[string]
	made     = new([4]*int)
)

func allocations(f func()) uint64 {
	const runs = 100
	var before, after runtime.MemStats
	f()
	runtime.ReadMemStats(&before)
	for range runs {
		f()
	}
	runtime.ReadMemStats(&after)
	return (after.Mallocs - before.Mallocs) / runs
}

func capturedConstants() {
	fixed, text := 2000, "text"
	number := 3000
	println("constant", allocations(func() { boxed = number }), boxed.(int))

	changed := 1000
	changed += len(text)
	keptFunc = func() any { return changed }
	println("assigned before", keptFunc().(int))

	later := 1000
	keptFunc = func() any { return later }
	later = fixed
	println("assigned after", keptFunc().(int))

	for i := 0; i < 2; i++ {
		keptFunc = func() any { return i }
	}
	println("loop", keptFunc().(int))
}

func uniqueStrings() {
	println("unique", allocations(func() { handle = unique.Make(string(bytes)) }))
	bytes[0] = 'x'
	handle = unique.Make(string(bytes))
	bytes[0] = 'y'
	println(handle.Value()[:1])
}

type (
	sized  interface{ size() int }
	filled interface{ fill(int) *record }
	record struct{ fields [6]int }
)

func (r *record) size() int { return r.fields[5] }

func (r *record) fill(seed int) *record {
	for i := range r.fields {
		switch n := seed + i; {
		case n%7 == 0:
			r.fields[i] = n * n / (seed | 1)
		case n%5 == 0:
			r.fields[i] = r.fields[n%6] + r.fields[n%3]*r.fields[n%4]
		default:
			r.fields[i] = n ^ seed<<3 + r.fields[n%2]
		}
	}
	return r
}

// The work is in another function so that this one can be inlined.
func newRecord(seed int) *record { return new(record).fill(seed) }

func knownTypes() {
	size := 0
	println("constructor", allocations(func() { size = newRecord(len(bytes)).size() }), size)
	println("assertion", allocations(func() {
		var s sized = new(record)
		s.(filled).fill(len(bytes))
		size = s.size()
	}), size)

	var s sized = new(record)
	_, ok := s.(error)
	defer func() { println(ok, recover().(error).Error()) }()
	_ = s.(error)
}

// Only an object on the heap can be collected.
func newInInitializer() {
	done := make(chan bool, 1)
	runtime.AddCleanup(made, func(bool) { done <- true }, true)
	made = nil
	for range 100 {
		runtime.GC()
	}
	println("collected", len(done) == 1)
}

func main() {
	capturedConstants()
	uniqueStrings()
	knownTypes()
	appends()
	conversions()
	println("tables", smallTable(len(bytes)), largeTable(len(bytes)))
	newInInitializer()
}
