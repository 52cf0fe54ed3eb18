// Cases that have been compiled wrongly. Each file holds one kind.
package main

import "os"

func check(what string, ok bool) {
	if !ok {
		println("FAIL:", what)
		os.Exit(1)
	}
}

func main() {
	twinInterfaces()
	entryPoints()
	arrayLengths()
	fieldOrder()
	reslicing()
	observedObjects()
	framesUnderDefer()
	emptyInlinedLoop()
	resultAtPanic()
	println("ok")
}
