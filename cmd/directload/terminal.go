package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/progress"
	"github.com/directload/directload/table"
)

var modes = map[string]table.Mode{"mysql": table.MySQL, "oracle": table.Oracle}

// interruptible returns a context that ends at the first signal. A second ends the program at once.
func interruptible() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// progressBar returns nil unless standard error is a terminal that can redraw a line.
func progressBar() func(jobs func() []directload.Job) (stop func()) {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func(jobs func() []directload.Job) func() { return progress.Watch(os.Stderr, jobs) }
}
