// Makes a program smaller while it still shows a fault.

package main

import (
	"slices"
	"time"

	"fuzz/outline"
)

// A judge tells which of the programs still show the fault.
type judge func(programs []string) ([]bool, error)

type shrinker struct {
	program *outline.Node
	judge   judge
	// How many candidates are worth judging at once.
	width int
	// The edits that have made the fault go away. A deletion has no inner node.
	rejected map[attempt]bool
}

type attempt struct{ node, inner *outline.Node }

func (a attempt) edit() outline.Edit {
	if a.inner == nil {
		return outline.Edit{Old: a.node, New: &outline.Node{Text: a.node.Simplest}}
	}
	return outline.Edit{Old: a.node, New: a.inner}
}

// shrink edits the program in place, until no edit keeps the fault or the time is up.
func shrink(program *outline.Node, judge judge, width int, limit time.Duration) error {
	s := &shrinker{program, judge, width, map[attempt]bool{}}
	for start := time.Now(); time.Since(start) < limit; {
		attempts := s.nextAttempts()
		if len(attempts) == 0 {
			break
		}
		if err := s.try(attempts); err != nil {
			return err
		}
	}
	return nil
}

// nextAttempts gives the largest valid edits not yet rejected, none of which lies within another.
func (s *shrinker) nextAttempts() []attempt {
	var attempts []attempt
	sizes := map[*outline.Node]int{}
	measure(s.program, sizes)
	for queue := slices.Clone(s.program.Parts); len(queue) > 0 && len(attempts) < s.width; {
		largest := slices.Index(queue, slices.MaxFunc(queue, func(a, b *outline.Node) int { return sizes[a] - sizes[b] }))
		node := queue[largest]
		queue = slices.Delete(queue, largest, largest+1)
		if node.Parts == nil || sizes[node] <= len(node.Simplest) {
			continue
		}
		if next, ok := s.attemptAt(node); ok {
			attempts = append(attempts, next)
		} else {
			queue = append(queue, node.Parts...)
		}
	}
	return attempts
}

func (s *shrinker) attemptAt(node *outline.Node) (attempt, bool) {
	for _, inner := range append([]*outline.Node{nil}, node.Inner()...) {
		// An invalid edit is not rejected: it may become valid when the last use of a name has gone.
		if next := (attempt{node, inner}); !s.rejected[next] && validate(s.program.Render(next.edit())) == nil {
			return next, true
		}
	}
	return attempt{}, false
}

func measure(node *outline.Node, sizes map[*outline.Node]int) int {
	size := len(node.Text)
	for _, part := range node.Parts {
		size += measure(part, sizes)
	}
	sizes[node] = size
	return size
}

// try judges each edit alone, then makes as many of the harmless ones as are harmless together.
func (s *shrinker) try(attempts []attempt) error {
	candidates := make([]string, len(attempts))
	for i, next := range attempts {
		candidates[i] = s.program.Render(next.edit())
	}
	faulty, err := s.judge(candidates)
	if err != nil {
		return err
	}
	var edits []outline.Edit
	candidates = nil
	for i, next := range attempts {
		if !faulty[i] {
			s.rejected[next] = true
			continue
		}
		more := append(edits, next.edit())
		if together := s.program.Render(more...); validate(together) == nil {
			edits, candidates = more, append(candidates, together)
		}
	}
	if len(edits) > 1 {
		if faulty, err = s.judge(candidates[1:]); err != nil {
			return err
		}
		for len(edits) > 1 && !faulty[len(edits)-2] {
			edits = edits[:len(edits)-1]
		}
	}
	for _, edit := range edits {
		*edit.Old = *edit.New
	}
	return nil
}
