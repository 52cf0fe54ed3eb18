// Package support is the fixed part of every generated program. It is copied into their package main.
package support

import (
	"math"
	"runtime"
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type getter interface{ Get() int }

type cell interface {
	getter
	Put(int)
}

var (
	digest      uint64
	panicsShown int
	collections int
	garbage     [8][]*int
	escaped     any
)

func mix(sum, value uint64) uint64 { return (sum^value)*0x100000001b3 + sum>>29 }

func emit(value uint64) { digest = mix(digest, value) }

func sumBool(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Which NaN an operation gives is up to the compiler.
func sumFloat(f float64) uint64 {
	if f != f {
		return 1
	}
	return math.Float64bits(f)
}

func sumString(s string) uint64 {
	sum := uint64(len(s))
	for i := range len(s) {
		sum = mix(sum, uint64(s[i]))
	}
	return sum
}

// note records the result of recover.
func note(recovered any) {
	text := ""
	switch value := recovered.(type) {
	case nil:
		return
	case error:
		text = value.Error()
	case string:
		text = value
	case int:
		emit(uint64(value))
	}
	emit(sumString(text))
	if panicsShown++; panicsShown < 200 {
		println("recovered", text)
	}
}

func rescue() { note(recover()) }

// apart runs f on a new, small stack, and stops its panic.
func apart(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer rescue()
		f()
	}()
	<-done
}

func step(name string, f func()) {
	apart(f)
	println(name, digest)
}

// stress moves the stack, collects garbage, or reuses freed memory.
func stress(kind int) {
	switch collections++; {
	case collections > 60:
	case kind%3 == 0:
		deepen(8 << (collections % 6))
	case kind%3 == 1:
		runtime.GC()
	default:
		for size := range 200 {
			garbage[size%len(garbage)] = append(make([]*int, size%17), new(size))
		}
	}
}

//go:noinline
func deepen(depth int) int {
	var frame [64]int
	frame[depth%len(frame)] = depth
	if depth == 0 {
		return 0
	}
	return deepen(depth-1) + frame[depth/2%len(frame)]
}

// id makes a constant a value, which an optimizer may still fold.
func id[T any](value T) T { return value }

//go:noinline
func opaque[T any](value T) T { return value }

func leak[T any](value T) T {
	escaped = value
	return value
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func swap[T any](a, b *T) { *a, *b = *b, *a }

func safe[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

func slot[T any](s []T, i int) *T {
	if len(s) == 0 {
		return new(T)
	}
	return &s[uint(i)%uint(len(s))]
}

// clip hides a capacity that is up to the compiler.
func clip[T any](s []T) []T { return s[:len(s):len(s)] }

func window[T any](s []T, from, to int) []T {
	high := uint(to) % uint(cap(s)+1)
	return s[uint(from)%(high+1)/2 : high]
}

func short(s string) string { return s[:min(len(s), 40)] }

func charAt(s string, i int) uint8 {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// tame gives a number that every integer type can hold.
func tame(f float64, limit float64) float64 {
	if f > -1 && f < limit {
		return f
	}
	return 7
}

func as[T any](boxed any) T {
	value, _ := boxed.(T)
	return value
}

func get(g getter) int {
	if g == nil {
		return -1
	}
	return g.Get()
}

func fold[T any, S integer](s []T, f func(T) S) (sum S) {
	for _, value := range s {
		sum = sum*31 + f(value)
	}
	return sum
}

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	}
}

func each[T any](s []T) func(func(int, T) bool) {
	return func(yield func(int, T) bool) {
		for i, value := range s {
			if !yield(i, value) {
				return
			}
		}
	}
}

func odd[T any](all func(func(int, T) bool)) func(func(int, T) bool) {
	return func(yield func(int, T) bool) {
		defer emit(3)
		for i, value := range all {
			if i%2 == 1 && !yield(i, value) {
				break
			}
		}
	}
}

type link[T any] struct {
	value T
	next  *link[T]
}

type stack[T any] struct{ top *link[T] }

func (s *stack[T]) push(value T) { s.top = &link[T]{value, s.top} }

func (s *stack[T]) pop() (value T, ok bool) {
	if s.top == nil {
		return value, false
	}
	value, s.top = s.top.value, s.top.next
	return value, true
}

type number interface{ integer | ~float32 | ~float64 }

type holder[T number] struct {
	items []T
	total T
	count int
}

func sumNumber[T number](value T) uint64 {
	if half := T(1) / 2; half != 0 {
		return sumFloat(float64(value))
	}
	return uint64(value)
}

type dice uint64

func (d *dice) roll(sides int) int {
	*d = *d*6364136223846793005 + 1442695040888963407
	return int(*d>>33) % sides
}

// samples gives numbers that are small, or near a power of two, or anything.
//
//go:noinline
func samples[T number](d *dice) []T {
	values, variety := make([]T, 400), 1+d.roll(3)
	for i := range values {
		values[i] = T(d.roll(12) - 3)
		switch d.roll(variety) {
		case 1:
			values[i] += T(int64(1) << (8<<d.roll(4) - 1 - d.roll(2)))
		case 2:
			values[i] = T(int64(*d)>>d.roll(64)) / 7
		}
	}
	return values
}

// sweep runs a kernel on slices of many lengths, which lie apart or overlap at many distances.
//
//go:noinline
func sweep[A, B number](seed dice, kernel func(d, s []A, t []B, p *A, h *holder[A], n int, k A) uint64) {
	for range 40 {
		main, other := samples[A](&seed), samples[B](&seed)
		if same, ok := any(main).([]B); ok && seed.roll(2) == 0 {
			other = same
		}
		n := seed.roll(10 << seed.roll(5))
		start := func() int { return [...]int{40, 36 + seed.roll(9), seed.roll(80), 230, 230}[seed.roll(5)] }
		length := func() int { return max(0, n+[...]int{0, 0, 0, 1, 2, 9, 9, -1}[seed.roll(8)]) }
		d, s, t := main[40:][:length()], main[start():][:length()], other[start():][:length()]
		h := &holder[A]{items: main[start():][:length()], count: n}
		p := [...]*A{&h.total, &main[40+seed.roll(4)], &main[40+seed.roll(n+1)], &main[0]}[seed.roll(4)]
		func() {
			defer func() { emit(sumBool(recover() != nil)) }()
			emit(kernel(d, s, t, p, h, n, main[399]))
		}()
		for i := range main {
			emit(mix(sumNumber(main[i]), sumNumber(other[i])))
		}
		emit(sumNumber(h.total) + uint64(h.count))
	}
}
