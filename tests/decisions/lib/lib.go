package lib

var last *int

//go:noinline
func Record(p *int) { keep(p) }

//go:noinline
func keep(p *int) { last = p }
