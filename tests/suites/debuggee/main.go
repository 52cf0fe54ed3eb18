// The program that debuggers.py inspects. It finds lines by their comments.
package main

type point struct{ x, y int }

var total int

//go:noinline
func record(n int) {
	total += n // record
}

func inner(n int) {
	record(n * 2) // inner
}

func outer(n int) {
	inner(n + 1) // outer
}

func describe(p point, label string, weights []int) int {
	sum := p.x + p.y
	for _, weight := range weights {
		sum += weight
	}
	scaled := float64(sum) / 4
	record(sum + len(label) + int(scaled)) // describe
	return sum
}

//go:noinline
func spin(n int) {
	for i := range n {
		total = total*31 + i
	}
}

func main() {
	outer(20) // first
	describe(point{3, 4}, "label", []int{5, 6})
	spin(500_000_000)
}
