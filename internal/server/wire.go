package server

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/directload/directload/loaderr"
)

const bufferSize = 64 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

var (
	errGone = loaderr.New(loaderr.Interrupted, "The client has gone away")
	// errSilent is a wait for the client that outlasted its patience.
	errSilent = errors.New("the client is silent")
)

// A wire is the transport of a client that has logged in. A goroutine of its own
// reads ahead, which is how a client that leaves during a statement is noticed.
type wire struct {
	net.Conn
	// A read ends with waiting, and after readPatience. A write ends after writePatience.
	waiting                     context.Context
	readPatience, writePatience time.Duration
	// readErr is why the last read failed, which the packet layer does not pass on.
	readErr error

	arrived        chan []byte
	current, ready []byte
}

// newWire calls gone when the client has left.
func newWire(ctx context.Context, transport net.Conn, gone context.CancelCauseFunc) *wire {
	w := &wire{Conn: transport, waiting: ctx, arrived: make(chan []byte, 2)}
	go func() {
		defer gone(errGone)
		for {
			buffer := buffers.Get().(*[bufferSize]byte)
			n, err := transport.Read(buffer[:])
			select {
			case w.arrived <- buffer[:n]:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	}()
	return w
}

func (w *wire) Read(p []byte) (int, error) {
	for len(w.ready) == 0 {
		if w.readErr = w.await(); w.readErr != nil {
			return 0, w.readErr
		}
	}
	n := copy(p, w.ready)
	w.ready = w.ready[n:]
	return n, nil
}

func (w *wire) await() error {
	if w.current != nil {
		buffers.Put((*[bufferSize]byte)(w.current[:bufferSize]))
		w.current = nil
	}
	if w.waiting.Err() != nil {
		return context.Cause(w.waiting)
	}
	silence := time.NewTimer(w.readPatience)
	defer silence.Stop()
	select {
	case w.current = <-w.arrived:
		w.ready = w.current
		return nil
	case <-w.waiting.Done():
		return context.Cause(w.waiting)
	case <-silence.C:
		return errSilent
	}
}

// Write gives each part of a large row the whole of the patience.
func (w *wire) Write(p []byte) (written int, err error) {
	for err == nil && written < len(p) {
		var n int
		if err = w.SetWriteDeadline(time.Now().Add(w.writePatience)); err == nil {
			n, err = w.Conn.Write(p[written:min(written+bufferSize, len(p))])
		}
		written += n
	}
	return written, err
}
