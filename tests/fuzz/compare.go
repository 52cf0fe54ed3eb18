// Builds programs with both compilers, runs them, and compares what they do.

package main

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	buildLimit = 10 * time.Minute
	runLimit   = 20 * time.Second
)

// A compiler is a command that behaves like `go build`.
type compiler []string

type outcomeKind int

const (
	finished outcomeKind = iota
	crashed
	notBuilt
)

type outcome struct {
	kind   outcomeKind
	output string
}

// A verdict is what became of one program.
type verdict struct{ want, got outcome }

// isUsable is false if gc itself failed on the program.
func (v verdict) isUsable() bool { return v.want.kind == finished }

func (v verdict) differs() bool { return v.isUsable() && v.want != v.got }

func (v verdict) String() string {
	switch {
	case !v.isUsable():
		return "gc fails:\n" + excerpt(v.want.output)
	case v.got.kind == notBuilt:
		return "the build fails:\n" + excerpt(v.got.output)
	}
	want, got := strings.SplitAfter(v.want.output, "\n"), strings.SplitAfter(v.got.output, "\n")
	line := 0
	for line < min(len(want), len(got))-1 && want[line] == got[line] {
		line++
	}
	if v.got.kind == crashed {
		return "the program crashes:\n" + excerpt(strings.Join(got[line:], ""))
	}
	return fmt.Sprintf("line %d of the output differs:\n\tgc:      %q\n\tgobeast: %q", line+1, want[line], got[line])
}

func excerpt(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return "\t" + strings.Join(lines[:min(len(lines), 8)], "\n\t")
}

type comparer struct {
	reference, subject compiler
	scratch            string
}

func (c *comparer) compare(ctx context.Context, programs []string) ([]verdict, error) {
	want, err := c.outcomes(ctx, c.reference, programs)
	if err != nil {
		return nil, err
	}
	got, err := c.outcomes(ctx, c.subject, programs)
	if err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(programs))
	for i := range verdicts {
		verdicts[i] = verdict{want[i], got[i]}
	}
	return verdicts, nil
}

// Matches a name or a file of one program in a batch.
var programName = regexp.MustCompile(`\bp(\d+)(_|\.go)`)

// outcomes builds the programs into one binary if it can, and runs each in a process of its own.
func (c *comparer) outcomes(ctx context.Context, with compiler, programs []string) ([]outcome, error) {
	if len(programs) == 0 {
		return nil, nil
	}
	built, err := c.build(ctx, with, programs)
	if err != nil {
		return nil, err
	}
	if built.kind == finished {
		return c.runAll(ctx, len(programs))
	}
	if len(programs) == 1 {
		return []outcome{{notBuilt, built.output}}, nil
	}
	if name := programName.FindStringSubmatch(built.output); name != nil {
		if blamed, _ := strconv.Atoi(name[1]); blamed < len(programs) {
			others, err := c.outcomes(ctx, with, slices.Concat(programs[:blamed], programs[blamed+1:]))
			if err != nil {
				return nil, err
			}
			return slices.Insert(others, blamed, outcome{notBuilt, built.output}), nil
		}
	}
	first, err := c.outcomes(ctx, with, programs[:len(programs)/2])
	if err != nil {
		return nil, err
	}
	second, err := c.outcomes(ctx, with, programs[len(programs)/2:])
	return append(first, second...), err
}

func (c *comparer) binary() string { return filepath.Join(c.scratch, "programs") }

func (c *comparer) build(ctx context.Context, with compiler, programs []string) (outcome, error) {
	dir := filepath.Join(c.scratch, "module")
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(c.binary()), os.Mkdir(dir, 0o777)); err != nil {
		return outcome{}, err
	}
	files := batchFiles(programs)
	files["go.mod"] = "module programs\n\ngo 1.27\n"
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return outcome{}, err
		}
	}
	return execute(ctx, buildLimit, dir, []string{"GOWORK=off"}, slices.Concat(with, []string{"-o", c.binary(), "."}))
}

func (c *comparer) runAll(ctx context.Context, count int) ([]outcome, error) {
	outcomes, processors := make([]outcome, count), []string{""}
	// Loops have another version for processors without AVX2.
	if build.Default.GOARCH == "amd64" {
		processors = append(processors, ",cpu.avx2=off")
	}
	for i := range outcomes {
		var result outcome
		// Collect often, and spoil what is freed, so that a pointer the collector missed shows.
		for _, processor := range processors {
			env := []string{"GOGC=10", "GODEBUG=clobberfree=1" + processor}
			run, err := execute(ctx, runLimit, c.scratch, env, []string{c.binary(), strconv.Itoa(i)})
			if err != nil {
				return nil, err
			}
			result = outcome{max(result.kind, run.kind), result.output + run.output}
		}
		// Panic texts name types, and a program's prefix depends on its place in the batch.
		outcomes[i] = outcome{result.kind, strings.ReplaceAll(result.output, batchPrefix(i), "x")}
	}
	return outcomes, nil
}

// execute gives an error only if the command could not be started, or the fuzzer was interrupted.
func execute(ctx context.Context, limit time.Duration, dir string, env, args []string) (outcome, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	command := exec.CommandContext(limited, args[0], args[1:]...)
	command.Dir, command.Env, command.WaitDelay = dir, append(os.Environ(), env...), time.Second
	output, err := command.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return outcome{}, context.Cause(ctx)
	case limited.Err() != nil:
		return outcome{crashed, fmt.Sprintf("%sstill running after %v\n", output, limit)}, nil
	case command.ProcessState == nil:
		return outcome{}, err
	case err != nil:
		return outcome{crashed, fmt.Sprintf("%s%v\n", output, err)}, nil
	}
	return outcome{finished, string(output)}, nil
}
