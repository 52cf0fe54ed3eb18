// Scaling builds very large functions and literals at two sizes, checks what they compute, and shows how the
// compiler's time and memory grow.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

var (
	compiler = flag.String("go", "gobeast", "the `command` to use in place of go")
	filter   = flag.String("run", "", "build only the shapes that match this `regexp`")
	divisor  = flag.Int("shrink", 1, "divide every size by `n`")
)

// The larger size is this many times the smaller.
const factor = 4

type cost struct {
	cpu       time.Duration
	megabytes int64
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("scaling: ", err)
	}
}

func run() error {
	wanted, err := regexp.Compile(*filter)
	if err != nil {
		return err
	}
	command, err := exec.LookPath(*compiler)
	if err != nil {
		return err
	}
	if command, err = filepath.Abs(command); err != nil {
		return err
	}
	// The first build fills the caches with the runtime. The second costs what any program does.
	var floor cost
	for range 2 {
		if floor, err = measure(command, shapes[0], 0); err != nil {
			return err
		}
	}
	fmt.Printf("An empty program takes %.2f s of processor time, which is subtracted, and %d MB.\n", floor.cpu.Seconds(), floor.megabytes)
	fmt.Printf("Growth is the ratio of the times, and is %d if linear.\n\n", factor)
	fmt.Printf("%-16s %8s %8s %8s %8s %8s %8s %7s\n", "shape", "size", "s", "MB", "size", "s", "MB", "growth")
	for _, s := range shapes {
		if !wanted.MatchString(s.name) {
			continue
		}
		large := max(s.size/max(*divisor, 1), factor)
		row := fmt.Sprintf("%-16s", s.name)
		var seconds []float64
		for _, n := range []int{large / factor, large} {
			c, err := measure(command, s, n)
			if err != nil {
				return fmt.Errorf("%s of size %d: %w", s.name, n, err)
			}
			seconds = append(seconds, max(c.cpu-floor.cpu, 0).Seconds())
			row += fmt.Sprintf(" %8d %8.2f %8d", n, seconds[len(seconds)-1], c.megabytes)
		}
		// A shorter time is mostly the noise of the subtraction.
		if seconds[0] >= 0.1 {
			row += fmt.Sprintf(" %7.1f", seconds[1]/seconds[0])
		}
		fmt.Println(row)
	}
	return nil
}

// measure gives the cost of a build: the time of all its processes, and the memory of the largest.
func measure(command string, s shape, n int) (cost, error) {
	// A new folder keeps the program itself out of every cache.
	dir, err := os.MkdirTemp("", "scaling-")
	if err != nil {
		return cost{}, err
	}
	defer os.RemoveAll(dir)
	source, want := s.source(n)
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o666); err != nil {
		return cost{}, err
	}
	build := exec.Command(command, "build", "-o", "program", "main.go")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("the build fails: %w\n%.2000s", err, output)
	}
	output, err := exec.Command(filepath.Join(dir, "program")).CombinedOutput()
	if got := strings.TrimSpace(string(output)); err != nil || got != fmt.Sprint(want) {
		return cost{}, fmt.Errorf("the program prints %.2000q, not %d (error: %v)", got, want, err)
	}
	state := build.ProcessState
	return cost{state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10}, nil
}
