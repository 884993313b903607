package rowpack

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// Unpack returns packed rows, of which there is at least one, as arrays that the
// caller releases. Each row is given by its first byte, and must have column.Slack bytes of capacity after it.
func (l *Layout) Unpack(mem memory.Allocator, rows []*byte) []arrow.Array {
	parts := make([]*column.Builder, len(l.parts))
	for i, t := range l.parts {
		parts[i] = column.New(mem, t, len(rows))
		defer parts[i].Discard()
	}
	for first := 0; first < len(rows); first += BlockRows {
		l.unpackBlock(parts, first, rows[first:min(first+BlockRows, len(rows))])
	}
	var present column.Bits
	for bit, part := range l.nullables {
		parts[part].KeepOnly(clearBits(&present, parts[len(l.dense)+bit/8].Data, bit%8))
	}
	arrays := make([]arrow.Array, len(l.fields))
	for part, c := range l.dense {
		arrays[c] = parts[part].Finish()
	}
	if len(l.sparse) > 0 {
		l.spread(mem, arrays, parts[len(parts)-1])
	}
	return arrays
}

// clearBits returns the rows whose byte has a bit clear.
func clearBits(scratch *column.Bits, flags []byte, bit int) column.Bits {
	rows, i := scratch.Reset(len(flags)), 0
	for out := rows.Bytes(); i+8 <= len(flags); i += 8 {
		out[i/8] = byte(^binary.LittleEndian.Uint64(flags[i:]) >> (bit & 7) & eachByte * 0x0102040810204080 >> 56)
	}
	for ; i < len(flags); i++ {
		rows.Add(i, flags[i]>>bit&1 == 0)
	}
	return rows
}

func (l *Layout) unpackBlock(parts []*column.Builder, first int, rows []*byte) {
	id, differences := *rows[0], byte(0)
	for _, row := range rows {
		differences |= *row ^ id
	}
	// v is the version of all the rows, or nil if they differ.
	v := l.versions[id]
	if differences != 0 {
		v = nil
	}
	for i, n := range l.numbers {
		switch to := column.At(parts[n.part].Data, first*n.stride+n.offset); n.size {
		case 8:
			takeNumbers[int64](l, v, rows, i, to)
		case 4:
			takeNumbers[int32](l, v, rows, i, to)
		case 2:
			takeNumbers[int16](l, v, rows, i, to)
		default:
			takeNumbers[int8](l, v, rows, i, to)
		}
	}
	if len(l.strings) == 0 {
		return
	}
	// Seen from their strings' sizes on, rows of all versions are alike.
	var starts [BlockRows]*byte
	var cursors [BlockRows]uint32
	for i, row := range rows[:min(len(rows), BlockRows)] {
		starts[i], cursors[i] = (*byte)(unsafe.Add(unsafe.Pointer(row), l.versions[*row].sizesAt())), uint32(len(l.strings))
	}
	for i, part := range l.strings {
		simd.TakeStrings(parts[part], first, starts[:len(rows)], cursors[:], i)
	}
}

func takeNumbers[T simd.Int](l *Layout, v version, rows []*byte, number int, out unsafe.Pointer) {
	stride := l.numbers[number].stride
	if v == nil || stride > 8 {
		for i, row := range rows {
			v := l.versions[*row]
			spare := uint(64-8*(v[number+1]-v[number])) & 63
			*(*T)(unsafe.Add(out, i*stride)) = T(*(*int64)(unsafe.Add(unsafe.Pointer(row), v[number])) << spare >> spare)
		}
		return
	}
	switch values, at, size := unsafe.Slice((*T)(out), len(rows)), int(v[number]), int(v[number+1]-v[number]); size {
	case 1:
		widen[T, int8](values, rows, at, 0)
	case 2:
		widen[T, int16](values, rows, at, 0)
	case 3, 4:
		widen[T, int32](values, rows, at+size-4, uint(32-8*size))
	default:
		if at+size < 8 {
			takeNumbers[T](l, nil, rows, number, out)
		} else {
			widen[T, int64](values, rows, at+size-8, uint(64-8*size))
		}
	}
}

// widen reads a number at an offset in each row, and drops its low bits.
//
//go:noinline
func widen[To, From simd.Int](values []To, rows []*byte, at int, dropped uint) {
	values = values[:len(rows)]
	for i, row := range rows {
		values[i] = To(int64(*(*From)(unsafe.Add(unsafe.Pointer(row), at))) >> (dropped & 63))
	}
}
