package sources

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/directload/directload/loaderr"
)

// The pauses between tries double, and add up to about a second and a half.
const (
	mostTries  = 6
	firstPause = 50 * time.Millisecond
)

func isPermanent(err error) bool {
	var numbered *loaderr.Error
	return errors.As(err, &numbered) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func retry(ctx context.Context, try func() error) error {
	for tries, pause := 1, firstPause; ; tries, pause = tries+1, 2*pause {
		err := try()
		if err == nil || tries == mostTries || isPermanent(err) {
			return err
		}
		trace.SpanFromContext(ctx).AddEvent("retry")
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// List lists a source, and tries again as Read does.
func List(ctx context.Context, source Source) (objects []Object, err error) {
	err = retry(ctx, func() (err error) {
		objects, err = source.List(ctx)
		return err
	})
	if err != nil && !isPermanent(err) && ctx.Err() == nil {
		err = loaderr.New(loaderr.ReadFailed, "Cannot list the files to load: %w", err)
	}
	return objects, err
}

// ReadAt fills data with the bytes of a listed object from offset on. It tries
// again and resumes as Read does, and its errors name the object.
func ReadAt(ctx context.Context, source Source, object Object, data []byte, offset int64) error {
	body := &resumer{ctx: ctx, source: source, object: object, offset: offset, end: offset + int64(len(data))}
	defer body.close()
	if _, err := io.ReadFull(body, data); err != nil {
		return readError(object, err)
	}
	return nil
}

// A resumer reads a range of an object, and opens it again where a body breaks off.
type resumer struct {
	ctx    context.Context
	source Source
	object Object
	// end is negative for a stream, which cannot be opened again.
	offset, end int64
	body        io.ReadCloser
}

func (r *resumer) Read(p []byte) (n int, err error) {
	if r.end < 0 {
		if err := retry(r.ctx, func() error { return r.open(-1) }); err != nil {
			return 0, err
		}
		return r.body.Read(p)
	}
	if r.offset == r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.offset)]
	err = retry(r.ctx, func() (err error) {
		if err := r.open(r.end - r.offset); err != nil {
			return err
		}
		n, err = r.body.Read(p)
		if r.offset += int64(n); err != nil {
			r.close()
		}
		switch {
		case n > 0 && !isPermanent(err):
			return nil
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		}
		n = 0
		return err
	})
	return n, err
}

func (r *resumer) open(length int64) error {
	if r.body != nil {
		return nil
	}
	body, err := r.source.Open(r.ctx, r.object, r.offset, length)
	if err == nil {
		r.body = body
	}
	return err
}

func (r *resumer) close() {
	if r.body != nil {
		_ = r.body.Close() // It was only read.
		r.body = nil
	}
}
