// Blocks, and the statements that assign, branch and call.

package generate

import (
	"slices"
	"strings"
)

const (
	maxNesting = 5
	// Slices and maps grow only while they are shorter than this.
	maxLength = 24
)

func (g *generator) scoped(write func() string) string {
	variables, closures, indexings := g.variables, g.closures, g.indexings
	g.nesting++
	code := write()
	g.nesting--
	g.variables, g.closures, g.indexings = variables, closures, indexings
	return code
}

func (g *generator) block(size int) string {
	return g.scoped(func() string { return g.statements(1 + g.IntN(size)) })
}

// statements ends by observing most of what it has declared.
func (g *generator) statements(count int) string {
	first, code := len(g.variables), ""
	for range count {
		code += optional(g.statement())
	}
	return optional(code + g.observe(filter(g.variables[first:], func(variable) bool { return g.percent(80) })))
}

func (g *generator) observe(variables []variable) string {
	return join(variables, "", func(v variable) string {
		if v.typ.weight > 1 && !g.afford(v.typ.weight/4) {
			return ""
		}
		return optional(sprintf("emit(%s)\n", v.typ.sum(v.name)))
	})
}

// bring puts a new variable in scope.
func (g *generator) bring(t *typ) string {
	v := variable{name: g.name("v"), typ: t}
	g.variables = append(slices.Clip(g.variables), v)
	return v.name
}

func (g *generator) define(t *typ, value string) string {
	return sprintf("var %s %s = %s\n_ = %[1]s\n", g.bring(t), t.name, value)
}

// begin starts a statement, or a part of one whose order is defined.
func (g *generator) begin() {
	g.risk = noRisk
	if g.percent(70) {
		g.risk = anyRisk
	}
}

func (g *generator) test() string {
	g.begin()
	return g.expression(boolType, 2)
}

func (g *generator) statement() string {
	g.begin()
	g.body.cost += 3 * g.repeats
	nested := max(maxNesting-g.nesting, 0)
	return g.choose(
		form{14, func() string { t := g.someType(); return g.define(t, g.operand(t, 3)) }},
		form{16, g.assignment},
		form{10, g.update},
		form{3, g.exchange},
		form{6, g.sliceStatement},
		form{4, g.mapStatement},
		form{10, g.call},
		form{4, g.dynamicCall},
		form{3, func() string { t := g.someInt(); return sprintf("emit(%s)\n", t.sum(g.expression(t, 3))) }},
		form{2, func() string { return g.observe([]variable{pick(g, append(slices.Clip(g.variables), constantTrue))}) }},
		form{3, func() string { return sprintf("stress(%d)\n", g.IntN(3)) }},
		form{4, g.jump},
		form{3 * nested, g.ifStatement},
		form{nested, g.guardedIndexing},
		form{nested, g.switchStatement},
		form{nested, g.typeSwitch},
		form{5 * nested, g.loop},
		form{2 * nested, g.closureStatement},
		form{nested, g.deferStatement},
	)
}

// Something to observe where no variable is in scope.
var constantTrue = variable{name: "true", typ: boolType}

func (g *generator) assignment() string {
	t := g.someType()
	place := g.place(t, true)
	if place == "" {
		return ""
	}
	if t.isLinked() && g.percent(50) {
		if target := g.place(t, true); target != "" {
			return sprintf("%s.%s = &%s\n", place, nextField, target)
		}
	}
	return sprintf("%s = %s\n", place, g.operand(t, 3))
}

func (g *generator) update() string {
	t := g.someInt()
	place := g.place(t, true)
	switch {
	case place == "":
		return ""
	case g.percent(15):
		return place + g.oneOf("++\n", "--\n")
	case g.percent(12):
		return sprintf("%s %s %s\n", place, g.oneOf("<<=", ">>="), g.shiftCount(t, 1))
	}
	return sprintf("%s %s %s\n", place, g.oneOf("+=", "+=", "-=", "*=", "^=", "|=", "&="), g.operand(t, 2))
}

