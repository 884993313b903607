// Package loaderr holds directload's errors: each has a number and, where it
// is about a row, the place of that row in the input.
//
//	if errors.Is(err, loaderr.DuplicateKey) { ... }
//
//	var bad *loaderr.Error
//	if errors.As(err, &bad) { fmt.Println(bad.File, bad.Line, bad.Column, bad.Value) }
package loaderr

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"github.com/directload/directload/internal/redact"
)

// An Error is a numbered failure. Fields that do not apply are zero.
type Error struct {
	Code Code
	// Message gives the cause and, where there is one, the remedy.
	Message string
	// File names the input. It is empty for rows that a program supplied.
	File string
	// Line is where the row starts, from 1. Without a File it counts rows.
	Line int64
	// Column and Value name the field at fault. For a key they list its parts.
	Column, Value string
	// Row holds the fields of a rejected row. A line that could not be cut
	// into the expected fields is one field.
	Row []Field
	// Cause is the underlying error, if any.
	Cause error
}

// A Field is one value of a rejected row, as text.
type Field struct {
	Text string
	Null bool
	// Column names the value's column, where the stage knows it.
	Column string
	// Refused, with a Column, marks Text that is as the input had it, and not as the column's type prints it.
	Refused bool
}

// New returns an Error whose message is formatted as by fmt.Errorf. An operand
// of %w becomes the Cause.
func New(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), Cause: errors.Unwrap(err)}
}

func (e *Error) Error() string {
	var place []string
	if e.Line > 0 {
		place = append(place, Place(e.File, e.Line))
	} else if e.File != "" {
		place = append(place, Quote(e.File))
	}
	if e.Column != "" {
		place = append(place, "column "+Quote(e.Column))
	}
	if e.Value != "" {
		place = append(place, "value "+Quote(fmt.Sprintf("%.80s", e.Value)))
	}
	if len(place) == 0 {
		return e.Message
	}
	return e.Message + " (" + strings.Join(place, ", ") + ")"
}

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether target is the Code of e.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// CodeOf returns the number of any error; one that has none is Internal.
func CodeOf(err error) Code {
	var numbered *Error
	switch {
	case errors.As(err, &numbered):
		return numbered.Code
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout
	case errors.Is(err, context.Canceled):
		return Interrupted
	case errors.Is(err, syscall.ENOSPC):
		return DiskFull
	}
	return Internal
}

// Place spells out where a row came from.
func Place(file string, line int64) string {
	if file == "" {
		return fmt.Sprintf("row %d", line)
	}
	return fmt.Sprintf("file %s, line %d", Quote(file), line)
}

// Quote puts a user's text in single quotes for a message. Control characters
// and invalid bytes are escaped, so that none reaches a terminal, and the keys of a bucket URL are hidden.
func Quote(text string) string {
	quoted := strconv.Quote(redact.Secrets(text))
	return "'" + unescapePrintable.Replace(quoted[1:len(quoted)-1]) + "'"
}

var unescapePrintable = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
