package rowgroup

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/lz"
	"github.com/directload/directload/internal/symbols"
)

// These bound what a damaged section can make a reader allocate.
const (
	mostRows  = 1 << 16
	mostBytes = 1 << 28
)

// A Section is the keys, or the other columns, of a row group. It borrows its bytes.
type Section struct {
	Rows    int
	columns map[uint32][]byte
}

// Parse finds the columns of a section.
func Parse(data []byte) (Section, error) {
	r := reader{rest: data}
	s := Section{Rows: r.count(mostRows), columns: map[uint32][]byte{}}
	for len(r.rest) > 0 {
		id := uint32(r.count(math.MaxUint32))
		if size := r.bytes(4); size != nil {
			s.columns[id] = r.bytes(int(binary.LittleEndian.Uint32(size)))
		}
	}
	if r.damaged || s.Rows == 0 {
		return s, ErrDamaged
	}
	return s, nil
}

// Has reports whether the section holds a column.
func (s Section) Has(id uint32) bool { return s.columns[id] != nil }

// Decode returns the rows of a column from one index up to another.
func (s Section) Decode(mem memory.Allocator, id uint32, t arrow.DataType, from, to int) (arrow.Array, error) {
	d := decoder{reader: reader{rest: s.columns[id]}, rows: s.Rows, from: from, out: column.New(mem, t, to-from)}
	defer d.out.Discard()
	scratch := column.Allocate(column.Pool, 8*(to-from+1))
	defer scratch.Release()
	d.scratch = column.As[int64](scratch.Bytes())

	encoding := d.byte()
	if encoding&withNulls != 0 {
		d.present = d.bytes((s.Rows + 7) / 8)
	}
	switch encoding &^= withNulls; {
	case encoding == packed && d.out.Width > 0:
		d.packed()
	case encoding == dictionary && d.out.Width == 0:
		d.dictionary()
	case (encoding == compressed || encoding == symbolCoded) && d.out.Width == 0:
		d.compressed(encoding)
	default:
		return nil, ErrDamaged
	}
	if d.damaged {
		return nil, ErrDamaged
	}
	for row := from; row < to && d.present != nil; row++ {
		if bitutil.BitIsNotSet(d.present, row) {
			d.out.MarkNull(row - from)
		}
	}
	return d.out.Finish(), nil
}

// A decoder reads one column's values.
type decoder struct {
	reader
	rows, from int
	present    []byte
	scratch    []int64
	out        *column.Builder
}

func (d *decoder) packed() {
	n, words := d.out.Len, max(d.out.Width/8, 1)
	stored, first, wanted := d.rows, d.from, n
	if d.present != nil {
		stored, first = bitutil.CountSetBits(d.present, 0, d.rows), bitutil.CountSetBits(d.present, 0, d.from)
		wanted = bitutil.CountSetBits(d.present, 0, d.from+n) - first
	}
	values := d.out.Int64s(&d.scratch)
	for word := range words {
		d.ints(stored).unpack(values[:wanted], first)
		for row, next := n-1, wanted-1; row > next; row-- {
			if bitutil.BitIsSet(d.present, d.from+row) {
				values[row], next = values[next], next-1
			} else {
				values[row] = 0
			}
		}
		if words > 1 {
			all := column.As[int64](d.out.Data)
			for row, v := range values {
				all[row*words+word] = v
			}
		}
	}
	d.out.PutInt64s(values)
}

func (d *decoder) dictionary() {
	var starts, sizes [mostWords + 1]int32
	count, text := d.count(mostWords), []byte{}
	for i := range count {
		w := d.bytes(d.count(mostBytes))
		starts[i], sizes[i], text = int32(len(text)), int32(len(w)), append(text, w...)
	}
	text = append(text, make([]byte, column.ShortMove)...)
	codes, size := d.scratch[:d.out.Len], 0
	d.ints(d.rows).unpack(codes, d.from)
	for row, code := range codes {
		d.require(uint64(code) < uint64(count))
		size += int(sizes[uint8(code)])
		d.out.Offsets[row+1] = int32(size)
	}
	if d.require(size <= mostBytes); d.damaged {
		return
	}
	d.out.Reserve(size)
	for row, code := range codes {
		at, start, n := int(d.out.Offsets[row]), int(starts[uint8(code)]), int(sizes[uint8(code)])
		if n <= column.ShortMove {
			column.MoveShort(column.At(d.out.Data, at), column.At(text, start))
		} else {
			copy(d.out.Data[at:], text[start:start+n])
		}
	}
}

func (d *decoder) compressed(encoding byte) {
	all := column.Allocate(column.Pool, 8*d.rows)
	defer all.Release()
	lengths := column.As[int64](all.Bytes())
	d.ints(d.rows).unpack(lengths, 0)
	var size, before int64
	for row, n := range lengths {
		d.require(uint64(n) <= mostBytes)
		if size += n; row < d.from {
			before = size
		} else if row < d.from+d.out.Len {
			d.out.Offsets[row-d.from+1] = int32(size - before)
		}
	}
	if d.require(size <= mostBytes); d.damaged {
		return
	}
	wanted := int(d.out.Offsets[d.out.Len])
	d.out.Reserve(wanted)
	if encoding == symbolCoded {
		d.require(symbols.Decode(d.out.Data[:wanted], d.rest, int(size), int(before)) == nil)
		return
	}
	if wanted == int(size) {
		d.require(lz.Decode(d.out.Data[:size], d.rest) == nil)
		return
	}
	text := column.Allocate(column.Pool, int(size))
	defer text.Release()
	d.require(lz.Decode(text.Bytes(), d.rest) == nil)
	copy(d.out.Data, text.Bytes()[before:][:wanted])
}