func (g *generator) exchange() string {
	g.risk = noRisk
	t := g.someType()
	a, b := g.place(t, true), g.place(t, true)
	switch {
	case a == "" || b == "":
		return ""
	case g.percent(30):
		return sprintf("swap(&%s, &%s)\n", a, b)
	case g.percent(50):
		return sprintf("%s, %s = %[2]s, %[1]s\n", a, b)
	}
	return sprintf("%s, %s = %s, %[1]s\n", a, b, g.expression(t, 2))
}

func (g *generator) sliceStatement() string {
	t := g.someOfKind(sliceKind)
	v, ok := g.variableWhere(func(v variable) bool { return v.typ == t })
	if !ok {
		return g.define(t, g.fresh(t, 2))
	}
	return g.choose(
		form{4, func() string {
			target, _ := g.variableWhere(func(v variable) bool { return v.typ == t })
			added := g.oneOf(g.operand(t.elem, 1), g.certain(t.elem)+", "+g.certain(t.elem), g.certain(t)+"...")
			return sprintf("if len(%s) < %d {\n%s = clip(append(%[1]s%[4]s, %s))\n}\n",
				v.name, maxLength, target.name, g.oneOf("", "", sprintf("[:len(%s)/2]", v.name)), added)
		}},
		form{3, func() string { return sprintf("emit(uint64(copy(%s, %s)))\n", g.expression(t, 1), g.expression(t, 1)) }},
		form{2, func() string {
			return sprintf("if len(%s) > 1 {\n%s\n}\n", v.name, sprintf(g.oneOf(
				"copy(%s[1:], %[1]s)", "copy(%s, %[1]s[1:])", "%s = %[1]s[1:]", "%s = %[1]s[:len(%[1]s)-1]", "clear(%s[1:])"), v.name))
		}},
		form{3, g.byteShuffle},
	)
}

// byteShuffle reads or writes neighbouring bytes as one number, in an order that may or may not be a machine's.
func (g *generator) byteShuffle() string {
	v, ok := g.variableWhere(func(v variable) bool { return v.typ == g.bytesType })
	if !ok {
		return ""
	}
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}[:2<<g.IntN(3)]
	if g.percent(40) {
		slices.Reverse(order)
	}
	if g.percent(20) {
		order[g.IntN(len(order))] = g.IntN(len(order))
	}
	var loads, stores []string
	base := g.IntN(2)
	for i, place := range order {
		loads = append(loads, sprintf("uint64(%s[%d])<<%d", v.name, base+i, 8*place))
		stores = append(stores, optional(sprintf("%s[%d] = uint8(word >> %d)\n", v.name, base+i, 8*place)))
	}
	if g.percent(50) {
		return sprintf("if len(%s) >= %d {\nemit(%s)\n}\n", v.name, base+len(order), strings.Join(loads, " | "))
	}
	// A slice that is too short keeps the bytes written before the panic.
	return sprintf("if word := uint64(%s); len(%s) >= %d {\n_ = word\n%s}\n",
		g.expression(g.someInt(), 1), v.name, base+len(order)-g.IntN(5)/4, strings.Join(stores, ""))
}

func (g *generator) mapStatement() string {
	t := g.someOfKind(mapKind)
	if t == nil {
		return ""
	}
	v, ok := g.variableWhere(func(v variable) bool { return v.typ == t })
	if !ok {
		return g.define(t, g.fresh(t, 2))
	}
	key := g.certain(t.key)
	switch g.IntN(8) {
	case 0:
		return sprintf("delete(%s, %s)\n", v.name, key)
	case 1, 2:
		return g.scoped(func() string {
			return sprintf("if %s, ok := %s[%s]; ok {\n_ = %[1]s\n%[4]s}\n", g.bring(t.elem), v.name, key, g.statements(1))
		})
	}
	operator := "="
	if t.elem.kind == intKind {
		operator = g.oneOf("=", "+=", "^=")
	}
	return sprintf("if len(%s) < %d {\n%[1]s[%[3]s] %s %s\n}\n", v.name, maxLength, key, operator, g.certain(t.elem))
}

