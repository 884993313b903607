package rowpack

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// BlockRows is how many rows stay in the first-level cache while each column is copied into them, or out.
const BlockRows = 128

// A Packer packs the rows of one batch after another. It serves one goroutine.
type Packer struct {
	layout       *Layout
	id           byte
	version      version
	parts        []column.View
	sizes, needs []int32
	nulls        []uint64
	present      column.Bits
	squeezer     squeezer
	cursors      [BlockRows]uint32
}

// NewPacker returns a Packer for the layout.
func (l *Layout) NewPacker() *Packer { return &Packer{layout: l} }

// Reset points the packer at arrays of the layout's schema, which have rows
// values each, and returns the size of each packed row.
func (p *Packer) Reset(arrays []arrow.Array, rows int) (sizes []int32) {
	l, views := p.layout, column.OfAll(arrays)
	l.arranging.Do(func() { l.arrange(views) })
	p.parts, p.needs = p.parts[:0], p.needs[:0]
	for _, c := range l.dense {
		p.parts = append(p.parts, views[c])
	}
	if p.addNulls(rows); len(l.sparse) > 0 {
		p.parts = append(p.parts, p.squeezer.squeeze(l.sparse, views, rows))
	}
	for _, n := range l.numbers {
		p.needs = append(p.needs, n.bytesNeeded(p.parts[n.part].Data))
	}
	id, v := l.versionFor(p.needs)
	p.id, p.version, sizes = byte(id), v, column.Resize(&p.sizes, rows)
	column.Fill(sizes, int32(v.sizesAt()+len(l.strings)))
	for _, part := range l.strings {
		simd.AddPackedSizes(sizes, p.parts[part].Offsets)
	}
	return sizes
}

const eachByte = 0x0101010101010101

// addNulls adds the parts that hold the null bits.
func (p *Packer) addNulls(rows int) {
	words := (rows + 7) / 8
	clear(column.Resize(&p.nulls, words*((len(p.layout.nullables)+7)/8)))
	for bit, part := range p.layout.nullables {
		nulls := p.nulls[bit/8*words:][:words]
		if bit%8 == 0 {
			p.parts = append(p.parts, column.View{Len: rows, Width: 1, Data: column.Bits(nulls).Bytes()[:rows]})
		}
		if v := &p.parts[part]; v.MayHaveNulls() {
			for i, present := range v.Present(&p.present).Bytes()[:words] {
				// Byte j keeps bit j, and the sum carries that to its top.
				nulls[i] |= (uint64(^present)*eachByte&0x8040201008040201 + 0x7f*eachByte) >> 7 & eachByte << (bit % 8)
			}
		}
	}
}

// Pack writes a row to dst, which has the row's size and column.Slack more bytes of capacity.
func (p *Packer) Pack(dst []byte, row int) { p.PackBlock(dst[:cap(dst)], []uint32{0}, row) }

// PackBlock writes up to BlockRows rows, from first on, at offsets in page. It changes no
// byte outside them, but may read column.Slack after each.
func (p *Packer) PackBlock(page []byte, rows []uint32, first int) {
	l, v := p.layout, p.version
	_ = page[int(rows[len(rows)-1])+int(p.sizes[first+len(rows)-1])+column.Slack-1]
	cursors, stringsAt := p.cursors[:len(rows)], uint32(v.sizesAt()+len(l.strings))
	for i, at := range rows {
		page[at], cursors[i] = p.id, at+stringsAt
	}
	for i, n := range l.numbers {
		to, from := column.At(page, int(v[i])), column.At(p.parts[n.part].Data, first*n.stride+n.offset)
		size, room := int(v[i+1]-v[i]), int(stringsAt)-int(v[i])
		// A number may spill over those after it, which are written later.
		switch {
		case size == 1:
			putNumbers[uint8](to, rows, from, n.stride)
		case size == 2:
			putNumbers[uint16](to, rows, from, n.stride)
		case size <= 4 && room >= 4:
			putNumbers[uint32](to, rows, from, n.stride)
		case size > 4 && room >= 8:
			putNumbers[uint64](to, rows, from, n.stride)
		case size == 3:
			putNumbers[uint16](to, rows, from, n.stride)
			putNumbers[uint8](unsafe.Add(to, 2), rows, unsafe.Add(from, 2), n.stride)
		default:
			putNumbers[uint32](to, rows, from, n.stride)
			putNumbers[uint32](unsafe.Add(to, size-4), rows, unsafe.Add(from, size-4), n.stride)
		}
	}
	for i, part := range l.strings {
		simd.PutStrings(page, rows, cursors, v.sizesAt()+i, p.parts[part].Data, p.parts[part].Offsets[first:])
	}
}

//go:noinline
func putNumbers[T uint8 | uint16 | uint32 | uint64](to unsafe.Pointer, rows []uint32, from unsafe.Pointer, stride int) {
	next := 0
	for ; len(rows) > 2; rows, next = rows[2:], next+2*stride {
		*(*T)(unsafe.Add(to, rows[0])) = *(*T)(unsafe.Add(from, next))
		*(*T)(unsafe.Add(to, rows[1])) = *(*T)(unsafe.Add(from, next+stride))
	}
	for i, at := range rows {
		*(*T)(unsafe.Add(to, at)) = *(*T)(unsafe.Add(from, next+i*stride))
	}
}
