package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// A Stream starts a go-streams source, or a chain of flows, for one run.
//
// To go-streams a failure looks like the end of the input. So a stream that
// cannot give all its elements must call fail before it closes its output: the
// run then fails, and nothing is swapped. When ctx ends the stream should close
// its output; the run does not wait for that.
type Stream func(ctx context.Context, fail func(error)) streams.Source

// StreamRecords returns a source of a stream's arrow.RecordBatch elements, which it releases.
func StreamRecords(start Stream) pipeline.Source {
	return recordSource(func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return elements(ctx, start, arrow.RecordBatch.Release)
	})
}

// StreamStructs returns a source of a stream's elements of type T, each a row of t as in Structs.
func StreamStructs[T any](t *table.Table, start Stream) pipeline.Source {
	return structSource(t, func(ctx context.Context) iter.Seq2[T, error] { return elements(ctx, start, func(T) {}) })
}

func elements[T any](ctx context.Context, start Stream, release func(T)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		fail := func(err error) { cancel(cmp.Or(err, errors.New("the stream failed"))) }
		// A Throttler limits only what goes through its Via.
		channel := start(ctx, fail).Via(flow.NewPassThrough()).Out()
		defer func() { go drain(channel, release) }()
		for open := true; open && ctx.Err() == nil; {
			var element any
			select {
			case element, open = <-channel:
			case <-ctx.Done():
				continue
			}
			if typed, ok := element.(T); ok {
				more := yield(typed, nil)
				if release(typed); !more {
					return
				}
			} else if open {
				fail(fmt.Errorf("the stream gave a %T where a %s was expected", element, reflect.TypeFor[T]()))
			}
		}
		if ctx.Err() != nil {
			var none T
			yield(none, context.Cause(ctx))
		}
	}
}

// drain keeps a stream that nobody reads from blocking for ever.
func drain[T any](channel <-chan any, release func(T)) {
	for element := range channel {
		if typed, ok := element.(T); ok {
			release(typed)
		}
	}
}
