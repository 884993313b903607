package rowpack

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
)

// A Packer packs the rows of one batch after another. It serves one goroutine.
type Packer struct {
	layout    *Layout
	version   byte
	stringsAt int
	numbers   []numberSource
	strings   []stringSource
	nulls     []byte
	sizes     []int
	needs     []int32
}

type numberSource struct {
	first      unsafe.Pointer
	stride, at int32
}

type stringSource struct {
	data    unsafe.Pointer
	offsets *int32
	// shortUpTo is the last offset from which a short move stays within data.
	shortUpTo int
}

// NewPacker returns a Packer for the layout.
func (l *Layout) NewPacker() *Packer { return &Packer{layout: l} }

// Reset points the packer at arrays of the layout's schema, which have rows
// values each, and returns the size of each packed row.
func (p *Packer) Reset(arrays []arrow.Array, rows int) (sizes []int) {
	views := column.OfAll(arrays)
	p.resetNumbers(views)
	p.resetNulls(views, rows)
	sizes = column.Resize(&p.sizes, rows)
	for row := range sizes {
		sizes[row] = p.stringsAt
	}
	p.strings = p.strings[:0]
	for _, c := range p.layout.strings {
		v := &views[c]
		p.strings = append(p.strings, stringSource{unsafe.Pointer(unsafe.SliceData(v.Data)), &v.Offsets[0], len(v.Data) - column.ShortMove})
		start := v.Offsets[0]
		for row, end := range v.Offsets[1:][:len(sizes)] {
			n := int(end - start)
			if sizes[row], start = sizes[row]+n, end; n >= longString {
				sizes[row] += 4
			}
		}
	}
	return sizes
}

func (p *Packer) resetNumbers(views []column.View) {
	p.needs, p.numbers = p.needs[:0], p.numbers[:0]
	for _, n := range p.layout.numbers {
		p.needs = append(p.needs, n.bytesNeeded(views[n.column].Data))
	}
	id, v := p.layout.versionFor(p.needs)
	p.version, p.stringsAt = byte(id), int(v[len(v)-1])
	for i, n := range p.layout.numbers {
		// Every number is read as 8 bytes, the last one too.
		data := views[n.column].Data
		data = slices.Grow(data, 8-n.size)[min(n.offset, len(data)):]
		p.numbers = append(p.numbers, numberSource{unsafe.Pointer(unsafe.SliceData(data)), int32(n.stride), v[i]})
	}
}

func (p *Packer) resetNulls(views []column.View, rows int) {
	size := p.layout.numbersAt - p.layout.nullsAt
	clear(column.Resize(&p.nulls, rows*size))
	for bit, c := range p.layout.nullables {
		for row := 0; row < rows && views[c].MayHaveNulls(); row++ {
			if views[c].Null(row) {
				p.nulls[row*size+bit/8] |= 1 << (bit % 8)
			}
		}
	}
}

// Pack writes a row to dst, which has the row's size and column.Slack more bytes of capacity to scribble on.
func (p *Packer) Pack(dst []byte, row int) {
	dst = dst[:p.sizes[row]+column.ShortMove+1]
	to := unsafe.Pointer(&dst[0])
	dst[0] = p.version
	if size := p.layout.numbersAt - p.layout.nullsAt; size == 1 {
		dst[p.layout.nullsAt] = p.nulls[row]
	} else if size > 1 {
		copy(dst[p.layout.nullsAt:p.layout.numbersAt], p.nulls[row*size:])
	}
	// Each number, and each short string, spills over the next, which is written after it.
	for _, s := range p.numbers {
		*(*uint64)(unsafe.Add(to, s.at)) = *(*uint64)(unsafe.Add(s.first, row*int(s.stride)))
	}
	at := p.stringsAt
	for i := range p.strings {
		s := &p.strings[i]
		bounds := (*[2]int32)(unsafe.Add(unsafe.Pointer(s.offsets), 4*row))
		start, n := int(bounds[0]), int(bounds[1]-bounds[0])
		if n > column.ShortMove || start > s.shortUpTo {
			p.packLongStrings(dst, row, i, at)
			return
		}
		*(*byte)(unsafe.Add(to, lengthsAt+i)) = byte(n)
		column.MoveShort(unsafe.Add(to, at), unsafe.Add(s.data, start))
		at += n
	}
}

// packLongStrings packs the strings from one on. Apart, its calls cost Pack's loop no registers.
func (p *Packer) packLongStrings(dst []byte, row, first, at int) {
	for i := first; i < len(p.strings); i++ {
		s := &p.strings[i]
		bounds := (*[2]int32)(unsafe.Add(unsafe.Pointer(s.offsets), 4*row))
		text := unsafe.Slice((*byte)(s.data), bounds[1])[bounds[0]:]
		if dst[lengthsAt+i] = byte(min(len(text), longString)); len(text) >= longString {
			binary.LittleEndian.PutUint32(dst[at:], uint32(len(text)))
			at += 4
		}
		at += copy(dst[at:], text)
	}
}
