package rowgroup

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// An Encoded stands in a batch for rows that another process has made a Group of already. It has no columns.
type Encoded interface {
	arrow.RecordBatch
	Group() Group
}

// Groups is Encode for a batch of the table's rows, which may be Encoded. load and batch are those of Shape.Arrays.
func (e *Encoder) Groups(mem memory.Allocator, record arrow.RecordBatch, load uint64, batch int64) []Group {
	encoded, ok := record.(Encoded)
	if ok && record.Schema().NumFields() == len(e.shape.Fields) {
		return []Group{encoded.Group()}
	}
	arrays := e.shape.Arrays(mem, record, load, batch)
	defer column.Release(arrays)
	if !ok {
		return e.Encode(arrays)
	}
	// With no primary key, only the store can give the rows their keys.
	g := encoded.Group()
	g.Keys, g.LastKey = slices.Clip(e.appendSection(nil, g.Rows, e.keyIDs, column.OfAll(arrays))), e.keyAt(arrays, g.Rows-1)
	return []Group{g}
}
