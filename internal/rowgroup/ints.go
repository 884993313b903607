package rowgroup

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/directload/directload/internal/column"
)

// appendInts writes the least value (a varint), a width in bits (a byte), and
// each value's distance from the least in that many bits, low bits first.
func appendInts(dst []byte, values []int64) []byte {
	if len(values) == 0 {
		return append(dst, 0, 0)
	}
	least, most := values[0], values[0]
	for _, v := range values {
		// Branches that are almost never taken cost less than a chain of conditional moves.
		if uint64(v-least) > uint64(most-least) {
			least, most = min(least, v), max(most, v)
		}
	}
	width := uint(bits.Len64(uint64(most - least)))
	if width > 56 {
		width = 64
	}
	dst = append(binary.AppendVarint(dst, least), byte(width))
	size := packedSize(len(values), width)
	dst = slices.Grow(dst, size+8)
	packBits(dst[len(dst):len(dst)+size+8], values, least, width)
	return dst[:len(dst)+size]
}

func packedSize(n int, width uint) int { return (n*int(width) + 7) / 8 }

// packBits writes whole words, so out needs 8 bytes to spare.
func packBits(out []byte, values []int64, least int64, width uint) {
	if width == 0 {
		return
	}
	if width == 64 {
		for i, v := range values {
			binary.LittleEndian.PutUint64(out[8*i:], uint64(v-least))
		}
		return
	}
	var pending uint64
	var at, filled uint
	put := func(word uint64, size uint) {
		pending, filled = pending|word<<(filled&63), filled+size
		*(*uint64)(column.At(out, int(at))) = pending
		at, pending, filled = at+filled/8, pending>>(filled&56), filled%8
	}
	width &= 63
	if width <= 14 {
		for ; len(values) >= 4; values = values[4:] {
			low := uint64(values[0]-least) | uint64(values[1]-least)<<width
			high := uint64(values[2]-least) | uint64(values[3]-least)<<width
			put(low|high<<(2*width&63), 4*width)
		}
	} else if width <= 28 {
		for ; len(values) >= 2; values = values[2:] {
			put(uint64(values[0]-least)|uint64(values[1]-least)<<width, 2*width)
		}
	}
	for _, v := range values {
		put(uint64(v-least), width)
	}
}

// packedInts is what appendInts wrote.
type packedInts struct {
	least int64
	width uint
	data  []byte
}

func (r *reader) ints(n int) packedInts {
	p := packedInts{least: r.varint(), width: uint(r.byte())}
	r.require(p.width <= 56 || p.width == 64)
	if p.data = r.bytes(packedSize(n, p.width)); r.damaged {
		return packedInts{}
	}
	return p
}

// unpack fills out with the values from index first on.
func (p packedInts) unpack(out []int64, first int) {
	mask, bit, i := uint64(1)<<p.width-1, uint(first)*p.width, 0
	for ; i < len(out) && int(bit/8)+8 <= len(p.data); i, bit = i+1, bit+p.width {
		out[i] = p.least + int64(*(*uint64)(column.At(p.data, int(bit/8)))>>(bit%8)&mask)
	}
	var tail [16]byte
	copy(tail[:], p.data[min(int(bit/8), len(p.data)):])
	for bit %= 8; i < len(out); i, bit = i+1, bit+p.width {
		out[i] = p.least + int64(binary.LittleEndian.Uint64(tail[bit/8:])>>(bit%8)&mask)
	}
}
