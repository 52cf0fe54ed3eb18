package main

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"unsafe"
)

type (
	userID   uint64
	weekday  int
	gridCell struct {
		row, column int32
		layer       string
	}
)

func (weekday) String() string { return "someday" }

// lacks: fmt.
//
//go:noinline
func cacheKey(kind string, id userID, delta int8) string {
	return fmt.Sprintf("%s:%d/%v is 100%%", kind, id, delta)
}

// lacks: fmt.
//
//go:noinline
func decimal(n int) string { return fmt.Sprintf("%d", n) }

// has: fmt.
//
//go:noinline
func dayName(day weekday) string { return fmt.Sprintf("on %v", day) }

// has: fmt.
//
//go:noinline
func cloneByFormat(s, t string) string { return fmt.Sprintf("%s%s", s, t) }

// lacks: fmt.
//
//go:noinline
func describeTo(out *strings.Builder, name string, n int) (int, error) {
	return fmt.Fprintf(out, "%s=%d;", name, n)
}

type writeCounter int

func (c *writeCounter) Write(data []byte) (int, error) { *c++; return len(data), nil }

// has: fmt.
//
//go:noinline
func describeOnce(out *writeCounter, name string) { fmt.Fprintf(out, "<%s>", name) }

// lacks: CALL
//
//go:noinline
func layoutOf(cells []gridCell) (reflect.Kind, uintptr) {
	return reflect.TypeOf(cells).Kind(), reflect.TypeFor[gridCell]().Size()
}

// has: MOVB
//
//go:noinline
func kindOf(value any) reflect.Kind { return reflect.ValueOf(value).Kind() }

// has: runtime.growslice·
//
//go:noinline
func pushName(names []string, name string) []string { return append(names, name) }

// lacks: runtime.growslice·
//
//go:noinline
func pushCell(cells []gridCell, cell gridCell) []gridCell { return append(cells, cell) }

// has: runtime.mapdelete_faststr·
//
//go:noinline
func forget(ages map[string]int, name string) { delete(ages, name) }

// has: runtime.mapassign·
// has: runtime.mapaccess2·
//
//go:noinline
func visitCell(visits map[gridCell]int, cell gridCell) int {
	visits[cell]++
	return visits[gridCell{cell.column, cell.row, cell.layer}]
}

// lacks: ·
//
//go:noinline
func visitNumber(visits map[int]int, n int) { visits[n]++ }

//go:noinline
func countKey[K comparable, V any](m map[K]V, key K, value V) (int, bool) {
	m[key] = value
	_, found := m[key]
	return len(m), found
}

var _ = check(func() {
	equal("cacheKey", cacheKey("", math.MaxUint64, -128), ":18446744073709551615/-128 is 100%")
	equal("decimal", decimal(math.MinInt64)+decimal(0)+decimal(7), "-922337203685477580807")
	equal("dayName", dayName(1), "on someday")
	text := decimal(12345)
	equal("cloneByFormat copies", unsafe.StringData(cloneByFormat(text, "")) != unsafe.StringData(text), true)
	var labels []string
	for i := range 2 {
		labels = append(labels, fmt.Sprintf("%d", 500+i), fmt.Sprintf("#%d", 500+i))
	}
	equal("labels", [4]string(labels), [4]string{"500", "#500", "501", "#501"})

	var out strings.Builder
	written, err := describeTo(&out, "n", -12)
	equal("describeTo", fmt.Sprint(out.String(), written, err), "n=-12;6 <nil>")
	var writes writeCounter
	describeOnce(&writes, "x")
	equal("describeOnce", writes, 1)
	kind, bytes := layoutOf(nil)
	equal("layoutOf", kind == reflect.Slice && bytes == 24 && kindOf(text) == reflect.String, true)
	equal("pushName", cap(pushName(make([]string, 3), text)), 6)
	equal("pushCell", cap(pushCell(make([]gridCell, 3), gridCell{})), 6)
	ages := map[string]int{text: 1, "": 2}
	forget(ages, "12345")
	equal("forget", len(ages), 1)

	visits, sum := map[gridCell]int{}, 0
	for i := range int32(3000) {
		sum += visitCell(visits, gridCell{i % 50, i / 50, text})
	}
	equal("visitCell", [2]int{len(visits), sum}, [2]int{3000, 1275})
	visitNumber(map[int]int{}, 1)

	floats := map[float64][200]byte{}
	countKey(floats, math.NaN(), [200]byte{})
	size, found := countKey(floats, math.NaN(), [200]byte{})
	equal("NaN keys", size == 2 && !found, true)
	size, found = countKey(map[[40]int]*int{{1}: nil}, [40]int{1}, new(int))
	equal("large keys", size == 1 && found, true)
	panics("an unhashable key", func() { countKey(map[[1]any]int{}, [1]any{[]int{}}, 0) })
	panics("a nil map", func() { countKey(nil, gridCell{}, 0) })
})
