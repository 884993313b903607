// Package symbols compresses text by giving one-byte codes to its commonest strings
// of up to 8 bytes, as FSST does (Boncz, Neumann and Leis, 2020). That suits
// short values, is several times as fast as LZ, and lets any part be read alone.
package symbols

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// Compressed text is the number of symbols (a byte), the size of each (a byte), and their
// bytes; for each pieceSize bytes of text the size of its codes (2 bytes); and the codes.
// The last code of a piece may stand for more than the piece has left.
const (
	pieceSize     = 2 << 10
	mostSymbols   = simd.Escape
	longestSymbol = 8
	// A stretch of pieces is encoded at once.
	stretch = simd.SymbolLanes * pieceSize
)

// A Table is a set of symbols. It serves one goroutine.
type Table struct {
	index simd.SymbolIndex
	// stored is the symbols as each compressed text starts with them.
	stored []byte

	// On the stack, these would make each new goroutine grow its own.
	codes  [2 * stretch]byte
	padded [stretch + 2*longestSymbol]byte
}

// Append appends text, compressed.
func (t *Table) Append(dst, text []byte) []byte {
	codes, padded := &t.codes, &t.padded
	clear(padded[:])
	dst = append(dst, t.stored...)
	sizeAt := len(dst)
	dst = append(dst, make([]byte, 2*pieces(len(text)))...)
	encode := func(text []byte, size, lanes int) {
		written := t.index.Encode(codes[:], text, size, lanes)
		for lane, n := range written[:lanes] {
			binary.LittleEndian.PutUint16(dst[sizeAt:], uint16(n))
			dst, sizeAt = append(dst, codes[2*lane*size:][:n]...), sizeAt+2
		}
	}
	for ; len(text) >= stretch+longestSymbol; text = text[stretch:] {
		encode(text, pieceSize, simd.SymbolLanes)
	}
	rest := padded[:copy(padded[:], text)]
	for len(rest) > 0 {
		size, lanes := min(len(rest), pieceSize), max(len(rest)/pieceSize, 1)
		encode(rest[:size*lanes+longestSymbol], size, lanes)
		rest = rest[size*lanes:]
	}
	return dst
}

func pieces(size int) int { return (size + pieceSize - 1) / pieceSize }

// ErrCorrupt means that the input is not what Append wrote for that many bytes.
var ErrCorrupt = errors.New("compressed text is damaged")

// A decoding has each code's symbol. The size of a code that has none is 0.
type decoding struct {
	texts [256]uint64
	sizes [256]uint8
}

// Decode fills out with the bytes, from an offset on, of a text that has size bytes in all.
func Decode(out, packed []byte, size, from int) error {
	var d decoding
	rest, ok := d.read(packed)
	if !ok || len(rest) < 2*pieces(size) {
		return ErrCorrupt
	}
	var piece [pieceSize + longestSymbol]byte
	sizes, codes := rest[:2*pieces(size)], rest[2*pieces(size):]
	for start := 0; start < size && len(out) > 0; start, sizes = start+pieceSize, sizes[2:] {
		n := int(binary.LittleEndian.Uint16(sizes))
		if n > len(codes) {
			return ErrCorrupt
		}
		if wanted := min(size-start, pieceSize); start+wanted > from {
			if d.decode(&piece, codes[:n]) < wanted {
				return ErrCorrupt
			}
			out = out[copy(out, piece[max(from-start, 0):wanted]):]
		}
		codes = codes[n:]
	}
	return nil
}

func (d *decoding) read(packed []byte) (rest []byte, ok bool) {
	if len(packed) == 0 || len(packed) <= int(packed[0]) {
		return nil, false
	}
	count := int(packed[0])
	rest = packed[1+count:]
	for code, size := range packed[1 : 1+count] {
		if size > longestSymbol || int(size) > len(rest) {
			return nil, false
		}
		d.texts[code], d.sizes[code], rest = wordAt(rest), size, rest[size:]
	}
	return rest, true
}

// wordAt returns the first 8 bytes of text, padded with zeros.
func wordAt(text []byte) uint64 {
	if len(text) < longestSymbol {
		text = slices.Concat(text, make([]byte, longestSymbol))
	}
	return binary.LittleEndian.Uint64(text)
}

// decode returns how many bytes the codes stand for, or -1 if they go on past the piece.
func (d *decoding) decode(piece *[pieceSize + longestSymbol]byte, codes []byte) (n int) {
	for i := 0; i < len(codes); i++ {
		if n >= pieceSize {
			return -1
		}
		if code := codes[i]; code != simd.Escape {
			*(*uint64)(column.At(piece[:], n)) = d.texts[code]
			n += int(d.sizes[code])
		} else if i++; i < len(codes) {
			piece[n] = codes[i]
			n++
		}
	}
	return n
}
