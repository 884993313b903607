package rowpack

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// blockRows is how many rows stay in the first-level cache while each column is copied out of them.
const blockRows = 128

// A block is rows that are being unpacked, from row first of the output on.
type block struct {
	first int
	rows  []unsafe.Pointer
	// cursors point at each row's next string.
	cursors [blockRows]unsafe.Pointer
	// version is that of all the rows, or nil if they differ.
	version  version
	versions *[256]version
}

// Unpack returns packed rows as arrays, which the caller releases. Each row
// must have column.Slack bytes of capacity after it.
func (l *Layout) Unpack(mem memory.Allocator, rows [][]byte) []arrow.Array {
	builders := make([]*column.Builder, len(l.types))
	for i, t := range l.types {
		builders[i] = column.New(mem, t, len(rows))
	}
	b := block{rows: make([]unsafe.Pointer, blockRows), versions: &l.versions}
	for ; b.first < len(rows); b.first += blockRows {
		b.start(rows[b.first:min(b.first+blockRows, len(rows))])
		for i, n := range l.numbers {
			switch to := column.At(builders[n.column].Data, b.first*n.stride+n.offset); n.size {
			case 8:
				unpackNumbers[int64](&b, i, to, n.stride)
			case 4:
				unpackNumbers[int32](&b, i, to, n.stride)
			case 2:
				unpackNumbers[int16](&b, i, to, n.stride)
			default:
				unpackNumbers[int8](&b, i, to, n.stride)
			}
		}
		for i, c := range l.strings {
			b.unpackStrings(builders[c], lengthsAt+i)
		}
		for bit, c := range l.nullables {
			for i, row := range b.rows {
				if *(*byte)(unsafe.Add(row, l.nullsAt+bit/8))>>(bit%8)&1 == 1 {
					builders[c].MarkNull(b.first + i)
				}
			}
		}
	}
	arrays := make([]arrow.Array, len(builders))
	for i, builder := range builders {
		arrays[i] = builder.Finish()
	}
	return arrays
}

func (b *block) start(rows [][]byte) {
	first, differences := rows[0][0], byte(0)
	b.rows = b.rows[:len(rows)]
	for i, row := range rows {
		v := b.versions[row[0]]
		b.rows[i], differences = unsafe.Pointer(&row[0]), differences|(row[0]^first)
		b.cursors[i%blockRows] = unsafe.Add(b.rows[i], v[len(v)-1])
	}
	if b.version = nil; differences == 0 {
		b.version = b.versions[first]
	}
}

// signExtended reads the bytes of a row from one offset up to another.
func signExtended(row unsafe.Pointer, from, to int32) int64 {
	spare := uint(64-8*(to-from)) & 63
	return *(*int64)(unsafe.Add(row, from)) << spare >> spare
}

//go:noinline
func unpackNumbers[T int8 | int16 | int32 | int64](b *block, number int, out unsafe.Pointer, stride int) {
	if b.version == nil {
		for i, row := range b.rows {
			v := b.versions[*(*byte)(row)]
			*(*T)(unsafe.Add(out, i*stride)) = T(signExtended(row, v[number], v[number+1]))
		}
		return
	}
	from, spare := int(b.version[number]), uint(64-8*(b.version[number+1]-b.version[number]))&63
	for i, row := range b.rows {
		*(*T)(unsafe.Add(out, i*stride)) = T(*(*int64)(unsafe.Add(row, from)) << spare >> spare)
	}
}

// unpackStrings copies one column's strings from the cursors, and moves those past them.
func (b *block) unpackStrings(out *column.Builder, lengthAt int) {
	offsets := out.Offsets[b.first : b.first+len(b.rows)+1]
	ends, end, anyLength := offsets[1:][:len(b.rows)], offsets[0], int32(0)
	for i, row := range b.rows {
		n := int32(*(*byte)(unsafe.Add(row, lengthAt)))
		if n == longString {
			n, b.cursors[i] = int32(binary.LittleEndian.Uint32((*[4]byte)(b.cursors[i])[:])), unsafe.Add(b.cursors[i], 4)
		}
		end, anyLength = end+n, anyLength|n
		ends[i] = end
	}
	if done := b.first + len(b.rows); int(end)+column.Slack > len(out.Data) {
		// The rows so far give a guess at the whole, which seldom needs to grow.
		out.Reserve(int(end) + int(end)/done*(out.Len-done)*9/8)
	}
	at, data := offsets[0], unsafe.Pointer(unsafe.SliceData(out.Data))
	for i, end := range ends {
		cursor := &b.cursors[i%blockRows]
		from, to, n := *cursor, unsafe.Add(data, at), end-at
		switch {
		case anyLength <= 16:
			*(*[16]byte)(to) = *(*[16]byte)(from)
		case n <= column.ShortMove:
			column.MoveShort(to, from)
		default:
			copy(out.Data[at:], unsafe.Slice((*byte)(from), n))
		}
		*cursor, at = unsafe.Add(from, n), end
	}
}
