// Constants and expressions of the numeric types, and conditions.

package generate

import "strconv"

// intConstant favours the values at which arithmetic changes its behaviour.
func (g *generator) intConstant(t *typ) string {
	var value uint64
	switch g.IntN(10) {
	case 0, 1, 2, 3:
		value = g.Uint64N(11)
	case 4:
		value = -g.Uint64N(9)
	case 5:
		value = 1<<(t.bits-1) + g.Uint64N(5) - 2
	case 6:
		value = 1<<g.IntN(t.bits) + g.Uint64N(3) - 1
	case 7:
		value = -(1 << g.IntN(t.bits))
	case 8:
		value = pick(g, []uint64{10, 100, 127, 128, 255, 256, 1000, 0xffff, 1 << 31, 1<<31 - 1, 1<<32 - 1, 1 << 32})
	default:
		value = g.Uint64() >> g.IntN(64)
	}
	spare := 64 - t.bits
	if t.isSigned {
		return strconv.FormatInt(int64(value)<<spare>>spare, 10)
	}
	return strconv.FormatUint(value<<spare>>spare, 10)
}

func (g *generator) divisor(t *typ) string {
	for {
		if constant := g.intConstant(t); constant != "0" {
			return constant
		}
	}
}

func (g *generator) floatConstant() string {
	return g.oneOf("0", "1", "-1", "2", "0.5", "-2.5", "0.1", "3", "100.75", "1e10", "-3e38", "1e-40", "16777217", "4e9", "9.3e18")
}

func (g *generator) arithmetic(t *typ, depth int) string {
	x := func() string { return g.expression(t, depth-1) }
	y := func() string { return g.operand(t, depth-1) }
	return g.choose(
		form{12, func() string {
			return sprintf("(%s %s %s)", x(), g.oneOf("+", "+", "-", "*", "&", "|", "^", "&^"), y())
		}},
		form{2, func() string { return sprintf("(%s %s %s)", g.intConstant(t), g.oneOf("-", "*", "&^", "+"), x()) }},
		form{2, func() string { return sprintf("(%s(%s))", g.oneOf("-", "^"), x()) }},
		form{4, func() string { return sprintf("(%s %s %s)", x(), g.oneOf("/", "%"), g.divisor(t)) }},
		form{2, func() string {
			if g.percent(25) && g.mayPanic() {
				return sprintf("(%s %s %s)", x(), g.oneOf("/", "%"), x())
			}
			return sprintf("(%s %s (%s | 1))", x(), g.oneOf("/", "%"), x())
		}},
		form{5, func() string { return sprintf("(%s %s %s)", x(), g.oneOf("<<", ">>"), g.shiftCount(t, depth-1)) }},
		form{1, func() string {
			value, by := g.leaf(t), g.IntN(t.bits)
			return sprintf("(%s<<%d %s %s>>%d)", value, by, g.oneOf("|", "^", "+"), value, t.bits-by)
		}},
		form{2, func() string { return sprintf("%s(%s, %s)", g.oneOf("min", "max"), x(), y()) }},
		form{6, func() string { return sprintf("%s(%s)", t.name, g.expression(g.someInt(), depth-1)) }},
		form{1, func() string { return sprintf("%s(%s(%s))", t.name, pick(g, basicInts).name, x()) }},
		form{1, func() string {
			limit := t.bits
			if t.isSigned {
				limit--
			}
			return sprintf("%s(tame(float64(%s), 1<<%d))", t.name, g.expression(pick(g, floatTypes), depth-1), limit)
		}},
		form{4, func() string { return sprintf("%s(%s)", t.name, g.measure(depth-1)) }},
	)
}

func (g *generator) shiftCount(shifted *typ, depth int) string {
	if g.percent(50) {
		return strconv.Itoa(pick(g, []int{0, 1, 2, 3, 8, g.IntN(shifted.bits), shifted.bits - 1, shifted.bits, 32, 64}))
	}
	t := g.someInt()
	count := g.expression(t, depth)
	if g.percent(25) && (t.bits > 7 && !t.isSigned || g.percent(30) && g.mayPanic()) {
		return count
	}
	return sprintf("(%s & %s)", count, g.oneOf("7", "15", "31", "63", "127"))
}

