// Hello prints a greeting and the most common words of a sentence.
package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func main() {
	counts := map[string]int{}
	for word := range strings.FieldsSeq("the beast reads the whole program and then the beast runs") {
		counts[word]++
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
	fmt.Println("Hello from gobeast:", words[:2])
}
