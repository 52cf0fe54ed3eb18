// Small loops without calls, over slices and pointers that may overlap. These are what gets unrolled, freed of checks
// and vectorized. The support function `sweep` runs each on many lengths and overlaps, and hides the text of a panic,
// so a statement here may have several indices that are out of range.

package generate

import (
	"slices"
	"strings"

	"fuzz/outline"
)

// Kernels gives the declarations of a program that has nothing but kernels.
func Kernels(seed uint64) *outline.Node {
	declarations, sweeps := newGenerator(seed).kernels(20)
	return outline.Parse(sprintf("%sfunc %s() {\n%s}\n", declarations, Entry, sweeps))
}

func (g *generator) kernels(count int) (declarations, sweeps string) {
	for range count {
		declaration, sweep := g.kernel()
		declarations, sweeps = declarations+declaration, sweeps+sweep
	}
	return declarations, sweeps
}

// A kernel has the slices d and s, the pointer p, the value k and the holder h of one type, and the slice t of another.
type kernel struct {
	*generator
	main, other *typ
	// The accumulators, and what the loop's header or body has declared.
	sums, locals []variable
	// How likely an operand is to be something other than an element at the counter, in percent.
	oddity int
	// The counter does not start at 0, so an index below it need not panic at once.
	looksBack bool
}

// kernel gives a declaration, and the statement that runs it.
func (g *generator) kernel() (declaration, run string) {
	numbers := slices.Concat(basicInts, floatTypes, floatTypes, []*typ{byteType, byteType})
	k := &kernel{generator: g, main: pick(g, numbers), oddity: pick(g, []int{0, 10, 10, 40})}
	k.other = pick(g, append(numbers, k.main, k.main, k.main, k.main, k.main))
	k.sums = []variable{{name: "a", typ: k.main}, {name: "b", typ: pick(g, numbers)}}
	name := g.name(Prefix + "kernel")
	declaration = sprintf("func %s(d, s []%s, t []%s, p *%[2]s, h *holder[%[2]s], n int, k %[2]s) uint64 {\n", name, k.main.name, k.other.name) +
		sprintf("a, b, last := k, %s(1), -1\n", k.sums[1].typ.name) + optional(k.preamble()) + k.loop() +
		"return mix(mix(sumNumber(a), sumNumber(b)), uint64(last))\n}\n\n"
	run = sprintf("step(%q, func() { sweep(%d, %s) })\n", strings.TrimPrefix(name, Prefix), g.Uint32(), name)
	return optional(declaration), optional(run)
}

func (k *kernel) preamble() string {
	return k.oneOf("", "", "", "s, t = s[:len(d)], t[:len(d)]\n", "if n > len(d) || n > len(s) {\nreturn 0\n}\n",
		"_ = d[n-1]\n", "n = min(len(d), len(s), len(t)) - 1\n", "s = d\n", "d = h.items\n")
}

func (k *kernel) loop() string {
	header, end := "", "}\n"
	switch k.IntN(14) {
	case 0, 1, 2, 3:
		header = "for i := range " + k.oneOf("d", "d", "s", "n", "h.items", "len(d) - 1", "min(len(d), len(s))") + " {"
	case 4, 5:
		first := k.oneOf("0", "1", "2", "2", "n & 3", "n&3 - 1")
		k.looksBack = first != "0"
		header = sprintf("for i := %s; %s; %s {", first,
			k.oneOf("i < n", "i <= n", "i < len(d)", "i+1 < len(d)", "i < len(d)-2", "i < len(h.items)", "i < h.count", "i < n && i < len(s)"),
			k.oneOf("i++", "i++", "i++", "i++", "i += 2", "i += 3"))
	case 6:
		k.looksBack = true
		header = sprintf("for i := %s; %s; i-- {", k.oneOf("n", "n - 1", "len(d) - 1", "len(d) - 2"), k.oneOf("i >= 0", "i > 0"))
	case 7, 8:
		header = "for i, e := range " + k.oneOf("d", "s", "s", "s[1:]") + " {\n_ = e"
		k.locals = append(k.locals, variable{name: "e", typ: k.main})
	case 9:
		header = sprintf("for i := range %s {", k.oneOf("2", "3", "4", "8", "16", "33", "64"))
	case 10:
		header, end = k.oneOf(
			"for row := range 3 {\nfor j := range n / 3 {\ni := row*(n/3) + j",
			"for ; len(d) >= 4 && len(s) >= 4; d, s = d[4:], s[3:] {\nfor i := range 4 {",
			"for j := range n & 7 {\nfor i := j; i < n; i++ {",
		), "}\n}\n"
	case 11, 12:
		return k.group()
	default:
		return sprintf("{\ni := n & 3\n_ = i\n%s}\n", k.statements(3+k.IntN(5), false))
	}
	if k.percent(20) {
		return header + "\n_ = i\n" + join(make([]int, 1+k.IntN(2)), "", func(int) string { return optional(k.search()) }) + end
	}
	return header + "\n_ = i\n" + k.statements(pick(k.generator, []int{1, 1, 1, 2, 2, 3}), true) + end
}

