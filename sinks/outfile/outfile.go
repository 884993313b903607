// Package outfile holds what the sinks that export share: a [Destination], where
// a file appears whole or not at all.
package outfile

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Destination is one file that is yet to be written, by one run. [Local] and
// bucket.Destination are two. Its methods are called one at a time.
type Destination interface {
	// Create comes first. ctx lasts until Close. If Create fails no other call follows.
	Create(ctx context.Context) error
	// Write adds bytes that nobody can see yet.
	io.Writer
	// Commit makes the file appear. It is called only if the whole run has succeeded.
	Commit() error
	// Close comes last, and removes all that was not committed.
	Close() error
}

// Stream returns a destination that passes bytes on to w at once. So unlike the
// others it cannot take them back when the run fails.
func Stream(w io.Writer) Destination { return stream{w} }

type stream struct{ io.Writer }

func (stream) Create(context.Context) error { return nil }
func (stream) Commit() error                { return nil }
func (stream) Close() error                 { return nil }

// Sink completes a sink that writes to a destination, which it creates before
// the sink's Open, and commits and closes with the run.
func Sink(to Destination, sink pipeline.Sink) pipeline.Sink {
	open, created := sink.Open, false
	sink.Open = func(ctx context.Context, out *pipeline.Output) error {
		err := to.Create(ctx)
		if created = err == nil; !created || open == nil {
			return err
		}
		return open(ctx, out)
	}
	sink.Commit = func(context.Context) error { return to.Commit() }
	sink.Close = func() error {
		if !created {
			return nil
		}
		return to.Close()
	}
	return sink
}

// An Encoder turns rows into bytes that last until its next call.
type Encoder func(rows arrow.RecordBatch) ([]byte, error)

// Lines returns the sink of a format in which each batch stands for itself. Each
// worker has an encoder of its own, and their bytes are written in order.
func Lines(name string, to Destination, newEncoder func() (Encoder, error)) pipeline.Sink {
	var encoders []Encoder
	open := func(_ context.Context, out *pipeline.Output) error {
		for range out.Workers() {
			encoder, err := newEncoder()
			if err != nil {
				return err
			}
			encoders = append(encoders, encoder)
		}
		return nil
	}
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		encoded, err := encoders[out.Worker()](in.Record())
		if err != nil {
			return err
		}
		out.Count(pipeline.Counts{Stored: int64(in.Len())})
		return out.InOrder(func() error {
			_, err := to.Write(encoded)
			return err
		})
	}
	return Sink(to, pipeline.Sink{Name: name, Workers: pipeline.AllWorkers, Accounts: true, Open: open, Process: process})
}

// Types returns the column type that each field carries, as those of table.Column.Field do.
func Types(schema *arrow.Schema) (types []value.Type, _ error) {
	for _, field := range schema.Fields() {
		t, ok := table.TypeOf(field)
		if !ok {
			return nil, loaderr.New(loaderr.BadArgument, "Column %s has no type to be written by: make its field with table.Column.Field", loaderr.Quote(field.Name))
		}
		types = append(types, t)
	}
	return types, nil
}
