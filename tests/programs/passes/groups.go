package main

type quad struct{ x, y, z, w float32 }

// amd64 has: ADDPS
// arm64 has: VFADD
//
//go:noinline
func addQuad(p, q *quad) {
	p.x += q.x
	p.y += q.y
	p.z += q.z
	p.w += q.w
}

// amd64 has: PXOR
// arm64 has: VEOR
//
//go:noinline
func xorBlock(to, from *[8]uint32) {
	for i := range to {
		to[i] ^= from[i] >> 1
	}
}

// Each element needs the one before.
//
// amd64 lacks: PADD
// arm64 lacks: VADD
//
//go:noinline
func runningSums(a *[5]int32) {
	a[1] += a[0]
	a[2] += a[1]
	a[3] += a[2]
	a[4] += a[3]
}

// A panic must find the earlier stores done.
//
// amd64 lacks: PADD
// arm64 lacks: VADD
//
//go:noinline
func addChecked(to *[4]int32, from []int32) {
	to[0] += from[0]
	to[1] += from[1]
	to[2] += from[2]
	to[3] += from[3]
}

// amd64 has: VPADDW
// arm64 has: VADD
// amd64 has: MOVOU
//
//go:noinline
func addOnAnyProcessor(to, from []uint16) {
	for i := range to {
		to[i] += from[i]
	}
}

// In SSE2, each comparison would wait too long for the one before.
//
// amd64 has: VPMINSD
// arm64 has: VSMIN
// amd64 lacks: MOVOU
//
//go:noinline
func leastOnAnyProcessor(s []int32) (least int32) {
	for _, x := range s {
		least = min(least, x)
	}
	return least
}

// Without AVX2, lanes cannot be shifted each by its own count.
//
// amd64 has: VPSLLVD
// arm64 has: VUSHL
// amd64 lacks: MOVOU
//
//go:noinline
func shiftEach(to, by []uint32) {
	for i := range to {
		to[i] <<= by[i] & 31
	}
}

var _ = check(func() {
	p := quad{1, 2, 3, 4}
	addQuad(&p, &quad{10, 20, 30, 40})
	addQuad(&p, &p)
	equal("addQuad", p, quad{22, 44, 66, 88})

	for lead := range 9 {
		var got, want [17]uint32
		for i := range got {
			got[i] = uint32(i+1) * 0x9e3779b9
		}
		want = got
		xorBlock((*[8]uint32)(got[lead:]), (*[8]uint32)(got[1:]))
		for i := 0; i < 8+lead/100; i++ {
			want[lead+i] ^= want[1+i] >> 1
		}
		equal("xorBlock", got, want)
	}

	sums := [5]int32{1, 2, 3, 4, 5}
	runningSums(&sums)
	equal("runningSums", sums, [5]int32{1, 3, 6, 10, 15})
	var partial [4]int32
	panics("addChecked", func() { addChecked(&partial, sums[:3]) })
	equal("addChecked", partial, [4]int32{1, 3, 6, 0})

	equal("leastOnAnyProcessor", leastOnAnyProcessor(append(make([]int32, 40), -3, 2)), -3)
	var words [37]uint16
	var bits, counts [37]uint32
	for i := range words {
		words[i], bits[i], counts[i] = uint16(i), 1, uint32(i)
	}
	addOnAnyProcessor(words[:], words[:])
	shiftEach(bits[:], counts[:])
	for i := range words {
		equal("addOnAnyProcessor", words[i], uint16(2*i))
		equal("shiftEach", bits[i], 1<<(i&31))
	}
})