// group repeats one statement for neighbouring elements, without a loop, sometimes with another in between.
func (k *kernel) group() string {
	count := pick(k.generator, []int{4, 4, 5, 8, 16})
	target := k.target()
	operand := func() string { return k.oneOf("s[i]", "s[i]", "d[i]", "d[i+1]", "s[i+1]", "k", target.typ.name+"(i)") }
	operator := func() string { return k.oneOf("+", "-", "*") }
	statement := k.assign(target)
	if target.typ == k.main && k.percent(70) {
		statement = sprintf("%s = %s(%[2]s(%s %s %s) %s %s)\n", target.name, k.main.name, operand(), operator(), operand(), operator(), operand())
	}
	order := k.Perm(count)
	if k.percent(70) {
		slices.Sort(order)
	}
	return sprintf("_, _, _ = d[%d], s[%[1]d], t[%[1]d]\n", count) + join(order, "", func(lane int) string {
		code := statement
		if k.percent(4) {
			code += k.statement(false)
		}
		return optional(sprintf("{\ni := %d\n_ = i\n%s}\n", lane, code))
	})
}

// search leaves the loop on a condition that seldom holds.
func (k *kernel) search() string {
	rare := func() string {
		t := k.source().typ
		return k.oneOf(
			sprintf("%s == %s", k.value(t, k.IntN(2)), k.oneOf(k.constant(t), k.value(t, 0))),
			sprintf("%s == k", k.value(k.main, 0)), "d[i] != s[i]", "i >= len(s)", "i > n-3", k.condition())
	}
	condition := k.oneOf(rare(), rare(), "("+rare()+") || ("+rare()+")", "("+k.condition()+") && ("+rare()+")")
	return sprintf("if %s {\nlast = i\n%s\n}\n", condition, k.oneOf("break", "return uint64(last)"))
}

func (k *kernel) statements(count int, inLoop bool) string {
	defer func(locals []variable) { k.locals = locals }(k.locals)
	return join(make([]int, count), "", func(int) string { return optional(k.statement(inLoop)) })
}

func (k *kernel) statement(inLoop bool) string {
	return k.choose(
		form{10, func() string { target := k.target(); return k.assign(target) }},
		form{5, func() string { return k.assign(pick(k.generator, k.sums)) }},
		form{2, func() string {
			sum := pick(k.generator, k.sums)
			if k.percent(50) {
				return sprintf("%s = %s(%[1]s, %[3]s)\n", sum.name, k.oneOf("min", "max"), k.value(sum.typ, 1))
			}
			return sprintf("if v := %s; v %s %s {\n%[3]s = v\n%s}\n", k.value(sum.typ, 1), k.relation(), sum.name, k.oneOf("", "", "last = i\n"))
		}},
		form{3, func() string {
			code := sprintf("if %s {\n%s}", k.condition(), k.statements(1, inLoop))
			if k.percent(50) {
				code += optional(sprintf(" else {\n%s}", k.statements(1, inLoop)))
			}
			return code + "\n"
		}},
		form{2, func() string {
			// Computed in a wider type, clamped, and narrowed again.
			target := k.target()
			wide := k.convertibleTo(target.typ)
			limit := k.constant(wide)
			return sprintf("{\nv := %s\nif v %s %s {\nv = %s\n}\n%s = %s(v)\n}\n",
				k.value(wide, 2), k.relation(), limit, k.oneOf(limit, limit, "-v"), target.name, target.typ.name)
		}},
		form{1, func() string {
			return sprintf("if %s {\n%s\n}\n", k.condition(), k.oneOf("last++", "b++", "h.count--", "last = i"))
		}},
		form{1, func() string {
			return sprintf("d[i], %s = %[1]s, d[i]\n", k.oneOf("s[i]", "d[len(d)-1-i]", "d[i+1]", "a", "*p"))
		}},
		form{1, func() string {
			if !inLoop {
				return ""
			}
			return sprintf("if %s {\nlast = i\n%s\n}\n", k.condition(), k.oneOf("break", "continue", "return uint64(last)"))
		}},
	)
}

