package main

import (
	"reflect"
	"runtime"
	"strings"
	"unsafe"
)

// Each case has types of its own, since what opens a type opens it everywhere.

type (
	animal interface{ legs() int }
	bird   struct{}
	insect struct{ lost int }
	spider struct{ *insect }
)

func (bird) legs() int      { return 2 }
func (i *insect) legs() int { return 6 - i.lost }

// amd64 lacks: CALL	DX
// arm64 lacks: CALL	(R
// amd64 lacks: CALL	(DX)
//
//go:noinline
func countLegs(animals []animal) (sum int) {
	for _, a := range animals {
		sum += a.legs()
	}
	return sum
}

type (
	grams   int
	weigher func(grams) grams
)

// lacks: CALL
//
//go:noinline
func applyFirst(table *[1]weigher) grams { return table[0](4) }

type (
	left  interface{ side() int }
	right interface{ side() int }
	wider interface {
		side() int
		other()
	}
	asLeft  int
	asRight int
	asWider int
)

func (asLeft) side() int  { return 1 }
func (asRight) side() int { return 2 }
func (asWider) side() int { return 3 }
func (asWider) other()    {}

//go:noinline
func sides(all []left) (digits int) {
	for _, l := range all {
		digits = 10*digits + l.side()
		if _, ok := l.(asRight); ok {
			digits *= -1
		}
	}
	return digits
}

var (
	rights = []right{asRight(0)}
	widers = []wider{asWider(0)}
)

// A struct of one word is held in the interface itself, even if the calling convention passes it in memory.
type (
	pointing interface{ target() *int }
	padded   struct {
		_ [2]struct{}
		p *int
	}
)

func (p padded) target() *int { return p.p }

var targets []*int

//go:noinline
func keepTargets(all []pointing) { targets = append(targets, all[0].target()) }

//go:noinline
func pointAtLocal(x int) { keepTargets([]pointing{padded{p: &x}}) }

var _ = check(func() {
	equal("countLegs", countLegs([]animal{bird{}, &insect{1}, spider{&insect{-2}}}), 15)
	panics("countLegs of nil", func() { countLegs([]animal{nil}) })
	panics("countLegs of a nil pointer", func() { countLegs([]animal{(*bird)(nil)}) })
	equal("applyFirst", applyFirst(&[1]weigher{func(g grams) grams { return g + 1 }}), 5)
	panics("applyFirst of nil", func() { applyFirst(new([1]weigher)) })
	equal("sides", sides([]left{asLeft(0), widers[0], rights[0]}), -132)
	pointAtLocal(5)
	pointAtLocal(6)
	equal("pointAtLocal", *targets[0], 5)
})

// Each of these types gets a value that no function of that type stands for.
type (
	byMakeFunc    int
	byMethod      int
	byCast        int
	byStaticCast  int
	byConvert     int
	byMethodValue int
	castSource    int
	staticSource  int
)

func (m byMethod) Twice(n byMethod) byMethod               { return 2 * n }
func (m byMethodValue) plus(n byMethodValue) byMethodValue { return m + n }

func same[T any](x T) T { return x }

//go:noinline
func callAll[T ~int](all ...func(T) T) (digits T) {
	for _, f := range all {
		digits = 10*digits + f(1)
	}
	return digits
}

type (
	tagged = struct {
		N int `unit:"m"`
	}
	untagged = struct{ N int }
)

// amd64 has: CALL	(DX)
// arm64 has: CALL	(R
//
//go:noinline
func callUntagged(all ...func(untagged) int) int { return 10*all[0](untagged{}) + all[1](untagged{}) }

var (
	staticFunc = func(n staticSource) staticSource { return n + 6 }
	staticCast = (*func(byStaticCast) byStaticCast)(unsafe.Pointer(&staticFunc))
)

type (
	setByReflection interface{ Level() int }
	plainLevel      struct{}
	reflectedLevel  struct{}
)

func (plainLevel) Level() int      { return 1 }
func (*reflectedLevel) Level() int { return 2 }

//go:noinline
func levels(all []setByReflection) int { return 10*all[0].Level() + all[1].Level() }

