package sources

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/loaderr"
)

// Reader returns a source of one stream. name stands for it in errors, and its
// suffix can name a compression. A load that stops early does not wait for a
// Read that is blocked.
func Reader(name string, r io.Reader) Source { return &reader{name: name, r: r} }

type reader struct {
	name   string
	r      io.Reader
	opened atomic.Bool
}

func (r *reader) List(context.Context) ([]Object, error) {
	return []Object{{Name: r.name, Size: UnknownSize}}, nil
}

func (r *reader) Open(ctx context.Context, _ Object, _, _ int64) (io.ReadCloser, error) {
	if r.opened.Swap(true) {
		return nil, loaderr.New(loaderr.ReadFailed, "Stream %s has been read already: make a new source for each load", loaderr.Quote(r.name))
	}
	return interruptible(ctx, func() (io.ReadCloser, error) { return io.NopCloser(r.r), nil }), nil
}

// interruptible reads a stream on another goroutine, since neither opening a
// pipe nor reading one can be cancelled.
func interruptible(ctx context.Context, open func() (io.ReadCloser, error)) io.ReadCloser {
	from, to := io.Pipe()
	stop := context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		err := errors.New("the goroutine that read it exited")
		defer func() { to.CloseWithError(err) }()
		err = guard.Run(func() error { return copyStream(to, open) })
	}()
	return from
}

func copyStream(to io.Writer, open func() (io.ReadCloser, error)) error {
	stream, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // It was only read.
	_, err = io.CopyBuffer(to, struct{ io.Reader }{stream}, make([]byte, 256<<10))
	return err
}
