package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/loaderr"
)

// An Output is how one call of a stage's function reaches the run. It is valid
// only during that call, and only on its goroutine.
type Output struct {
	actor   *actor
	task    *task // begun on first use, except in a forked call
	worker  int
	forked  bool
	rejects []rejection
	// resumed is when the call started or last stopped waiting.
	resumed time.Time
}

// Emit sends a batch on, waiting while the next stage is behind. An error
// means that the run has stopped; return it.
func (o *Output) Emit(b *Batch) error {
	if b.Len() == 0 {
		return nil
	}
	b.Retain()
	m := message{batch: b, size: b.size()}
	due := len(o.rejects)
	if due > 0 && b.marks.Ordinals != nil && b.marks.Phase < Sorted {
		slices.SortStableFunc(o.rejects, byOrdinal)
		due, _ = slices.BinarySearchFunc(o.rejects, rejection{ordinal: b.Ordinal(b.Len() - 1)}, byOrdinal)
	}
	m.rejects, o.rejects = o.rejects[:due:due], o.rejects[due:]
	o.actor.meter.emitted(b, m.size)
	return o.push(m)
}

// EmitRecord emits new rows. They are numbered in the order that they are emitted.
func (o *Output) EmitRecord(record arrow.RecordBatch) error {
	b := NewBatch(record, Marks{})
	defer b.Release()
	return o.Emit(b)
}

// EmitSplit is Emit for a SplitSource. The caller must not touch the Data again.
func (o *Output) EmitSplit(s *Split) error {
	s.buffer.Retain()
	o.actor.meter.emitted(nil, int64(len(s.Data)))
	return o.push(message{split: s, size: int64(len(s.Data))})
}

// hugeBatch is the least size of a batch whose sender waits until it has been
// handled. Rows of many megabytes would otherwise fill every worker and edge.
const hugeBatch = 8 << 20

func (o *Output) push(m message) error {
	for _, r := range m.rejects {
		m.size += r.size()
	}
	if m.batch != nil && m.size > max(hugeBatch, o.actor.edge.maxSize) {
		m.handled = make(chan struct{})
	}
	err := o.wait(func() bool { return o.actor.edge.push(o.current(), m) })
	if err != nil {
		m.release()
	} else if m.handled != nil {
		return o.wait(func() bool { <-m.handled; return o.actor.ctx.Err() == nil })
	}
	return err
}

func (o *Output) current() *task {
	if o.task == nil {
		o.task = o.actor.edge.begin()
	}
	return o.task
}

// wait times a wait, which reports false if the run has stopped.
func (o *Output) wait(until func() bool) error {
	start := time.Now()
	if o.actor.ctx.Err() != nil {
		o.actor.graph.suspect(o.actor.stage.Name, start.Sub(o.resumed))
	}
	ok := until()
	resumed := time.Now()
	o.actor.meter.spent(start.Sub(o.resumed), resumed.Sub(start))
	if o.resumed = resumed; !ok {
		return errStopped
	}
	return nil
}

// errStopped is what the calls of a stage get after another has failed.
var errStopped = errors.Join(errors.New("the run has stopped"), context.Canceled)

// flush ends the call's task, after sending the rejections that no batch has taken along.
func (o *Output) flush() error {
	err := o.EmitRejects()
	if o.task != nil {
		o.actor.edge.finish(o.task)
	}
	o.task = nil
	return err
}

// EmitRejects sends on the rejections that no batch has taken along, so that a
// call which finds very many need not hold them all. No earlier row may follow them.
func (o *Output) EmitRejects() error {
	rejects := o.rejects
	if o.rejects = nil; len(rejects) == 0 {
		return nil
	}
	return o.push(message{rejects: rejects})
}

// Reject enters a bad row in the run's ledger, which adds its file and line.
// Call it before emitting the rest of the batch, and leave the row out. The run
// fails with err if the row is one more than Options.MaxErrors allows.
func (o *Output) Reject(row Ordinal, err *loaderr.Error) {
	o.actor.meter.count(Counts{Rejected: 1})
	o.rejects = append(o.rejects, rejection{ordinal: row, err: err})
}

