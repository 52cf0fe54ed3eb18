// Programs that are large in one dimension each.

package main

import (
	"fmt"
	"strings"
)

// A shape writes a function `subject(x uint64) uint64` of size n, and gives what that returns for input.
type shape struct {
	name  string
	size  int
	write func(p *program, n int) uint64
}

const input = 12345

var shapes = []shape{
	{"statements", 100_000, statements},
	{"calls", 100_000, calls},
	{"ifs", 10_000, ifs},
	{"else-ifs", 10_000, elseIfs},
	{"early-returns", 10_000, earlyReturns},
	{"loops", 10_000, loops},
	{"nested-loops", 200, nestedLoops},
	{"switch", 10_000, integerSwitch},
	{"string-switch", 10_000, stringSwitch},
	{"or-chain", 10_000, orChain},
	{"sum-chain", 10_000, sumChain},
	{"live-locals", 10_000, liveLocals},
	{"allocations", 10_000, allocations},
	{"global-literal", 1_000_000, globalLiteral},
	{"local-literal", 1_000_000, localLiteral},
	{"map-literal", 20_000, mapLiteral},
	{"nested-closures", 200, nestedClosures},
	{"functions", 20_000, functions},
}

type program struct{ strings.Builder }

func (p *program) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *program) begin() { p.line("func subject(x uint64) uint64 {") }

func (p *program) end() { p.line("return x\n}") }

// source gives the text of a program that prints want. The compiler cannot know its input.
func (s shape) source(n int) (text string, want uint64) {
	var p program
	p.line("package main\nvar input uint64 = %d\nfunc main() { println(subject(input)) }", input)
	p.line("//go:noinline\nfunc step(x, by uint64) uint64 { return x*31 + by }")
	want = s.write(&p, n)
	return p.String(), want
}

func step(x uint64, by int) uint64 { return x*31 + uint64(by) }

func statements(p *program, n int) uint64 {
	x, cells := uint64(input), [64]uint64{}
	p.line("var cells [64]uint64")
	p.begin()
	for i := range n / 2 {
		p.line("x = x*31 + cells[%d]\ncells[%d] ^= x >> 7", i%64, i*7%64)
		x = x*31 + cells[i%64]
		cells[i*7%64] ^= x >> 7
	}
	p.end()
	return x
}

func calls(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("x = step(x, %d)", i)
		x = step(x, i)
	}
	p.end()
	return x
}

func ifs(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("if x>>%d&3 != 0 { x = %s }", i%13, []string{"x*31 + 1", "step(x, 1)"}[i%2])
		if x>>(i%13)&3 != 0 {
			x = step(x, 1)
		}
	}
	p.end()
	return x
}

func elseIfs(p *program, n int) uint64 {
	p.begin()
	p.line("x %%= %d", n)
	for i := range n {
		fmt.Fprintf(p, "if x < %d {\nx = step(x, %d)\n} else ", i+1, i)
	}
	p.line("{}")
	p.end()
	return step(input%uint64(n), input%n)
}

func earlyReturns(p *program, n int) uint64 {
	p.line("var table = make([]uint64, %d)", n)
	p.begin()
	p.line("s := table")
	for i := range n {
		p.line("if x = step(x, s[%d]); x == %d { return %d }", i, i, i)
	}
	p.end()
	x := uint64(input)
	for range n {
		x = step(x, 0)
	}
	return x
}

func loops(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("for i := range x & 3 { x = x*31 + i + %d }", i)
		for j := range x & 3 {
			x = step(x, i) + j
		}
	}
	p.end()
	return x
}

func nestedLoops(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("for range input & 1 { x = x*31 + %d", i)
		x = step(x, i)
	}
	p.line("%s", strings.Repeat("}", n))
	p.end()
	return x
}

func integerSwitch(p *program, n int) uint64 {
	p.begin()
	p.line("switch x %% %d * 11 {", n)
	for i := range n {
		p.line("case %d: x = step(x, %d)", i*11, i)
	}
	p.line("}")
	p.end()
	return step(input, input%n)
}

func stringSwitch(p *program, n int) uint64 {
	p.line("var key = \"key%d\"", n/3)
	p.begin()
	p.line("switch key {")
	for i := range n {
		p.line("case \"key%d\": x = step(x, %d)", i, i)
	}
	p.line("}")
	p.end()
	return step(input, n/3)
}

func orChain(p *program, n int) uint64 {
	p.begin()
	p.line("found :=")
	for i := range n {
		p.line("x == %d ||", input+(n-1-i)*1000)
	}
	p.line("false\nif found { x++ }")
	p.end()
	return input + 1
}

func sumChain(p *program, n int) uint64 {
	var sum uint64
	p.begin()
	p.line("x =")
	for i := range n {
		p.line("(x ^ %d) +", i)
		sum += input ^ uint64(i)
	}
	p.line("0")
	p.end()
	return sum
}

func liveLocals(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("v%d := step(x, %d)", i, i)
	}
	for i := range n {
		p.line("x = x*7 + v%d", i)
		x = x*7 + step(input, i)
	}
	p.end()
	return x
}

func allocations(p *program, n int) uint64 {
	x := uint64(input)
	p.line("type node struct { value uint64; next *node }\nvar head *node")
	p.begin()
	for i := range n {
		p.line("head = &node{%d, head}", i)
		x = step(x, n-1-i)
	}
	p.line("for at := head; at != nil; at = at.next { x = step(x, at.value) }")
	p.end()
	return x
}

func literal(p *program, n int) uint64 {
	x := uint64(input)
	p.line("var table = []uint32{")
	for i := range n {
		p.line("%d,", i*7%1000)
		x = step(x, i*7%1000)
	}
	p.line("}")
	return x
}

const sumTable = "for _, v := range table { x = step(x, uint64(v)) }"

func globalLiteral(p *program, n int) uint64 {
	want := literal(p, n)
	p.begin()
	p.line(sumTable)
	p.end()
	return want
}

func localLiteral(p *program, n int) uint64 {
	p.begin()
	want := literal(p, n)
	p.line(sumTable)
	p.end()
	return want
}

func mapLiteral(p *program, n int) uint64 {
	p.line("type entry struct { id uint64; tags []string }\nvar table = map[string]*entry{")
	for i := range n {
		p.line("\"key%d\": {%d, []string{\"tag%d\"}},", i, i, i)
	}
	p.line("}")
	p.begin()
	p.line("x += table[\"key%d\"].id + uint64(len(table))", n/3)
	p.end()
	return uint64(input + n/3 + n)
}

func nestedClosures(p *program, n int) uint64 {
	x := uint64(input)
	p.begin()
	for i := range n {
		p.line("func() { x = x*31 + %d", i)
		x = step(x, i)
	}
	p.line("%s", strings.Repeat("}()\n", n))
	p.end()
	return x
}

func functions(p *program, n int) uint64 {
	x := uint64(input)
	for i := range n {
		p.line("func f%d(x uint64) uint64 { return f%d(x*31 + %d) }", i, i+1, i)
		x = step(x, i)
	}
	p.line("func f%d(x uint64) uint64 { return x }", n)
	p.line("func subject(x uint64) uint64 { return f0(x) }")
	return x
}
