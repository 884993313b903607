package simd

import (
	"encoding/binary"

	"github.com/directload/directload/internal/column"
)

// Escape is the code before a byte that no symbol stands for.
const Escape = 255

// A SymbolIndex finds the longest symbol that text starts with. The assembly knows its layout.
type SymbolIndex struct {
	// long has symbols of 3 to 8 bytes, at most one for each hash of their first three.
	long [1 << longSlotBits]longSymbol
	// short has the match of each two bytes.
	short [1 << 16]match
}

const longSlotBits = 10

type longSymbol struct {
	text uint64
	// No text is 1 in its first 0 bits, so that is an empty slot.
	bits, match uint32
}

// A match is a code, and above it the bytes that it stands for.
type match = uint16

func longSlot(text uint64) uint32 { return uint32(text) * (0x9e3779 << 8) >> (32 - longSlotBits) }

// Reset drops all symbols.
func (x *SymbolIndex) Reset() {
	for i := range x.long {
		x.long[i] = longSymbol{text: 1}
	}
	column.Fill(x.short[:], 1<<8|Escape)
}

// Add gives a code to the low size bytes of text, whose others are 0. It reports false if another symbol has its place.
func (x *SymbolIndex) Add(code uint8, text uint64, size int) bool {
	m := match(size)<<8 | match(code)
	switch slot := &x.long[longSlot(text)]; {
	case size == 1:
		for i := int(text); i < len(x.short); i += 256 {
			if uint8(x.short[i]) == Escape {
				x.short[i] = m
			}
		}
	case size == 2:
		x.short[text] = m
	case slot.bits == 0:
		*slot = longSymbol{text, 8 * uint32(size), uint32(m)}
	default:
		return false
	}
	return true
}

// Match returns the code for the start of 8 bytes of text, and how many it stands for.
func (x *SymbolIndex) Match(text uint64) (code uint8, size int) {
	m := x.short[uint16(text)]
	if slot := &x.long[longSlot(text)]; text&^(^uint64(0)<<slot.bits) == slot.text {
		m = match(slot.match)
	}
	return uint8(m), int(m >> 8)
}

// SymbolLanes is how many texts are encoded at once. Each code waits for the one before, so one text alone leaves the processor idle.
const SymbolLanes = 4

// Encode writes the codes for size bytes from the start of each lane, size bytes apart in text, and twice that
// apart in out. It returns how many it wrote for each. The last code of a lane may stand for bytes beyond it, of which there must be 8.
func (x *SymbolIndex) Encode(out, text []byte, size, lanes int) (written [SymbolLanes]int) {
	out, text = out[:2*size*lanes], text[:size*lanes+8]
	var read [SymbolLanes]int
	if hasVectors && lanes == SymbolLanes && size > 0 {
		encodeSymbols(&out[0], &text[0], size, &x.long[0].text, &read, &written)
	}
	for lane := range lanes {
		from, to, at, n := text[lane*size:], out[2*lane*size:], read[lane], written[lane]
		for at < size {
			code, covered := x.Match(binary.LittleEndian.Uint64(from[at:]))
			if to[n], n = code, n+1; code == Escape {
				to[n], n = from[at], n+1
			}
			at += covered
		}
		written[lane] = n
	}
	return written
}
