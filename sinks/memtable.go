package sinks

import (
	"context"
	"slices"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
)

// MemTable returns the sink of the normal path, which writes a key for each
// settled row through Pebble's log and MemTable. It suits a few rows, for which
// it makes no file. It is all or nothing, as SSTable is.
func MemTable(hidden *partitionswap.Hidden) pipeline.Sink {
	f := newFiller(hidden)
	encoder := f.shape.NewKeyEncoder()
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		leaf, err := f.leafOf(in)
		if err != nil {
			return err
		}
		arrays := f.shape.Arrays(out.Allocator(), in.Record(), f.write.Run(leaf), out.Sequence())
		defer column.Release(arrays)
		keys, views := encoder.Encode(f.shape.KeyOf(arrays)), column.OfAll(arrays)
		keys.Data = slices.Clone(keys.Data)
		var rows []byte
		ends := make([]int, in.Len()+1)
		for row := range in.Len() {
			rows = rowgroup.AppendRow(rows, f.shape.Fields, views, row)
			ends[row+1] = len(rows)
		}
		if err := f.enter(in, leaf, len(keys.Data)+len(rows), out); err != nil {
			return err
		}
		for row := range in.Len() {
			if err := f.write.Log(leaf, keys.At(row), rows[ends[row]:ends[row+1]]); err != nil {
				return err
			}
		}
		return nil
	}
	return pipeline.Sink{
		Name: "memtable", Accounts: true, Process: process,
		Open:   f.open,
		Commit: func(ctx context.Context) error { return f.write.Adopt(ctx, nil, f.written) },
	}
}
