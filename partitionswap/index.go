package partitionswap

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cespare/xxhash/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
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

	values, keys value.Keys
	nullable     []column.View
	scratch      []byte
}

func (e *entry) newEntryMaker(index *table.Access) *entryMaker {
	m := &entryMaker{index: index, encoder: index.NewEncoder(), keyEncoder: e.shape.NewKeyEncoder()}
	m.valueAt, m.keyAt = fieldsOf(&m.fields, e.fields(index.Columns)), fieldsOf(&m.fields, e.shape.Key)
	return m
}

// reset points the maker at arrays of its fields.
func (m *entryMaker) reset(arrays []arrow.Array) {
	valueArrays := table.Pick(arrays, m.valueAt)
	m.values, m.keys, m.nullable = m.encoder.Encode(valueArrays), m.keyEncoder.Encode(table.Pick(arrays, m.keyAt)), withNulls(valueArrays)
}

// entry lasts until the next call.
func (m *entryMaker) entry(row int) []byte {
	m.scratch = rowgroup.AppendEntry(m.scratch[:0], m.index.Stored(m.values.At(row)), m.keys.At(row), anyNull(m.nullable, row))
	return m.scratch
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
	layer           *layer
	workers         []*indexWorker
	// mayRepeat is set if two of the new entries of a leaf may have the same value.
	mayRepeat bool
}

type indexWorker struct {
	now, before *entryMaker
	unchanged   []bool
}

func (x *indexing) run(ctx context.Context) error {
	return x.added.tx.sorting(ctx, "index", func(ctx context.Context, out *pipeline.Output, s *spill.Sorter) error {
		s.Holds = x.added.table.Place
		for range out.Workers() {
			x.workers = append(x.workers, &indexWorker{now: x.added.newEntryMaker(x.index), before: x.added.newEntryMaker(x.index)})
		}
		q := chunkRequest{fields: append(slices.Clip(x.workers[0].now.fields), rowgroup.Tombstone), withDead: true}
		err := x.added.eachBatch(out, q, func(ctx context.Context, worker, leaf int, arrays []arrow.Array) error {
			return x.collect(ctx, x.workers[worker], s.Writer(worker), leaf, arrays)
		})
		if err != nil {
			return err
		}
		repeats := repeatWatch{edges: map[uint64]bool{}}
		err = x.layer.fill(ctx, out, rowgroup.IndexShape, s, func(_ context.Context, leaf int, records []spill.Record, emit emitter) error {
			if x.index.Unique && !x.index.Spans {
				repeats.watch(leaf, records)
			}
			emitEntries(records, emit)
			return nil
		})
		x.mayRepeat = repeats.found
		return err
	})
}

// collect sorts the entries of new rows, and tombstones for those of the rows that they hide, unless the two are the same.
func (x *indexing) collect(ctx context.Context, w *indexWorker, to *spill.Writer, leaf int, arrays []arrow.Array) error {
	w.now.reset(arrays)
	keys, dead := w.now.keys, column.Of(arrays[len(arrays)-1]).Data
	clear(column.Resize(&w.unchanged, keys.Len()))
	row := 0
	err := x.replaced.reader(leaf, rowsPart).merge(ctx, chunkRequest{mem: column.Pool, fields: w.before.fields, only: &keys}, func(arrays []arrow.Array, rows int) error {
		w.before.reset(arrays)
		for old := range rows {
			row = firstFrom(keys, row, w.before.keys.At(old))
			if w.unchanged[row] = dead[row] == 0 && bytes.Equal(w.now.values.At(row), w.before.values.At(old)); w.unchanged[row] {
				continue
			}
			if _, err := to.Add(ctx, uint16(leaf), w.before.entry(old), deadEntry, 0); err != nil {
				return err
			}
		}
		return nil
	}, nil)
	for row := 0; row < keys.Len() && err == nil; row++ {
		if dead[row] == 0 && !w.unchanged[row] {
			_, err = to.Add(ctx, uint16(leaf), w.now.entry(row), liveEntry, 0)
		}
	}
	return err
}

func emitEntries(records []spill.Record, emit emitter) {
	entries, flags := column.New(column.Pool, arrow.BinaryTypes.Binary, len(records)), column.New(column.Pool, rowgroup.Tombstone.Arrow, len(records))
	entries.Reserve(len(records) * (len(records[0].Key()) + 2))
	dead := 0
	for i, r := range records {
		entries.Put(i, r.Key())
		flags.Data[i] = byte(r.Ordinal())
		dead += int(r.Ordinal())
	}
	arrays := []arrow.Array{entries.Finish(), flags.Finish()}
	defer column.Release(arrays)
	emit(arrays[:1+min(dead, 1)], dead)
}

// A repeatWatch looks for equal values in batches of sorted entries, which may come in any order and at once.
type repeatWatch struct {
	mu    sync.Mutex
	found bool
	// edges holds hashes of the first and last value of each batch.
	edges map[uint64]bool
}

func (w *repeatWatch) watch(leaf int, records []spill.Record) {
	var first, last []byte
	found := false
	for _, r := range records {
		if v, _, hasNull := rowgroup.Entry(r.Key()).Parts(); !hasNull && r.Ordinal() == liveEntry {
			if found, last = found || bytes.Equal(v, last), v; first == nil {
				first = v
			}
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.found = w.found || found; first != nil {
		a, b := xxhash.Sum64(first)+uint64(leaf), xxhash.Sum64(last)+uint64(leaf)
		w.found = w.found || w.edges[a] || w.edges[b]
		w.edges[a], w.edges[b] = true, true
	}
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
