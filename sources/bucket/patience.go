package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// An impatientClient ends a request when the server has been silent for too
// long. Time in which nobody reads the response does not count.
type impatientClient struct {
	next     s3.HTTPClient
	patience time.Duration
}

func (c impatientClient) Do(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	w := &watch{ctx: ctx, cancel: cancel, patience: c.patience}
	w.timer = time.AfterFunc(c.patience, func() {
		cancel(fmt.Errorf("the server was silent for %s (%w)", c.patience, os.ErrDeadlineExceeded))
	})
	if request = request.WithContext(ctx); request.Body != nil && request.Body != http.NoBody {
		request.Body = sentBody{request.Body, w}
	}
	response, err := c.next.Do(request)
	if w.timer.Stop(); err != nil {
		defer cancel(nil)
		return nil, w.explain(err)
	}
	response.Body = receivedBody{response.Body, w}
	return response, nil
}

type watch struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	patience time.Duration
	timer    *time.Timer
}

func (w *watch) explain(err error) error {
	if cause := context.Cause(w.ctx); errors.Is(cause, os.ErrDeadlineExceeded) {
		return cause
	}
	return err
}

type sentBody struct {
	io.ReadCloser
	*watch
}

func (b sentBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	*watch
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	n, err := b.ReadCloser.Read(p)
	if b.timer.Stop(); err != nil && err != io.EOF { //nolint:errorlint // Only a bare io.EOF is the end.
		err = unavailableError{b.explain(err)}
	}
	return n, err
}

func (b receivedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
