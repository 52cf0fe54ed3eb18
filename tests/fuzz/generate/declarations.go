// Package-level declarations, and the functions and function literals in them.

package generate

import (
	"slices"
	"strings"
)

const (
	functionBudget = 30_000
	leafBudget     = 300
)

type function struct {
	name            string
	params, results []variable
	typeParam       *typ
	// A pure function has one result and no effect, and does not panic.
	isPure bool
	cost   int
}

func (g *generator) declarations() string {
	var out strings.Builder
	for _, t := range g.defined {
		out.WriteString(optional(typeDeclaration(t)))
	}
	for _, t := range g.composites {
		out.WriteString(g.summerDeclaration(t))
	}
	var globals []variable
	for range 2 + g.IntN(3) {
		v := variable{name: g.name(Prefix + "g"), typ: g.someType()}
		out.WriteString(optional(sprintf("var %s %s = %s\n\n", v.name, v.typ.name, g.operand(v.typ, 0))))
		globals = append(globals, v)
	}
	g.variables = globals
	for range 3 + g.IntN(4) {
		out.WriteString(g.pureFunction())
	}
	for _, t := range g.defined {
		out.WriteString(g.methods(t))
	}
	for _, size := range []int{1, 1, 2, 3, 3, 4, 6, 8} {
		out.WriteString(g.effectfulFunction(size))
	}
	kernels, sweeps := g.kernels(4)
	out.WriteString(kernels + g.entry(sweeps))
	return out.String()
}

func typeDeclaration(t *typ) string {
	if t.kind == intKind {
		return sprintf("type %s %s\n\n", t.name, t.elem.name)
	}
	fields := join(t.fields, "", func(f field) string {
		if f.isEmbedded {
			return optional(f.name + "\n")
		}
		return optional(sprintf("%s %s\n", f.name, f.typ.name))
	})
	if t.isLinked() {
		fields += optional(sprintf("%s *%s\n", nextField, t.name))
	}
	// The last field keeps the size above zero, where pointers need not be distinct, however the others are shrunk.
	return sprintf("type %s struct {\n%s_ bool\n}\n\n", t.name, fields)
}

func (g *generator) newVariables(stem string, count int) []variable {
	variables := make([]variable, count)
	for i := range variables {
		variables[i] = variable{name: g.name(stem), typ: g.someType()}
	}
	return variables
}

func parameterList(variables []variable) string {
	return join(variables, ", ", func(v variable) string { return v.name + " " + v.typ.name })
}

func (f *function) signature() string {
	return sprintf("(%s) (%s)", parameterList(f.params), parameterList(f.results))
}

// inBody writes the code of f, and sets its cost.
func (g *generator) inBody(f *function, inner body, write func() string) string {
	outer, repeats, risk := g.body, g.repeats, g.risk
	inner.results = f.results
	g.body, g.repeats, g.risk = &inner, 1, noRisk
	code := g.scoped(func() string {
		g.variables = slices.Concat(g.variables, f.params)
		return write()
	})
	f.cost = inner.cost + 1
	g.body, g.repeats, g.risk = outer, repeats, risk
	return code
}

// effects writes the statements of a function, from its first deferred call to its last return.
func (g *generator) effects(size int) string {
	code := ""
	if size > 1 && g.percent(25) {
		code = optional(g.oneOf("defer rescue()\n", "defer func() { note(recover()) }()\n"))
	}
	// Left as nil, a result would soon end the function with a panic.
	for _, result := range g.body.results {
		if g.percent(70) {
			code += optional(sprintf("%s = %s\n", result.name, g.expression(result.typ, 1)))
			g.variables = append(g.variables, result)
		}
	}
	return code + g.scoped(func() string { return g.statements(size) + g.returnStatement() })
}

func (g *generator) pureBody(result *typ) string {
	code := ""
	for range g.IntN(3) {
		code += optional(sprintf("if %s {\nreturn %s\n}\n", g.expression(boolType, 2), g.operand(result, 1)))
	}
	return code + sprintf("return %s\n", g.expression(result, 2))
}

