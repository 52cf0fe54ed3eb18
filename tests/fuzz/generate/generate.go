// Package generate writes random Go programs whose output the language defines.
//
// Three rules keep that so:
//
//   - Expressions have no effects. A call that has some is a statement's only operation.
//   - The operations of a statement can panic in one way only, since the order among them is not defined.
//   - Capacities that append or a conversion chose, the order of a map and the bits of a NaN never reach the output.
//
// Programs end because every loop is bounded, a function calls only those before it, and code that is called through a
// value makes no such call itself.
package generate

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"

	"fuzz/outline"
)

// Prefix starts every package-level name. Replacing it lets many programs share a package.
const Prefix = "ǂ"

// Entry is the function that runs a program.
const Entry = Prefix + "run"

// Support is the source of the file that programs rely on.
//
//go:embed support/support.go
var Support string

// Program gives the declarations of the program for a seed.
func Program(seed uint64) *outline.Node {
	g := newGenerator(seed)
	g.makeTypes()
	return outline.Parse(g.declarations())
}

func newGenerator(seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), body: &body{}, repeats: 1}
}

type generator struct {
	*rand.Rand
	universe
	names     int
	functions []*function

	body *body
	// What is in scope. A block restores these when it ends.
	variables []variable
	closures  []*function
	indexings []indexing
	// How deep blocks and function literals are nested, and about how often the current statement runs per call.
	nesting, repeats int
	risk             risk
}

// A body is the function or function literal being written.
type body struct {
	results   []variable
	typeParam *typ
	loops     []*loop
	// Code that may be called through a value calls nothing that has effects.
	isLeaf bool
	// About how many operations a call takes, and may take.
	cost, budget int
}

type variable struct {
	name string
	typ  *typ
	// Loop counters are fixed.
	isFixed bool
}

// An indexing is an index that the code around has compared with the length of a sequence.
type indexing struct {
	sequence variable
	index    string
}

// A risk says which operations that may panic a statement can still take.
type risk int

const (
	noRisk risk = iota
	nilRisk
	anyRisk
)

// mayPanic asks for leave to write an operation that may panic.
func (g *generator) mayPanic() bool {
	if g.risk != anyRisk {
		return false
	}
	g.risk = noRisk
	return true
}

// mayDereference asks for leave to follow a pointer that may be nil. All such panics look alike.
func (g *generator) mayDereference() bool {
	if g.risk == noRisk {
		return false
	}
	g.risk = nilRisk
	return true
}

// afford charges for work, unless the function would become too slow.
func (g *generator) afford(cost int) bool {
	if g.body.cost+cost*g.repeats > g.body.budget {
		return false
	}
	g.body.cost += cost * g.repeats
	return true
}

func (g *generator) name(stem string) string {
	g.names++
	return fmt.Sprint(stem, g.names)
}

func (g *generator) percent(chance int) bool { return g.IntN(100) < chance }

func (g *generator) oneOf(texts ...string) string { return pick(g, texts) }

// pick gives the zero value if there are no items.
func pick[T any](g *generator, items []T) (item T) {
	if len(items) > 0 {
		item = items[g.IntN(len(items))]
	}
	return item
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

// A form is one way to write something. It gives "" where it does not apply.
type form struct {
	weight int
	write  func() string
}

// choose tries forms at random until one applies. One of them must be able to.
func (g *generator) choose(forms ...form) string {
	total := 0
	for _, form := range forms {
		total += form.weight
	}
	for {
		ticket := g.IntN(total)
		for _, form := range forms {
			if ticket -= form.weight; ticket < 0 {
				if text := form.write(); text != "" {
					return text
				}
				break
			}
		}
	}
}

var sprintf = fmt.Sprintf

// optional marks statements or a declaration that the shrinker may remove.
func optional(text string) string { return outline.Mark("", text) }
