package rowgroup

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// appendInts writes the least value (a varint), a width in bits (a byte), and
// each value's distance from the least in that many bits, low bits first.
func appendInts[T simd.Int](dst []byte, values []T) []byte {
	least, most := simd.Range(values)
	width := uint(bits.Len64(uint64(most - least)))
	if width > 56 {
		width = 64
	}
	dst = append(binary.AppendVarint(dst, least), byte(width))
	size := packedSize(len(values), width)
	dst = slices.Grow(dst, size+column.Slack)
	simd.PackBits(dst[len(dst):cap(dst)], values, least, width)
	return dst[:len(dst)+size]
}

func packedSize(n int, width uint) int { return (n*int(width) + 7) / 8 }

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
func unpack[T int32 | int64](p packedInts, out []T, first int) {
	width, least := p.width, T(p.least)
	mask, bit := uint64(1)<<width-1, uint(first)*width
	// A word can be loaded from any bit below this.
	limit := uint(max(len(p.data)-7, 0)) * 8
	word := func() uint64 { return *(*uint64)(column.At(p.data, int(bit/8))) >> (bit % 8) }
	switch shift := width & 63; {
	case width == 0:
		for i := range out {
			out[i] = least
		}
		return
	case width <= 14:
		for ; len(out) >= 4 && bit < limit; out, bit = out[4:], bit+4*width {
			a := word()
			b := a >> shift
			c := b >> shift
			out[0], out[1], out[2], out[3] = least+T(a&mask), least+T(b&mask), least+T(c&mask), least+T(c>>shift&mask)
		}
	case width <= 28:
		for ; len(out) >= 2 && bit < limit; out, bit = out[2:], bit+2*width {
			a := word()
			out[0], out[1] = least+T(a&mask), least+T(a>>shift&mask)
		}
	}
	for ; len(out) > 0 && bit < limit; out, bit = out[1:], bit+width {
		out[0] = least + T(word()&mask)
	}
	var tail [16]byte
	copy(tail[:], p.data[min(int(bit/8), len(p.data)):])
	for bit %= 8; len(out) > 0; out, bit = out[1:], bit+width {
		out[0] = least + T(binary.LittleEndian.Uint64(tail[bit/8:])>>(bit%8)&mask)
	}
}
