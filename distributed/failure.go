package distributed

import (
	"errors"

	"github.com/directload/directload/loaderr"
)

// A failure is an error as it is staged. Its text may quote rows, so it never goes to Temporal.
type failure struct {
	// Error has no Cause. Causes holds the text of each error that it wrapped.
	Error     loaderr.Error
	Causes    []string
	Temporary bool
	// Piece numbers the row's input, if the error is that of a row.
	Piece int
}

func failureOf(err error) failure {
	f := failure{Error: loaderr.Error{Code: loaderr.CodeOf(err), Message: err.Error()}, Temporary: isTemporary(err)}
	if numbered, ok := errors.AsType[*loaderr.Error](err); ok {
		f.Error = *numbered
	}
	for cause := f.Error.Cause; cause != nil; cause = errors.Unwrap(cause) {
		f.Causes = append(f.Causes, cause.Error())
	}
	f.Error.Cause = nil
	return f
}

func (f failure) restore() *loaderr.Error {
	for i := len(f.Causes) - 1; i >= 0; i-- {
		f.Error.Cause = &remoteCause{f.Causes[i], f.Temporary, f.Error.Cause}
	}
	return &f.Error
}

// A remoteCause stands for an error of another process. It is any error that has its text, as a sentinel has.
type remoteCause struct {
	text      string
	temporary bool
	cause     error
}

func (c *remoteCause) Error() string        { return c.text }
func (c *remoteCause) Is(target error) bool { return target.Error() == c.text }
func (c *remoteCause) Temporary() bool      { return c.temporary }
func (c *remoteCause) Unwrap() error        { return c.cause }

type temporary interface {
	error
	Temporary() bool
}

func isTemporary(err error) bool {
	t, ok := errors.AsType[temporary](err)
	return ok && t.Temporary()
}

// isPermanent reports whether an error lies in the input or the request, so that no other try would do better.
func isPermanent(err error) bool {
	switch loaderr.CodeOf(err) {
	case loaderr.Internal, loaderr.Interrupted, loaderr.Timeout, loaderr.Corrupt, loaderr.DiskFull:
		return false
	}
	return !isTemporary(err)
}
