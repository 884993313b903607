package simd

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/directload/directload/internal/column"
)

// An Int is a signed integer.
type Int interface{ int8 | int16 | int32 | int64 }

func bytesOf[T Int](values []T) (first *byte, width int) {
	return (*byte)(unsafe.Pointer(&values[0])), int(unsafe.Sizeof(values[0]))
}

// Range returns the least and the greatest of some values, or zeros.
func Range[T Int](values []T) (least, most int64) {
	if len(values) == 0 {
		return 0, 0
	}
	n := inGroups(len(values))
	if least, most = int64(values[0]), int64(values[0]); n > 0 {
		data, width := bytesOf(values)
		least, most = findRange(data, n, width)
	}
	for _, v := range values[n:] {
		// Branches that are almost never taken cost less than a chain of conditional moves.
		if uint64(int64(v)-least) > uint64(most-least) {
			least, most = min(least, int64(v)), max(most, int64(v))
		}
	}
	return least, most
}

// PackBits writes each value's distance from least in so many bits, low bits
// first: at most 56, or 64. out needs column.Slack bytes to spare.
func PackBits[T Int](out []byte, values []T, least int64, bits uint) {
	if bits == 0 {
		return
	}
	out = out[:(len(values)*int(bits)+7)/8+column.Slack]
	n := inGroups(len(values))
	if n > 0 {
		if data, width := bytesOf(values); bits < 8 {
			packNarrow(&out[0], data, n, width, least, int(bits), math.MaxUint64/0xff*(1<<bits-1))
		} else {
			shifts, sources := packingPlan(bits)
			packWide(&out[0], data, n, width, least, int(bits), &shifts, &sources)
		}
	}
	packBitsPortably(out[n/8*int(bits):], values[n:], least, bits)
}

// packingPlan says how far to shift each of eight values, and then which byte of
// the even values, and of the odd, each packed byte takes. -1 is none.
func packingPlan(bits uint) (shifts [8]uint64, sources [2][64]int8) {
	sources = noSources
	for i := range uint(8) {
		start, end := i*bits, (i+1)*bits
		shifts[i] = uint64(start % 8)
		for b := start / 8; b < (end+7)/8; b++ {
			sources[i%2][b] = int8(8*i + b - start/8)
		}
	}
	return shifts, sources
}

var noSources = func() (none [2][64]int8) {
	for i := range none[0] {
		none[0][i], none[1][i] = -1, -1
	}
	return none
}()

func packBitsPortably[T Int](out []byte, values []T, least int64, width uint) {
	distance := func(v T) uint64 { return uint64(int64(v) - least) }
	if width == 64 {
		for i, v := range values {
			binary.LittleEndian.PutUint64(out[8*i:], distance(v))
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
			low := distance(values[0]) | distance(values[1])<<width
			high := distance(values[2]) | distance(values[3])<<width
			put(low|high<<(2*width&63), 4*width)
		}
	} else if width <= 28 {
		for ; len(values) >= 2; values = values[2:] {
			put(distance(values[0])|distance(values[1])<<width, 2*width)
		}
	}
	for _, v := range values {
		put(distance(v), width)
	}
}

// Accumulate replaces each number by its sum with those before it.
func Accumulate(numbers []int32) {
	n := inGroups(len(numbers))
	if n > 0 {
		accumulate(numbers[:n])
	}
	for i := max(n, 1); i < len(numbers); i++ {
		numbers[i] += numbers[i-1]
	}
}
