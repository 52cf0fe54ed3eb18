// Loops. The body cannot assign to a counter, and a loop whose bounds are arbitrary also counts its turns.

package generate

import "slices"

// About how often a loop's body runs.
const turns = 8

type loop struct {
	label      string
	isLabelled bool
}

func (g *generator) loop() string {
	if g.repeats > turns*turns || !g.afford(turns*10) {
		return ""
	}
	return g.choose(
		form{5, g.countedLoop},
		form{6, g.indexLoop},
		form{4, g.rangeLoop},
		form{3, g.iteratorLoop},
		form{4, g.keepingLoop},
		form{1, g.listLoop},
		form{1, g.gotoLoop},
	)
}

// repeat writes a for statement whose header declares the variables.
func (g *generator) repeat(header string, declared []variable, write func() string) string {
	this := &loop{label: g.name("loop")}
	g.body.loops = append(g.body.loops, this)
	g.repeats *= turns
	code := g.scoped(func() string {
		g.variables = slices.Concat(g.variables, declared)
		return join(declared, "", func(v variable) string { return sprintf("_ = %s\n", v.name) }) + write()
	})
	g.repeats /= turns
	g.body.loops = g.body.loops[:len(g.body.loops)-1]
	code = sprintf("for %s {\n%s}\n", header, code)
	if this.isLabelled {
		return this.label + ":\n" + code
	}
	return code
}

func (g *generator) counter(t *typ) variable { return variable{g.name("i"), t, true} }

func (g *generator) loopBody() string { return g.block(3) }

// countedLoop has any bounds and step, so its counter may wrap around.
func (g *generator) countedLoop() string {
	t := g.someInt()
	i, left := g.counter(t), g.name("left")
	start, limit := g.operand(t, 1), g.oneOf(g.intConstant(t), g.certain(t), g.index(t))
	relation, advance := g.oneOf("<", "<", "<=", "!="), g.oneOf("++", "++", " += 2", " += 3", " += 100", " *= 3", " += "+g.index(t))
	if g.percent(40) {
		relation, advance = g.oneOf(">", ">=", "!="), g.oneOf("--", "--", " -= 2", " -= 7", " >>= 1", " /= 3")
	}
	if g.percent(35) {
		start = sprintf("id[%s](%s) %s %d", t.name, limit, map[bool]string{true: "+", false: "-"}[relation[0] == '>'], g.IntN(9))
		g.risk = noRisk
	}
	header := sprintf("%s := %s(%s); %[1]s %[4]s %s; %[1]s%[6]s", i.name, t.name, start, relation, limit, advance)
	return sprintf("%s := %d\n", left, turns+4) + g.repeat(header, []variable{i}, func() string {
		return sprintf("if %s--; %[1]s < 0 {\nbreak\n}\n", left) + g.observe([]variable{i}) + g.loopBody()
	})
}

func (g *generator) indexLoop() string {
	sequence, ok := g.someSequence()
	if !ok || !g.afford(sequence.typ.length*10) {
		return ""
	}
	i := g.counter(intType)
	header := sprintf(g.oneOf(
		"%s := range %s", "%s := range len(%s)", "%s := 0; %[1]s < len(%s); %[1]s++", "%s := 1; %[1]s < len(%s)-1; %[1]s++",
		"%s := 0; %[1]s+1 < len(%s); %[1]s += 2", "%s := 2; %[1]s <= len(%s)-3; %[1]s++", "%s := 0; %[1]s <= len(%s); %[1]s += 3",
		"%s := len(%s) - 1; %[1]s >= 0; %[1]s--", "%s := len(%s) - 2; %[1]s > 0; %[1]s -= 2", "%s := len(%s) / 2; %[1]s > 0; %[1]s /= 2",
		"%s, n := 0, len(%s); %[1]s < n; %[1]s++",
	), i.name, sequence.name)
	defer func(repeats int) { g.repeats = repeats }(g.repeats)
	g.repeats *= 1 + sequence.typ.length/turns
	return g.repeat(header, []variable{i}, func() string { return g.indexed(sequence, i.name, 2) })
}

func (g *generator) rangeLoop() string {
	i, element := g.counter(intType), variable{name: g.name("e")}
	var over string
	switch t := g.someType(); {
	case t.kind == intKind && t != g.body.typeParam:
		i.typ = t
		return g.repeat(sprintf("%s := range %s %% %d", i.name, g.expression(t, 1), turns+1), []variable{i}, g.loopBody)
	case t.kind == stringKind:
		over, element.typ = g.expression(t, 1), basicInts[4]
	case t.kind == sliceKind || t.kind == arrayKind && t.length <= 2*turns:
		over, element.typ = g.expression(t, 1), t.elem
	default:
		return ""
	}
	declared := []variable{i, element}
	return g.repeat(sprintf("%s, %s := range %s", i.name, element.name, over), declared, func() string {
		return g.loopBody() + g.observe(declared)
	})
}

