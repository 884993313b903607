package partitionswap

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
)

// A layer is new runs of one part of a table: one for each leaf that receives rows.
type layer struct {
	store    *Store
	part     uint32
	firstRun uint64
	written  []Written
	// created lists the runs that have reached Pebble.
	created []run

	// The rows of a logged layer wait in memory, and only if there are many, or others
	// read them before the swap, are they flushed to runs of their own.
	logged, flushed bool
	rows            []loggedRow
	size            int
	readable        *pebble.Batch
	// homes is the run that each leaf's rows in memory are to join.
	homes map[int]uint64
}

type loggedRow struct {
	leaf       int
	key, value []byte
}

func (s *Store) newLayer(e *entry, part uint32) (l *layer, err error) {
	l = &layer{store: s, part: part, homes: map[int]uint64{}}
	l.firstRun, err = s.reserveRuns(len(e.leaves))
	return l, err
}

func (l *layer) run(leaf int) uint64 { return l.firstRun + uint64(leaf) }

func (l *layer) covers(leaf int) bool {
	_, found := slices.BinarySearchFunc(l.written, leaf, func(w Written, leaf int) int { return w.Leaf - leaf })
	return found
}

// flushSize is the most bytes of rows that a logged layer keeps in memory.
const flushSize = 2 << 20

func (l *layer) log(row loggedRow) error {
	l.logged, l.rows = true, append(l.rows, row)
	if l.size += rowgroup.PrefixSize + len(row.key) + len(row.value); l.size < flushSize {
		return nil
	}
	return l.flush()
}

// addTo puts the rows that are in memory in a batch, each leaf's under a run.
func (l *layer) addTo(batch *pebble.Batch, runOf func(leaf int) uint64) error {
	for _, row := range l.rows {
		if err := batch.Set(rowgroup.LoggedRows.Key(runOf(row.leaf), row.key), row.value, nil); err != nil {
			return err
		}
	}
	return nil
}

// flush needs no sync: that of the swap covers all earlier writes to the log.
func (l *layer) flush() error {
	if len(l.rows) == 0 {
		return nil
	}
	if err := l.store.dir.room(l.size); err != nil {
		return err
	}
	return l.store.write(func(db *pebble.DB) error {
		batch := db.NewBatch()
		defer func() { _ = batch.Close() }()
		for _, row := range l.rows {
			if id := l.run(row.leaf); len(l.created) == 0 || l.created[len(l.created)-1].ID != id {
				l.created = append(l.created, run{ID: id, Logged: true})
			}
		}
		if err := l.addTo(batch, l.run); err != nil {
			return err
		}
		l.rows, l.size, l.flushed, l.readable = nil, 0, true, nil
		return batch.Commit(pebble.NoSync)
	})
}

// adopt completes the layer, with its SSTables if it has any.
func (l *layer) adopt(ctx context.Context, paths []string) error {
	if l.flushed {
		return l.flush()
	}
	if len(paths) == 0 {
		return nil
	}
	for _, w := range l.written {
		l.created = append(l.created, run{ID: l.run(w.Leaf)})
	}
	return l.store.write(func(db *pebble.DB) error { return db.Ingest(ctx, paths) })
}

// makeReadable lets the transaction itself read the rows that are in memory.
func (l *layer) makeReadable() error {
	if len(l.rows) == 0 || l.readable != nil {
		return nil
	}
	return l.store.use(func(db *pebble.DB) error {
		l.readable = db.NewIndexedBatch()
		return l.addTo(l.readable, l.run)
	})
}

// layOver adds the layer's runs to leaves, which start as base gives them. For
// publishing, rows that are in memory join the newest run if that takes rows.
func (l *layer) layOver(leaves map[int]leaf, base func(i int) leaf, publishing bool) {
	for _, w := range l.written {
		whole, started := leaves[w.Leaf]
		if !started {
			whole = base(w.Leaf)
		}
		part := whole.part(l.part)
		r, runs := run{ID: l.run(w.Leaf), Logged: l.logged, Rows: w.Rows, Bytes: w.Bytes}, slices.Clone(part.Runs)
		if last := len(runs) - 1; !publishing {
			r.unwritten = l.readable
		} else if l.logged && !l.flushed && last >= 0 && runs[last].Logged {
			r.ID, r.Rows, r.Bytes, runs = runs[last].ID, r.Rows+runs[last].Rows, r.Bytes+runs[last].Bytes, runs[:last]
		}
		l.homes[w.Leaf] = r.ID
		leaves[w.Leaf] = whole.withPart(l.part, leaf{Runs: append(runs, r), Rows: part.Rows + w.Rows - w.Replaces})
	}
}

