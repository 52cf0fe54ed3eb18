// Variables that the linker lays out, and the descriptors of their types.
package main

import (
	"embed"
	"fmt"
	"io/fs"
	"reflect"
	"runtime"
)

//go:embed assets
var assets embed.FS

//go:embed assets/a.txt
var text string

//go:embed assets/deep/b.txt
var raw []byte

type point struct {
	X, Y int `unit:"m"`
}

func (p point) String() string { return fmt.Sprint("(", p.X, p.Y, ")") }

type names map[struct{ a, b string }][20]int

func later() int { return 9 }

var (
	grid    = [3]point{1: {1, 2}}
	corner  = &grid[1].Y
	partly  = []*point{{1, later()}, {later(), 2}}
	boxed   = []any{1.5, complex64(2i), "s", point{3, 4}, &grid[1], []byte("hi"), struct{}{}, [1]*int{}}
	printer = fmt.Stringer(point{5, 6})
	funcs   = []func(point) string{point.String, func(point) string { return "literal" }}
	copied  = grid
	empty   = []int{}
	sparse  [200]struct {
		n int
		p *int
	}
)

func main() {
	fs.WalkDir(assets, ".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := assets.ReadFile(path)
		fmt.Printf("%s %q %v\n", path, data, err)
		return nil
	})
	raw[0] = 'N'
	fmt.Printf("%q %q\n", text, raw)

	*corner = 7
	fmt.Println(grid, copied, partly, boxed, printer, funcs[0](grid[0]), funcs[1](grid[0]), empty != nil)

	sparse[199].p = new(later())
	onHeap := new(any(sparse))
	runtime.GC()
	fmt.Println(*sparse[199].p, *onHeap == any(sparse))

	ty := reflect.TypeFor[point]()
	fmt.Println(ty.PkgPath(), ty.Field(1).Tag, reflect.PointerTo(ty).Method(0).Type)
	fmt.Println(reflect.SliceOf(reflect.PointerTo(ty)) == reflect.TypeOf(partly))

	m := names{}
	for i := range 20 {
		m[struct{ a, b string }{"k", fmt.Sprint(i)}] = [20]int{i}
	}
	named := reflect.ValueOf(m)
	plain := named.Convert(reflect.MapOf(named.Type().Key(), named.Type().Elem()))
	fmt.Println(plain.MapIndex(reflect.ValueOf(struct{ a, b string }{"k", "13"})).Index(0))
}
