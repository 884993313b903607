package pipeline

import (
	"fmt"

	"github.com/directload/directload/internal/guard"
)

// A StageError names the stage that failed, panicked, or was at work when the run was cancelled.
type StageError struct {
	Stage string
	Err   error
}

func (e *StageError) Error() string { return fmt.Sprintf("stage %q: %v", e.Stage, e.Err) }

// Unwrap returns Err.
func (e *StageError) Unwrap() error { return e.Err }

// A PanicError is a panic in a stage or a callback. Its field Value is the
// panic's value as text, and Stack the trace of its goroutine.
type PanicError = guard.Error
