// Package rowgroup is the stored form of rows: where runs lie in Pebble's key
// space, the row groups of a loaded run, and the single rows of a logged one.
// Numbers are little-endian, as are the processors that it is built for.
package rowgroup

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Space is the first byte of a Pebble key. What passes through the MemTable
// lies below what is ingested, so no flush ever overlaps a loaded run.
type Space byte

// After the space of a run come its id (8 bytes, big-endian) and a row's key:
// that of the one row, or of the last of the group.
const (
	Catalog Space = iota + 1
	LoggedRows
	GroupKeys
	GroupColumns
)

// PrefixSize is the bytes of a Pebble key before the row's key.
const PrefixSize = 9

// Key returns the Pebble key of a row or group. With no row key it is the start of the run.
func (s Space) Key(run uint64, rowKey []byte) []byte {
	key := append(make([]byte, 0, PrefixSize+len(rowKey)), byte(s))
	return append(binary.BigEndian.AppendUint64(key, run), rowKey...)
}

// A Field is a stored column.
type Field struct {
	ID    uint32
	Type  value.Type
	Arrow arrow.DataType
	// Initial, if set, holds the one value of the rows that were stored without the field.
	Initial arrow.Array
}

func newField(id uint32, t value.Type, initial ...value.Datum) Field {
	f := Field{ID: id, Type: t, Arrow: t.Arrow()}
	if len(initial) > 0 {
		f.Initial, _ = t.Array(initial...) // The table has checked it.
	}
	return f
}

// Tombstone is 1 in a row that only deletes its key. It lies in the key section, and most groups lack it.
var Tombstone = newField(0, value.Uint8, value.Of(0))

// A Shape is how a table's rows are stored.
type Shape struct {
	// Fields are the table's columns. Without a primary key two more follow, which
	// make the key: the number of the load, and the row's place in it.
	Fields []Field
	// Key is the fields of the key section, and key their indexes.
	Key []Field
	key []int
	// verbatim is set if the one key field holds encoded keys.
	verbatim bool
}

// ShapeOf returns the shape of a table.
func ShapeOf(t *table.Table) *Shape {
	s := &Shape{key: t.Key()}
	for _, c := range t.Columns() {
		if c.Added {
			s.Fields = append(s.Fields, newField(c.ID, c.Type, c.Initial))
		} else {
			s.Fields = append(s.Fields, newField(c.ID, c.Type))
		}
	}
	if len(s.key) == 0 {
		s.key = []int{len(s.Fields), len(s.Fields) + 1}
		s.Fields = append(s.Fields, newField(math.MaxUint32-1, value.Uint64), newField(math.MaxUint32, value.Uint64))
	}
	for _, i := range s.key {
		s.Key = append(s.Key, s.Fields[i])
	}
	return s
}

// NewKeyEncoder returns an encoder for arrays of the Key fields.
func (s *Shape) NewKeyEncoder() *value.KeyEncoder {
	if s.verbatim {
		return value.NewVerbatimEncoder()
	}
	types := make([]value.Type, len(s.Key))
	for i, f := range s.Key {
		types[i] = f.Type
	}
	return value.NewKeyEncoder(types, value.NoNulls)
}

// KeyOf picks the Key fields from arrays of all Fields.
func (s *Shape) KeyOf(arrays []arrow.Array) []arrow.Array { return table.Pick(arrays, s.key) }

// Arrays returns the Fields of a batch of the table's rows, which the caller
// releases. load and batch number the load, and the batch in it.
func (s *Shape) Arrays(mem memory.Allocator, record arrow.RecordBatch, load uint64, batch int64) []arrow.Array {
	arrays := slices.Clone(record.Columns())
	for _, a := range arrays {
		a.Retain()
	}
	if len(arrays) == len(s.Fields) {
		return arrays
	}
	rows := int(record.NumRows())
	loads, places := column.New(mem, s.Key[0].Arrow, rows), column.New(mem, s.Key[1].Arrow, rows)
	for row := range rows {
		column.As[uint64](loads.Data)[row], column.As[uint64](places.Data)[row] = load, uint64(batch)<<32|uint64(row)
	}
	return append(arrays, loads.Finish(), places.Finish())
}

// Covers reports whether a group is well formed, and holds no column that has been dropped.
func (s *Shape) Covers(g Group) bool {
	section, err := Parse(g.Columns)
	held := 0
	for _, f := range s.Fields {
		if section.Has(f.ID) {
			held++
		}
	}
	return err == nil && held == len(section.columns)
}
