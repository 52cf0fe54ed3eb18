// Package outline holds source text together with the places where it may be simplified.
//
// The generator marks only what can go without making a program endless or dependent on the compiler, so the shrinker
// needs to know nothing about Go.
package outline

import "strings"

const (
	opens     = "\x01"
	separates = "\x02"
	closes    = "\x03"
)

// Mark wraps text that may be replaced by simplest, or by marked text within it that has the same simplest form.
func Mark(simplest, text string) string {
	return opens + simplest + separates + text + closes
}

// A Node is either plain text, or a sequence of parts that Simplest could replace.
type Node struct {
	Text     string
	Parts    []*Node
	Simplest string
}

// Parse turns text with marks into a tree.
func Parse(text string) *Node {
	open := []*Node{{}}
	for {
		top := open[len(open)-1]
		end := strings.IndexAny(text, opens+closes)
		if end < 0 {
			top.Parts = append(top.Parts, &Node{Text: text})
			return top
		}
		top.Parts = append(top.Parts, &Node{Text: text[:end]})
		if text[end] == closes[0] {
			open, text = open[:len(open)-1], text[end+1:]
			continue
		}
		node := &Node{}
		node.Simplest, text, _ = strings.Cut(text[end+1:], separates)
		top.Parts = append(top.Parts, node)
		open = append(open, node)
	}
}

// An Edit puts one node in the place of another.
type Edit struct{ Old, New *Node }

// Render gives the text as it would be after the edits.
func (n *Node) Render(edits ...Edit) string {
	replaced := make(map[*Node]*Node, len(edits))
	for _, edit := range edits {
		replaced[edit.Old] = edit.New
	}
	var out strings.Builder
	var write func(*Node)
	write = func(n *Node) {
		if other, ok := replaced[n]; ok {
			n = other
		}
		out.WriteString(n.Text)
		for _, part := range n.Parts {
			write(part)
		}
	}
	write(n)
	return out.String()
}

// Inner lists the outermost marked nodes within n that could stand in its place.
func (n *Node) Inner() []*Node {
	var found []*Node
	for _, part := range n.Parts {
		if part.Parts != nil && part.Simplest == n.Simplest {
			found = append(found, part)
		} else {
			found = append(found, part.Inner()...)
		}
	}
	return found
}
