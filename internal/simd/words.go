package simd

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/directload/directload/internal/column"
)

const (
	// MostWords is the most distinct strings that Words can number.
	MostWords    = 255
	wordSlotBits = 10
	// shortWord is the longest string that a word holds whole.
	shortWord = 31
)

// Words finds the distinct strings of a column.
type Words struct {
	// slots holds 1 + an index into words, or 0. rows has the first row with each.
	slots [1 << wordSlotBits]uint8
	words [MostWords + 1]word
	rows  [MostWords + 1]int32
}

// A word is a short string, padded with its size; or else a hash, padded with ones.
type word = [4]uint64

var wordSeed = maphash.MakeSeed()

// leadingBytes[n] keeps the first n bytes of a word.
var leadingBytes = func() (masks [shortWord + 1]word) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (8 * (i % 8))
		}
	}
	return masks
}()

// Number gives each row of v the index of its string, and returns the first row
// with each string, or nil if there are more than most.
func (t *Words) Number(codes []int16, v *column.View, most int) []int32 {
	clear(t.slots[:])
	count, data, offsets := 0, v.Data, v.Offsets[:len(codes)+1]
	for row := 0; row < len(codes); row++ {
		if hasWideVectors {
			if row += findWords(codes[row:], unsafe.SliceData(data), &offsets[row], &t.slots, &t.words); row == len(codes) {
				break
			}
		}
		start, size := int(offsets[row]), int(offsets[row+1]-offsets[row])
		var a, b, c, d uint64
		if size > shortWord {
			a, d = maphash.Bytes(wordSeed, data[start:start+size]), 1<<64-1
		} else {
			text := new(word)
			if start+len(text)*8 <= len(data) {
				text = (*word)(column.At(data, start))
			} else {
				copy(column.Bits(text[:]).Bytes(), data[start:])
			}
			mask, padding := &leadingBytes[size], uint64(size)*0x0101010101010101
			a, b = (text[0]^padding)&mask[0]^padding, (text[1]^padding)&mask[1]^padding
			c, d = (text[2]^padding)&mask[2]^padding, (text[3]^padding)&mask[3]^padding
		}
		slot := (a + bits.RotateLeft64(b, 13) + bits.RotateLeft64(c, 27) + bits.RotateLeft64(d, 41)) * 0x9e3779b97f4a7c15 >> (64 - wordSlotBits)
		for ; ; slot = (slot + 1) % (1 << wordSlotBits) {
			if t.slots[slot] == 0 {
				if count == min(most, MostWords) {
					return nil
				}
				t.slots[slot], t.words[count], t.rows[count] = uint8(count+1), word{a, b, c, d}, int32(row)
				count++
			}
			code := t.slots[slot] - 1
			if w := &t.words[code]; w[0]^a|(w[1]^b)|(w[2]^c)|(w[3]^d) == 0 && (size <= shortWord || bytes.Equal(v.Bytes(int(t.rows[code])), v.Bytes(row))) {
				codes[row] = int16(code)
				break
			}
		}
	}
	return t.rows[:count]
}
