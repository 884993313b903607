package sinks

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sstfile"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/value"
)

// SSTable returns the sink of the direct path. It encodes settled rows as row
// groups, writes those to SSTables, and when the whole run has succeeded hands
// them to the hidden table. Until then the hidden table refuses to swap.
func SSTable(hidden *partitionswap.Hidden) pipeline.Sink {
	s := &sstableSink{filler: newFiller(hidden)}
	return pipeline.Sink{
		Name: "sstable", Workers: pipeline.AllWorkers, Accounts: true,
		Open: s.open, Process: s.process, Finish: s.finish, Commit: s.commit, Close: s.close,
	}
}

// A file ends with its partition, so that dropping that frees the file at once,
// unless it is too small to be worth a sync of its own.
const (
	smallestFile = 1 << 20
	largestFile  = 64 << 20
)

type sstableSink struct {
	filler
	keys, columns *sstfile.Series
	workers       []sstableWorker
	paths         []string
}

type sstableWorker struct {
	groups *rowgroup.Encoder
	keys   *value.KeyEncoder
}

func (s *sstableSink) open(_ context.Context, out *pipeline.Output) error {
	if s.err != nil {
		return s.err
	}
	s.keys = sstfile.NewSeries(s.write.SSTableOptions(), s.write.TempFile)
	s.columns = sstfile.NewSeries(s.write.SSTableOptions(), s.write.TempFile)
	for range out.Workers() {
		s.workers = append(s.workers, sstableWorker{s.shape.NewEncoder(), s.shape.NewKeyEncoder()})
	}
	return nil
}

func (s *sstableSink) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	leaf, err := s.leafOf(in)
	if err != nil {
		return err
	}
	w, run := s.workers[out.Worker()], s.write.Run(leaf)
	keyArrays := s.shape.KeyArrays(out.Allocator(), in.Record(), run, out.Sequence())
	defer column.Release(keyArrays)
	groups := w.groups.Encode(keyArrays, in.Record().Columns())
	lastKeys, size := make([][]byte, len(groups)), 0
	for i, g := range groups {
		lastKeys[i], size = rowgroup.GroupKeys.Key(run, keyAt(w.keys, keyArrays, g.End-1)), size+len(g.Keys)+len(g.Columns)
	}
	return out.InOrder(func() error {
		startsLeaf, err := s.enter(in, leaf, size, out)
		if err != nil {
			return err
		}
		for _, series := range [...]*sstfile.Series{s.keys, s.columns} {
			if series.Size() >= largestFile || startsLeaf && series.Size() >= smallestFile {
				series.Cut()
			}
		}
		for i, g := range groups {
			if err := s.keys.Set(lastKeys[i], g.Keys); err != nil {
				return err
			}
			if err := s.columns.Set(rowgroup.GroupColumns.Key(run, lastKeys[i][rowgroup.PrefixSize:]), g.Columns); err != nil {
				return err
			}
		}
		return nil
	})
}

func keyAt(encoder *value.KeyEncoder, arrays []arrow.Array, row int) []byte {
	sliced := make([]arrow.Array, len(arrays))
	defer column.Release(sliced)
	for i, a := range arrays {
		sliced[i] = array.NewSlice(a, int64(row), int64(row+1))
	}
	return encoder.Encode(sliced).At(0)
}

func (s *sstableSink) finish(context.Context, *pipeline.Output) error {
	s.columns.Cut()
	keys, keysErr := s.keys.Finish()
	columns, columnsErr := s.columns.Finish()
	s.paths = append(append(s.paths, keys...), columns...)
	return cmp.Or(keysErr, columnsErr)
}

func (s *sstableSink) commit(ctx context.Context) error {
	return s.write.Adopt(ctx, s.paths, s.written)
}

func (s *sstableSink) close() error {
	if s.keys == nil {
		return nil
	}
	return cmp.Or(s.keys.Remove(), s.columns.Remove())
}
