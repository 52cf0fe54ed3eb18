// Fuzz compares gobeast with gc on random programs, and shrinks those on which they differ.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"fuzz/generate"
	"fuzz/outline"
)

var (
	gobeast     = flag.String("gobeast", "gobeast", "the `command` to test")
	gcflags     = flag.String("gcflags", "", "`flags` for gobeast's side only, such as all=-N")
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first program; the others follow it")
	programs    = flag.Int("programs", 100, "how many programs to compare")
	batchSize   = flag.Int("batch", 50, "how many programs share a binary")
	shrinkLimit = flag.Duration("shrink", 5*time.Minute, "how long to shrink each program that differs")
	findings    = flag.String("out", "findings", "the `folder` for programs that differ")
	onlyKernels = flag.Bool("kernels", false, "generate nothing but small loops over slices")
	onlyObjects = flag.Bool("objects", false, "generate nothing but small programs that pass pointers around")
	printOnly   = flag.Bool("print", false, "print the program for -seed, and do nothing else")
)

func main() {
	flag.Parse()
	if flag.NArg() > 0 || *programs < 1 || *batchSize < 1 {
		flag.Usage()
		os.Exit(2)
	}
	if *printOnly {
		fmt.Print(formatted(standalone(programFor(*firstSeed).Render())))
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	switch differing, err := fuzz(ctx); {
	case err != nil:
		fmt.Fprintln(os.Stderr, "fuzz:", err)
		os.Exit(2)
	case differing > 0:
		os.Exit(1)
	}
}

func programFor(seed uint64) *outline.Node {
	if *onlyKernels {
		return generate.Kernels(seed)
	}
	if *onlyObjects {
		return generate.Objects(seed)
	}
	return generate.Program(seed)
}

func fuzz(ctx context.Context) (differing int, err error) {
	subject, err := exec.LookPath(*gobeast)
	if err == nil {
		subject, err = filepath.Abs(subject)
	}
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "fuzz-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	// Without the scratch folder's name in it, gc's work is found in the build cache when seeds are run again.
	// It is quicker without optimization, which does not change what these programs print.
	reference := compiler{"go", "build", "-trimpath", "-ldflags=-w", "-gcflags=-N -l -dwarf=false"}
	c := &comparer{reference, compiler{subject, "build"}, scratch}
	if *gcflags != "" {
		c.subject = append(c.subject, "-gcflags="+*gcflags)
	}
	if err := c.checkSetup(ctx); err != nil {
		return 0, err
	}
	skipped := 0
	for done := 0; done < *programs; {
		seed, count := *firstSeed+uint64(done), min(*batchSize, *programs-done)
		verdicts, err := c.compareSeeds(ctx, seed, count)
		if err != nil {
			return 0, err
		}
		for i, verdict := range verdicts {
			switch seed := seed + uint64(i); {
			case !verdict.isUsable():
				skipped++
				fmt.Printf("seed %d is skipped: %v\n", seed, verdict)
			case verdict.differs():
				differing++
				fmt.Printf("seed %d: %v\n", seed, verdict)
				if err := c.saveFinding(ctx, seed, verdict); err != nil {
					return 0, err
				}
			}
		}
		done += count
		fmt.Printf("%d programs: %d differ, %d skipped\n", done, differing, skipped)
	}
	return differing, nil
}

// checkSetup keeps a bad flag or a wrong toolchain from being reported once per program.
func (c *comparer) checkSetup(ctx context.Context) error {
	verdicts, err := c.compare(ctx, []string{"func " + generate.Entry + "() {}\n"})
	if err == nil && (!verdicts[0].isUsable() || verdicts[0].differs()) {
		err = errors.New("with an empty program, " + verdicts[0].String())
	}
	return err
}

func (c *comparer) compareSeeds(ctx context.Context, first uint64, count int) ([]verdict, error) {
	sources := make([]string, count)
	for i := range sources {
		seed := first + uint64(i)
		sources[i] = programFor(seed).Render()
		if err := validate(sources[i]); err != nil {
			return nil, fmt.Errorf("the generator is at fault: seed %d is not valid Go: %w", seed, err)
		}
	}
	return c.compare(ctx, sources)
}

func (c *comparer) saveFinding(ctx context.Context, seed uint64, found verdict) error {
	program := programFor(seed)
	// Each candidate that fails to build costs a build of its own, so there is no gain in judging many.
	width := 24
	if found.got.kind == notBuilt {
		width = 1
	}
	sameFault := func(candidates []string) ([]bool, error) {
		verdicts, err := c.compare(ctx, candidates)
		faulty := make([]bool, len(verdicts))
		for i, verdict := range verdicts {
			faulty[i] = verdict.differs() && verdict.got.kind == found.got.kind
		}
		return faulty, err
	}
	// An interruption still saves what has been reached.
	err := shrink(program, sameFault, width, *shrinkLimit)
	return errors.Join(err, save(seed, program))
}

func save(seed uint64, program *outline.Node) error {
	path, code := filepath.Join(*findings, fmt.Sprint("seed", seed), "main.go"), program.Render()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	fmt.Printf("\tsaving %d lines, and the support code, as %s\n", strings.Count(code, "\n"), path)
	return os.WriteFile(path, []byte(formatted(standalone(code))), 0o666)
}
