// Package console is a command's standard streams, keyboard and signals.
package console

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

// A Console is where a command's user sits. It may be that of another process.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
	Terminals
	Keyboard Keyboard
	// Interrupts gets a value at each Ctrl-C, once the keyboard has been read. Before that, Ctrl-C ends the command.
	Interrupts <-chan struct{}
}

// Terminals says which of the streams are terminals.
type Terminals struct {
	InTerminal, OutTerminal bool
	// ErrRedraws is true of a terminal that can redraw a line.
	ErrRedraws bool
}

// Open returns the console of this process, and a context that ends at the
// first signal. A second ends the program at once. Call stop at the end.
func Open() (_ context.Context, _ Console, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals, interrupts := make(chan os.Signal, 1), make(chan struct{}, 1)
	keyboard := &Editor{History: historyFile(), opening: func() { signal.Notify(signals, syscall.SIGHUP) }}
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer cancel()
		defer signal.Stop(signals)
		for <-signals == os.Interrupt && keyboard.line.Load() != nil {
			select {
			case interrupts <- struct{}{}:
			default:
			}
		}
	}()
	return ctx, Console{
		In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Keyboard: keyboard, Interrupts: interrupts,
		Terminals: Terminals{isTerminal(os.Stdin), isTerminal(os.Stdout), isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb"},
	}, keyboard.Close
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
