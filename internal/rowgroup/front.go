package rowgroup

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/directload/directload/internal/column"
)

// Every restartRows rows, a front-coded string shares nothing, so that reading can start there.
const restartRows = 32

func (e *encoder) appendFrontCoded(dst []byte, v *column.View) []byte {
	sizes := column.Resize(&e.sizes, 2*v.Len)
	shared, rest := sizes[:v.Len], sizes[v.Len:]
	var previous []byte
	for row := range shared {
		text := v.Bytes(row)
		if shared[row] = 0; row%restartRows != 0 {
			shared[row] = int32(commonPrefix(previous, text))
		}
		rest[row], previous = int32(len(text))-shared[row], text
	}
	dst = slices.Grow(appendInts(appendInts(dst, shared), rest), v.Size()+column.TinyMove)
	for row, n := range shared {
		dst = column.AppendTiny(dst, v.Bytes(row)[n:])
	}
	return dst
}

func commonPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for ; n < most && n+8 <= min(cap(a), cap(b)); n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:n+8]) ^ binary.LittleEndian.Uint64(b[n:n+8]); differing != 0 {
			return min(n+bits.TrailingZeros64(differing)/8, most)
		}
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return min(n, most)
}

func (d *decoder) frontCoded() {
	start, end := d.from/restartRows*restartRows, d.from+d.out.Len
	numbers := column.Resize(&d.scratch.numbers, 2*end-start)
	shared, rest := numbers[end:], numbers[:end]
	unpack(d.ints(d.rows), shared, start)
	unpack(d.ints(d.rows), rest, 0)
	d.bytes(int(sum(rest[:start])))
	rest = rest[start:]
	tails, size := d.bytes(int(sum(rest))), sum(shared)+sum(rest)
	if d.require(size <= mostBytes); d.damaged {
		return
	}
	d.out.Reserve(int(size))
	text, previous, skipped := d.out.Data[:0], 0, 0
	for i, n := range shared {
		at := len(text)
		if d.require(int(n) <= at-previous); d.damaged {
			return
		}
		text = column.AppendTiny(column.AppendTiny(text, text[previous:previous+int(n)]), tails[:rest[i]])
		if tails, previous = tails[rest[i]:], at; start+i < d.from {
			skipped = len(text)
		} else {
			d.out.Offsets[start+i-d.from+1] = int32(len(text) - skipped)
		}
	}
	if skipped > 0 {
		copy(text, text[skipped:])
	}
}
