// Package sinks holds the ends of pipelines that fill a hidden table: [SSTable]
// for the direct path, and [MemTable] for the normal one. Beneath it, package
// pebbledb fills a Pebble database of your own, and package textfile writes delimited text.
package sinks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
)

// A filler is what the two sinks of a hidden table share: they take only
// settled rows of its table, in order, and tally them by leaf.
type filler struct {
	hidden *partitionswap.Hidden
	write  *partitionswap.Write
	// err is why the write could not start.
	err     error
	opened  atomic.Bool
	shape   *rowgroup.Shape
	written []partitionswap.Written
	lastKey []byte
}

// newFiller starts the write at once, so that the hidden table refuses to swap
// even if the run fails before the sink opens.
func newFiller(hidden *partitionswap.Hidden) *filler {
	f := &filler{hidden: hidden, shape: rowgroup.ShapeOf(hidden.Table())}
	f.write, f.err = hidden.Write()
	return f
}

// open refuses a second run, which would add to what the first left half done.
func (f *filler) open(context.Context, *pipeline.Output) error {
	if f.opened.Swap(true) {
		return errors.New("it has been run already: begin another load, and make a new sink for it")
	}
	return f.err
}

// leafOf checks a batch and returns its leaf.
func (f *filler) leafOf(in *pipeline.Batch) (int, error) {
	if err := in.Require(pipeline.Settled); err != nil {
		return 0, err
	}
	t, leaf := f.hidden.Table(), int(in.Marks().Partitions.Value(0))
	if !t.Owns(in.Record().Schema()) {
		return 0, fmt.Errorf("its rows were validated for another table: give every stage the hidden table's, %q", t.Name())
	}
	if !f.hidden.Holds(leaf) {
		return 0, fmt.Errorf("it got rows of partition %q, which the hidden table does not hold: name the same partitions to Begin and to stages.Route", t.Leaves()[leaf].Name)
	}
	return leaf, nil
}

// enter tallies the next batch.
func (f *filler) enter(in *pipeline.Batch, leaf int, size int, out *pipeline.Output) error {
	marks, last := in.Marks(), len(f.written)-1
	if last >= 0 && cmp.Or(leaf-f.written[last].Leaf, bytes.Compare(marks.Keys.Value(0), f.lastKey)) <= 0 {
		return errors.New("its batches are out of order: a flow after the sort must keep their order")
	}
	if last < 0 || leaf > f.written[last].Leaf {
		f.written, last = append(f.written, partitionswap.Written{Leaf: leaf}), last+1
	}
	w := &f.written[last]
	w.Rows, w.Bytes, w.Replaces = w.Rows+int64(in.Len()), w.Bytes+int64(size), w.Replaces+int64(marks.Replaces)
	f.lastKey = append(f.lastKey[:0], marks.Keys.Value(in.Len()-1)...)
	out.Count(pipeline.Counts{Stored: int64(in.Len()), Displaced: int64(marks.Replaces)})
	return nil
}