func (g *generator) iteratorLoop() string {
	i := g.counter(intType)
	if g.percent(40) {
		return g.repeat(sprintf("%s := range count(%s & 7)", i.name, g.expression(intType, 1)), []variable{i}, g.loopBody)
	}
	t := g.someOfKind(sliceKind)
	element := variable{name: g.name("e"), typ: t.elem}
	over := sprintf(g.oneOf("each(%s)", "each(%s)", "odd(each(%s))"), g.expression(t, 1))
	return g.repeat(sprintf("%s, %s := range %s", i.name, element.name, over), []variable{i, element}, g.loopBody)
}

// keepingLoop lets a variable of each turn outlive that turn, and reads it afterwards.
func (g *generator) keepingLoop() string {
	t := g.typeWithin(maxBoxedWeight)
	kept := g.name("kept")
	// How to declare the store, to keep the variable `%[3]s` of type `%[2]s` in it, and to visit each `p` kept.
	way := pick(g, [][3]string{
		{"var %[1]s []*%[2]s", "%[1]s = append(%[1]s, &%[3]s)", "for _, p := range %[1]s {"},
		{"var %[1]s [3]*%[2]s", "%[1]s[0], %[1]s[1], %[1]s[2] = &%[3]s, %[1]s[0], %[1]s[1]", "for _, p := range %[1]s {\np = safe(p)"},
		{"var %[1]s, %[1]sLast *%[2]s", "%[1]s, %[1]sLast = %[1]sLast, &%[3]s", "if p := %[1]s; p != nil {"},
		{"%[1]s := new(new(new(%[2]s)))", "if digest&1 == 0 {\n**%[1]s = &%[3]s\n}", "if p := **%[1]s; p != nil {"},
		{"var %[1]s stack[*%[2]s]", "%[1]s.push(&%[3]s)", "for p, ok := %[1]s.pop(); ok; p, ok = %[1]s.pop() {"},
		{"var %[1]s []func() *%[2]s", "%[1]s = append(%[1]s, func() *%[2]s { return &%[3]s })", "for _, f := range %[1]s {\np := f()"},
		{"var %[1]s any", "if %[1]s == nil {\n%[1]s = &%[3]s\n}", "if p, ok := %[1]s.(*%[2]s); ok {"},
		{"%[1]s := map[bool]*%[2]s{}", "%[1]s[digest&1 == 0] = &%[3]s", "if p := %[1]s[true]; p != nil {"},
	})
	i, name := g.counter(intType), ""
	code := g.repeat(sprintf("%s := range %d", i.name, 2+g.IntN(4)), []variable{i}, func() string {
		g.begin()
		code := g.define(t, g.expression(t, 2))
		name = g.variables[len(g.variables)-1].name
		return code + sprintf(way[1], kept, t.name, name) + "\n" + g.loopBody()
	})
	before, after := sprintf(way[0], kept, t.name), sprintf(way[2], kept, t.name)
	return sprintf("%s\n%s%s%s\nemit(%s)\n}\n", before, code, optional(sprintf("stress(%d)\n", g.IntN(3))), after, t.sum("(*p)"))
}

// listLoop follows a list, which may be a ring.
func (g *generator) listLoop() string {
	t := pick(g, filter(g.defined, (*typ).isLinked))
	if t == nil {
		return ""
	}
	head := g.place(t, true)
	if head == "" {
		return ""
	}
	node := g.name("node")
	header := sprintf("%s, n := &%s, 0; %[1]s != nil && n < 5; %[1]s, n = %[1]s.%[3]s, n+1", node, head, nextField)
	declared := []variable{{name: "(*" + node + ")", typ: t}}
	return g.repeat(header, declared, func() string { return g.observe(declared) + g.loopBody() })
}

// gotoLoop can be entered in its middle, so it is no natural loop.
func (g *generator) gotoLoop() string {
	left, top, middle := g.name("left"), g.name("top"), g.name("middle")
	enters := g.test()
	g.repeats *= 3
	first, second := g.block(2), g.block(2)
	g.repeats /= 3
	return sprintf("{\n%s := 3\nif %s {\ngoto %s\n}\n%s:\n{\n%s}\n%[3]s:\n{\n%[6]s}\nif %[1]s--; %[1]s > 0 {\ngoto %[4]s\n}\n}\n",
		left, enters, middle, top, first, second)
}