// measure gives some integer that is drawn from a value of another kind.
func (g *generator) measure(depth int) string {
	return g.choose(
		form{3, func() string {
			return sprintf("%s(%s)", g.oneOf("len", "len", "cap"), g.expression(g.someOfKind(sliceKind), depth))
		}},
		form{1, func() string { return sprintf("len(%s)", g.expression(stringType, depth)) }},
		form{1, func() string { return sprintf("sumBool(%s)", g.expression(boolType, depth)) }},
		form{1, func() string {
			if g.percent(30) && g.mayPanic() {
				return sprintf("%s[%s]", g.expression(stringType, depth), g.smallIndex())
			}
			return sprintf("charAt(%s, int(%s))", g.expression(stringType, depth), g.smallIndex())
		}},
		form{1, func() string {
			if t := g.someOfKind(mapKind); t != nil {
				return sprintf("len(%s)", g.expression(t, depth))
			}
			return ""
		}},
		form{2, func() string {
			if g.body.isLeaf || !g.afford(leafBudget/10) {
				return ""
			}
			if g.percent(50) {
				return sprintf("(%s).Get()", g.expression(pick(g, g.defined), depth))
			}
			return sprintf("get(%s)", g.expression(g.someGetter(), depth))
		}},
		form{1, func() string {
			t := g.someOfKind(sliceKind)
			if t.elem.kind != intKind || !g.afford(16) {
				return ""
			}
			return sprintf("fold(%s, func(e %s) int { return int(e) ^ %s })", g.expression(t, depth), t.elem.name, g.certain(intType))
		}},
	)
}

func (g *generator) someGetter() *typ {
	if g.percent(50) {
		return cellType
	}
	return pick(g, g.defined)
}

func (g *generator) floating(t *typ, depth int) string {
	x := func() string { return g.expression(t, depth-1) }
	return g.choose(
		form{4, func() string { return sprintf("(%s %s %s)", x(), g.oneOf("+", "-"), g.operand(t, depth-1)) }},
		// The conversion forbids a fused multiply-add.
		form{3, func() string { return sprintf("%s(%s * %s)", t.name, x(), g.operand(t, depth-1)) }},
		form{2, func() string { return sprintf("%s(%s / %s)", t.name, x(), g.oneOf(x(), "2", "3", "-0.25", "10")) }},
		form{1, func() string { return sprintf("(-(%s))", x()) }},
		form{1, func() string { return sprintf("%s(%s, %s)", g.oneOf("min", "max"), x(), g.operand(t, depth-1)) }},
		form{3, func() string { return sprintf("%s(%s)", t.name, g.expression(g.someInt(), depth-1)) }},
		form{1, func() string { return sprintf("%s(%s)", t.name, g.expression(pick(g, floatTypes), depth-1)) }},
		form{1, func() string {
			return sprintf("%s(%s(%s))", t.name, g.oneOf("real", "imag"), g.expression(complexType, depth-1))
		}},
	)
}

func (g *generator) relation() string { return g.oneOf("<", "<=", ">", ">=", "==", "!=", "<", ">") }

func (g *generator) condition(depth int) string {
	compare := func(t *typ, relation string) string {
		return sprintf("(%s %s %s)", g.expression(t, depth-1), relation, g.operand(t, depth-1))
	}
	return g.choose(
		form{6, func() string { return compare(g.someInt(), g.relation()) }},
		// Related comparisons of the same few variables are what range analysis feeds on.
		form{6, func() string {
			t := g.someInt()
			return sprintf("(%s%s %s %s)", g.leaf(t), g.offset(), g.relation(), g.operand(t, 0))
		}},
		form{2, func() string {
			t := g.someInt()
			value := g.leaf(t)
			return sprintf("(%s %s %s %s %[1]s %[5]s %s)", value, g.relation(), g.operand(t, 0), g.oneOf("&&", "||"), g.relation(), g.operand(t, 0))
		}},
		form{2, func() string { return sprintf("(%s&%d == 0)", g.expression(g.someInt(), depth-1), 1<<g.IntN(4)) }},
		form{2, func() string { return compare(pick(g, append([]*typ{stringType}, floatTypes...)), g.relation()) }},
		form{4, func() string {
			return sprintf("(%s %s %s)", g.expression(boolType, depth-1), g.oneOf("&&", "||"), g.expression(boolType, depth-1))
		}},
		form{1, func() string { return "!" + g.expression(boolType, depth-1) }},
		form{3, func() string {
			switch t := g.someType(); {
			case t.isComparable() || t == anyType && g.mayPanic():
				return compare(t, g.oneOf("==", "!="))
			case t.kind >= pointerKind:
				return sprintf("(%s %s nil)", g.expression(t, depth-1), g.oneOf("==", "!="))
			}
			return ""
		}},
	)
}

func (g *generator) offset() string { return g.oneOf("", "", "", "", "+1", "-1", "+2", "-2") }
