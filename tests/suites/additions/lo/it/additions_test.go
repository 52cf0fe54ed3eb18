package it

import (
	"iter"
	"slices"
)

// The published module has its examples, but not the test files that declare what they use.

type foo struct{ bar string }

func (f foo) Clone() foo { return f }

func values[T any](items ...T) iter.Seq[T] { return slices.Values(items) }
