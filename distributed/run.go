package distributed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/pipeline"
)

// A run is the sorted rows that one task has staged. Each try of a task writes its own, so none is ever changed.
type run struct {
	// Name is that of its index. Its objects are numbered after that.
	Name         string
	Sizes        []int64
	Rows, Groups int64
}

func (r run) object(i int) string { return fmt.Sprint(r.Name, "-", i) }

func (r run) size() (size int64) {
	for _, s := range r.Sizes {
		size += s
	}
	return size
}

// An entry is what the index of a run has for each group.
type entry struct {
	First, Last, Sample  position
	Object, Offset, Size int
}

// A runWriter is the sink of a task. Its objects are frames, which a later merge
// can read by the byte range. Those of the last merge are SSTables instead, with a frame for each value.
type runWriter struct {
	*load
	last bool
	run  run

	codecs  []codec
	uploads *errgroup.Group
	ctx     context.Context
	index   []entry
	// data is the object so far, in buffer while it fits.
	buffer *memory.Buffer
	data   []byte
	tables *sstable.Writer
	// held is the latest group of an SSTable, since the next may repeat its last key. Its bytes are in frames[0].
	held   *group
	frames [2][]byte
}

const uploadsAtOnce = 3

func (l *load) newRunWriter(last bool) *runWriter {
	return &runWriter{load: l, last: last, run: run{Name: "runs/" + rand.Text()}}
}

func (w *runWriter) sink(name string) pipeline.Sink {
	return pipeline.Sink{Name: name, Workers: pipeline.AllWorkers, Open: w.open, Process: w.process, Finish: w.finish, Close: w.close}
}

func (w *runWriter) open(ctx context.Context, out *pipeline.Output) error {
	w.codecs = newCodecs(w.table, out.Workers())
	w.uploads, w.ctx = errgroup.WithContext(ctx)
	w.uploads.SetLimit(uploadsAtOnce)
	return nil
}

func (w *runWriter) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	groups := w.codecs[out.Worker()].encode(out.Allocator(), in)
	if w.last && in.Marks().Phase < pipeline.Settled && len(w.table.Key()) > 0 {
		for i, from := 0, 0; i < len(groups); i, from = i+1, from+groups[i].Rows {
			groups[i].repeats = hasRepeats(in.Marks().Keys, from, from+groups[i].Rows)
		}
	}
	return out.InOrder(func() error {
		for i := range groups {
			if err := w.add(&groups[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *runWriter) add(g *group) error {
	w.run.Rows, w.run.Groups = w.run.Rows+int64(g.Rows), w.run.Groups+1
	if w.last {
		return w.hold(g)
	}
	if err := w.makeRoom(g.Size()); err != nil {
		return err
	}
	offset := len(w.data)
	w.data = g.appendFrame(w.data)
	w.index = append(w.index, entry{
		positionOf(g.leaf, g.firstKey), positionOf(g.leaf, g.LastKey), positionOf(g.leaf, g.sampleKey),
		len(w.run.Sizes), offset, len(w.data) - offset,
	})
	return nil
}

// hold writes the held group, and holds next in its place, if there is one.
func (w *runWriter) hold(next *group) (err error) {
	if g := w.held; g != nil {
		if next != nil && next.leaf == g.leaf && bytes.Equal(next.firstKey, g.LastKey) {
			g.repeats, next.repeats = true, true
			w.frames[1] = g.appendFrame(w.frames[1][:0])
			w.frames[0], w.frames[1] = w.frames[1], w.frames[0]
		}
		if err = w.makeRoom(g.Size()); err == nil {
			err = w.tables.Set(binary.BigEndian.AppendUint64(nil, uint64(len(w.index))), w.frames[0])
		}
		w.index = append(w.index, entry{})
	}
	if next != nil {
		w.frames[0] = next.appendFrame(w.frames[0][:0])
		held, _, _ := cutFrame(w.frames[0])
		w.held = &held
	}
	return err
}

// makeRoom starts an object, unless the current one can take about size bytes more.
func (w *runWriter) makeRoom(size int) error {
	if w.buffer != nil && len(w.data)+size <= w.ObjectSize-w.ObjectSize/8 {
		return nil
	}
	if err := w.upload(); err != nil {
		return err
	}
	w.buffer = column.Allocate(column.Pool, w.ObjectSize)
	if w.data = w.buffer.Bytes()[:0]; w.last {
		w.tables = sstable.NewWriter(w, sstable.WriterOptions{TableFormat: sstable.TableFormatPebblev4, Compression: sstable.NoCompression})
	}
	return nil
}

// Write, Finish and Abort are those of the file that an SSTable is written to.
func (w *runWriter) Write(p []byte) error { w.data = append(w.data, p...); return nil }
func (w *runWriter) Finish() error        { return nil }
func (w *runWriter) Abort()               {}

func (w *runWriter) endTable() error {
	tables := w.tables
	if w.tables = nil; tables == nil {
		return nil
	}
	return tables.Close()
}

// upload sends off the current object, if there is one.
func (w *runWriter) upload() error {
	if err := w.endTable(); err != nil || w.buffer == nil {
		return err
	}
	name, buffer, data := w.run.object(len(w.run.Sizes)), w.buffer, w.data
	w.run.Sizes, w.buffer = append(w.run.Sizes, int64(len(data))), nil
	w.uploads.Go(func() error {
		defer buffer.Release()
		return w.work.Put(w.ctx, name, data)
	})
	return context.Cause(w.ctx)
}

func (w *runWriter) finish(ctx context.Context, _ *pipeline.Output) error {
	if err := cmp.Or(w.hold(nil), w.upload(), w.uploads.Wait()); err != nil || w.last || len(w.index) == 0 {
		return err
	}
	return staging.Save(ctx, w.work, w.run.Name, slices.Clip(w.index))
}

func (w *runWriter) close() error {
	if w.uploads != nil {
		_, _ = w.endTable(), w.uploads.Wait() // Unless the run has failed, finish has seen to both.
	}
	if w.buffer != nil {
		w.buffer.Release()
	}
	return nil
}

// fetchTable reads an SSTable of a run, checks it, and returns its frames one after another.
func (l *load) fetchTable(ctx context.Context, r run, i int) (frames *memory.Buffer, _ error) {
	frames = column.Allocate(column.Pool, int(r.Sizes[i]))
	defer frames.Release()
	if err := l.work.ReadAt(ctx, r.object(i), frames.Bytes(), 0); err != nil {
		return nil, err
	}
	reader, err := sstable.NewMemReader(frames.Bytes(), sstable.ReaderOptions{})
	if err != nil {
		return nil, l.work.Damaged(r.object(i))
	}
	var blocks block.BufferPool
	blocks.Init(4)
	defer blocks.Release()
	values, err := reader.NewPointIter(ctx, sstable.IterOptions{Env: sstable.ReadEnv{Block: block.ReadEnv{BufferPool: &blocks}}})
	if err != nil {
		_ = reader.Close() // It holds only memory.
		return nil, l.work.Damaged(r.object(i))
	}
	// The reader copies each block out, so a frame can move down over what has been read.
	size := 0
	for kv := values.First(); kv != nil; kv = values.Next() {
		size += copy(frames.Bytes()[size:], kv.InPlaceValue())
	}
	if cmp.Or(values.Error(), values.Close(), reader.Close()) != nil {
		return nil, l.work.Damaged(r.object(i))
	}
	return memory.SliceBuffer(frames, 0, size), nil
}
