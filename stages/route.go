package stages

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Route returns the stage that marks each row with its partition. A row that no
// partition holds is rejected, and so is one outside those named, if any are.
// Rows stay in their batches: the sort brings each partition's together.
func Route(t *table.Table, partitions ...string) pipeline.Stage {
	r := &router{table: t, partitions: partitions}
	return pipeline.Stage{Name: "route", Workers: pipeline.AllWorkers, Accounts: true, Open: r.open, Process: r.process, Guard: new(pipeline.Guard)}
}

type router struct {
	table      *table.Table
	partitions []string
	// allowed is by 1 + leaf, so that table.NoLeaf has a place.
	allowed []bool
	routers perWorker[*table.Router]
}

func (r *router) open(_ context.Context, out *pipeline.Output) error {
	leaves, err := r.table.LeavesOf(r.partitions...)
	r.allowed = make([]bool, 1+len(r.table.Leaves()))
	for _, leaf := range leaves {
		r.allowed[1+leaf] = true
	}
	r.routers.fill(out, r.table.NewRouter)
	return err
}

func (r *router) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if err := require(in, r.table, pipeline.Validated); err != nil {
		return err
	}
	var bad badrows.Set
	builder := column.New(out.Allocator(), arrow.PrimitiveTypes.Uint16, in.Len())
	marks := column.As[uint16](builder.Data)
	for row, leaf := range r.routers[out.Worker()].Route(out.Allocator(), in.Record().Columns(), in.Len()) {
		if marks[row] = uint16(leaf); !r.allowed[1+leaf] {
			bad.Add(row, r.stray(in, row, leaf))
		}
	}
	partitions := builder.Finish().(*array.Uint16)
	defer partitions.Release()
	routed := pipeline.NewBatch(in.Record(), pipeline.Marks{Phase: pipeline.Routed, Ordinals: in.Marks().Ordinals, Partitions: partitions})
	return bad.Emit(out, routed, badrows.Fields(in))
}

func (r *router) stray(in *pipeline.Batch, row int, leaf int32) *loaderr.Error {
	err := loaderr.New(loaderr.NoPartition, "Table has no partition for value: correct it, or add a partition")
	if leaf != table.NoLeaf {
		err = loaderr.New(loaderr.NoPartition, "Table has no partition for value among those named: the row belongs in %s", loaderr.Quote(r.table.Leaves()[leaf].Name))
		err.Cause = loaderr.OutsidePartitions
	}
	err.Column, err.Value = r.table.Describe(in.Record().Columns(), r.table.PartitionColumns(), row)
	return err
}

func unsorted(t *table.Table, in *pipeline.Batch, row int) *loaderr.Error {
	err := loaderr.New(loaderr.UnsortedInput, "The key is below an earlier one, though the input was said to be in order: let the load sort it")
	err.Column, err.Value = t.Describe(in.Record().Columns(), t.Key(), row)
	return err
}

// Presorted returns a stage, for after Route, that holds the input to its promise
// of being in key order within each partition. The first row that is not fails the run.
func Presorted(t *table.Table) pipeline.Stage {
	encoder := value.NewKeyEncoder(t.Types(t.Key()), value.NoNulls)
	lastKeys := make([][]byte, len(t.Leaves()))
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		if err := require(in, t, pipeline.Routed); err != nil {
			return err
		}
		if len(t.Key()) == 0 {
			return out.Emit(in)
		}
		keys := encoder.Encode(table.Pick(in.Record().Columns(), t.Key()))
		for row, leaf := range in.Marks().Partitions.Uint16Values() {
			if bytes.Compare(keys.At(row), lastKeys[leaf]) < 0 {
				out.RejectFatal(in.Ordinal(row), unsorted(t, in, row))
				return nil
			}
			lastKeys[leaf] = append(lastKeys[leaf][:0], keys.At(row)...)
		}
		return out.Emit(in)
	}
	open := func(context.Context, *pipeline.Output) error { clear(lastKeys); return nil }
	return pipeline.Stage{Name: "check order", Open: open, Process: process, Guard: new(pipeline.Guard)}
}
