package rowpack

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// A sparseColumn is blank in most rows, and takes no room in those. For each other
// row it has an entry: its index among the sparse columns (2 bytes), and then its
// value, a string after 4 bytes of size. With nullEntry in the index there is no value.
type sparseColumn struct {
	column, width int
	// A blank is null, unless it is the empty string.
	blankIsEmpty bool
}

const (
	nullEntry = 1 << 15
	// A column is sparse if at most one row in sparseShare is not blank.
	sparseShare = 5
	// Fewer columns are not worth the entries, and fewer rows tell too little.
	fewestSparse, fewestRows = 4, 16
)

// findSparse judges by one batch. Columns that it misjudges cost only time.
func findSparse(views []column.View) (sparse []sparseColumn) {
	var s squeezer
	for c := range views[:min(len(views), nullEntry)] {
		v := &views[c]
		for _, candidate := range []sparseColumn{{c, v.Width, false}, {c, v.Width, v.Width == 0}} {
			if v.Len >= fewestRows && s.entered(candidate, v, new(column.Bits)).Count() <= v.Len/sparseShare {
				sparse = append(sparse, candidate)
				break
			}
		}
	}
	if len(sparse) < fewestSparse {
		return nil
	}
	return sparse
}

// A squeezer holds scratch space.
type squeezer struct {
	rows    []column.Bits
	present column.Bits
	offsets []int32
	data    []byte
}

// entered returns the rows that are not blank, in *scratch.
func (s *squeezer) entered(c sparseColumn, v *column.View, scratch *column.Bits) column.Bits {
	if !c.blankIsEmpty {
		return v.Present(scratch)
	}
	rows := scratch.Reset(v.Len)
	if v.MayHaveNulls() {
		rows.Fill(v.Len)
		for i, present := range v.Present(&s.present) {
			rows[i] &^= present
		}
	}
	simd.MarkFilled(s.present.Reset(v.Len), v.Offsets)
	for i, filled := range s.present {
		rows[i] |= filled
	}
	return rows
}

// squeeze returns the entries of each row as one string, which lasts until the next call.
func (s *squeezer) squeeze(sparse []sparseColumn, views []column.View, rows int) column.View {
	if len(s.rows) == 0 {
		s.rows = make([]column.Bits, len(sparse))
	}
	// Sizes lie two places on, so that writing the entries turns their sums into offsets.
	offsets := column.Resize(&s.offsets, rows+2)
	clear(offsets)
	sizes, cursors := offsets[2:], offsets[1:]
	for i, c := range sparse {
		v := &views[c.column]
		for row := range s.entered(c, v, &s.rows[i]).All() {
			if sizes[row] += int32(2 + c.width); c.width == 0 && !v.Null(row) {
				sizes[row] += 4 + v.Offsets[row+1] - v.Offsets[row]
			}
		}
	}
	simd.Accumulate(sizes)
	if cap(s.data) > column.LargestKept {
		s.data = nil
	}
	data := column.Resize(&s.data, int(offsets[rows+1]))
	for i, c := range sparse {
		v := &views[c.column]
		if next := sparse[min(i+1, len(sparse)-1)]; next.width > 0 {
			simd.Prefetch(views[next.column].Data)
		}
		for row := range s.rows[i].All() {
			entry, size := data[cursors[row]:], 2+c.width
			switch binary.LittleEndian.PutUint16(entry, uint16(i)); {
			case c.width > 0:
				moveValue(entry[2:], v.Data[row*c.width:], c.width)
			case v.Null(row):
				binary.LittleEndian.PutUint16(entry, uint16(i)|nullEntry)
			default:
				n := copy(entry[6:], v.Bytes(row))
				binary.LittleEndian.PutUint32(entry[2:], uint32(n))
				size += 4 + n
			}
			cursors[row] += int32(size)
		}
	}
	return column.View{Len: rows, Data: data, Offsets: offsets[:rows+1]}
}

func moveValue(to, from []byte, width int) {
	if width == 4 || width == 8 {
		// The two moves overlap, or not, with no branch on which.
		*(*[4]byte)(to), *(*[4]byte)(to[width-4:]) = [4]byte(from), [4]byte(from[width-4:])
	} else {
		copy(to[:width], from)
	}
}

// A spreading is a sparse column that is being filled in.
type spreading struct {
	*column.Builder
	present column.Bits
	size    int
}

// spread sets the arrays of the sparse columns from the entries of their rows.
func (l *Layout) spread(mem memory.Allocator, arrays []arrow.Array, entries *column.Builder) {
	rows, columns := entries.Len, make([]spreading, len(l.sparse))
	words := (rows + 63) / 64
	present := make(column.Bits, words*len(columns))
	for i, c := range l.sparse {
		s := &columns[i]
		s.Builder, s.present = column.New(mem, l.fields[c.column].Type, rows), present[i*words:][:words]
		clear(s.Data)
		if clear(s.Offsets); c.blankIsEmpty {
			s.present.Fill(rows)
		}
	}
	for row := range rows {
		for rest := entries.Data[entries.Offsets[row]:entries.Offsets[row+1]]; len(rest) > 0; {
			index := binary.LittleEndian.Uint16(rest)
			s := &columns[index&^nullEntry]
			switch s.present.Add(row, true); {
			case s.Width > 0:
				moveValue(s.Data[row*s.Width:], rest[2:], s.Width)
				rest = rest[2+s.Width:]
			case index&nullEntry != 0:
				s.present[row/64] &^= 1 << (row % 64)
				rest = rest[2:]
			default:
				n := int(binary.LittleEndian.Uint32(rest[2:]))
				s.Reserve(max(s.size+n, rows/2))
				s.size += copy(s.Data[s.size:], rest[6:6+n])
				s.Offsets[row+1], rest = int32(n), rest[6+n:]
			}
		}
	}
	for i, s := range columns {
		simd.Accumulate(s.Offsets)
		s.KeepOnly(s.present)
		arrays[l.sparse[i].column] = s.Finish()
	}
}