func (g *generator) call() string {
	f := pick(g, filter(g.functions, func(f *function) bool { return !f.isPure && !g.body.isLeaf }))
	if len(g.closures) > 0 && !g.body.isLeaf && g.percent(60) {
		f = pick(g, g.closures)
	}
	if f == nil || !g.afford(f.cost) {
		return ""
	}
	return g.callOf(f)
}

func (g *generator) callOf(f *function) string {
	typeArg, instance := g.someInt(), ""
	if f.typeParam != nil {
		instance = "[" + typeArg.name + "]"
	}
	actual := func(v variable) *typ {
		if v.typ == f.typeParam {
			return typeArg
		}
		return v.typ
	}
	call := sprintf("%s%s(%s)\n", f.name, instance, join(f.params, ", ", func(v variable) string { return g.operand(actual(v), 1) }))
	if len(f.results) == 0 {
		return call
	}
	names := join(f.results, ", ", func(v variable) string { return g.bring(actual(v)) })
	return sprintf("%s := %s%s_ = %[1]s\n", names, call, strings.Repeat("_, ", len(f.results)-1))
}

func (g *generator) dynamicCall() string {
	if g.body.isLeaf || !g.afford(leafBudget/3) {
		return ""
	}
	g.risk = noRisk
	argument := g.operand(intType, 1)
	if g.percent(50) {
		return g.define(intType, sprintf("%s(%s)", g.expression(funcType, 1), argument))
	}
	receiver := g.expression(cellType, 1)
	if place := g.place(pick(g, g.defined), true); place != "" && g.percent(40) {
		receiver = place
	}
	return sprintf(g.oneOf("%s.Put(%s)\n", "%s.Put(%s)\n", "id(%s.Put)(%s)\n", "defer %s.Put(%s)\n"), receiver, argument)
}

func (g *generator) returnStatement() string {
	g.begin()
	if g.percent(15) {
		return "return\n"
	}
	return sprintf("return %s\n", join(g.body.results, ", ", func(v variable) string {
		// gc builds a literal in the result itself, and a recovered panic then shows it half made.
		if v.typ.kind == structKind {
			return sprintf("id[%s](%s)", v.typ.name, g.operand(v.typ, 2))
		}
		return g.operand(v.typ, 2)
	}))
}

func (g *generator) jump() string {
	var jump string
	switch target := pick(g, g.body.loops); {
	case target != nil && g.percent(75):
		jump = g.oneOf("break", "continue")
		if target != g.body.loops[len(g.body.loops)-1] || g.percent(20) {
			target.isLabelled = true
			jump += " " + target.label
		}
		jump += "\n"
	case g.percent(25):
		jump = sprintf("panic(%s)\n", g.certain(pick(g, []*typ{intType, stringType})))
	default:
		jump = g.returnStatement()
	}
	return sprintf("if %s {\n%s}\n", g.test(), jump)
}

func (g *generator) ifStatement() string {
	code := sprintf("if %s {\n%s}", g.test(), g.block(2))
	if g.percent(20) {
		code += optional(sprintf(" else if %s {\n%s}", g.test(), g.block(2)))
	}
	if g.percent(40) {
		code += optional(sprintf(" else {\n%s}", g.block(2)))
	}
	return code + "\n"
}

func (g *generator) someSequence() (variable, bool) {
	return g.variableWhere(func(v variable) bool { return v.typ.kind == sliceKind || v.typ.kind == arrayKind })
}

// indexed writes a block that is likely to use the index, and starts by doing so.
func (g *generator) indexed(sequence variable, index string, size int) string {
	return g.scoped(func() string {
		g.indexings = append(slices.Clip(g.indexings), indexing{sequence, index})
		element, t := sprintf("%s[%s%s]", sequence.name, index, g.oneOf("", "", "", g.offset())), sequence.typ.elem
		if g.percent(40) {
			return optional(sprintf("%s = %s\n", element, g.certain(t))) + g.block(size)
		}
		code := optional(g.define(t, element))
		return code + g.observe(g.variables[len(g.variables)-1:]) + g.block(size)
	})
}

