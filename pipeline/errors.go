package pipeline

import (
	"fmt"
	"runtime/debug"
)

// A StageError names the stage that failed, panicked, or was at work when the run was cancelled.
type StageError struct {
	Stage string
	Err   error
}

func (e *StageError) Error() string { return fmt.Sprintf("stage %q: %v", e.Stage, e.Err) }

// Unwrap returns Err.
func (e *StageError) Unwrap() error { return e.Err }

// A PanicError is a panic in a stage or a callback.
type PanicError struct {
	// Value is the panic's value as text, and Stack the trace of its goroutine.
	Value, Stack string
}

func (e *PanicError) Error() string { return "panic: " + e.Value }

// guard turns a panic of f into an error.
func guard(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = &PanicError{Value: fmt.Sprint(v), Stack: string(debug.Stack())}
		}
	}()
	return f()
}
