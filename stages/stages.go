// Package stages holds the stages between a source and a table's sink, in the
// order that a load needs them:
//
//	Validate → Route → Sort → Settle
//
// [Map], [Filter], [Compute] and stages of your own go before Validate. [Ordered] takes the place
// of Sort for rows that are in order already. Package
// text, beneath this one, decodes delimited files.
package stages

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// Map returns a stage that replaces each batch by the result of change, which
// must have the same rows in the same order; its columns may differ. change runs
// on several batches at once. It borrows its argument, and the stage releases its
// result, unless that is the argument itself.
func Map(name string, change func(ctx context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error)) pipeline.Stage {
	process := func(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		record, err := change(ctx, in.Record())
		if err != nil {
			return err
		}
		if record == in.Record() {
			return out.Emit(in)
		}
		if record != nil {
			defer record.Release()
		}
		changed, err := in.WithRecord(record)
		if err != nil {
			return err
		}
		defer changed.Release()
		return out.Emit(changed)
	}
	return pipeline.Stage{Name: name, Workers: pipeline.AllWorkers, Process: process}
}

// Filter returns a stage that passes on the rows for which keep is true, and
// counts the others as filtered. keep runs on several batches at once.
func Filter(name string, keep func(rows arrow.RecordBatch, row int) bool) pipeline.Stage {
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		kept, err := in.Filter(out.Allocator(), func(row int) bool { return keep(in.Record(), row) })
		if err != nil {
			return err
		}
		defer kept.Release()
		return out.Emit(kept)
	}
	return pipeline.Stage{Name: name, Workers: pipeline.AllWorkers, Process: process}
}

// require checks that a batch has come through the stages that t's rows need before this one.
func require(in *pipeline.Batch, t *table.Table, phase pipeline.Phase) error {
	if err := in.Require(phase); err != nil {
		return err
	}
	if !t.Owns(in.Record().Schema()) {
		return fmt.Errorf("its rows were validated for another table: give every stage table %q", t.Name())
	}
	return nil
}

// perWorker gives each worker of a stage its own scratch value.
type perWorker[T any] []T

func (p *perWorker[T]) fill(out *pipeline.Output, create func() T) {
	*p = nil
	for range out.Workers() {
		*p = append(*p, create())
	}
}