var _ = check(func() {
	var made func(byMakeFunc) byMakeFunc
	slot := reflect.ValueOf(&made).Elem()
	slot.Set(reflect.MakeFunc(slot.Type(), func([]reflect.Value) []reflect.Value {
		return []reflect.Value{reflect.ValueOf(byMakeFunc(3))}
	}))
	equal("MakeFunc", callAll(same, made), 13)

	method := reflect.ValueOf(byMethod(0)).MethodByName("Twice").Interface()
	equal("Method", callAll(same, method.(func(byMethod) byMethod)), 12)

	type named func(byConvert) byConvert
	source := reflect.ValueOf(named(func(byConvert) byConvert { return 4 }))
	converted, _ := reflect.TypeAssert[func(byConvert) byConvert](source.Convert(reflect.TypeOf(same[byConvert])))
	equal("Convert", callAll(same, converted), 14)

	other := func(n castSource) castSource { return n + 4 }
	equal("a cast", callAll(same, *(*func(byCast) byCast)(unsafe.Pointer(&other))), 15)
	equal("a cast in an initializer", callAll(same, *staticCast), 17)
	equal("a method value", callAll(same, byMethodValue(7).plus), 18)
	retagged := (func(untagged) int)(func(tagged) int { return 2 })
	equal("a conversion that drops tags", callUntagged(func(untagged) int { return 1 }, retagged), 12)

	all := []setByReflection{plainLevel{}, nil}
	reflect.ValueOf(all).Index(1).Set(reflect.New(reflect.TypeOf(reflectedLevel{})))
	equal("Set", levels(all), 12)
})

var (
	neverAssigned   = 8
	assignedByAlias = 8
	assignedInPart  = [2]int{8, 8}
	aliases         = []*int{&assignedByAlias}
)

// lacks: DIV
//
//go:noinline
func divideByFixed(x int) int { return x / neverAssigned }

//go:noinline
func readAssigned() int { return assignedByAlias + assignedInPart[1] }

var _ = check(func() {
	equal("divideByFixed", divideByFixed(80), 10)
	*aliases[0] = 103
	copy(assignedInPart[1:], []int{20})
	equal("readAssigned", readAssigned(), 123)
})

//go:noinline
func repeat(count int, f func(int)) {
	for i := range count {
		f(i)
	}
}

// has: main.repeat·
//
//go:noinline
func specialized(count int) (sum int) {
	repeat(count, func(i int) { sum += i })
	return sum
}

// lacks: main.repeat·
//
//go:noinline
func unspecialized(all []func(int)) { repeat(2, all[0]) }

//go:noinline
func swapping(count int, f, g func() int) int {
	if count == 0 {
		return 0
	}
	return 10*swapping(count-1, g, f) + f()
}

//go:noinline
func guard(count int, f func()) (failures int) {
	defer func() {
		if recover() != nil {
			failures++
		}
	}()
	for range count {
		f()
	}
	return 0
}

//go:noinline
func rescueWith(count int, report func(any)) {
	for range count {
		report(recover())
	}
}

//go:noinline
func rescued() (value any) {
	defer rescueWith(1, func(v any) { value = v })
	panic("rescued")
}

func stackText() string {
	text := make([]byte, 4096)
	return string(text[:runtime.Stack(text, false)])
}

//go:noinline
func spawn(count int, texts chan string, before func()) {
	for range count {
		before()
		go func() { texts <- stackText() }()
	}
}

//go:noinline
func element(s []int, i int) int { return s[i] }

// has: main.element·
//
//go:noinline
func safeIndex(s []int) (sum int) {
	for i := range s {
		sum += element(s, i)
	}
	return sum
}

// lacks: main.element·
//
//go:noinline
func unsafeIndex(s []int) (sum int) {
	for i := range s {
		sum += element(s, i+1)
	}
	return sum
}

//go:noinline
func copiesAreHidden() {
	repeat(1, func(int) {
		var pcs [3]uintptr
		frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
		for _, want := range []string{"main.repeat", "main.copiesAreHidden"} {
			frame, _ := frames.Next()
			equal("a frame", frame.Function, want)
		}
		equal("a caller", callerName()+" "+runtime.FuncForPC(pcs[0]-1).Name(), "main.copiesAreHidden.func1 main.repeat")
		equal("a traceback names a copy", strings.Contains(stackText(), "·"), false)
	})
	texts := make(chan string)
	spawn(1, texts, func() { depth++ })
	_, creator, _ := strings.Cut(<-texts, "created by ")
	creator, _, _ = strings.Cut(creator, " ")
	equal("a goroutine's creator", creator, "main.spawn")
}

//go:noinline
func throughCopies() {
	allocates("specialized", 0, func() { equal("specialized", specialized(4), 6) })
	unspecialized([]func(int){func(int) {}})
	one, two := 1, 2
	equal("swapping", swapping(3, func() int { return one }, func() int { return two }), 121)
	equal("guard", guard(2, func() { panic(one) }), 1)
	equal("rescued", rescued(), "rescued")
	equal("safeIndex", safeIndex([]int{1, 2}), 3)
	panics("unsafeIndex", func() { unsafeIndex([]int{1, 2}) })
	copiesAreHidden()
}

var _ = check(throughCopies)
