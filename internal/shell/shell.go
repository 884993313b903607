// Package shell runs scripts and a prompt over a SQL session, and prints what
// the mysql client would.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
)

// The exit statuses of a script that failed. ExitRetry is EX_TEMPFAIL.
const (
	ExitFailure = 1
	ExitRetry   = 75
)

// A Shell runs statements in a session.
type Shell struct {
	Session *sql.Session
	// Out receives result rows. Err receives errors, profiles and, outside the prompt, the Query OK lines.
	Out, Err io.Writer
	// NoHeader leaves out the names of columns, and Boxes draws tables.
	NoHeader, Boxes bool
	// Force goes on with a script after an error.
	Force bool
	// Profile prints the stages of each load.
	Profile bool
	// Watch, if set, is called as a statement starts, and its result before the outcome is printed.
	Watch func() (stop func())
}

// RunScript runs the statements of a script and returns the exit status. When
// ctx ends, so do the running statement and the script.
func (s *Shell) RunScript(ctx context.Context, r io.Reader) (status int) {
	script := syntax.NewScript(contextReader{ctx, r})
	for {
		piece, err := script.Next(s.Session.Dialect())
		if errors.Is(err, io.EOF) || syntax.IsQuit(piece.Text) {
			return status
		} else if err != nil {
			PrintError(s.Err, fmt.Errorf("reading the script: %w", err), 0)
			return ExitFailure
		}
		if err := s.run(ctx, piece, false); err != nil {
			PrintError(s.Err, err, piece.Line)
			if status != ExitFailure {
				status = ExitStatus(err)
			}
			if !s.Force || ctx.Err() != nil || errors.As(err, new(outputError)) {
				return status
			}
		}
	}
}

// ExitStatus tells a failure that is worth retrying from one that is not.
func ExitStatus(err error) int {
	if sql.WorthRetrying(err) {
		return ExitRetry
	}
	return ExitFailure
}

// PrintError prints an error as the mysql client does. Line is 0 outside a script.
func PrintError(w io.Writer, err error, line int) {
	code, place := loaderr.CodeOf(err), ""
	if line > 0 {
		place = fmt.Sprint(" at line ", line)
	}
	printf(w, "ERROR %d (%s)%s: %s\n", code, code.SQLState(), place, Printable(err.Error()))
}

// printf is for messages, whose failure to appear changes nothing.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// A printer writes the rows of one statement.
type printer interface {
	sql.Receiver
	// finish follows the last row of a statement that succeeded.
	finish() error
}

// run executes one statement and prints all but its error.
func (s *Shell) run(ctx context.Context, piece syntax.Piece, prompted bool) error {
	out := bufio.NewWriter(checkedWriter{s.Out})
	var rows printer = &tabPrinter{out: out, header: !s.NoHeader}
	if piece.Vertical {
		rows = &verticalPrinter{out: out}
	} else if s.Boxes || prompted {
		rows = &boxPrinter{out: out, header: !s.NoHeader}
	}
	start := time.Now()
	outcome, err := s.execute(ctx, piece.Text, rows)
	if err == nil {
		err = rows.finish()
	}
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	if prompted {
		printf(s.Out, "%s\n", summary(outcome, time.Since(start)))
	} else if !outcome.ReturnedRows {
		printf(s.Err, "%s", summary(outcome, time.Since(start)))
	}
	if s.Profile && outcome.Load != nil {
		printf(s.Err, "%s", Profile(*outcome.Load))
	}
	return nil
}

func (s *Shell) execute(ctx context.Context, statement string, rows sql.Receiver) (sql.Outcome, error) {
	if s.Watch != nil {
		defer s.Watch()()
	}
	return s.Session.Execute(ctx, statement, rows)
}

func summary(outcome sql.Outcome, elapsed time.Duration) string {
	text := "Query OK, " + counted(outcome.Rows, "row") + " affected"
	if outcome.ReturnedRows && outcome.Rows == 0 {
		text = "Empty set"
	} else if outcome.ReturnedRows {
		text = counted(outcome.Rows, "row") + " in set"
	}
	if outcome.Warnings > 0 {
		text += ", " + counted(outcome.Warnings, "warning")
	}
	text += fmt.Sprintf(" (%.3f sec)\n", elapsed.Seconds())
	if outcome.Info != "" {
		text += outcome.Info + "\n"
	}
	return text
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// An outputError is a failure to write results. No script goes on after one.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

type checkedWriter struct{ io.Writer }

func (w checkedWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	if err != nil {
		return n, outputError{err}
	}
	return n, nil
}

// interruption tells why a context ended, if a server has said.
func interruption(ctx context.Context) error {
	if reason, ok := errors.AsType[*loaderr.Error](context.Cause(ctx)); ok {
		return reason
	}
	return loaderr.New(loaderr.Interrupted, "interrupted")
}

// A contextReader stops waiting for input when its context ends.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(data []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, interruption(c.ctx)
	}
	var n int
	var err error
	// A read that is abandoned may still finish, so it gets a buffer of its own.
	own, done := make([]byte, len(data)), make(chan struct{})
	go func() {
		defer close(done)
		n, err = c.r.Read(own)
	}()
	select {
	case <-done:
		return copy(data, own[:n]), err
	case <-c.ctx.Done():
		return 0, interruption(c.ctx)
	}
}
