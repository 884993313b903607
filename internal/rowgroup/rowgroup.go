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

// The ids of the columns that are not the table's.
const (
	// TombstoneID is a byte in the key section, 1 for a row that deletes its key. Most groups lack it.
	TombstoneID = 0
	// A table without a primary key is keyed by the load and the row's place in it.
	loadID, placeID = math.MaxUint32 - 1, math.MaxUint32
)

// A group has at most MaxRows rows, and passes MaxBytes only by its last row.
const (
	MaxRows  = 2048
	MaxBytes = 512 << 10
)

// A Field is a stored column.
type Field struct {
	ID    uint32
	Type  value.Type
	Arrow arrow.DataType
}

// A Shape is how a table's columns are stored.
type Shape struct {
	Columns []Field
	// Key is the fields of the key section. If keyed, they are columns of the table.
	Key   []Field
	table *table.Table
}

// ShapeOf returns the shape of a table.
func ShapeOf(t *table.Table) *Shape {
	s := &Shape{table: t}
	for i, c := range t.Columns() {
		s.Columns = append(s.Columns, Field{c.ID, c.Type, t.Schema().Field(i).Type})
	}
	for _, i := range t.Key() {
		s.Key = append(s.Key, s.Columns[i])
	}
	if len(s.Key) == 0 {
		s.Key = []Field{{loadID, value.Uint64, arrow.PrimitiveTypes.Uint64}, {placeID, value.Uint64, arrow.PrimitiveTypes.Uint64}}
	}
	return s
}

// NewKeyEncoder returns an encoder for arrays of the Key fields.
func (s *Shape) NewKeyEncoder() *value.KeyEncoder {
	types := make([]value.Type, len(s.Key))
	for i, f := range s.Key {
		types[i] = f.Type
	}
	return value.NewKeyEncoder(types, value.NoNulls)
}

// KeyArrays returns the Key fields of the rows of a batch, which the caller
// releases. Without a primary key they are made from the number of the load
// and that of the batch in it.
func (s *Shape) KeyArrays(mem memory.Allocator, record arrow.RecordBatch, load uint64, batch int64) []arrow.Array {
	if key := s.table.Key(); len(key) > 0 {
		arrays := table.Pick(record.Columns(), key)
		for _, a := range arrays {
			a.Retain()
		}
		return arrays
	}
	rows := int(record.NumRows())
	loads, places := column.New(mem, s.Key[0].Arrow, rows), column.New(mem, s.Key[1].Arrow, rows)
	for row := range rows {
		column.As[uint64](loads.Data)[row], column.As[uint64](places.Data)[row] = load, uint64(batch)<<32|uint64(row)
	}
	return []arrow.Array{loads.Finish(), places.Finish()}
}

// A Group is rows in key order, encoded.
type Group struct {
	// End is the index after its last row in what was encoded.
	End           int
	Keys, Columns []byte
}

// An Encoder makes row groups. It serves one goroutine.
type Encoder struct {
	encoder
	keyIDs, otherIDs []uint32
	others           []int
	buffer           []byte
}

// NewEncoder returns an Encoder for the shape.
func (s *Shape) NewEncoder() *Encoder {
	e := &Encoder{}
	for _, f := range s.Key {
		e.keyIDs = append(e.keyIDs, f.ID)
	}
	e.keyIDs = append(e.keyIDs, TombstoneID)
	for i, f := range s.Columns {
		if !slices.Contains(s.table.Key(), i) {
			e.others, e.otherIDs = append(e.others, i), append(e.otherIDs, f.ID)
		}
	}
	return e
}

// Encode cuts rows into groups of about equal size, which last until the next
// call. keys is their KeyArrays, perhaps followed by an array of tombstone flags.
func (e *Encoder) Encode(keys, columns []arrow.Array) (groups []Group) {
	views := column.OfAll(append(slices.Clone(keys), table.Pick(columns, e.others)...))
	sliced := make([]column.View, len(views))
	slice := func(from, to int) (size int) {
		for i := range views {
			sliced[i] = views[i].Slice(from, to)
			size += sliced[i].Size()
		}
		return size
	}
	e.buffer = e.buffer[:0]
	for from, rows := 0, keys[0].Len(); from < rows; {
		left := rows - from
		n := left / ((left + MaxRows - 1) / MaxRows)
		for slice(from, from+n-1) > MaxBytes {
			n = (n + 1) / 2
		}
		slice(from, from+n)
		start := len(e.buffer)
		e.buffer = e.appendSection(e.buffer, n, e.keyIDs, sliced[:len(keys)])
		middle := len(e.buffer)
		e.buffer = e.appendSection(e.buffer, n, e.otherIDs, sliced[len(keys):])
		from += n
		groups = append(groups, Group{from, e.buffer[start:middle], e.buffer[middle:]})
	}
	return groups
}
