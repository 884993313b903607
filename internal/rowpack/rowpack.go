// Package rowpack packs each row of flat Arrow arrays into a few adjacent bytes,
// and back. A sort then pays one or two cache misses to move a row, and not one
// for each column. The layout is private to a process.
package rowpack

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// A packed row is its fixed-width values, by falling width; a byte of length for
// each string; a bit for each nullable column; and the strings. A length of
// longString or more is given by 4 bytes before the string.
const longString = 255

// A Layout says where the columns of a schema lie in a packed row.
type Layout struct {
	types []arrow.DataType
	// parts holds the pieces of fixed-width values: those of 8, 4 and 1 bytes.
	parts              [3][]part
	strings, nullables []int
	lengthsAt, nullsAt int
	fixedSize          int
}

type part struct{ column, offset, stride, at int }

var partSizes = [3]int{8, 4, 1}

// NewLayout lays out a schema of flat types. Only nullable fields may hold nulls.
func NewLayout(schema *arrow.Schema) *Layout {
	l := &Layout{}
	for i, field := range schema.Fields() {
		l.types = append(l.types, field.Type)
		width, offset := column.Width(field.Type), 0
		for class, size := range partSizes {
			for ; width-offset >= size; offset += size {
				l.parts[class] = append(l.parts[class], part{column: i, offset: offset, stride: width})
			}
		}
		if width == 0 {
			l.strings = append(l.strings, i)
		}
		if field.Nullable {
			l.nullables = append(l.nullables, i)
		}
	}
	for class, size := range partSizes {
		for i := range l.parts[class] {
			l.parts[class][i].at, l.lengthsAt = l.lengthsAt, l.lengthsAt+size
		}
	}
	l.nullsAt = l.lengthsAt + len(l.strings)
	l.fixedSize = l.nullsAt + (len(l.nullables)+7)/8
	return l
}

// A Packer packs the rows of one batch after another. It serves one goroutine.
type Packer struct {
	layout  *Layout
	sources [3][]source
	strings []stringSource
	nulls   []byte
	sizes   []int
}

type source struct {
	first  unsafe.Pointer
	stride int
}

type stringSource struct {
	data    []byte
	offsets *int32
}

// NewPacker returns a Packer for the layout.
func (l *Layout) NewPacker() *Packer { return &Packer{layout: l} }

// Reset points the packer at arrays of the layout's schema, which have rows
// values each, and returns the size of each packed row.
func (p *Packer) Reset(arrays []arrow.Array, rows int) (sizes []int) {
	l, views := p.layout, column.OfAll(arrays)
	for class, parts := range l.parts {
		p.sources[class] = p.sources[class][:0]
		for _, part := range parts[:len(parts)*min(rows, 1)] {
			p.sources[class] = append(p.sources[class], source{column.At(views[part.column].Data, part.offset), part.stride})
		}
	}
	sizes = column.Resize(&p.sizes, rows)
	for row := range sizes {
		sizes[row] = l.fixedSize
	}
	p.strings = p.strings[:0]
	for _, c := range l.strings {
		v := &views[c]
		p.strings = append(p.strings, stringSource{v.Data, &v.Offsets[0]})
		start := v.Offsets[0]
		for row, end := range v.Offsets[1:][:len(sizes)] {
			n := int(end - start)
			if sizes[row], start = sizes[row]+n, end; n >= longString {
				sizes[row] += 4
			}
		}
	}
	nullBytes := l.fixedSize - l.nullsAt
	clear(column.Resize(&p.nulls, rows*nullBytes))
	for bit, c := range l.nullables {
		if v := &views[c]; v.MayHaveNulls() {
			for row := range rows {
				if v.Null(row) {
					p.nulls[row*nullBytes+bit/8] |= 1 << (bit % 8)
				}
			}
		}
	}
	return sizes
}

