// The types of a program, and the functions that reduce their values to a number.

package generate

import "slices"

type kind int

const (
	intKind kind = iota
	floatKind
	complexKind
	boolKind
	stringKind
	arrayKind
	structKind
	pointerKind
	sliceKind
	mapKind
	funcKind
	anyKind
	cellKind
)

type typ struct {
	kind kind
	name string
	// For integers and floats. A type parameter has 7 unsigned bits, which is what all its types can hold.
	bits     int
	isSigned bool

	key, elem *typ
	length    int
	fields    []field
	// About how many scalars a value holds.
	weight int
	// The function that sums up a composite value.
	summer string
}

type field struct {
	name       string
	typ        *typ
	isEmbedded bool
}

func integerType(name string, bits int) *typ {
	return &typ{kind: intKind, name: name, bits: bits, isSigned: name[0] == 'i', weight: 1}
}

var (
	intType   = integerType("int", 64)
	byteType  = integerType("uint8", 8)
	basicInts = []*typ{
		intType, byteType, integerType("int8", 8), integerType("int16", 16), integerType("int32", 32),
		integerType("int64", 64), integerType("uint", 64), integerType("uint16", 16), integerType("uint32", 32),
		integerType("uint64", 64), integerType("uintptr", 64),
	}
	floatTypes = []*typ{
		{kind: floatKind, name: "float32", bits: 32, weight: 1}, {kind: floatKind, name: "float64", bits: 64, weight: 1},
	}
	complexType = &typ{kind: complexKind, name: "complex128", weight: 2}
	boolType    = &typ{kind: boolKind, name: "bool", weight: 1}
	stringType  = &typ{kind: stringKind, name: "string", weight: 8}
	funcType    = &typ{kind: funcKind, name: "func(int) int", weight: 1}
	cellType    = &typ{kind: cellKind, name: "cell", weight: 8}
	anyType     = &typ{kind: anyKind, name: "any", weight: maxBoxedWeight, summer: Prefix + "sumAny"}
)

const (
	maxWeight      = 600
	maxBoxedWeight = 40
	// The name of the field by which a struct points to its own type. Only a few forms follow it.
	nextField = "next"
)

// A universe is the types of one program. They are few, so that values often meet.
type universe struct {
	ints, scalars, composites []*typ
	// The defined types, all of which have the methods of a cell.
	defined []*typ
	// The types that an `any` may hold.
	boxed     []*typ
	bytesType *typ
}

func (g *generator) makeTypes() {
	named := *pick(g, basicInts)
	named.elem, named.name = new(named), g.name(Prefix+"N")
	g.defined = []*typ{&named}
	g.ints = []*typ{intType, intType, &named, pick(g, basicInts), pick(g, basicInts), pick(g, basicInts)}
	g.scalars = append(slices.Clone(g.ints), pick(g, floatTypes), boolType, stringType)
	if g.percent(15) {
		g.scalars = append(g.scalars, complexType)
	}
	g.bytesType = g.sliceOf(byteType)
	g.sliceOf(pick(g, g.ints))
	g.pointerTo(pick(g, g.ints))
	for _, t := range []*typ{funcType, cellType, anyType} {
		if g.percent(60) {
			g.composites = append(g.composites, t)
		}
	}
	for range 4 + g.IntN(5) {
		g.makeComposite()
	}
	for _, t := range slices.Concat(g.scalars, g.composites) {
		if t.weight <= maxBoxedWeight && !t.reaches(anyType) && t != cellType && !slices.Contains(g.boxed, t) {
			g.boxed = append(g.boxed, t)
		}
	}
}

func (g *generator) makeComposite() {
	switch g.IntN(9) {
	case 0, 1, 2:
		t := g.makeStruct()
		if g.percent(70) {
			g.pointerTo(t)
		}
	case 3, 4:
		length := pick(g, []int{1, 2, 3, 4, 5, 8, 9, 16, 33, 130, 300})
		elem := g.typeWithin(maxWeight / length)
		g.add(&typ{kind: arrayKind, name: sprintf("[%d]%s", length, elem.name), elem: elem, length: length}, length*elem.weight)
	case 5, 6:
		g.sliceOf(g.typeWithin(maxWeight / 8))
	case 7:
		g.pointerTo(g.typeWithin(maxWeight))
	default:
		key, elem := g.typeWithin(12), g.typeWithin(maxWeight/8)
		if !key.isKey() {
			key = pick(g, g.ints)
		}
		g.add(&typ{kind: mapKind, name: sprintf("map[%s]%s", key.name, elem.name), key: key, elem: elem}, 8*elem.weight)
	}
}

func (g *generator) makeStruct() *typ {
	t, weight := &typ{kind: structKind, name: g.name(Prefix + "S")}, 0
	if inner := pick(g, g.defined); inner.weight < maxWeight/2 && g.percent(25) {
		t.fields, weight = []field{{inner.name, inner, true}}, inner.weight
	}
	for range pick(g, []int{1, 2, 2, 3, 3, 4, 6, 11}) {
		member := g.typeWithin(max(maxWeight/2-weight, 1))
		t.fields = append(t.fields, field{name: g.name("m"), typ: member})
		weight += member.weight
	}
	g.defined = append(g.defined, t)
	if g.percent(40) {
		t.elem = t
	}
	return g.add(t, weight)
}