// guardedIndexing checks an index before using it, though not always quite enough.
func (g *generator) guardedIndexing() string {
	sequence, ok := g.someSequence()
	if !ok {
		return ""
	}
	index := g.name("i")
	guard := sprintf(g.oneOf(
		"%s >= 0 && %[1]s < len(%s)", "uint(%s) < uint(len(%s))", "%s > 0 && %[1]s+1 < len(%s)", "%s >= 0 && %[1]s <= len(%s)",
		"%s > 1 && %[1]s < len(%s)-2", "%s >= 0 && %[1]s+2 <= len(%s)", "uint8(%s) < uint8(len(%s)&127)",
	), index, sequence.name)
	value := g.expression(intType, 1) + g.oneOf("", "%8", "&7")
	return sprintf("if %s := %s; %s {\n%s}\n", index, value, guard, g.indexed(sequence, index, 2))
}

func (g *generator) switchStatement() string {
	t, mask := g.someInt(), g.oneOf("", "&7", "%16")
	label := func() string {
		if mask == "" {
			return g.intConstant(t)
		}
		return sprintf("%d", g.IntN(12))
	}
	if g.percent(25) {
		t, mask, label = stringType, "", g.stringConstant
	}
	code := sprintf("switch %s%s {\n", g.expression(t, 2), mask)
	seen := map[string]bool{}
	for range pick(g, []int{1, 2, 3, 9}) {
		labels := filter([]string{label(), label()}[:1+g.IntN(2)], func(label string) bool {
			defer func() { seen[label] = true }()
			return !seen[label]
		})
		if len(labels) > 0 {
			ending := optional(g.oneOf("", "", "", "fallthrough\n"))
			code += optional(sprintf("case %s:\n%s%s", strings.Join(labels, ", "), g.shallowBlock(), ending))
		}
	}
	return code + sprintf("default:\n%s}\n", g.block(1))
}

// shallowBlock keeps a statement with many branches small.
func (g *generator) shallowBlock() string {
	defer func(nesting int) { g.nesting = nesting }(g.nesting)
	g.nesting = maxNesting
	return g.block(1)
}

func (g *generator) typeSwitch() string {
	if !slices.Contains(g.composites, anyType) {
		return ""
	}
	name := g.name("v")
	code := sprintf("switch %s := %s.(type) {\n", name, g.expression(anyType, 2))
	for _, i := range g.Perm(len(g.boxed))[:min(len(g.boxed), 1+g.IntN(7))] {
		code += optional(g.scoped(func() string {
			held := []variable{{name: name, typ: g.boxed[i]}}
			g.variables = slices.Concat(g.variables, held)
			return sprintf("case %s:\n%s%s", g.boxed[i].name, g.observe(held), g.shallowBlock())
		}))
	}
	return code + optional(g.oneOf("case cell:\nemit(1)\n", "case getter, nil:\nemit(2)\n")) + sprintf("default:\n_ = %s\n}\n", name)
}

func (g *generator) closureStatement() string {
	f := &function{}
	if g.percent(25) {
		literal := g.literal(f, 3)
		g.body.cost += f.cost * g.repeats
		return sprintf(g.oneOf("apart(%s)\n", "%s()\n"), literal)
	}
	f.name, f.params, f.results = g.name("closure"), g.newVariables("a", g.IntN(3)), g.newVariables("r", g.IntN(3))
	code := sprintf("%s := %s\n_ = %[1]s\n", f.name, g.literal(f, 1+g.IntN(3)))
	g.closures = append(slices.Clip(g.closures), f)
	g.body.cost += f.cost * g.repeats
	g.begin()
	return code + optional(g.callOf(f))
}

func (g *generator) deferStatement() string {
	if g.percent(25) {
		t := g.someInt()
		return sprintf("defer emit(%s)\n", t.sum(g.expression(t, 1)))
	}
	f := &function{params: g.newVariables("a", g.IntN(2))}
	literal := g.literal(f, 2)
	if g.percent(50) {
		literal = strings.Replace(literal, "{\n", "{\n"+optional("note(recover())\n"), 1)
	}
	g.body.cost += f.cost * g.repeats
	return sprintf("defer %s(%s)\n", literal, join(f.params, ", ", func(v variable) string { return g.operand(v.typ, 1) }))
}
