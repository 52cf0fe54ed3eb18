// Expressions of any type. None is a constant unless it is called an operand, so no folding of them can overflow.

package generate

import (
	"slices"
	"strings"

	"fuzz/outline"
)

func zero(t *typ) string {
	if t.kind == intKind {
		return sprintf("id[%s](0)", t.name)
	}
	return sprintf("(*new(%s))", t.name)
}

func (g *generator) expression(t *typ, depth int) string {
	if depth <= 0 {
		return outline.Mark(zero(t), g.leaf(t))
	}
	return outline.Mark(zero(t), g.choose(
		form{5, func() string { return g.leaf(t) }},
		form{4, func() string { return g.place(t, false) }},
		form{14, func() string { return g.operation(t, depth) }},
		form{3, func() string { return g.pureCall(t, depth) }},
		form{1, func() string {
			return sprintf("either[%s](%s, %s, %s)", t.name, g.expression(boolType, depth-1), g.operand(t, depth-1), g.operand(t, depth-1))
		}},
		form{1, func() string {
			return sprintf("%s[%s](%s)", g.oneOf("id", "opaque", "opaque", "leak"), t.name, g.operand(t, depth-1))
		}},
		form{1, func() string {
			if !slices.Contains(g.boxed, t) || !slices.Contains(g.composites, anyType) {
				return ""
			}
			if g.percent(20) && g.mayPanic() {
				return sprintf("%s.(%s)", g.expression(anyType, depth-1), t.name)
			}
			return sprintf("as[%s](%s)", t.name, g.expression(anyType, depth-1))
		}},
	))
}

// operand gives an expression or an untyped constant.
func (g *generator) operand(t *typ, depth int) string {
	if constant := g.constant(t); constant != "" && g.percent(35) {
		return constant
	}
	return g.expression(t, depth)
}

// certain gives a small expression that cannot panic.
func (g *generator) certain(t *typ) string {
	defer func(risk risk) { g.risk = risk }(g.risk)
	g.risk = noRisk
	return g.expression(t, 1)
}

func (g *generator) constant(t *typ) string {
	switch t.kind {
	case intKind:
		return g.intConstant(t)
	case floatKind:
		return g.floatConstant()
	case complexKind:
		return sprintf("complex(%s, %s)", g.floatConstant(), g.floatConstant())
	case boolKind:
		return g.oneOf("true", "false")
	case stringKind:
		return g.stringConstant()
	}
	return ""
}

var stringConstants = []string{
	`""`, `"a"`, `"ab"`, `"abc"`, `"abcd"`, `"abcdefg"`, `"abcdefgh"`, `"héllo, 世界"`, `"\xff\x00z\xc3"`, `"the quick brown fox"`,
}

func (g *generator) stringConstant() string { return pick(g, stringConstants) }

// leaf gives a variable, or a part of one, if there is any.
func (g *generator) leaf(t *typ) string {
	if v, ok := g.variableWhere(func(v variable) bool { return v.typ == t }); ok && g.percent(80) {
		return v.name
	}
	if v, ok := g.variableWhere(func(v variable) bool { return v.typ.kind == intKind }); ok && g.percent(60) {
		switch t.kind {
		case intKind, floatKind:
			return sprintf("%s(%s)", t.name, v.name)
		case boolKind:
			return sprintf("(%s%%3 == 1)", v.name)
		}
	}
	if t.isScalar() && g.percent(20) {
		return g.fresh(t, 0)
	}
	defer func(risk risk) { g.risk = risk }(g.risk)
	g.risk = noRisk
	if place := g.place(t, false); place != "" && g.percent(80) {
		return place
	}
	return g.fresh(t, 0)
}

func (g *generator) pureCall(t *typ, depth int) string {
	f := pick(g, filter(g.functions, func(f *function) bool { return f.isPure && f.results[0].typ == t }))
	if f == nil || !g.afford(f.cost+10) {
		return ""
	}
	return sprintf("%s(%s)", f.name, join(f.params, ", ", func(v variable) string { return g.operand(v.typ, depth-1) }))
}

func (g *generator) operation(t *typ, depth int) string {
	switch t.kind {
	case intKind:
		return g.arithmetic(t, depth)
	case floatKind:
		return g.floating(t, depth)
	case complexKind:
		if g.percent(40) {
			return sprintf("complex(%s, %s)", g.expression(floatTypes[1], depth-1), g.operand(floatTypes[1], depth-1))
		}
		return sprintf("(%s %s %s)", g.expression(t, depth-1), g.oneOf("+", "-"), g.operand(t, depth-1))
	case boolKind:
		return g.condition(depth)
	case stringKind:
		return g.stringOperation(depth)
	case sliceKind:
		return g.sliceOperation(t, depth)
	case pointerKind:
		if place := g.place(t.elem, true); place != "" && g.percent(70) {
			return "(&" + place + ")"
		}
		if t.elem.isLinked() && g.percent(50) {
			return sprintf("safe(%s).%s", g.expression(t, depth-1), nextField)
		}
	case arrayKind:
		if slice := g.sliceType(t.elem); slice != nil && t.length < 6 && g.percent(20) && g.mayPanic() {
			return sprintf("%s(%s)", t.name, g.expression(slice, depth-1))
		}
	}
	return g.fresh(t, depth)
}

