package pipeline

import (
	"context"
	"sync/atomic"
)

// AllWorkers is a value for the Workers of a stage: as many as the run's Options allow.
const AllWorkers = -1

// A Stage turns batches into batches. Only Name and Process are required.
type Stage struct {
	// Name appears in errors, spans and Stats.
	Name string
	// Workers is how many calls of Process, or forked functions, may run at once. The default is one.
	Workers int
	// Open runs first.
	Open func(ctx context.Context, out *Output) error
	// Process handles one batch, which is never empty. It must return soon after ctx ends.
	Process func(ctx context.Context, in *Batch, out *Output) error
	// Finish runs after the last Process, only if the input ended without an error.
	Finish func(ctx context.Context, out *Output) error
	// Commit runs after every stage of the run has finished without an error.
	// It is the place to make anything visible.
	Commit func(ctx context.Context) error
	// Close always runs, last, even if Open did not.
	Close func() error
	// Accounts promises that the stage emits, rejects or counts every row that
	// it receives; the run fails if they do not add up. Otherwise the rows that
	// it does not emit count as filtered, and any that it emits beyond those received as read.
	Accounts bool
	// Guard, if set, refuses a run while another has the stage.
	Guard *Guard
}

// A Guard keeps a stage that has state to one run at a time.
type Guard struct{ taken atomic.Bool }

// A Sink is a Stage that emits nothing.
type Sink Stage

// SinkFunc returns a sink that hands each batch to write, one at a time and in order.
func SinkFunc(name string, write func(ctx context.Context, in *Batch) error) Sink {
	return Sink{Name: name, Process: func(ctx context.Context, in *Batch, _ *Output) error { return write(ctx, in) }}
}

// A Source emits the batches that a pipeline starts with.
type Source struct {
	Name string
	// Workers is how many forked functions may run at once.
	Workers int
	// Produce returns nil only if it has emitted the whole input.
	Produce func(ctx context.Context, out *Output) error
}

// A SplitSource is a Source that emits splits of bytes, for a Decoder.
type SplitSource Source

// A Decoder turns splits into batches with ordinals. Calls of Decode run at once
// on all workers; a row that straddles splits is handed on with Output.InOrder.
// It counts each row that it finds as read, and emits or rejects it.
type Decoder struct {
	Name   string
	Open   func(ctx context.Context, out *Output) error
	Decode func(ctx context.Context, in *Split, out *Output) error
	Guard  *Guard
}
