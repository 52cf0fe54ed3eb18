package main

import (
	"io"
	"reflect"
)

// Many types in this program are writers, and reflection can make any func() int.

type (
	tally   struct{ bytes int }
	doubler struct{ bytes int }
	report  struct {
		Out  io.Writer
		next func() int
	}
	relay struct{ out io.Writer }
)

func (t *tally) Write(p []byte) (int, error)   { t.bytes += len(p) * 77771; return len(p), nil }
func (d *doubler) Write(p []byte) (int, error) { d.bytes += 2 * len(p); return len(p), nil }

//go:noinline
func newReport(out io.Writer, next func() int) *report { return &report{out, next} }

//go:noinline
func newTally() io.Writer { return new(tally) }

// Both targets are inlined.
//
// amd64 has: $77771
// amd64 has: $424242
// arm64 has: $12235
// arm64 has: $31026
//
//go:noinline
func printReport(r *report, text []byte) int {
	r.Out.Write(text)
	return r.next()
}

// What comes out of an empty interface can be anything.
//
// amd64 lacks: $77771
// arm64 lacks: $12235
//
//go:noinline
func forwardText(r *relay, text []byte) { r.out.Write(text) }

//go:noinline
func newRelay(out any) *relay {
	if w, ok := out.(io.Writer); ok {
		return &relay{w}
	}
	return &relay{newTally()}
}

var _ = check(func() {
	r := newReport(newTally(), func() int { return 424242 })
	equal("printReport", printReport(r, []byte("ab")), 424242)
	equal("the likely writer", r.Out.(*tally).bytes, 2*77771)

	unseen := new(doubler)
	reflect.ValueOf(r).Elem().Field(0).Set(reflect.ValueOf(unseen))
	printReport(r, []byte("abc"))
	forwardText(newRelay(unseen), []byte("a"))
	equal("the unlikely writer", unseen.bytes, 8)
	r.Out = nil
	panics("no writer", func() { printReport(r, nil) })
})
