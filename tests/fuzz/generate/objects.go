// Programs that pass pointers to small objects around in every way that the whole-program analyses follow: through
// fields, results, closures, interfaces and variables, some of them on rare branches only. Each program has types and
// signatures of its own, so that few functions can be the target of a call.
//
// A pointer that is wrongly left in a frame shows when the frame is reused, since each round ends by walking what is
// still reachable. No pointer is ever nil.

package generate

import (
	"strings"

	"fuzz/outline"
)

const objectDeclarations = `type ǂnode struct {
	value int
	left, right *ǂnode
	pad [%d]int
}

type ǂpair struct{ first, second *ǂnode }

type ǂvisitor interface{ visit(*ǂnode, int) *ǂnode }

type ǂaction func(*ǂnode, int) *ǂnode

var (
	ǂkept = &ǂnode{value: 1}
	ǂlist []*ǂnode
	ǂtable = map[int]*ǂnode{}
	ǂboxed any
	ǂsteady, ǂchanged = 3, 4
	ǂlater ǂaction = func(p *ǂnode, _ int) *ǂnode { return p }
	ǂvisiting ǂvisitor = ǂempty{}
)

type ǂempty struct{}

func (ǂempty) visit(p *ǂnode, _ int) *ǂnode { return p }

func ǂmake(value int) *ǂnode { return &ǂnode{value: value} }

func ǂor(p, q *ǂnode) *ǂnode { return either(p != nil, p, q) }

func ǂwalk(p *ǂnode, depth int) {
	if p != nil && depth > 0 {
		emit(uint64(p.value))
		ǂwalk(p.left, depth-1)
		ǂwalk(p.right, depth-1)
	}
}

`

const objectRounds = `func ǂrun() {
	for n := range 6 {
		step("round", func() {
			p := ǂmake(n)
			result := %s(p, ǂmake(7), n, %s, %s)
			deepen(6)
			stress(n)
			for _, each := range append(ǂlist, p, result, ǂkept, ǂtable[0], ǂtable[1], as[*ǂnode](ǂboxed), as[ǂpair](ǂboxed).second) {
				ǂwalk(each, 3)
			}
			ǂwalk(ǂvisiting.visit(ǂlater(ǂmake(0), n), n), 3)
		})
	}
}
`

// Objects gives the declarations of a program that is all about where objects live.
func Objects(seed uint64) *outline.Node {
	o := &objects{generator: newGenerator(seed)}
	var text strings.Builder
	text.WriteString(sprintf(objectDeclarations, pick(o.generator, []int{0, 0, 1, 6, 40})))
	for range 1 + o.IntN(3) {
		name, receiver := o.name(Prefix+"type"), o.oneOf("", "*")
		text.WriteString(sprintf("type %s struct{ held *ǂnode }\n\nfunc (r %s%[1]s) visit(p *ǂnode, n int) *ǂnode %[3]s\n\n",
			name, receiver, o.leaf("p", "r.held")))
		o.visitors = append(o.visitors, strings.Replace(receiver, "*", "&", 1)+name)
	}
	for range 3 + o.IntN(4) {
		name := o.name(Prefix + "f")
		o.pointers, o.calls = []string{"p", "q"}, 3
		text.WriteString(sprintf("%sfunc %s(p, q *ǂnode, n int, v ǂvisitor, f ǂaction) (r *ǂnode) {\nr = p\n%s}\n\n",
			o.oneOf("", "", "//go:noinline\n"), name, o.ending(1+o.IntN(6))))
		o.callees = append(o.callees, name)
	}
	o.pointers, o.calls = []string{"p"}, 0
	text.WriteString(sprintf(objectRounds, o.callees[len(o.callees)-1], o.newVisitor(), o.newAction()))
	return outline.Parse(text.String())
}

type objects struct {
	*generator
	visitors, callees []string
	// The variables in scope that point at nodes, and how many more calls the function may make.
	pointers []string
	calls    int
}

// leaf gives the body of a function that is called through a value, and so calls nothing.
func (o *objects) leaf(pointers ...string) string {
	defer func(pointers []string, calls int) { o.pointers, o.calls = pointers, calls }(o.pointers, o.calls)
	o.pointers, o.calls = pointers, 0
	return "{\n" + o.ending(o.IntN(3)) + "}"
}

func (o *objects) ending(count int) string {
	code := join(make([]int, count), "", func(int) string { return o.statement() })
	return code + sprintf("return %s\n", o.pointer())
}

func (o *objects) block() string {
	defer func(pointers []string) { o.pointers, o.nesting = pointers, o.nesting-1 }(o.pointers)
	o.nesting++
	return join(make([]int, 1+o.IntN(3)), "", func(int) string { return o.statement() })
}

func (o *objects) variable() string { return pick(o.generator, o.pointers) }

