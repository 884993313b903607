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
	simd.UnpackBits(out, p.data, first, p.least, p.width)
}
