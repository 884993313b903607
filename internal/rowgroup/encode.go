package rowgroup

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/lz"
)

// A section is its number of rows (a uvarint) and then, for each column: its id
// (a uvarint), its size (4 bytes), an encoding with perhaps withNulls set (a
// byte), a bit for each row that is not null if so, and the values.
const (
	// packed is the values that are not null, as one appendInts for each 8 bytes of their width.
	packed = iota
	// dictionary is a count, that many strings each after its length, and appendInts of each row's index.
	dictionary
	// compressed is appendInts of the lengths, and all strings through lz.
	compressed

	withNulls = 0x80
)

// An encoder holds scratch space.
type encoder struct {
	ints, present []int64
	words         wordTable
}

func (e *encoder) appendSection(dst []byte, rows int, ids []uint32, views []column.View) []byte {
	dst = binary.AppendUvarint(dst, uint64(rows))
	for i := range views {
		dst = append(binary.AppendUvarint(dst, uint64(ids[i])), 0, 0, 0, 0)
		start := len(dst)
		dst = e.appendColumn(dst, &views[i])
		binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func (e *encoder) appendColumn(dst []byte, v *column.View) []byte {
	start := len(dst)
	if dst = append(dst, packed); v.MayHaveNulls() {
		dst[start] = withNulls
		dst = append(dst, make([]byte, (v.Len+7)/8)...)
		for row := range v.Len {
			if !v.Null(row) {
				dst[start+1+row/8] |= 1 << (row % 8)
			}
		}
	}
	if v.Width > 0 {
		return e.appendPacked(dst, v)
	}
	numbers := column.Resize(&e.ints, v.Len)
	if words := e.words.index(v, numbers); words != nil {
		dst[start] |= dictionary
		dst = binary.AppendUvarint(dst, uint64(len(words)))
		for _, w := range words {
			dst = append(binary.AppendUvarint(dst, uint64(w.size)), v.Bytes(int(w.row))...)
		}
		return appendInts(dst, numbers)
	}
	dst[start] |= compressed
	for row := range numbers {
		numbers[row] = int64(v.Offsets[row+1] - v.Offsets[row])
	}
	return lz.Append(appendInts(dst, numbers), v.Data[v.Offsets[0]:v.Offsets[v.Len]], lz.Fast)
}

func (e *encoder) appendPacked(dst []byte, v *column.View) []byte {
	if v.Width <= 8 && !v.MayHaveNulls() {
		return appendInts(dst, v.Int64s(false, &e.ints))
	}
	words := max(v.Width/8, 1)
	all := column.As[int64](v.Data)
	if v.Width < 8 {
		all = v.Int64s(false, &e.ints)
	}
	for word := range words {
		present := column.Resize(&e.present, v.Len)[:0]
		for row := range v.Len {
			if !v.Null(row) {
				present = append(present, all[row*words+word])
			}
		}
		dst = appendInts(dst, present)
	}
	return dst
}

const (
	mostWords    = 255
	wordSlotBits = 10
	// shortWord is the longest string that a word's three numbers hold whole.
	shortWord = 24
)

// A wordTable finds the distinct strings of a column.
type wordTable struct {
	// slots holds 1 + an index into words, or 0.
	slots [1 << wordSlotBits]uint8
	words [mostWords + 1]word
}

type word struct {
	a, b, c   uint64
	size, row int32
}

// leadingBytes[n] keeps the first n bytes of three little-endian numbers.
var leadingBytes = func() (masks [shortWord + 1][3]uint64) {
	for n := range masks {
		for i := range n {
			masks[n][i/8] |= 0xff << (8 * (i % 8))
		}
	}
	return masks
}()

// index sets each row's code and returns the words, or nil if they are too many to be worth it.
func (t *wordTable) index(v *column.View, codes []int64) []word {
	clear(t.slots[:])
	count, most := 0, min(mostWords, v.Len/4+1)
	data, start := v.Data, v.Offsets[0]
	for row, end := range v.Offsets[1:][:len(codes)] {
		var text *[3]uint64
		if int(start)+shortWord <= len(data) {
			text = (*[3]uint64)(column.At(data, int(start)))
		} else {
			text = padded(data[start:])
		}
		size := end - start
		mask := &leadingBytes[min(uint32(size), shortWord)]
		a, b, c := text[0]&mask[0], text[1]&mask[1], text[2]&mask[2]
		slot := (a + bits.RotateLeft64(b, 21) + bits.RotateLeft64(c, 42)) * 0x9e3779b97f4a7c15 >> (64 - wordSlotBits)
		for ; ; slot = (slot + 1) % (1 << wordSlotBits) {
			code := t.slots[slot]
			if code == 0 {
				if count == most {
					return nil
				}
				count++
				code, t.slots[slot], t.words[count] = uint8(count), uint8(count), word{a, b, c, size, int32(row)}
			}
			w := &t.words[code]
			if w.a^a|(w.b^b)|(w.c^c)|uint64(w.size^size) == 0 && (size <= shortWord || bytes.Equal(v.Bytes(int(w.row)), data[start:end])) {
				codes[row] = int64(code - 1)
				break
			}
		}
		start = end
	}
	return t.words[1 : count+1]
}

func padded(text []byte) *[3]uint64 {
	room := make([]byte, shortWord)
	copy(room, text)
	return (*[3]uint64)(column.As[uint64](room))
}
