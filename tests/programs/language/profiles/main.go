// Profiles and tracebacks name the functions and lines of the source, whatever was inlined. gc prints expected.txt too.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"
)

type (
	list[T any] struct{ items []T }
	visitor     interface{ visit(func()) }
	direct      struct{}
	promoted    struct{ visitor }
)

func (l *list[T]) all(yield func(T) bool) {
	for _, item := range l.items {
		if !yield(item) {
			return
		}
	}
}

func (direct) visit(f func()) { f() }

var anyVisitor visitor = promoted{direct{}}

// nest calls f through a generic method, the body of a range over it, a wrapper and a method value.
func nest(f func()) {
	for range (&list[string]{[]string{"one"}}).all {
		visit := anyVisitor.visit
		visit(f)
	}
}

var (
	kept    *[1000]int
	missing *struct{ field int }
	signal  = make(chan int)
)

func fresh() *[1000]int { return new([1000]int) }
func allocate()         { kept = fresh() }
func receive()          { <-signal }
func wait()             { receive() }
func field() int        { return missing.field }

func crash() {
	defer func() {
		kept[recover().(runtime.Error).Error()[0]]++
	}()
	println(field())
}

// show prints this file's frames in a stack that passes through nest.
func show(title string, stacks [][]uintptr) {
	var lines []string
	for _, stack := range stacks {
		var places []string
		for frames, more := runtime.CallersFrames(stack), true; more; {
			var frame runtime.Frame
			if frame, more = frames.Next(); path.Base(frame.File) == "main.go" {
				places = append(places, fmt.Sprintf("%s:%d", frame.Function, frame.Line))
			}
		}
		if line := strings.Join(places, "\n  "); strings.Contains(line, "main.direct.visit") {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	fmt.Printf("%s\n  %s\n", title, lines[0])
}

func heapProfile() {
	runtime.MemProfileRate = 1
	nest(allocate)
	runtime.MemProfileRate = 0
	runtime.GC()
	runtime.GC()
	records := make([]runtime.MemProfileRecord, 1000)
	count, _ := runtime.MemProfile(records, true)
	var stacks [][]uintptr
	for _, record := range records[:count] {
		stacks = append(stacks, record.Stack())
	}
	show("heap", stacks)
}

// The block profile follows frame pointers, as execution traces do.
func blockProfile() {
	runtime.SetBlockProfileRate(1)
	go func() {
		for text := new(bytes.Buffer); !strings.Contains(text.String(), "[chan receive"); time.Sleep(time.Millisecond) {
			pprof.Lookup("goroutine").WriteTo(text, 2)
		}
		signal <- 1
	}()
	nest(wait)
	records := make([]runtime.BlockProfileRecord, 1000)
	count, _ := runtime.BlockProfile(records)
	var stacks [][]uintptr
	for _, record := range records[:count] {
		stacks = append(stacks, record.Stack())
	}
	show("block", stacks)
}

func traceback() {
	text, _ := exec.Command(os.Args[0], "crash").CombinedOutput()
	fmt.Println("traceback")
	for _, frame := range regexp.MustCompile(`(?m)^(main\..*|panic)\(.*\)\n\t(\S+)`).FindAllSubmatch(text, -1) {
		if place := path.Base(string(frame[2])); string(frame[1]) != "panic" {
			fmt.Printf("  %s %s\n", frame[1], place)
		}
	}
}

func main() {
	if len(os.Args) > 1 {
		nest(crash)
	}
	heapProfile()
	blockProfile()
	traceback()
	creator()
}