func (o *objects) pointer() string {
	return o.choose(
		form{8, o.variable},
		form{2, func() string { return sprintf("ǂor(%s.%s, %s)", o.variable(), o.oneOf("left", "right"), o.variable()) }},
		form{2, func() string { return sprintf("&ǂnode{value: %d, left: %s}", o.IntN(99), o.variable()) }},
		form{1, func() string { return sprintf("ǂmake(%s.value + n)", o.variable()) }},
		form{1, func() string { return sprintf("either(%s, %s, %s)", o.test(), o.variable(), o.variable()) }},
		form{1, func() string {
			return sprintf("ǂpair{%s, %s}.%s", o.variable(), o.variable(), o.oneOf("first", "second"))
		}},
		form{1, func() string { return sprintf("[]*ǂnode{%s, %s}[n&1]", o.variable(), o.variable()) }},
		form{1, func() string { return sprintf("any(%s).(*ǂnode)", o.variable()) }},
		form{1, func() string { return "ǂkept" }},
	)
}

func (o *objects) test() string {
	return o.oneOf("n&1 == 0", "n == 4", "n > ǂsteady", "n < ǂchanged", o.variable()+".value&3 == 0", o.variable()+" == "+o.variable())
}

func (o *objects) newVisitor() string {
	return sprintf("%s{%s}", pick(o.generator, o.visitors), o.variable())
}

func (o *objects) newAction() string {
	if o.nesting > 2 || o.percent(25) {
		return sprintf("(%s).visit", o.newVisitor())
	}
	defer func() { o.nesting-- }()
	o.nesting++
	return "func(x *ǂnode, n int) *ǂnode " + o.leaf("x", o.variable(), o.variable())
}

// call is a statement's only operation, so the order of its effects is defined.
func (o *objects) call() string {
	if o.calls == 0 {
		return ""
	}
	o.calls--
	if len(o.callees) == 0 || o.percent(45) {
		target := o.oneOf("v.visit", "v.visit", "f", "f", "ǂlater", "ǂvisiting.visit", "ǂvisitor("+o.newVisitor()+").visit")
		return sprintf("%s(%s, n)", target, o.pointer())
	}
	return sprintf("%s(%s, %s, %s, %s, %s)", pick(o.generator, o.callees), o.pointer(), o.pointer(), o.oneOf("n", "n+1", "2"),
		o.oneOf("v", o.newVisitor()), o.oneOf("f", o.newAction()))
}

func (o *objects) declare(format string, args ...any) string {
	name := o.name("p")
	o.pointers = append(o.pointers[:len(o.pointers):len(o.pointers)], name)
	return strings.ReplaceAll(sprintf(format, args...), "$", name) + "_ = " + name + "\n"
}

func (o *objects) statement() string {
	nested, dynamic := max(0, 2-o.nesting), min(o.calls, 1)
	line := func(format string, args ...any) string { return optional(sprintf(format+"\n", args...)) }
	return o.choose(
		form{4, func() string { return o.declare("$ := %s\n", o.oneOf(o.pointer(), "new(ǂnode)", "ǂmake(n)")) }},
		form{2, func() string { return o.declare("$copy := *%s\n$ := &$copy\n", o.variable()) }},
		form{1, func() string { return o.declare("$all := make([]ǂnode, 2+n&3)\n$ := &$all[n&1]\n") }},
		form{8 * dynamic, func() string { return o.declare("$ := %s\n", o.call()) }},
		form{3, func() string { return line("%s = %s", o.variable(), o.pointer()) }},
		form{4, func() string { return line("%s.%s = %s", o.variable(), o.oneOf("left", "right"), o.pointer()) }},
		form{4, func() string { return line("%s.value += %s.value + 1", o.variable(), o.variable()) }},
		form{1, func() string { return line("*%s = *%s", o.variable(), o.variable()) }},
		form{1, func() string { return line("swap(&%s, &%s)", o.variable(), o.variable()) }},
		form{3, func() string { return line("ǂwalk(%s, 2)", o.pointer()) }},
		form{1, func() string { return line("%s", o.oneOf("stress(n)", "deepen(3)", "ǂchanged++")) }},
		form{3, func() string { return line("if %s {\n%s\n}", o.test(), o.keep()) }},
		form{2 * nested, func() string { return line("if %s {\n%s} else {\n%s}", o.test(), o.block(), o.block()) }},
		form{2 * nested, func() string {
			return line("for n := range %s {\n_ = n\n%s}", o.oneOf("2", "n&3", "count(2)"), o.block())
		}},
		form{nested, func() string { return line("%sfunc() {\n%s}()", o.oneOf("", "defer "), o.block()) }},
		form{nested * dynamic, func() string { return line("apart(func() {\n%s})", o.block()) }},
		form{dynamic, func() string {
			return line("if it, ok := v.(%s); ok {\n%s = it.held\n}", strings.Replace(pick(o.generator, o.visitors), "&", "*", 1), o.variable())
		}},
		form{dynamic, func() string {
			return line("if %s {\n%s\n}", o.test(), o.oneOf("v = "+o.newVisitor(), "f = "+o.newAction()))
		}},
	)
}

// keep lets a pointer outlive every frame.
func (o *objects) keep() string {
	forms := []string{"ǂkept = %s", "ǂlist = append(ǂlist[:min(len(ǂlist), 9)], %s)", "ǂtable[n&1] = %s", "ǂboxed = %s", "ǂboxed = ǂpair{second: %s}"}
	if o.calls > 0 && o.percent(25) {
		return o.oneOf("ǂlater = "+o.oneOf("f", o.newAction()), "ǂvisiting = "+o.oneOf("v", o.newVisitor()))
	}
	return sprintf(pick(o.generator, forms), o.pointer())
}
