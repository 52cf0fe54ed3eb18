package main

import (
	"fmt"
	"regexp"
	"runtime/debug"
)

// start calls its argument in a loop, which invites a copy of it for each caller.
func start(prepare func(int), stacks chan<- []byte) {
	for i := range cap(stacks) {
		prepare(i)
	}
	go func() { stacks <- debug.Stack() }()
}

func creator() {
	stacks := make(chan []byte, 3)
	start(func(i int) { kept[i]++ }, stacks)
	fmt.Printf("%s\n", regexp.MustCompile(`created by \S+`).Find(<-stacks))
}