func (k *kernel) assign(target variable) string {
	operator := k.oneOf("=", "=", "=", "+=", "+=", "-=")
	if target.typ.kind == intKind && k.percent(25) {
		operator = k.oneOf("^=", "|=", "&=", "*=")
	}
	return sprintf("%s %s %s\n", target.name, operator, k.value(target.typ, k.IntN(3)))
}

func (k *kernel) index() string {
	if !k.percent(k.oddity + 10) {
		return "i"
	}
	if k.looksBack && k.percent(50) {
		return k.oneOf("i-1", "i-1", "i-2")
	}
	return k.oneOf("i+1", "i+1", "i+1", "i+2", "i+8", "0", "n-1", "n-1-i", "i/2", "2*i", "i&7", "i*(n&3)")
}

func (k *kernel) target() variable {
	switch {
	case k.percent(k.oddity):
		return variable{name: k.oneOf("*p", "*p", "h.total", "h.items["+k.index()+"]", "s["+k.index()+"]"), typ: k.main}
	case k.percent(15):
		return variable{name: "t[" + k.index() + "]", typ: k.other}
	}
	return variable{name: "d[" + k.index() + "]", typ: k.main}
}

func (k *kernel) source() variable {
	switch {
	case k.percent(k.oddity):
		return pick(k.generator, append(slices.Clip(k.sums),
			variable{name: "*p", typ: k.main}, variable{name: "*p", typ: k.main}, variable{name: "h.total", typ: k.main},
			variable{name: "h.items[i]", typ: k.main}, variable{name: "i", typ: intType}))
	case k.percent(15):
		return variable{name: "k", typ: k.main}
	case len(k.locals) > 0 && k.percent(50):
		return pick(k.generator, k.locals)
	case k.percent(25):
		return variable{name: "t[" + k.index() + "]", typ: k.other}
	}
	return variable{name: k.oneOf("s", "s", "d") + "[" + k.index() + "]", typ: k.main}
}

// convertibleTo avoids converting a float to an integer, which has no defined result out of range.
func (k *kernel) convertibleTo(t *typ) *typ {
	if t.kind == floatKind && k.percent(70) {
		return pick(k.generator, floatTypes)
	}
	return pick(k.generator, basicInts)
}

func (k *kernel) condition() string {
	if k.percent(10) {
		return k.oneOf("n&1 == 0", "k > 1", "len(s) > len(t)")
	}
	t := k.source().typ
	compare := func() string {
		return sprintf("%s %s %s", k.value(t, k.IntN(2)), k.relation(), k.oneOf(k.constant(t), k.value(t, 0)))
	}
	if k.percent(25) {
		return sprintf("%s %s %s", compare(), k.oneOf("&&", "||"), compare())
	}
	return compare()
}

func (k *kernel) value(t *typ, depth int) string {
	if depth == 0 {
		source := k.source()
		if source.typ.kind == floatKind && t.kind == intKind {
			source.name = "i"
		}
		return outline.Mark(zero(t), sprintf("%s(%s)", t.name, source.name))
	}
	x := func() string { return k.value(t, k.IntN(depth)) }
	y := func() string { return k.oneOf(x(), x(), k.constant(t)) }
	integers := 0
	if t.kind == intKind {
		integers = 1
	}
	// The conversion forbids a fused multiply-add.
	return outline.Mark(zero(t), t.name+"("+k.choose(
		form{8, func() string { return sprintf("%s %s %s", x(), k.oneOf("+", "-", "*"), y()) }},
		form{2, func() string { return sprintf("%s(%s, %s)", k.oneOf("min", "max"), x(), y()) }},
		form{1, func() string { return "-" + x() }},
		form{3, func() string { return k.value(k.convertibleTo(t), depth) }},
		form{1 - integers, func() string { return sprintf("%s / %s", x(), x()) }},
		form{4 * integers, func() string { return sprintf("%s %s %s", x(), k.oneOf("&", "|", "^", "&^"), y()) }},
		form{4 * integers, func() string {
			count := k.oneOf("1", "2", "7", "8", sprintf("%d", k.IntN(t.bits+1)), "(n & 63)", "uint(n)")
			return sprintf("%s %s %s", k.value(t, depth-1), k.oneOf("<<", ">>", ">>"), count)
		}},
		form{2 * integers, func() string { return sprintf("%s %s %s", x(), k.oneOf("/", "%"), k.divisor(t)) }},
	)+")")
}
