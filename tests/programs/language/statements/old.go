//go:build go1.21

package main

func sharedLoopVariables() (funcs []func() int) {
	for i := 0; i < 2; i++ {
		funcs = append(funcs, func() int { return i })
	}
	for _, v := range []int{4, 5} {
		funcs = append(funcs, func() int { return v })
	}
	return funcs
}
