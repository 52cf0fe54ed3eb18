package main

type (
	sizer     interface{ size() int }
	sizerTwin interface{ size() int }
	crate     int
)

func (c crate) size() int { return int(c) }

//go:noinline
func asSizer(twin sizerTwin) sizer { return twin }

//go:noinline
func assertedSizer(twin interface{ size() int }) sizer { return twin.(sizer) }

// Interface types with the same methods are still different types.
func twinInterfaces() {
	check("converted twin", asSizer(crate(3)) == sizer(crate(3)))
	check("asserted twin", assertedSizer(crate(3)) == sizer(crate(3)))
	check("nil twin", asSizer(nil) == nil)
	_, isCrate := asSizer(crate(3)).(crate)
	check("type of a converted twin", isCrate)
	switch held := sizerTwin(crate(4)).(type) {
	case sizer:
		check("twin in a type switch", map[sizer]bool{crate(4): true}[held])
	default:
		check("case of a twin", false)
	}
}
