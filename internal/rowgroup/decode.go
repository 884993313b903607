package rowgroup

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"sync"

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
	Rows int
	// columns are in the order of their ids.
	columns []storedColumn
}

type storedColumn struct {
	id   uint32
	data []byte
}

// Parse finds the columns of a section.
func Parse(data []byte) (Section, error) {
	r := reader{rest: data}
	s := Section{Rows: r.count(mostRows), columns: make([]storedColumn, 0, 16)}
	for len(r.rest) > 0 {
		id := uint32(r.count(math.MaxUint32))
		if size := r.bytes(4); size != nil {
			s.columns = append(s.columns, storedColumn{id, r.bytes(int(binary.LittleEndian.Uint32(size)))})
		}
	}
	if r.damaged || s.Rows == 0 {
		return s, ErrDamaged
	}
	slices.SortFunc(s.columns, func(a, b storedColumn) int { return cmp.Compare(a.id, b.id) })
	return s, nil
}

func (s Section) column(id uint32) []byte {
	if i := sort.Search(len(s.columns), func(i int) bool { return s.columns[i].id >= id }); i < len(s.columns) && s.columns[i].id == id {
		return s.columns[i].data
	}
	return nil
}

// Has reports whether the section holds a column.
func (s Section) Has(id uint32) bool { return s.column(id) != nil }

// scratch is the room that decoding a column needs.
type scratch struct {
	numbers []int64
	offsets []int32
	text    []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Decode returns the rows of a column from one index up to another.
func (s Section) Decode(mem memory.Allocator, id uint32, t arrow.DataType, from, to int) (arrow.Array, error) {
	d := decoder{reader: reader{rest: s.column(id)}, rows: s.Rows, from: from, out: *column.New(mem, t, to-from), scratch: scratches.Get().(*scratch)}
	defer scratches.Put(d.scratch)
	defer d.out.Discard()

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
	case encoding == frontCoded && d.out.Width == 0:
		d.frontCoded()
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
	scratch    *scratch
	out        column.Builder
}

func (d *decoder) packed() {
	if d.present == nil && d.out.Width == 4 {
		unpack(d.ints(d.rows), column.As[int32](d.out.Data), d.from)
		return
	}
	n, words := d.out.Len, max(d.out.Width/8, 1)
	stored, first, wanted := d.rows, d.from, n
	if d.present != nil {
		stored, first = bitutil.CountSetBits(d.present, 0, d.rows), bitutil.CountSetBits(d.present, 0, d.from)
		wanted = bitutil.CountSetBits(d.present, 0, d.from+n) - first
	}
	values := d.out.Int64s(&d.scratch.numbers)
	for word := range words {
		unpack(d.ints(stored), values[:wanted], first)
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
	count, text, offsets := d.count(mostWords), d.scratch.text[:0], append(d.scratch.offsets[:0], 0)
	for range count {
		text = append(text, d.bytes(d.count(mostBytes))...)
		offsets = append(offsets, int32(len(text)))
	}
	text = append(text, make([]byte, column.ShortMove)...)
	if d.scratch.offsets = offsets; cap(text) <= MaxBytes {
		d.scratch.text = text
	}
	codes := column.Resize(&d.scratch.numbers, d.out.Len)
	unpack(d.ints(d.rows), codes, d.from)
	d.require(column.LookUp(&d.out, 0, text, offsets, codes, mostBytes))
}

// sum returns more than mostBytes if any length is out of range.
func sum(lengths []int64) (total int64) {
	var bits int64
	for _, n := range lengths {
		total, bits = total+n, bits|n
	}
	if uint64(bits) >= 2*mostBytes {
		return mostBytes + 1
	}
	return total
}

func (d *decoder) compressed(encoding byte) {
	lengths := column.Resize(&d.scratch.numbers, d.rows)
	unpack(d.ints(d.rows), lengths, 0)
	before := sum(lengths[:d.from])
	size := before + sum(lengths[d.from:])
	if d.require(size <= mostBytes); d.damaged {
		return
	}
	ends, end := d.out.Offsets[1:], int32(0)
	for i, n := range lengths[d.from:][:len(ends)] {
		end += int32(n)
		ends[i] = end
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