// An emitter borrows rows in key order: a shape's fields and, if dead of them are tombstones, their flags.
type emitter func(arrays []arrow.Array, dead int)

// An encodedBatch is rows of one leaf, as either kind of run stores them.
type encodedBatch struct {
	Written
	groups []rowgroup.Group
	rows   []loggedRow
}

// fill writes the whole layer from a sorter whose groups are leaves. convert runs on all workers.
func (l *layer) fill(ctx context.Context, out *pipeline.Output, shape *rowgroup.Shape, s *spill.Sorter, convert func(ctx context.Context, leaf int, records []spill.Record, emit emitter) error) (err error) {
	files, encoders := rowgroup.NewFiles(l.store.tables, l.store.dir.tempFile), make([]*rowgroup.Encoder, out.Workers())
	defer func() {
		_ = out.Join() // No worker may be writing still, and a failure is in err already.
		err = cmp.Or(err, files.Remove())
	}()
	for i := range encoders {
		encoders[i] = shape.NewEncoder()
	}
	logged := l.logged
	err = sorted.Each(ctx, out, s, func(ctx context.Context, out *pipeline.Output, records []spill.Record) error {
		var batches []encodedBatch
		for leaf, records := range sorted.Groups(records) {
			err := convert(ctx, leaf, records, func(arrays []arrow.Array, dead int) {
				b := encodedBatch{Written: Written{Leaf: leaf, Rows: int64(arrays[0].Len()), Replaces: 2 * int64(dead)}}
				if logged {
					b.encodeRows(shape, arrays)
				} else {
					b.encodeGroups(encoders[out.Worker()], arrays)
				}
				batches = append(batches, b)
			})
			if err != nil {
				return err
			}
		}
		return out.InOrder(func() error { return l.append(files, batches) })
	})
	if err != nil {
		return err
	}
	paths, err := files.Finish()
	if err == nil {
		err = l.adopt(ctx, paths)
	}
	if err != nil {
		return err
	}
	return l.makeReadable()
}

func (b *encodedBatch) encodeGroups(encoder *rowgroup.Encoder, arrays []arrow.Array) {
	for _, g := range encoder.Encode(arrays) {
		g.Keys, g.Columns = slices.Clone(g.Keys), slices.Clone(g.Columns)
		b.groups, b.Bytes = append(b.groups, g), b.Bytes+int64(g.Size())
	}
}

func (b *encodedBatch) encodeRows(shape *rowgroup.Shape, arrays []arrow.Array) {
	keyArrays, views := shape.KeyOf(arrays), column.OfAll(arrays[:len(shape.Fields)])
	keys, flags := shape.NewKeyEncoder().Encode(keyArrays), column.OfAll(arrays[len(shape.Fields):])
	deadFields, deadViews := append([]rowgroup.Field{rowgroup.Tombstone}, shape.Key...), slices.Concat(flags, column.OfAll(keyArrays))
	for row := range keys.Len() {
		logged := loggedRow{leaf: b.Leaf, key: keys.At(row)}
		if len(flags) > 0 && flags[0].Data[row] != 0 {
			logged.value = rowgroup.AppendRow(nil, deadFields, deadViews, row)
		} else {
			logged.value = rowgroup.AppendRow(nil, shape.Fields, views, row)
		}
		b.rows, b.Bytes = append(b.rows, logged), b.Bytes+int64(len(logged.key)+len(logged.value))
	}
}

func (l *layer) append(files *rowgroup.Files, batches []encodedBatch) error {
	for _, b := range batches {
		if len(l.written) == 0 || l.written[len(l.written)-1].Leaf != b.Leaf {
			l.written = append(l.written, Written{Leaf: b.Leaf})
		}
		w := &l.written[len(l.written)-1]
		w.Rows, w.Bytes, w.Replaces = w.Rows+b.Rows, w.Bytes+b.Bytes, w.Replaces+b.Replaces
		for _, g := range b.groups {
			if err := files.Add(l.run(b.Leaf), g); err != nil {
				return err
			}
		}
		for _, row := range b.rows {
			if err := l.log(row); err != nil {
				return err
			}
		}
	}
	return nil
}

// removes reports whether the layer hides rows of older runs.
func (l *layer) removes() bool {
	return slices.ContainsFunc(l.written, func(w Written) bool { return w.Replaces > 0 })
}
