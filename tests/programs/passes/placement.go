package main

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

type sample struct{ value, weight int }

var samples []*sample

//go:noinline
func weigh(s *sample) int { s.weight++; return s.value * s.weight }

//go:noinline
func rarelyKept(value int) int {
	s := &sample{value, 1}
	first := weigh(s)
	if value < 0 {
		samples = append(samples, s)
	}
	return first + weigh(s)
}

// The address of a field is in use across the branch.
//
//go:noinline
func fieldAcrossBranch(value int) int {
	s := &sample{value, 1}
	weight := &s.weight
	weigh(s)
	if value < 0 {
		samples = append(samples, s)
	}
	*weight += 5
	return weigh(s)
}

// One object is kept twice.
//
//go:noinline
func keptInLoop(count int) {
	s := &sample{}
	for i := range count {
		weigh(s)
		if i%8 == 3 {
			samples = append(samples, s)
		}
	}
}

var builders []*strings.Builder

//go:noinline
func greet(b *strings.Builder) { b.WriteString("hello") }

// A Builder hides its own address in itself, and panics if it has moved.
//
//go:noinline
func keptBuilder(keep bool) string {
	var b strings.Builder
	greet(&b)
	if keep {
		builders = append(builders, &b)
	}
	greet(&b)
	return b.String()
}

//go:noinline
func addressOf(s *sample) uintptr { return uintptr(unsafe.Pointer(s)) }

//go:noinline
func addressIn(holder *[1]*sample) uintptr { return addressOf(holder[0]) }

//go:noinline
func identity(s *sample) uintptr { return addressIn(&[1]*sample{s}) }

// An object on the heap has one address.
//
//go:noinline
func keepsAddress(keep bool) bool {
	s := new(sample)
	before := identity(s)
	if keep {
		samples = append(samples, s)
	}
	return identity(s) == before
}

var _ = check(func() {
	allocates("rarelyKept", 0, func() { equal("rarelyKept", rarelyKept(2), 10) })
	equal("rarelyKept, kept", rarelyKept(-2), -10)
	equal("rarelyKept's object", *samples[0], sample{-2, 3})
	equal("fieldAcrossBranch", fieldAcrossBranch(-1), -8)
	keptInLoop(12)
	equal("keptInLoop", samples[2] == samples[3] && samples[2].weight == 12, true)
	equal("keptBuilder", keptBuilder(true), "hellohello")
	equal("keepsAddress", keepsAddress(true), true)
})

//go:noinline
func spaces(text string) (count int) {
	for i := range len(text) {
		if text[i] == ' ' {
			count++
		}
	}
	return count
}

// lacks: slicebytetostring
//
//go:noinline
func borrowed(text []byte) int { return spaces(string(text)) }

//go:noinline
func changedMeanwhile(text []byte) int {
	before := string(text)
	text[0] = ' '
	return spaces(before)
}

type spaceCount int

//go:noinline
func wipeAndFail(text string, buffer []byte) int {
	if len(text) > 2 {
		buffer[0] = ' '
		panic(spaceCount(spaces(text)))
	}
	return 0
}

//go:noinline
func passOn(text string, buffer []byte) int { return wipeAndFail(text, buffer) + 1 }

// The callee writes only on its way to a panic, but reads the string after that.
//
//go:noinline
func changedBeforePanic(text []byte) int { return passOn(string(text), text) }

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

var _ = check(func() {
	long := []byte(strings.Repeat("a b", 100))
	allocates("borrowed", 0, func() { equal("borrowed", borrowed(long), 100) })
	equal("changedMeanwhile", changedMeanwhile([]byte("abc")), 0)
	equal("changedBeforePanic", recovered(func() { changedBeforePanic([]byte("abc")) }), any(spaceCount(0)))
})

var lastSample *sample

// The stores move with the object, and keep the values that they had.
//
//go:noinline
func madeOnBranch(source *sample, keep bool) {
	s := &sample{source.value, source.weight}
	source.value++
	if keep {
		lastSample = s
	}
}

// The object is made once, ahead of the loop.
//
//go:noinline
func madeBeforeLoop(count int) {
	s := &sample{value: count}
	for i := range count {
		if i >= count-2 {
			samples = append(samples, s)
		}
	}
}

var _ = check(func() {
	source := &sample{7, 8}
	madeOnBranch(source, true)
	equal("madeOnBranch", *lastSample, sample{7, 8})
	allocates("madeOnBranch", 0, func() { madeOnBranch(source, false) })
	samples = nil
	madeBeforeLoop(5)
	equal("madeBeforeLoop", samples[0], samples[1])
})

// deep moves the stack in the middle of a call of fmt.
type deep int

func (d deep) String() string {
	var pad [512]byte
	if d == 0 {
		runtime.GC()
		return "deep"
	}
	pad[d] = 1
	return (d - deep(pad[d])).String()
}

type keptOperand int

var operands []*keptOperand

func (k keptOperand) String() string { operands = append(operands, &k); return "kept" }

type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) { w <- string(line); return len(line), nil }

//go:noinline
func printLater(w lineWriter, count int) {
	for i := range count {
		go fmt.Fprint(w, 1000+i)
		defer fmt.Fprint(w, 2000+i)
	}
}

var formatted []byte

//go:noinline
func formatNumbers(n int, x float64) { formatted = fmt.Appendf(formatted[:0], "%d %g", n, x) }

var _ = check(func() {
	allocates("formatNumbers", 0, func() { formatNumbers(1000+len(checks), 0.5) })
	var done sync.WaitGroup
	done.Go(func() {
		n, text := 1000+len(samples), strings.Repeat("x", len(samples))
		equal("operands across a stack move", fmt.Sprintf("%v %v %s %z", deep(400), n, text, n), "deep 1002 xx %!z(int=1002)")
	})
	done.Wait()
	equal("an operand with a method", fmt.Sprint(keptOperand(1000+len(samples))), "kept")
	lines := make(lineWriter, 4)
	printLater(lines, 2)
	_ = deep(100).String()
	seen := map[string]bool{<-lines: true, <-lines: true, <-lines: true, <-lines: true}
	equal("printLater", seen["1000"] && seen["1001"] && seen["2000"] && seen["2001"], true)
	equal("the kept operand", *operands[0], 1002)
})

//go:noinline
func privateSlice(count int) int {
	var stack []int
	for i := range count {
		stack = append(stack, i*i)
	}
	return stack[len(stack)/2]
}

// The capacity is seen, so it grows as usual.
//
//go:noinline
func seenCapacity(count int) int {
	var stack []int
	for i := range count {
		stack = append(stack, i)
	}
	return cap(stack)
}

// A pointer to an element shows when the slice leaves its first array.
//
//go:noinline
func seenElement(count int) int {
	var stack []int
	stack = append(stack, 1)
	first := &stack[0]
	for i := range count {
		stack = append(stack, i)
	}
	*first = 2
	return stack[0]
}

var _ = check(func() {
	allocates("privateSlice", 0, func() { equal("privateSlice", privateSlice(30), 225) })
	equal("privateSlice, outgrown", privateSlice(100), 2500)
	equal("seenCapacity", seenCapacity(5), 8)
	equal("seenElement", seenElement(10), 1)
})
