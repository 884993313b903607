package partitionswap

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// An entryMaker turns rows into the entries of an index. It serves one goroutine.
type entryMaker struct {
	index *table.Access
	// fields are what it needs of the rows, and valueAt and keyAt say which are the value's and the key's.
	fields              []rowgroup.Field
	valueAt, keyAt      []int
	encoder, keyEncoder *value.KeyEncoder

	values, keys, entries value.Keys
	nullable              []column.View
}

func (e *entry) newEntryMaker(index *table.Access) *entryMaker {
	m := &entryMaker{index: index, encoder: index.NewEncoder(), keyEncoder: e.shape.NewKeyEncoder()}
	m.valueAt, m.keyAt = fieldsOf(&m.fields, e.fields(index.Columns)), fieldsOf(&m.fields, e.shape.Key)
	return m
}

// reset points the maker at arrays of its fields, and drops the entries made so far.
func (m *entryMaker) reset(arrays []arrow.Array) {
	valueArrays := table.Pick(arrays, m.valueAt)
	m.values, m.keys, m.nullable = m.encoder.Encode(valueArrays), m.keyEncoder.Encode(table.Pick(arrays, m.keyAt)), withNulls(valueArrays)
	m.entries.Reset()
}

// add makes the entry of a row.
func (m *entryMaker) add(row int) {
	m.entries.Data = rowgroup.AppendEntry(m.entries.Data, m.index.Stored(m.values.At(row)), m.keys.At(row))
	m.entries.Offsets = append(m.entries.Offsets, int32(len(m.entries.Data)))
}

func withNulls(arrays []arrow.Array) []column.View {
	return slices.DeleteFunc(column.OfAll(arrays), func(v column.View) bool { return !v.MayHaveNulls() })
}

func anyNull(views []column.View, row int) bool {
	for i := range views {
		if views[i].Null(row) {
			return true
		}
	}
	return false
}

// The ordinal of a sorted entry says whether it is added or taken away.
const (
	liveEntry = iota
	deadEntry
)

// An indexing writes the entries by which new rows, and tombstones, change an index.
type indexing struct {
	index *table.Access
	// added has just the new runs. replaced has what they are laid over, in the leaves where they hide rows.
	added, replaced state
	// removes is set if the new runs have tombstones.
	removes bool
	layer   *layer
	workers []*indexWorker
	// mayRepeat is set if two of the new entries of a unique index may have the same value.
	// With giveUp, that ends the work with ErrContested.
	mayRepeat, giveUp bool
	repeats           *repeatWatch
}

type indexWorker struct {
	now, before *entryMaker
	unchanged   []bool
	dead        []byte
	adder       sorted.Adder
}

func (x *indexing) run(ctx context.Context) error {
	return x.added.tx.sorting(ctx, "index", func(ctx context.Context, out *pipeline.Output, s *spill.Sorter) error {
		if err := x.collectAll(ctx, out, s); err != nil {
			return err
		}
		if x.mayRepeat && x.giveUp {
			return ErrContested
		}
		return x.layer.fill(ctx, out, rowgroup.IndexShape, s, func(_ context.Context, _ int, records []spill.Record, emit emitter) error {
			emitEntries(records, emit)
			return nil
		})
	})
}

func (x *indexing) collectAll(ctx context.Context, out *pipeline.Output, s *spill.Sorter) (err error) {
	for range out.Workers() {
		x.workers = append(x.workers, &indexWorker{now: x.added.newEntryMaker(x.index), before: x.added.newEntryMaker(x.index)})
	}
	if x.index.Unique {
		x.repeats = newRepeatWatch(x.added.tx.store.area, out.Workers(), x.added.rows())
		defer func() { err = cmp.Or(err, x.repeats.blocks.Close()) }()
	}
	q := chunkRequest{fields: slices.Clip(x.workers[0].now.fields), withDead: x.removes}
	if x.removes {
		q.fields = append(q.fields, rowgroup.Tombstone)
	}
	err = x.added.eachBatch(out, q, func(ctx context.Context, worker, leaf int, arrays []arrow.Array) error {
		return x.collect(ctx, worker, s.Writer(worker), leaf, arrays)
	})
	if err == nil && x.repeats != nil {
		x.mayRepeat, err = x.repeats.mayRepeat(ctx)
	}
	return err
}

// collect sorts the entries of new rows, and tombstones for those of the rows that they hide, unless the two are the same.
func (x *indexing) collect(ctx context.Context, worker int, to *spill.Writer, leaf int, arrays []arrow.Array) error {
	w := x.workers[worker]
	w.now.reset(arrays)
	keys := w.now.keys
	dead := column.Resize(&w.dead, keys.Len())
	if x.removes {
		copy(dead, column.Of(arrays[len(arrays)-1]).Data)
	}
	clear(column.Resize(&w.unchanged, keys.Len()))
	row := 0
	err := x.replaced.reader(leaf, rowsPart).merge(ctx, chunkRequest{mem: column.Pool, fields: w.before.fields, only: &keys}, func(arrays []arrow.Array, rows int) error {
		w.before.reset(arrays)
		for old := range rows {
			row = firstFrom(keys, row, w.before.keys.At(old))
			if w.unchanged[row] = dead[row] == 0 && bytes.Equal(w.now.values.At(row), w.before.values.At(old)); !w.unchanged[row] {
				w.before.add(old)
			}
		}
		return w.adder.Add(ctx, to, w.before.entries, deadEntry, uint16(leaf))
	}, nil)
	for row := 0; row < keys.Len() && err == nil; row++ {
		if dead[row] == 0 && !w.unchanged[row] {
			w.now.add(row)
		}
		if x.repeats != nil && dead[row] == 0 && !anyNull(w.now.nullable, row) {
			err = x.repeats.add(ctx, worker, w.now.values.At(row))
		}
	}
	if err != nil {
		return err
	}
	return w.adder.Add(ctx, to, w.now.entries, liveEntry, uint16(leaf))
}

func emitEntries(records []spill.Record, emit emitter) {
	entries, flags := column.New(column.Pool, arrow.BinaryTypes.Binary, len(records)), column.New(column.Pool, rowgroup.Tombstone.Arrow, len(records))
	size, dead := 0, 0
	for _, r := range records {
		size += len(r.Key())
	}
	entries.Reserve(size)
	data := entries.Data[:0]
	for i, r := range records {
		data = column.AppendTiny(data, r.Key())
		entries.Offsets[i+1], flags.Data[i] = int32(len(data)), byte(r.Ordinal())
		dead += int(flags.Data[i])
	}
	arrays := []arrow.Array{entries.Finish(), flags.Finish()}
	defer column.Release(arrays)
	emit(arrays[:1+min(dead, 1)], dead)
}

// indexAll gives some leaves the indexes that they lack. If the transaction does not commit them, its end frees their runs.
func (st state) indexAll(ctx context.Context, leaves []int) (map[int]leaf, error) {
	built := map[int]leaf{}
	for _, i := range leaves {
		built[i] = st.leaves[i]
	}
	for _, index := range st.table.Indexes() {
		lacking := slices.DeleteFunc(slices.Clone(leaves), func(i int) bool { return st.leaves[i].Rows == st.leaves[i].Indexes[index.ID].Rows })
		if len(lacking) == 0 {
			continue
		}
		l, err := st.tx.store.newLayer(st.entry, index.ID)
		if err == nil {
			err = (&indexing{index: index, added: st.only(lacking), replaced: st.only(nil), layer: l}).run(ctx)
		}
		if st.tx.created = append(st.tx.created, l.created...); err != nil {
			return nil, err
		}
		l.layOver(built, nil, true)
	}
	return built, nil
}
