package stages

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Ordered returns the stage that takes the place of Sort where rows come partition by partition, and in the
// order of the primary key in each. It holds few rows and needs no work area. The first row that is out of order fails the run.
func Ordered(t *table.Table) pipeline.Stage {
	o := &orderer{table: t}
	return pipeline.Stage{
		Name: SortName, Workers: pipeline.AllWorkers, Accounts: true, Guard: new(pipeline.Guard),
		Open: o.open, Process: o.process, Finish: o.finish, Close: o.close,
	}
}

type orderer struct {
	table    *table.Table
	encoders perWorker[*value.KeyEncoder]

	// These are touched only in order. waiting is too few rows for a batch.
	lastLeaf int
	lastKey  []byte
	waiting  gathering
}

// A gathering is stretches of batches, all of one partition. It holds a reference to each batch.
type gathering struct {
	stretches  []stretch
	rows, size int
}

type stretch struct {
	*pipeline.Batch
	from, to int
}

// A batch waits for more until it has so many rows or bytes, since it ends a row group.
const enoughRows, enoughBytes = 1024, 256 << 10

func (g gathering) release() {
	for _, s := range g.stretches {
		s.Release()
	}
}

func (o *orderer) open(_ context.Context, out *pipeline.Output) error {
	if len(o.table.Key()) == 0 {
		return loaderr.New(loaderr.BadArgument, "Table %s has no primary key for rows to be in the order of: use Sort", loaderr.Quote(o.table.Name()))
	}
	o.lastLeaf, o.lastKey = 0, nil
	o.encoders.fill(out, func() *value.KeyEncoder { return value.NewKeyEncoder(o.table.Types(o.table.Key()), value.NoNulls) })
	return nil
}

func (o *orderer) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if err := require(in, o.table, pipeline.Routed); err != nil {
		return err
	}
	batch, err := o.withKeys(in, out)
	if err != nil {
		return err
	}
	defer batch.Release()
	if batch.Len() == 0 {
		return nil
	}
	keys, leaves := column.Of(batch.Marks().Keys), batch.Marks().Partitions.Uint16Values()
	good := firstDescent(leaves, keys.Data, keys.Offsets)
	var full []gathering
	defer func() {
		for _, g := range full {
			g.release()
		}
	}()
	err = out.InOrder(func() error {
		if cmp.Or(int(leaves[0])-o.lastLeaf, bytes.Compare(keys.Bytes(0), o.lastKey)) < 0 {
			good = 0
		} else {
			o.lastLeaf, o.lastKey = int(leaves[good-1]), append(o.lastKey[:0], keys.Bytes(good-1)...)
		}
		full = o.gather(batch, leaves[:good])
		return nil
	})
	if good < batch.Len() {
		out.RejectFatal(batch.Ordinal(good), unsorted(o.table, batch, good))
		out.Count(pipeline.Counts{Filtered: int64(batch.Len() - good - 1)})
	}
	for i := 0; i < len(full) && err == nil; i++ {
		err = o.emit(full[i], out)
	}
	return err
}

// withKeys returns the rows that are not too large to store, with their keys.
func (o *orderer) withKeys(in *pipeline.Batch, out *pipeline.Output) (*pipeline.Batch, error) {
	mem, marks, views := out.Allocator(), in.Marks(), column.OfAll(in.Record().Columns())
	keys := o.encoders[out.Worker()].Encode(table.Pick(in.Record().Columns(), o.table.Key()))
	builder := column.New(mem, arrow.BinaryTypes.Binary, in.Len())
	builder.Reserve(len(keys.Data))
	copy(builder.Data, keys.Data)
	copy(builder.Offsets, keys.Offsets)
	marks.Phase, marks.Keys = pipeline.Sorted, builder.Finish().(*array.Binary)
	defer marks.Keys.Release()
	batch := pipeline.NewBatch(in.Record(), marks)
	defer batch.Release()
	mayBeLarge := sizeOf(views, 0, in.Len()) > largestRow
	if !mayBeLarge && longest(keys.Offsets) <= table.MaxKeySize {
		batch.Retain()
		return batch, nil
	}
	return batch.Filter(mem, func(row int) bool {
		keySize := int(keys.Offsets[row+1] - keys.Offsets[row])
		fits := keySize <= table.MaxKeySize && (!mayBeLarge || sizeOf(views, row, row+1) <= largestRow)
		if !fits {
			refuse(o.table, in, row, keySize, out)
		}
		return fits
	})
}

