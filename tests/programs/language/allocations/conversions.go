package main

var long, empty = string(make([]byte, 100)) + "end", ""

//go:noinline
func checksum(b []byte) int {
	if len(b) == 0 {
		return 0
	}
	return int(b[0]) + checksum(b[1:])
}

//go:noinline
func overwrite(b []byte, depth int) {
	if depth > 0 {
		overwrite(b[1:], depth-1)
	} else {
		b[0] = 1
	}
}

//go:noinline
func same(b []byte) []byte { return b }

// A string that is made in the frame must outlast the iteration when its bytes do.
//
//go:noinline
func previous(parts []string) (sum int) {
	var last []byte
	for _, part := range parts {
		text := part + "!"
		sum = sum*1000 + checksum(last)
		last = []byte(text)
	}
	return sum
}

func conversions() {
	sum := 0
	println("read", allocations(func() { sum = checksum([]byte(long)) }), sum, []byte(empty) == nil)

	overwrite([]byte(long), 3)
	same([]byte(long))[4] = 1
	copy([]byte(long), "abc")
	clear([]byte(long))
	_ = append([]byte(long)[:5], 1)
	holder := struct{ b [2][]byte }{}
	holder.b[len(empty)] = []byte(long)
	holder.b[0][6] = 1
	either := []byte(long)
	if sum == 0 {
		either = bytes
	}
	either[7] = 1
	println("written", checksum([]byte(long)), previous([]string{"a", "b", "c"}))
}
