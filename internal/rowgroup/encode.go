package rowgroup

import (
	"encoding/binary"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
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
	// symbolCoded is the same with symbols in place of lz.
	symbolCoded
	// frontCoded is appendInts of how many bytes each string shares with the one before, appendInts of how many follow, and those bytes.
	frontCoded

	withNulls = 0x80
)

// An encoder holds scratch space.
type encoder struct {
	ints    []int64
	sizes   []int32
	codes   []int16
	present column.Bits
	words   simd.Words
	// inOrder is set if strings come sorted.
	inOrder bool
	// coders is by column id.
	coders map[uint32]*textCoder
}

func (e *encoder) appendSection(dst []byte, rows int, ids []uint32, views []column.View) []byte {
	dst = binary.AppendUvarint(dst, uint64(rows))
	for i := range views {
		dst = append(binary.AppendUvarint(dst, uint64(ids[i])), 0, 0, 0, 0)
		start := len(dst)
		dst = e.appendColumn(dst, ids[i], &views[i])
		binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func (e *encoder) appendColumn(dst []byte, id uint32, v *column.View) []byte {
	start := len(dst)
	if dst = append(dst, packed); v.MayHaveNulls() {
		dst[start] = withNulls
		dst = append(dst, v.Present(&e.present).Bytes()[:(v.Len+7)/8]...)
	}
	if v.Width > 0 {
		return e.appendPacked(dst, v)
	}
	if e.inOrder {
		dst[start] |= frontCoded
		return e.appendFrontCoded(dst, v)
	}
	codes := column.Resize(&e.codes, v.Len)
	if words := e.words.Number(codes, v, v.Len/4+1); words != nil {
		dst[start] |= dictionary
		dst = binary.AppendUvarint(dst, uint64(len(words)))
		for _, row := range words {
			word := v.Bytes(int(row))
			dst = append(binary.AppendUvarint(dst, uint64(len(word))), word...)
		}
		return appendInts(dst, codes)
	}
	numbers := column.Resize(&e.sizes, v.Len)
	for row := range numbers {
		numbers[row] = v.Offsets[row+1] - v.Offsets[row]
	}
	dst, encoding := e.appendText(appendInts(dst, numbers), id, v.Data[v.Offsets[0]:v.Offsets[v.Len]])
	dst[start] |= encoding
	return dst
}

func (e *encoder) appendPacked(dst []byte, v *column.View) []byte {
	switch v.Width {
	case 1:
		return appendPresent[int8](e, dst, v)
	case 2:
		return appendPresent[int16](e, dst, v)
	case 4:
		return appendPresent[int32](e, dst, v)
	}
	return appendPresent[int64](e, dst, v)
}

func appendPresent[T simd.Int](e *encoder, dst []byte, v *column.View) []byte {
	all, words := column.As[T](v.Data), max(v.Width/8, 1)
	if words == 1 && !v.MayHaveNulls() {
		return appendInts(dst, all)
	}
	rows := v.Present(&e.present)
	for word := range words {
		present, n := column.Resize(&e.ints, v.Len), 0
		for row := range rows.All() {
			present[n] = int64(all[row*words+word])
			n++
		}
		dst = appendInts(dst, present[:n])
	}
	return dst
}

const mostWords = simd.MostWords