func longest(offsets []int32) (size int32) {
	for i, end := range offsets[1:] {
		size = max(size, end-offsets[i])
	}
	return size
}

func sizeOf(views []column.View, from, to int) (size int) {
	for i := range views {
		size += new(views[i].Slice(from, to)).Size()
	}
	return size
}

// firstDescent returns the first row that is below the one before, or else the number of rows.
func firstDescent(leaves []uint16, keys []byte, offsets []int32) int {
	for row := 1; row < len(leaves); row++ {
		if leaves[row] < leaves[row-1] || leaves[row] == leaves[row-1] && bytes.Compare(keys[offsets[row]:offsets[row+1]], keys[offsets[row-1]:offsets[row]]) < 0 {
			return row
		}
	}
	return len(leaves)
}

// gather adds the first rows of a batch, which have the given leaves, to those that wait. It returns what is ready to go.
func (o *orderer) gather(batch *pipeline.Batch, leaves []uint16) (full []gathering) {
	w := &o.waiting
	for from := 0; from < len(leaves); {
		to, _ := slices.BinarySearchFunc(leaves, int(leaves[from])+1, func(leaf uint16, next int) int { return int(leaf) - next })
		if w.rows > 0 && w.stretches[0].Marks().Partitions.Value(w.stretches[0].from) != leaves[from] {
			full, *w = append(full, *w), gathering{}
		}
		batch.Retain()
		w.stretches, w.rows = append(w.stretches, stretch{batch, from, to}), w.rows+to-from
		if w.rows < enoughRows {
			w.size += sizeOf(column.OfAll(batch.Record().Columns()), from, to)
		}
		if from = to; w.rows >= enoughRows || w.size >= enoughBytes {
			full, *w = append(full, *w), gathering{}
		}
	}
	return full
}

func (o *orderer) emit(g gathering, out *pipeline.Output) error {
	if first := g.stretches[0]; len(g.stretches) == 1 && g.rows == first.Len() {
		return out.Emit(first.Batch)
	}
	join := func(pick func(*pipeline.Batch) arrow.Array) arrow.Array {
		views := make([]column.View, len(g.stretches))
		for i, s := range g.stretches {
			views[i] = column.Of(pick(s.Batch)).Slice(s.from, s.to)
		}
		return column.Concat(out.Allocator(), pick(g.stretches[0].Batch).DataType(), views)
	}
	arrays := make([]arrow.Array, o.table.Schema().NumFields())
	for i := range arrays {
		arrays[i] = join(func(b *pipeline.Batch) arrow.Array { return b.Record().Column(i) })
	}
	return emitSorted(o.table, arrays, pipeline.Marks{
		Keys:       join(func(b *pipeline.Batch) arrow.Array { return b.Marks().Keys }).(*array.Binary),
		Ordinals:   join(func(b *pipeline.Batch) arrow.Array { return b.Marks().Ordinals }).(*array.Uint64),
		Partitions: join(func(b *pipeline.Batch) arrow.Array { return b.Marks().Partitions }).(*array.Uint16),
	}, out)
}

func (o *orderer) finish(_ context.Context, out *pipeline.Output) error {
	if o.waiting.rows == 0 {
		return nil
	}
	return o.emit(o.waiting, out)
}

func (o *orderer) close() error {
	o.waiting.release()
	o.waiting = gathering{}
	return nil
}
