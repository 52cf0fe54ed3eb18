package main

// Nothing is left of the inlined calls but an empty loop, whose alignment is the only thing at the outer call's line.
func spin(n int) {
	for {
		func() {
			n = func() int { return n }()
		}()
	}
}

var neverTrue bool

func emptyInlinedLoop() {
	if neverTrue {
		spinner()
	}
}

//go:noinline
func spinner() { spin(0) }
