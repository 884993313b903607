package partitionswap

import (
	"context"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/value"
)

// sortValues sorts the table's values of a constraint: all of them, or else at least one of each.
func (st state) sortValues(out *pipeline.Output, c *Constraint, all bool, s *spill.Sorter) error {
	workers := make([]valuePicker, out.Workers())
	for i := range workers {
		workers[i].Values = c.NewValues()
	}
	return st.eachBatch(out, chunkRequest{fields: st.fields(c.Columns)}, func(ctx context.Context, worker, leaf int, arrays []arrow.Array) error {
		w := &workers[worker]
		if !all && len(arrays) == 1 && arrow.IsInteger(arrays[0].DataType().ID()) {
			arrays = []arrow.Array{w.newIDs(arrays[0])}
			defer arrays[0].Release()
		}
		if arrays[0].Len() == 0 {
			return nil
		}
		w.pick(arrays, all)
		return w.adder.Add(ctx, s.Writer(worker), w.picked, uint64(leaf), w.groups...)
	})
}

// A valuePicker remembers small ids and some short values, so that most references to a parent need not be sorted.
type valuePicker struct {
	*Values
	picked value.Keys
	groups []uint16
	adder  sorted.Adder

	seenIDs   []uint64
	seenWords wordSet
	ids       []int64
	rows      []int32
}

const (
	mostSeenIDs   = 1 << 24
	mostSeenWords = 1 << 14
)

// newIDs returns the integers that are not known to have come before.
func (w *valuePicker) newIDs(a arrow.Array) arrow.Array {
	v := column.Of(a)
	w.rows = w.rows[:0]
	for row, n := range v.Int64s(false, &w.ids) {
		if id := uint64(n); id < mostSeenIDs && !v.Null(row) {
			if more := int(id/64) + 1 - len(w.seenIDs); more > 0 {
				w.seenIDs = append(w.seenIDs, make([]uint64, more)...)
			}
			if w.seenIDs[id/64]>>(id%64)&1 == 1 {
				continue
			}
			w.seenIDs[id/64] |= 1 << (id % 64)
		}
		w.rows = append(w.rows, int32(row))
	}
	taken, _ := column.Take(column.Pool, a, w.rows) // It fails only for types that are not flat.
	return taken
}

func (w *valuePicker) pick(arrays []arrow.Array, all bool) {
	w.Reset(arrays)
	w.picked.Reset()
	w.groups = w.groups[:0]
	for row := range arrays[0].Len() {
		if encoded, group, counts := w.At(row); counts && (all || !w.seen(encoded)) {
			w.picked.Add(encoded)
			w.groups = append(w.groups, uint16(group))
		}
	}
}

func (w *valuePicker) seen(encoded []byte) bool {
	if len(encoded) > 8 || cap(encoded) < 8 {
		return false
	}
	if w.seenWords.count >= mostSeenWords {
		w.seenWords.clear()
	}
	// No value is the start of another, so padding keeps them apart.
	word := binary.BigEndian.Uint64(encoded[:8]) &^ (^uint64(0) >> (8 * len(encoded)))
	return word != 0 && w.seenWords.add(word)
}
