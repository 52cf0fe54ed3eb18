package main

import (
	"strings"
	"testing"
	"time"

	"fuzz/generate"
)

func TestProgramsAreValidAndRepeatable(t *testing.T) {
	for seed := range uint64(200) {
		program := generate.Program(seed).Render()
		if err := validate(program); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if program != generate.Program(seed).Render() {
			t.Errorf("seed %d gives two programs", seed)
		}
	}
}

// A program that depends on the compiler's choices would differ here too.
func TestOutputDoesNotDependOnOptimization(t *testing.T) {
	c := &comparer{compiler{"go", "build"}, compiler{"go", "build", "-gcflags=-N -l"}, t.TempDir()}
	verdicts, err := c.compareSeeds(t.Context(), 1, 10)
	if err != nil {
		t.Fatal(err)
	}
	for i, verdict := range verdicts {
		if !verdict.isUsable() || verdict.differs() {
			t.Errorf("seed %d: %v", 1+i, verdict)
		}
	}
}

func TestShrinkingKeepsTheFaultAndLittleElse(t *testing.T) {
	const fault = "stress("
	program := generate.Program(1)
	judge := func(candidates []string) (faulty []bool, _ error) {
		for _, candidate := range candidates {
			faulty = append(faulty, strings.Contains(candidate, fault))
		}
		return faulty, nil
	}
	if err := shrink(program, judge, 24, time.Hour); err != nil {
		t.Fatal(err)
	}
	shrunk := program.Render()
	if err := validate(shrunk); err != nil || !strings.Contains(shrunk, fault) || strings.Count(shrunk, "\n") > 40 {
		t.Errorf("shrunk to this, with error %v:\n%s", err, shrunk)
	}
}
