package main

import (
	"reflect"
	"runtime"
)

func double(x *int) int { return *x * 2 }

func startsInlined(x *int) int { return double(x) + 1 }

// The address of a function names that function, whatever is inlined at its start.
func entryPoints() {
	name := runtime.FuncForPC(reflect.ValueOf(startsInlined).Pointer()).Name()
	check("name at an entry point", name == "main.startsInlined")
}