// RejectFatal is Reject for a row that fails the run whatever the allowance.
// An earlier bad row still comes first.
func (o *Output) RejectFatal(row Ordinal, err *loaderr.Error) {
	o.Reject(row, err)
	o.rejects[len(o.rejects)-1].fatal = true
}

// InOrder runs f when all earlier calls of the stage have returned or have been
// through InOrder themselves. So state that f alone touches needs no lock, and
// sees batches in order while the rest of Process runs in parallel. Call it at most once.
func (o *Output) InOrder(f func() error) error {
	t := o.current()
	if t.passed {
		return errors.New("InOrder was called twice for one batch")
	}
	if err := o.wait(func() bool { return o.actor.edge.awaitTurn(t) }); err != nil {
		return err
	}
	// After a failure the turn must not pass: the state may be half changed.
	if err := f(); err != nil {
		return err
	}
	o.actor.edge.pass(t)
	return nil
}

// Fork runs f on one of the stage's workers, waiting for one to be free. What f
// emits comes after all that was emitted or forked before. Only Produce and
// Finish may fork; the stage ends when every f has returned.
func (o *Output) Fork(f func(ctx context.Context, out *Output) error) error {
	if o.forked {
		return errors.New("only Produce and Finish may call Fork")
	}
	if err := o.flush(); err != nil {
		return err
	}
	var worker int
	if err := o.idle(func() (ok bool) { worker, ok = o.actor.takeWorker(); return ok }); err != nil {
		return err
	}
	o.actor.start(o.actor.newJob(worker, message{}, f))
	return nil
}

// Join waits for all that was forked. An error means that the run has stopped.
func (o *Output) Join() error {
	if o.forked {
		return errors.New("only Produce and Finish may call Join")
	}
	return o.idle(o.actor.join)
}

// idle is wait for a time that counts as neither busy nor blocked.
func (o *Output) idle(until func() bool) error {
	o.actor.meter.spent(time.Since(o.resumed), 0)
	ok := until()
	if o.resumed = time.Now(); !ok {
		return errStopped
	}
	return nil
}

// Workers returns the stage's number of workers.
func (o *Output) Workers() int { return cap(o.actor.free) }

// Worker returns a number below Workers that no other running call of Process,
// Decode or a forked function has. It indexes scratch space.
func (o *Output) Worker() int { return o.worker }

// Sequence returns a number that is higher for each later call of the stage.
func (o *Output) Sequence() int64 { return o.current().sequence }

// Options returns the run's options, with the defaults filled in.
func (o *Output) Options() Options { return o.actor.graph.options }

// Allocator returns the allocator for the arrays that the stage makes.
func (o *Output) Allocator() memory.Allocator { return o.actor.graph.options.Allocator }

// Count adds to the run's tally. Reject keeps Rejected itself.
func (o *Output) Count(c Counts) { o.actor.meter.count(c) }

// AddInput numbers an input for OrdinalOf. A source adds all its inputs before it emits anything.
func (o *Output) AddInput(in Input) (int, error) { return o.actor.graph.ledger.addInput(in) }

// Inputs returns those added so far. Rows that came without ordinals have one with no name.
func (o *Output) Inputs() []Input {
	l := &o.actor.graph.ledger
	l.inputsMu.Lock()
	defer l.inputsMu.Unlock()
	return slices.Clone(l.inputs)
}

// Place returns the file and line of a row.
func (o *Output) Place(row Ordinal) (file string, line int64) { return o.actor.graph.ledger.place(row) }

// Tolerance returns how many more rows the run may reject, once the rejections
// that have reached this stage are counted.
func (o *Output) Tolerance() int64 {
	return max(o.actor.graph.options.MaxErrors-o.actor.rejectedBefore.Load(), 0)
}

// size is about the memory that a rejection holds.
func (r rejection) size() int64 {
	size := int(unsafe.Sizeof(r)+unsafe.Sizeof(*r.err)) + len(r.err.Message) + len(r.err.Value)
	for _, f := range r.err.Row {
		size += int(unsafe.Sizeof(f)) + len(f.Text)
	}
	return int64(size)
}

func byOrdinal(a, b rejection) int { return cmp.Compare(a.ordinal, b.ordinal) }