// Pack writes a row to dst, which has the row's size and column.Slack more bytes of capacity to scribble on.
func (p *Packer) Pack(dst []byte, row int) {
	dst = dst[:p.sizes[row]+column.ShortMove+1]
	to := unsafe.Pointer(&dst[0])
	for _, s := range p.sources[0] {
		*(*uint64)(to) = *(*uint64)(unsafe.Add(s.first, row*s.stride))
		to = unsafe.Add(to, 8)
	}
	for _, s := range p.sources[1] {
		*(*uint32)(to) = *(*uint32)(unsafe.Add(s.first, row*s.stride))
		to = unsafe.Add(to, 4)
	}
	for _, s := range p.sources[2] {
		*(*byte)(to) = *(*byte)(unsafe.Add(s.first, row*s.stride))
		to = unsafe.Add(to, 1)
	}
	at := p.layout.fixedSize
	if nullBytes := at - p.layout.nullsAt; nullBytes == 1 {
		dst[at-1] = p.nulls[row]
	} else if nullBytes > 1 {
		copy(dst[at-nullBytes:at], p.nulls[row*nullBytes:])
	}
	for i := range p.strings {
		s := &p.strings[i]
		bounds := (*[2]int32)(unsafe.Add(unsafe.Pointer(s.offsets), 4*row))
		start, n := int(bounds[0]), int(bounds[1]-bounds[0])
		*(*byte)(unsafe.Add(to, i)) = byte(n)
		if n <= column.ShortMove && start+column.ShortMove <= len(s.data) {
			column.MoveShort(column.At(dst, at), column.At(s.data, start))
		} else {
			if n >= longString {
				*(*byte)(unsafe.Add(to, i)) = longString
				binary.LittleEndian.PutUint32(dst[at:], uint32(n))
				at += 4
			}
			copy(dst[at:], s.data[start:start+n])
		}
		at += n
	}
}

// unpackBlock is how many rows stay in the first-level cache while each column is copied out of them.
const unpackBlock = 128

// Unpack returns packed rows as arrays, which the caller releases. Each row
// must have column.Slack bytes of capacity after it.
func (l *Layout) Unpack(mem memory.Allocator, rows [][]byte) []arrow.Array {
	builders := make([]*column.Builder, len(l.types))
	for i, t := range l.types {
		builders[i] = column.New(mem, t, len(rows))
	}
	var starts, cursors [unpackBlock]unsafe.Pointer
	for first := 0; first < len(rows); first += unpackBlock {
		block := starts[:min(unpackBlock, len(rows)-first)]
		for i := range block {
			block[i] = unsafe.Pointer(unsafe.SliceData(rows[first+i]))
			cursors[i] = unsafe.Add(block[i], l.fixedSize)
		}
		unpackParts[uint64](l.parts[0], builders, block, first)
		unpackParts[uint32](l.parts[1], builders, block, first)
		unpackParts[byte](l.parts[2], builders, block, first)
		for i, c := range l.strings {
			unpackStrings(builders[c], block, &cursors, first, l.lengthsAt+i)
		}
		for bit, c := range l.nullables {
			for i, row := range block {
				if *(*byte)(unsafe.Add(row, l.nullsAt+bit/8))>>(bit%8)&1 == 1 {
					builders[c].MarkNull(first + i)
				}
			}
		}
	}
	arrays := make([]arrow.Array, len(builders))
	for i, b := range builders {
		arrays[i] = b.Finish()
	}
	return arrays
}

func unpackParts[T uint64 | uint32 | byte](parts []part, builders []*column.Builder, block []unsafe.Pointer, first int) {
	for _, part := range parts {
		to, at, stride := column.At(builders[part.column].Data, first*part.stride+part.offset), part.at, part.stride
		for i, row := range block {
			*(*T)(unsafe.Add(to, i*stride)) = *(*T)(unsafe.Add(row, at))
		}
	}
}

// unpackStrings copies one column's strings from the cursors, and moves those past them.
func unpackStrings(b *column.Builder, block []unsafe.Pointer, cursors *[unpackBlock]unsafe.Pointer, first, lengthAt int) {
	offsets := b.Offsets[first : first+len(block)+1]
	at, end, lengths := int(offsets[0]), offsets[0], int32(0)
	for i, row := range block {
		n := int32(*(*byte)(unsafe.Add(row, lengthAt)))
		if n == longString {
			n, cursors[i] = int32(binary.LittleEndian.Uint32((*[4]byte)(cursors[i])[:])), unsafe.Add(cursors[i], 4)
		}
		end, lengths = end+n, lengths|n
		offsets[i+1] = end
	}
	if int(end)+column.Slack > len(b.Data) {
		// The rows so far give a guess at the whole, which seldom needs to grow.
		b.Reserve(int(end) + int(end)/(first+len(block))*(b.Len-first-len(block))*9/8)
	}
	for i, end := range offsets[1:] {
		from, n := cursors[i%unpackBlock], int(end)-at
		switch {
		case lengths <= 16:
			*(*[16]byte)(column.At(b.Data, at)) = *(*[16]byte)(from)
		case n <= column.ShortMove:
			column.MoveShort(column.At(b.Data, at), from)
		default:
			copy(b.Data[at:], unsafe.Slice((*byte)(from), n))
		}
		cursors[i%unpackBlock], at = unsafe.Add(from, n), at+n
	}
}
