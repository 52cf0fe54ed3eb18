package main

func newTable[T [16]int | [2048]int](seed int) *T {
	t := new(T)
	for i := range len(*t) {
		switch n := seed + i; {
		case n%7 == 0:
			(*t)[i] = n * n / (seed | 1)
		case n%5 == 0:
			(*t)[i] = (*t)[n%6] + (*t)[n%3]*(*t)[n%9]
		case n%11 == 0:
			(*t)[i] = (*t)[n%13] - (*t)[n%10]/(seed|3)
		default:
			(*t)[i] = n ^ seed<<3 + (*t)[n%2]
		}
	}
	return t
}

// lacks: newTable
//
//go:noinline
func smallTable(seed int) int { return newTable[[16]int](seed)[9] }

// Inlining would make the frame large.
//
// has: newTable
//
//go:noinline
func largeTable(seed int) int { return newTable[[2048]int](seed)[9] }
