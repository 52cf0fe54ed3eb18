package main

// Their product is 1 - 2⁻⁶⁰, which rounds to 1.
const above, below = 1 + 0x1p-30, 1 - 0x1p-30

type shape interface{ area() float64 }

type rectangle struct{ width, height float64 }

func (r *rectangle) area() float64 { return r.width * r.height }

// gc inlines this call too.
//
// arm64 has: FNMSUBD
//
//go:noinline
func excess(r *rectangle, limit float64) float64 { return r.area() - limit }

// gc cannot inline this one, so the product is rounded.
//
// arm64 has: FMULD
// arm64 lacks: FNMSUBD
//
//go:noinline
func excessOfAny(shapes []shape, limit float64) float64 { return shapes[0].area() - limit }

// It is too large for gc to inline.
func weighted(x, y float64, n uint64) float64 {
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	n = (n ^ n>>31) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>29) * 0x94d049bb133111eb
	n = (n ^ n>>26) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>25) * 0x94d049bb133111eb
	n = (n ^ n>>24) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>23) * 0x94d049bb133111eb
	n = (n ^ n>>22) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>21) * 0x94d049bb133111eb
	n = (n ^ n>>20) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>19) * 0x94d049bb133111eb
	n = (n ^ n>>18) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>17) * 0x94d049bb133111eb
	n = (n ^ n>>16) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>15) * 0x94d049bb133111eb
	n = (n ^ n>>14) * 0xbf58476d1ce4e5b9
	if n == 1 {
		x = 0
	}
	return x * y
}

// lacks: main.weighted
// arm64 lacks: FMADDD
//
//go:noinline
func addWeighted(total, x, y float64, count uint64) float64 {
	for n := range count {
		total += weighted(x, y, n)
	}
	return total
}

var _ = check(func(_, _ uint64) {
	r := &rectangle{above, below}
	equal("excess", excess(r, 0), 1)
	equal("excessOfAny", excessOfAny(step([]shape{r}), 1), 0)
	equal("addWeighted", addWeighted(-1, step(above), step(below), step[uint64](1)), 0)
})
