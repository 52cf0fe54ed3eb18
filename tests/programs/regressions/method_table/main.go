// The only use of reflection on methods is a method expression in the value of a package-level variable.
package main

import "reflect"

type greeter struct{}

func (greeter) Greet() { println("ok") }

var finders = []func(reflect.Type, string) (reflect.Method, bool){reflect.Type.MethodByName}

func main() {
	value := reflect.ValueOf(greeter{})
	method, _ := finders[0](value.Type(), "Greet")
	method.Func.Call([]reflect.Value{value})
}