// isLinked reports whether t is a struct with a field called nextField.
func (t *typ) isLinked() bool { return t.kind == structKind && t.elem == t }

func (g *generator) sliceOf(elem *typ) *typ {
	return g.add(&typ{kind: sliceKind, name: "[]" + elem.name, elem: elem}, 8*elem.weight)
}

func (g *generator) pointerTo(elem *typ) *typ {
	return g.add(&typ{kind: pointerKind, name: "*" + elem.name, elem: elem}, elem.weight)
}

func (g *generator) add(t *typ, weight int) *typ {
	if i := slices.IndexFunc(g.composites, func(known *typ) bool { return known.name == t.name }); i >= 0 {
		return g.composites[i]
	}
	t.weight, t.summer = weight, g.name(Prefix+"sum")
	g.composites = append(g.composites, t)
	return t
}

func (g *generator) typeWithin(weight int) *typ {
	for {
		t := pick(g, g.scalars)
		if g.percent(50) {
			t = pick(g, g.composites)
		}
		if t.weight <= weight {
			return t
		}
	}
}

// someType gives a type for a variable.
func (g *generator) someType() *typ {
	if g.percent(20) {
		return g.someInt()
	}
	return g.typeWithin(maxWeight)
}

func (g *generator) someInt() *typ {
	switch {
	case g.body.typeParam != nil && g.percent(50):
		return g.body.typeParam
	case g.percent(15):
		return pick(g, basicInts)
	}
	return pick(g, g.ints)
}

// someOfKind gives nil if the program has no such type.
func (g *generator) someOfKind(kind kind) *typ {
	return pick(g, filter(g.composites, func(t *typ) bool { return t.kind == kind }))
}

// reaches reports whether selecting, indexing and following pointers leads from t to target.
func (t *typ) reaches(target *typ) bool {
	switch t.kind {
	case arrayKind, pointerKind, sliceKind, mapKind:
		return t == target || t.elem.reaches(target)
	}
	return t == target || slices.ContainsFunc(t.fields, func(f field) bool { return f.typ.reaches(target) })
}

// consistsOf reports whether t is made, by value, only of such kinds.
func (t *typ) consistsOf(kinds ...kind) bool {
	switch t.kind {
	case arrayKind:
		return t.elem.consistsOf(kinds...)
	case structKind:
		return !slices.ContainsFunc(t.fields, func(f field) bool { return !f.typ.consistsOf(kinds...) })
	}
	return slices.Contains(kinds, t.kind)
}

func (t *typ) isKey() bool { return t.consistsOf(intKind, boolKind, stringKind) }

// isComparable reports whether == applies and cannot panic.
func (t *typ) isComparable() bool {
	return t.consistsOf(intKind, floatKind, complexKind, boolKind, stringKind, pointerKind, cellKind)
}

// sum gives an expression of type uint64 that depends on all of a value.
func (t *typ) sum(value string) string {
	switch t.kind {
	case intKind:
		return sprintf("uint64(%s)", value)
	case floatKind:
		return sprintf("sumFloat(float64(%s))", value)
	case complexKind:
		return sprintf("mix(sumFloat(real(%s)), sumFloat(imag(%[1]s)))", value)
	case boolKind:
		return sprintf("sumBool(%s)", value)
	case stringKind:
		return sprintf("sumString(%s)", value)
	case funcKind:
		return sprintf("sumBool(%s == nil)", value)
	case cellKind:
		return sprintf("uint64(get(%s))", value)
	}
	return sprintf("%s(%s)", t.summer, value)
}

func (g *generator) summerDeclaration(t *typ) string {
	var code string
	switch t.kind {
	case arrayKind:
		code = sprintf("for i := range v {\nsum = mix(sum, %s)\n}\n", t.elem.sum("v[i]"))
	case sliceKind:
		code = sprintf("sum = uint64(cap(v))\nfor _, e := range v {\nsum = mix(sum, %s)\n}\n", t.elem.sum("e"))
	case mapKind:
		code = sprintf("for k, e := range v {\nsum += mix(%s, %s)\n}\n", t.key.sum("k"), t.elem.sum("e"))
	case pointerKind:
		code = sprintf("if v != nil {\nsum = 1 + %s\n}\n", t.elem.sum("(*v)"))
	case structKind:
		code = join(t.fields, "", func(f field) string {
			return optional(sprintf("sum = mix(sum, %s)\n", f.typ.sum("v."+f.name)))
		})
	case anyKind:
		cases := join(g.boxed, "", func(held *typ) string {
			return optional(sprintf("case %s:\nsum = %d + %s\n", held.name, g.IntN(1000), held.sum("e")))
		})
		code = sprintf("switch e := v.(type) {\n%sdefault:\n_ = e\n}\n", cases)
	default:
		return ""
	}
	return optional(sprintf("func %s(v %s) (sum uint64) {\n%sreturn\n}\n\n", t.summer, t.name, optional(code)))
}
