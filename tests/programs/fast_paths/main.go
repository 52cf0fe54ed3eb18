// The runtime's fast paths, where they meet the runtime's own code: reflection,
// growth, the end of a page, and a collector that runs all the time.
package main

import (
	"fmt"
	"maps"
	"math/rand"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

func must(ok bool, what ...any) {
	if !ok {
		panic(fmt.Sprint(what...))
	}
}

// has: runtime.mapaccess2_faststrFast
// has: runtime.mapassign_faststrFast
//
//go:noinline
func copyEntry(m map[string]int, to, from string) { m[to] = m[from] }

// Equal keys are found wherever they lie, also just before memory that cannot be read.
func keysAtPageEnds() {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	must(err == nil && syscall.Mprotect(memory[page:], syscall.PROT_NONE) == nil)
	for i := range page {
		memory[i] = byte(i % 7)
	}
	for _, others := range []int{0, 5, 500} {
		for size := 1; size <= 20; size++ {
			for gap := range 18 {
				edge := unsafe.String(&memory[page-gap-size], size)
				for _, pair := range [][2]string{{edge, strings.Clone(edge)}, {strings.Clone(edge), edge}} {
					m := map[string]int{pair[0]: 1}
					for i := range others {
						m[fmt.Sprint(i)] = 0
					}
					m[pair[1]]++
					copyEntry(m, pair[1]+"\x00", pair[1])
					must(m[pair[0]] == 2 && m[pair[0]+"\x00"] == 2 && len(m) == others+2, size, gap)
				}
			}
		}
	}
}

func mapsAgreeWithReflection() {
	random := rand.New(rand.NewSource(1))
	for _, count := range []int{6, 12, 3000} {
		keys, model, m := make([]string, count), make([]int, count), map[string]int{}
		for i := range keys[1:] {
			keys[i+1] = fmt.Sprint(strings.Repeat("k", random.Intn(20)), i)
		}
		for step := 1; step < 60000; step++ {
			i := random.Intn(count)
			key := strings.Clone(keys[i])
			got, found := m[key]
			must(got == model[i] && found == (got != 0), key)
			must(reflect.ValueOf(m).MapIndex(reflect.ValueOf(key)).IsValid() == found, key)
			switch random.Intn(4) {
			case 0:
				delete(m, key)
				model[i] = 0
			case 1:
				reflect.ValueOf(m).SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(step))
				model[i] = step
			default:
				m[key], model[i] = step, step
			}
			switch step % 20000 {
			case 7000:
				m = maps.Clone(m)
			case 0:
				clear(m)
				clear(model)
			}
		}
	}
}

type node[Padding any] struct {
	first   *int
	padding Padding
	last    *node[Padding]
	boxed   any
}

// has: runtime.mallocgcObject[
// has: runtime.mallocgcData[
//
//go:noinline
func newNode() *node[int] { return &node[int]{first: new(int)} }

// lacks: mallocgcObject
//
//go:noinline
func newLargeNode() *node[[100]int] { return new(node[[100]int]) }

// churn keeps moving the only pointers to objects between its stack and the heap.
func churn[Padding comparable](ring int) {
	var zero Padding
	nodes := make([]*node[Padding], ring)
	for step := range 60000 {
		fresh := &node[Padding]{first: new(int)}
		must(*fresh.first == 0 && fresh.padding == zero && fresh.last == nil)
		*fresh.first = step + 1000
		fresh.boxed = step + 1000
		several := make([]*int, 1+step%70)
		several[len(several)-1] = fresh.first
		at := step * 7 % ring
		if old := nodes[at]; old != nil {
			nodes[at], old.last = nil, nil
			must(old.boxed == *old.first)
			fresh.last = old
		}
		if step%3 == 0 {
			fresh.first, fresh.boxed = nil, several
			runtime.Gosched()
			fresh.first = fresh.boxed.([]*int)[len(several)-1]
			fresh.boxed = *fresh.first
		}
		nodes[at] = fresh
	}
	for _, n := range nodes {
		must(n.boxed == *n.first && n.last.boxed == *n.last.first)
	}
}

func raceOnMap() {
	m := map[string]int{"key": 0}
	for range 4 {
		go func() {
			for {
				m["key"]++
			}
		}()
	}
	select {}
}

func main() {
	if len(os.Args) > 1 {
		raceOnMap()
	}
	keysAtPageEnds()
	mapsAgreeWithReflection()
	must(newNode().last == nil && newLargeNode().last == nil)
	var group sync.WaitGroup
	for _, run := range []func(int){churn[struct{}], churn[int], churn[[7]int], churn[[21]*int], churn[[60]int]} {
		group.Go(func() { run(101) })
	}
	group.Wait()

	child := exec.Command(os.Args[0], "race")
	child.Env = []string{"GOMAXPROCS=4"}
	output, _ := child.CombinedOutput()
	must(strings.HasPrefix(string(output), "fatal error: concurrent map writes"), string(output))
	fmt.Println("ok")
}
