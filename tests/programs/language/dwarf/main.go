// flags: -gcflags=language/dwarf/plain=-N

// The program reads what it tells debuggers about inlined calls and variables.
package main

import (
	"debug/dwarf"
	"debug/elf"
	"os"

	"language/dwarf/plain"
)

func inner(n int) int  { return plain.Sum([]int{n}) }
func middle(n int) int { return inner(n + 1) }

//go:noinline
func outer(n int) int { return middle(n * 2) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func referred(data *dwarf.Data, entry *dwarf.Entry, attr dwarf.Attr) string {
	reader := data.Reader()
	reader.Seek(entry.Val(attr).(dwarf.Offset))
	return must(reader.Next()).Val(dwarf.AttrName).(string)
}

func describe(data *dwarf.Data, name string) {
	println(name)
	reader, inside := data.Reader(), false
	for entry := must(reader.Next()); entry != nil; entry = must(reader.Next()) {
		switch {
		case entry.Tag == dwarf.TagSubprogram || entry.Tag == dwarf.TagCompileUnit:
			inside = entry.Val(dwarf.AttrName) == name
		case entry.Tag == dwarf.TagConstant && entry.Val(dwarf.AttrName) == name:
			println(" ", referred(data, entry, dwarf.AttrType), entry.Val(dwarf.AttrConstValue).(int64))
		case !inside:
		case entry.Tag == dwarf.TagInlinedSubroutine:
			println("  inlined", referred(data, entry, dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrCallLine).(int64))
		case entry.Val(dwarf.AttrLocation) != nil:
			println(" ", entry.Tag.String(), entry.Val(dwarf.AttrName).(string), referred(data, entry, dwarf.AttrType))
		}
	}
}

func main() {
	println(outer(1))
	data := must(must(elf.Open(os.Args[0])).DWARF())
	describe(data, "main.outer")
	describe(data, "language/dwarf/plain.Sum")
	describe(data, "language/dwarf/plain.Limit")
}
