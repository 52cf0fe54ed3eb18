// Values that no Go expression of their type makes: a struct from
// reflect.StructOf, which is named only in a variable's initializer, and a
// function that assembly hands back under another type. Also a variable that
// is assigned only under another name.
package main

import (
	"os"
	"reflect"
	_ "unsafe"

	"traps/made_types/settings"
)

func check(what string, ok bool) {
	if !ok {
		println("FAIL:", what)
		os.Exit(1)
	}
}

type Sizer interface{ Size() int }

type Small struct{}

func (Small) Size() int { return 1 }

var makers = []func([]reflect.StructField) reflect.Type{reflect.StructOf}

//go:noinline
func size(all []Sizer, i int) (size int) {
	defer func() {
		if recover() != nil {
			size = -1
		}
	}()
	return all[i].Size()
}

//go:linkname limit traps/made_types/settings.limit
var limit int

type meters int
type feet int

func relabel(f func(meters) meters) func(feet) feet

//go:noinline
func apply(all []func(feet) feet) feet { return 10*all[0](1) + all[1](1) }

func main() {
	// The method of an embedded interface panics.
	made := makers[0]([]reflect.StructField{{Name: "Sizer", Type: reflect.TypeFor[Sizer](), Anonymous: true}})
	all := []Sizer{Small{}, reflect.Zero(made).Interface().(Sizer)}
	check("StructOf", size(all, 0) == 1 && size(all, 1) == -1)
	limit = 9
	check("linkname", settings.Limit() == 9)
	double := relabel(func(m meters) meters { return 2 * m })
	check("assembly", apply([]func(feet) feet{func(f feet) feet { return f }, double}) == 12)
	os.Stdout.WriteString("ok\n")
}
