package rowgroup

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A group has at most MaxRows rows, and passes MaxBytes only by its last row.
const (
	MaxRows  = 2048
	MaxBytes = 512 << 10
)

// A Group is rows in key order, encoded as two sections.
type Group struct {
	Rows                   int
	LastKey, Keys, Columns []byte
}

// Size returns the bytes of the two sections.
func (g Group) Size() int { return len(g.Keys) + len(g.Columns) }

// An Encoder makes row groups. It serves one goroutine.
type Encoder struct {
	encoder
	shape            *Shape
	keys             *value.KeyEncoder
	keyIDs, otherIDs []uint32
	others           []int
	buffer           []byte
}

// NewEncoder returns an Encoder for the shape.
func (s *Shape) NewEncoder() *Encoder {
	e := &Encoder{shape: s, keys: s.NewKeyEncoder()}
	e.coders, e.inOrder = map[uint32]*textCoder{}, s.verbatim
	for _, i := range s.key {
		e.keyIDs = append(e.keyIDs, s.Fields[i].ID)
	}
	e.keyIDs = append(e.keyIDs, Tombstone.ID)
	for i, f := range s.Fields {
		if !slices.Contains(s.key, i) {
			e.others, e.otherIDs = append(e.others, i), append(e.otherIDs, f.ID)
		}
	}
	return e
}

// Encode cuts rows into groups of about equal size, which last until the next
// call. arrays are the shape's Fields, perhaps followed by the Tombstone.
func (e *Encoder) Encode(arrays []arrow.Array) (groups []Group) {
	keyArrays := e.shape.KeyOf(arrays)
	views := column.OfAll(slices.Concat(keyArrays, arrays[len(e.shape.Fields):], table.Pick(arrays, e.others)))
	sliced, firstOther := make([]column.View, len(views)), len(views)-len(e.others)
	slice := func(from, to int) (size int) {
		for i := range views {
			sliced[i] = views[i].Slice(from, to)
			size += sliced[i].Size()
		}
		return size
	}
	e.buffer = e.buffer[:0]
	for from, rows := 0, views[0].Len; from < rows; {
		left := rows - from
		n := left / ((left + MaxRows - 1) / MaxRows)
		for slice(from, from+n-1) > MaxBytes {
			n = (n + 1) / 2
		}
		slice(from, from+n)
		start := len(e.buffer)
		e.buffer = e.appendSection(e.buffer, n, e.keyIDs, sliced[:firstOther])
		middle := len(e.buffer)
		e.buffer = e.appendSection(e.buffer, n, e.otherIDs, sliced[firstOther:])
		from += n
		groups = append(groups, Group{n, e.keyAt(keyArrays, from-1), e.buffer[start:middle], e.buffer[middle:]})
	}
	if cap(e.buffer) > column.LargestKept {
		e.buffer = nil
	}
	return groups
}

func (e *Encoder) keyAt(arrays []arrow.Array, row int) []byte {
	sliced := make([]arrow.Array, len(arrays))
	defer column.Release(sliced)
	for i, a := range arrays {
		sliced[i] = array.NewSlice(a, int64(row), int64(row+1))
	}
	return slices.Clone(e.keys.Encode(sliced).At(0))
}