func (g *generator) declare(f *function, code string) string {
	pragma, typeParams := "", ""
	if g.percent(20) {
		pragma = optional("//go:noinline\n")
	}
	if f.typeParam != nil {
		typeParams = "[T integer]"
	}
	g.functions = append(g.functions, f)
	return optional(sprintf("%sfunc %s%s%s {\n%s}\n\n", pragma, f.name, typeParams, f.signature(), code))
}

func (g *generator) pureFunction() string {
	f := &function{name: g.name(Prefix + "pure"), isPure: true, results: g.newVariables("r", 1)}
	f.params = append(g.newVariables("a", g.IntN(3)), variable{name: g.name("a"), typ: f.results[0].typ})
	return g.declare(f, g.inBody(f, body{isLeaf: true, budget: leafBudget}, func() string {
		return g.pureBody(f.results[0].typ)
	}))
}

func (g *generator) effectfulFunction(size int) string {
	f := &function{name: g.name(Prefix + "f")}
	f.params = g.newVariables("a", pick(g, []int{1, 2, 2, 3, 3, 4, 5, 12}))
	f.params = append(f.params, variable{name: g.name("a"), typ: pick(g, g.ints)})
	f.results = g.newVariables("r", pick(g, []int{0, 1, 1, 1, 2, 3}))
	if g.percent(20) {
		f.typeParam = &typ{kind: intKind, name: "T", bits: 7, weight: 1}
		f.params = append(f.params, variable{name: g.name("a"), typ: f.typeParam})
		f.results = append(f.results, variable{name: g.name("r"), typ: f.typeParam})
	}
	inner := body{typeParam: f.typeParam, budget: functionBudget}
	return g.declare(f, g.inBody(f, inner, func() string { return g.effects(size) }))
}

// methods makes a pointer to t a cell.
func (g *generator) methods(t *typ) string {
	if t.kind == structKind && t.fields[0].isEmbedded && g.percent(70) {
		return ""
	}
	leaf := body{isLeaf: true, budget: leafBudget}
	get := &function{params: []variable{{name: "self", typ: t}}}
	getCode := g.inBody(get, leaf, func() string { return g.pureBody(intType) })
	put := &function{params: []variable{{name: "(*self)", typ: t}, {name: "n", typ: intType}}}
	putCode := g.inBody(put, leaf, func() string { return g.block(2) })
	return optional(sprintf("func (self %s) Get() int {\n%s}\n\n", t.name, getCode)) +
		optional(sprintf("func (self *%s) Put(n int) {\n%s}\n\n", t.name, putCode))
}

// literal writes a function literal that the statement being written runs, now or later.
func (g *generator) literal(f *function, size int) string {
	inner := body{typeParam: g.body.typeParam, isLeaf: g.body.isLeaf, budget: (g.body.budget - g.body.cost) / g.repeats / 2}
	return sprintf("func%s {\n%s}", f.signature(), g.inBody(f, inner, func() string { return g.effects(size) }))
}

// funcValue writes a function literal that any code may come to call.
func (g *generator) funcValue() string {
	f := &function{params: []variable{{name: g.name("a"), typ: intType}}, results: []variable{{name: g.name("r"), typ: intType}}}
	inner := body{typeParam: g.body.typeParam, isLeaf: true, budget: leafBudget}
	return sprintf("func%s {\n%s}", f.signature(), g.inBody(f, inner, func() string { return g.effects(1) }))
}

// entry calls each function with several arguments, and prints a line after each call. It starts with code.
func (g *generator) entry(code string) string {
	for _, f := range filter(g.functions, func(f *function) bool { return !f.isPure }) {
		for range 3 {
			code += g.step(strings.TrimPrefix(f.name, Prefix), func() string {
				arguments := ""
				for _, param := range f.params {
					if param.typ != f.typeParam && param.typ.kind > stringKind && g.percent(50) {
						arguments += optional(g.define(param.typ, g.fresh(param.typ, 1)))
					}
				}
				return arguments + optional(g.callOf(f))
			})
		}
	}
	code += g.step("globals", func() string { return g.observe(g.variables) })
	return sprintf("func %s() {\n%s}\n", Entry, code)
}

func (g *generator) step(name string, write func() string) string {
	code := g.inBody(&function{}, body{budget: functionBudget}, func() string {
		first := len(g.variables)
		return write() + g.observe(g.variables[first:])
	})
	return optional(sprintf("step(%q, func() {\n%s})\n", name, code))
}
