// Variables and their parts.

package generate

import "strconv"

// variableWhere favours the variables declared last.
func (g *generator) variableWhere(keep func(variable) bool) (variable, bool) {
	found := filter(g.variables, keep)
	if len(found) == 0 {
		return variable{}, false
	}
	return found[max(g.IntN(len(found)), g.IntN(len(found)))], true
}

// place gives a variable of type t, or such a part of one. It gives "" if there is none.
func (g *generator) place(t *typ, addressable bool) string {
	if near := pick(g, g.indexings); near.index != "" && near.sequence.typ.elem.reaches(t) && g.percent(70) && g.mayPanic() {
		return g.descend(sprintf("%s[%s%s]", near.sequence.name, near.index, g.offset()), near.sequence.typ.elem, t, addressable)
	}
	v, ok := g.variableWhere(func(v variable) bool { return v.typ.reaches(t) && !(addressable && v.isFixed) })
	if !ok {
		return ""
	}
	return g.descend(v.name, v.typ, t, addressable)
}

func (g *generator) descend(path string, from, to *typ, addressable bool) string {
	for from != to {
		next := from.elem
		switch from.kind {
		case structKind:
			f := pick(g, filter(from.fields, func(f field) bool { return f.typ.reaches(to) }))
			path, next = path+"."+f.name, f.typ
		case arrayKind:
			path = sprintf("%s[%s]", path, g.arrayIndex(from.length))
		case pointerKind:
			if g.percent(80) && g.mayDereference() {
				path = sprintf("(*%s)", path)
			} else {
				path = sprintf("(*safe(%s))", path)
			}
		case sliceKind:
			if g.percent(50) && g.mayPanic() {
				path = sprintf("%s[%s]", path, g.smallIndex())
			} else {
				path = sprintf("(*slot(%s, %s))", path, g.index(intType))
			}
		case mapKind:
			if addressable || !from.key.isScalar() {
				return ""
			}
			path = sprintf("%s[%s]", path, g.index(from.key))
		}
		from = next
	}
	return path
}

func (t *typ) isScalar() bool { return t.kind <= stringKind }

// index gives a variable or a constant. Anything deeper would let places nest without end.
func (g *generator) index(t *typ) string {
	if v, ok := g.variableWhere(func(v variable) bool { return v.typ == t }); ok && g.percent(75) {
		return v.name
	}
	if v, ok := g.variableWhere(func(v variable) bool { return v.typ.kind == intKind }); ok && t.kind == intKind && g.percent(70) {
		return sprintf("%s(%s)", t.name, v.name)
	}
	return g.fresh(t, 0)
}

func (g *generator) arrayIndex(length int) string {
	switch {
	case g.percent(45):
		return strconv.Itoa(g.IntN(length))
	case g.percent(12) && g.mayPanic():
		// Now and then just too wide.
		return sprintf("%s%s%d", g.index(g.someInt()), g.oneOf("&", "%"), min(length+g.IntN(2), 127))
	}
	return sprintf("uint(%s)%%%d", g.index(g.someInt()), length)
}

// smallIndex gives an index that most slices and strings have.
func (g *generator) smallIndex() string {
	switch index := g.index(g.someInt()); g.IntN(12) {
	case 0:
		return index
	case 1:
		return index + "%3"
	default:
		return index + g.oneOf("&1", "&1", "&2", "&3")
	}
}
