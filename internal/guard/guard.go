// Package guard turns the panics of users' callbacks into errors.
package guard

import (
	"fmt"
	"runtime/debug"
)

// An Error is a panic.
type Error struct {
	// Value is the panic's value as text, and Stack the trace of its goroutine.
	Value, Stack string
}

func (e *Error) Error() string { return "panic: " + e.Value }

// Run returns the error of f, or its panic as an *Error.
func Run(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = &Error{Value: fmt.Sprint(v), Stack: string(debug.Stack())}
		}
	}()
	return f()
}
