package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Take returns the given rows of an array of any type, in the order given.
func Take(mem memory.Allocator, a arrow.Array, rows []int32) (arrow.Array, error) {
	if Width(a.DataType()) < 0 {
		return takeBySlices(mem, a, rows)
	}
	v, b := Of(a), New(mem, a.DataType(), len(rows))
	switch v.Width {
	case 8:
		take(As[uint64](b.Data), As[uint64](v.Data), rows)
	case 4:
		take(As[uint32](b.Data), As[uint32](v.Data), rows)
	case 2:
		take(As[uint16](b.Data), As[uint16](v.Data), rows)
	case 0:
		takeStrings(b, &v, rows)
	default:
		for i, row := range rows {
			b.Put(i, v.Bytes(int(row)))
		}
	}
	if v.MayHaveNulls() {
		for i, row := range rows {
			if v.Null(int(row)) {
				b.MarkNull(i)
			}
		}
	}
	return b.Finish(), nil
}

func takeStrings(b *Builder, v *View, rows []int32) {
	size, ends := int32(0), b.Offsets[1:][:len(rows)]
	for i, row := range rows {
		size += v.Offsets[row+1] - v.Offsets[row]
		ends[i] = size
	}
	b.Reserve(int(size))
	at := 0
	for i, row := range rows {
		moveString(b.Data, at, v.Data, int(v.Offsets[row]), int(ends[i])-at)
		at = int(ends[i])
	}
}

// moveString copies n bytes to a place that has Slack after them.
func moveString(to []byte, at int, from []byte, start, n int) {
	if n <= ShortMove && start+ShortMove <= len(from) {
		MoveShort(At(to, at), At(from, start))
	} else {
		copy(to[at:], from[start:start+n])
	}
}

func take[T Number](to, from []T, rows []int32) {
	for i, row := range rows {
		to[i] = from[row]
	}
}

func takeBySlices(mem memory.Allocator, a arrow.Array, rows []int32) (arrow.Array, error) {
	parts := []arrow.Array{array.NewSlice(a, 0, 0)}
	defer func() { Release(parts) }()
	for from := 0; from < len(rows); {
		to := from + 1
		for to < len(rows) && rows[to] == rows[to-1]+1 {
			to++
		}
		parts = append(parts, array.NewSlice(a, int64(rows[from]), int64(rows[to-1])+1))
		from = to
	}
	return array.Concatenate(parts, mem)
}

// TakeRecord is Take for every column of a record batch.
func TakeRecord(mem memory.Allocator, record arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, record.NumCols())
	for i, a := range record.Columns() {
		var err error
		if arrays[i], err = Take(mem, a, rows); err != nil {
			Release(arrays)
			return nil, err
		}
	}
	return Record(record.Schema(), arrays, len(rows)), nil
}

// Concat joins views of one flat type into an array.
func Concat(mem memory.Allocator, t arrow.DataType, views []View) arrow.Array {
	rows, size := 0, 0
	for i := range views {
		rows, size = rows+views[i].Len, size+views[i].Size()
	}
	b := New(mem, t, rows)
	if b.Width == 0 {
		b.Reserve(size)
	}
	row, at := 0, 0
	for i := range views {
		v := &views[i]
		if b.Width > 0 {
			copy(b.Data[at:], v.Data)
		} else {
			copy(b.Data[at:], v.Data[v.Offsets[0]:v.Offsets[v.Len]])
			for j, end := range v.Offsets[1:] {
				b.Offsets[row+j+1] = end - v.Offsets[0] + int32(at)
			}
		}
		b.CopyNulls(row, v)
		row, at = row+v.Len, at+v.Size()
	}
	return b.Finish()
}

// Repeat returns an array that holds the first value of a flat array n times.
func Repeat(mem memory.Allocator, a arrow.Array, n int) arrow.Array {
	repeated, _ := Take(mem, a, make([]int32, n)) // Take fails only for types that are not flat.
	return repeated
}

// A Pick is a row of one of several views.
type Pick struct{ View, Row int32 }

// Interleave gathers rows from views of one flat type into an array.
func Interleave(mem memory.Allocator, t arrow.DataType, views []View, picks []Pick) arrow.Array {
	b := New(mem, t, len(picks))
	switch b.Width {
	case 8:
		interleave(As[uint64](b.Data), views, picks)
	case 4:
		interleave(As[uint32](b.Data), views, picks)
	case 0:
		interleaveStrings(b, views, picks)
	default:
		for i, pick := range picks {
			b.Put(i, views[pick.View].Bytes(int(pick.Row)))
		}
	}
	if slices.ContainsFunc(views, func(v View) bool { return v.MayHaveNulls() }) {
		for i, pick := range picks {
			if views[pick.View].Null(int(pick.Row)) {
				b.MarkNull(i)
			}
		}
	}
	return b.Finish()
}

func interleave[T Number](to []T, views []View, picks []Pick) {
	from := make([][]T, len(views))
	for i := range views {
		from[i] = As[T](views[i].Data)
	}
	for i, pick := range picks {
		to[i] = from[pick.View][pick.Row]
	}
}

func interleaveStrings(b *Builder, views []View, picks []Pick) {
	size, ends := int32(0), b.Offsets[1:][:len(picks)]
	for i, pick := range picks {
		offsets := views[pick.View].Offsets
		size += offsets[pick.Row+1] - offsets[pick.Row]
		ends[i] = size
	}
	b.Reserve(int(size))
	at := 0
	for i, pick := range picks {
		v := &views[pick.View]
		moveString(b.Data, at, v.Data, int(v.Offsets[pick.Row]), int(ends[i])-at)
		at = int(ends[i])
	}
}
