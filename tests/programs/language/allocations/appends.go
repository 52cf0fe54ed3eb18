package main

import "runtime"

type cell struct{ pair [2]int32 }

var (
	numbers []int
	element *int32
)

//go:noinline
func upTo(n int) (s []int) {
	for i := range n {
		s = append(s, i)
		s[len(s)-1] *= 2
	}
	return
}

// Each round starts a slice that the earlier rounds must not share.
//
//go:noinline
func rounds(n int) (all [][]*int) {
	for round := range n {
		var s []*int
		for i := range 3 {
			s = append(s, new(round*10+i))
			runtime.GC()
		}
		if round%2 == 0 {
			all = append(all, s)
		}
	}
	return all
}

// Whoever is handed the slice, or a pointer into it, sees later writes for as long as it has room.
//
//go:noinline
func shared(how int) int32 {
	var s []cell
	for range 3 {
		s = append(s, cell{})
	}
	var read func() int32
	switch how {
	case 0:
		element = &s[1].pair[1]
		read = func() int32 { return *element }
	case 1:
		part := s[1].pair[1:]
		element = &part[0]
		read = func() int32 { return part[0] }
	default:
		alias := s
		element = &alias[0].pair[0]
		read = func() int32 { return alias[1].pair[1] }
	}
	s[1].pair[1] = 7
	return read()
}

//go:noinline
func recovered() (s []int) {
	defer func() { recover() }()
	for i := 0; ; i++ {
		s = append(s, 6/(3-i))
	}
}

//go:noinline
func whileRanging() (sum int) {
	var s []int
	for range 3 {
		s = append(s, 1)
	}
	for i, n := range s {
		numbers = s
		s[(i+1)%3] = 10
		sum += n
	}
	return sum
}

func appends() {
	for _, n := range []int{0, 3, 4, 5, 9} {
		println("returned", n, allocations(func() { numbers = upTo(n) }), cap(numbers), numbers == nil)
	}
	first, second := upTo(3), upTo(2)
	println(first[2], second[1], first[:cap(first)][len(first)-1])
	all := rounds(5)
	println(len(all), *all[0][2], *all[1][0], *all[2][1])
	println(shared(0), shared(1), shared(2), whileRanging())
	s := recovered()
	runtime.GC()
	println(len(s), s[2])
}