// sliceType gives nil if the program has no slices of elem.
func (g *generator) sliceType(elem *typ) *typ {
	return pick(g, filter(g.composites, func(t *typ) bool { return t.kind == sliceKind && t.elem == elem }))
}

func (g *generator) stringOperation(depth int) string {
	x := func() string { return g.expression(stringType, depth-1) }
	return g.choose(
		form{3, func() string {
			return sprintf("short(%s + %s%s)", x(), g.operand(stringType, depth-1), g.oneOf("", ` + "-"`))
		}},
		form{2, func() string { return sprintf("string(%s)", g.expression(g.bytesType, depth-1)) }},
		form{1, func() string { return sprintf("string(rune(%s))", g.expression(g.someInt(), depth-1)) }},
		form{1, func() string { return sprintf("short(string([]rune(%s)))", x()) }},
		form{1, func() string { return sprintf("%s(%s, %s)", g.oneOf("min", "max"), x(), x()) }},
		form{1, func() string {
			if !g.mayPanic() {
				return ""
			}
			return sprintf("%s[%s]", x(), g.bounds(2))
		}},
	)
}

func (g *generator) sliceOperation(t *typ, depth int) string {
	x := func() string { return g.expression(t, depth-1) }
	return g.choose(
		form{3, func() string { return g.fresh(t, depth) }},
		form{2, func() string { return sprintf("window(%s, %s, %s)", x(), g.operand(intType, 0), g.operand(intType, 0)) }},
		form{2, func() string {
			if !g.mayPanic() {
				return ""
			}
			return sprintf("%s[%s]", x(), g.bounds(3))
		}},
		form{4, func() string {
			array := pick(g, filter(g.composites, func(a *typ) bool { return a.kind == arrayKind && a.elem == t.elem }))
			if array == nil {
				return ""
			}
			if place := g.place(array, true); place != "" {
				high := min(array.length, 20)
				return sprintf("%s[%d:%d:%[3]d]", place, g.IntN(high/2+1), high)
			}
			return ""
		}},
		form{2, func() string {
			if t != g.bytesType {
				return ""
			}
			return sprintf("clip([]uint8(%s))", g.expression(stringType, depth-1))
		}},
	)
}

// bounds gives at most so many indices for a slice expression.
func (g *generator) bounds(most int) string {
	low, high := sprintf("%s&1", g.certain(intType)), g.smallIndex()
	switch g.IntN(most + 1) {
	case 0:
		return high + ":"
	case 1:
		return ":" + high
	case 2:
		return low + ":" + high
	}
	return sprintf("%s:%s:%s&3+3", low, high, g.certain(intType))
}

// fresh gives a new value.
func (g *generator) fresh(t *typ, depth int) string {
	element := func(t *typ) string { return g.operand(t, depth-1) }
	elements := func(count int) string {
		// Nested literals multiply.
		count = min(count, max(1, 24/t.elem.weight))
		return join(make([]int, count), "", func(int) string { return optional(element(t.elem) + ", ") })
	}
	switch t.kind {
	case arrayKind:
		return sprintf("(%s{%s})", t.name, elements(min(t.length, 1+g.IntN(6))))
	case structKind:
		return sprintf("(%s{%s})", t.name, join(t.fields, "", func(f field) string {
			if g.percent(15) && f.typ.kind < pointerKind {
				return ""
			}
			return optional(sprintf("%s: %s, ", f.name, element(f.typ)))
		}))
	case pointerKind:
		switch {
		case g.percent(4):
			return sprintf("id[%s](nil)", t.name)
		case t.elem.kind == structKind && g.percent(60):
			return "(&" + strings.TrimPrefix(g.fresh(t.elem, depth), "(")
		}
		return sprintf("new(%s)", g.expression(t.elem, depth-1))
	case sliceKind:
		switch {
		case g.percent(3):
			return sprintf("id[%s](nil)", t.name)
		case g.percent(15):
			return sprintf("make(%s, %d, %d)", t.name, 4+g.IntN(6), 9+g.IntN(4))
		case depth > 0 && g.percent(15):
			return sprintf("make(%s, %s&7+2)", t.name, g.expression(intType, 0))
		}
		return sprintf("(%s{%s})", t.name, elements(3+g.IntN(7)))
	case mapKind:
		if g.percent(4) {
			return sprintf("id[%s](nil)", t.name)
		}
		// One entry only: which of two equal keys wins is not defined.
		return sprintf("(%s{%s})", t.name, optional(g.expression(t.key, depth-1)+": "+element(t.elem)))
	case funcKind:
		if g.nesting >= maxNesting || g.body.isLeaf && g.percent(70) {
			return sprintf("id(%s[int])", g.oneOf("id", "opaque"))
		}
		return sprintf("id(%s)", g.funcValue())
	case anyKind:
		return sprintf("any(%s)", g.expression(pick(g, g.boxed), depth-1))
	case cellKind:
		// A nil pointer would panic with one text in a method's wrapper, and another once the call is direct.
		held := pick(g, g.defined)
		if place := g.place(held, true); place != "" && g.percent(60) {
			return sprintf("cell(&%s)", place)
		}
		return sprintf("cell(new(%s))", held.name)
	}
	return sprintf("%s[%s](%s)", g.oneOf("id", "opaque"), t.name, g.constant(t))
}
