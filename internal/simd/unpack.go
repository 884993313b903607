package simd

import (
	"encoding/binary"

	"github.com/directload/directload/internal/column"
)

// UnpackBits fills out with what PackBits wrote, from value first on. It reads nothing beyond data.
func UnpackBits[T int32 | int64](out []T, data []byte, first int, least int64, bits uint) {
	// Each eighth value starts a byte.
	if head := -first & 7; bits > 0 && len(out) > head {
		groups := data[min((first+head)/8*int(bits), len(data)):]
		if n := inGroups(min(len(out)-head, len(groups)/int(bits)*8)); n > 0 {
			unpackBitsPortably(out[:head], data, first, T(least), bits)
			values, width := bytesOf(out[head:])
			unpackWide(values, n, width, &groups[0], least, int(bits))
			out, first = out[head+n:], first+head+n
		}
	}
	unpackBitsPortably(out, data, first, T(least), bits)
}

func unpackBitsPortably[T int32 | int64](out []T, data []byte, first int, least T, width uint) {
	mask, bit := uint64(1)<<width-1, uint(first)*width
	// A word can be loaded from any bit below this.
	limit := uint(max(len(data)-7, 0)) * 8
	word := func() uint64 { return *(*uint64)(column.At(data, int(bit/8))) >> (bit % 8) }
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
	copy(tail[:], data[min(int(bit/8), len(data)):])
	for bit %= 8; len(out) > 0; out, bit = out[1:], bit+width {
		out[0] = least + T(binary.LittleEndian.Uint64(tail[bit/8:])>>(bit%8)&mask)
	}
}
