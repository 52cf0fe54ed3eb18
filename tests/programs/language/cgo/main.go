// Calls from Go to C and back.
package main

/*
#include <errno.h>
extern int twice(int);
static int limit = 41;
static int *limit_address(void) { return &limit; }
static int plus_one(int x) { return twice(x) + 1; }
static int fail(void) { errno = ENOENT; return -1; }
*/
import "C"

import "fmt"

func main() {
	_, err := C.fail()
	fmt.Println(C.plus_one(*C.limit_address()), err)
}
