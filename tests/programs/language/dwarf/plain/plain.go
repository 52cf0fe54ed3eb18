// Package plain is built without optimization.
package plain

const Limit uint16 = 7

func Sum(values []int) (total int) {
	for _, value := range values {
		square := value * value
		total += square
	}
	return total
}
