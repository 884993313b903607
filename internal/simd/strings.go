package simd

import (
	"encoding/binary"
	"unsafe"

	"github.com/directload/directload/internal/column"
)

// A string in a packed row has a byte of size at a fixed place, and its bytes at the
// row's cursor. A size of longString or more is given by 4 bytes before them.
const longString = 255

// AddPackedSizes adds to each total the bytes that a string takes at its row's cursor.
func AddPackedSizes(totals, offsets []int32) {
	n := inGroups(len(totals)) &^ 15
	if offsets = offsets[:len(totals)+1]; n > 0 {
		addSizes(totals[:n], &offsets[0])
	}
	for i := n; i < len(totals); i++ {
		size := offsets[i+1] - offsets[i]
		if totals[i] += size; size >= longString {
			totals[i] += 4
		}
	}
}

// PutStrings packs a string into each row, and moves its cursor on. Rows and cursors are offsets in page, which has the room.
func PutStrings(page []byte, rows, cursors []uint32, sizeAt int, data []byte, offsets []int32) {
	cursors, offsets = cursors[:len(rows)], offsets[:len(rows)+1]
	for i := 0; i < len(rows); i++ {
		if hasWideVectors {
			if i += putStrings(&page[0], rows[i:], &cursors[i], sizeAt, unsafe.SliceData(data), &offsets[i]); i == len(rows) {
				break
			}
		}
		text, at := data[offsets[i]:offsets[i+1]], cursors[i]
		if page[int(rows[i])+sizeAt] = byte(min(len(text), longString)); len(text) >= longString {
			binary.LittleEndian.PutUint32(page[at:], uint32(len(text)))
			at += 4
		}
		cursors[i] = at + uint32(copy(page[at:], text))
	}
}

// TakeStrings copies a string from each row to out, from its value first on, and moves
// the row's cursor, an offset in it, on. column.Slack bytes must follow each row.
func TakeStrings(out *column.Builder, first int, rows []*byte, cursors []uint32, sizeAt int) {
	cursors, offsets := cursors[:len(rows)], out.Offsets[first:first+len(rows)+1]
	for i := 0; i < len(rows); i++ {
		if room := len(out.Data) - (longString + 1) - column.Slack; hasWideVectors && room > 0 {
			if i += takeStrings(&out.Data[0], room, &offsets[i], rows[i:], &cursors[i], sizeAt); i == len(rows) {
				break
			}
		}
		row, at := unsafe.Pointer(rows[i]), int(offsets[i])
		size := int(*(*byte)(unsafe.Add(row, sizeAt)))
		if size == longString {
			size, cursors[i] = int(*(*uint32)(unsafe.Add(row, cursors[i]))), cursors[i]+4
		}
		if need := at + size + longString + 1; need+column.Slack >= len(out.Data) {
			// The rows so far give a guess at the whole, which seldom needs to grow.
			done := first + i + 1
			out.Reserve(need + 1 + (at+size)/done*min(out.Len-done, 64*done)*9/8)
		}
		if from := unsafe.Add(row, cursors[i]); size <= column.ShortMove {
			column.MoveShort(column.At(out.Data, at), from)
		} else {
			copy(out.Data[at:], unsafe.Slice((*byte)(from), size))
		}
		cursors[i], offsets[i+1] = cursors[i]+uint32(size), int32(at+size)
	}
}

// MarkFilled adds to filled, which starts clear, the strings that are not empty.
func MarkFilled(filled column.Bits, offsets []int32) {
	n := inGroups(len(offsets)-1) &^ 15
	if n > 0 {
		markFilled(first(filled, n), offsets[:n])
	}
	for i := n; i+1 < len(offsets); i++ {
		filled.Add(i, offsets[i] != offsets[i+1])
	}
}

// Scatter copies strings of the given sizes, which lie end to end in data, to places in out that have the room.
func Scatter(out, data []byte, places, sizes []uint32) {
	if sizes = sizes[:len(places)]; hasWideVectors && len(places) > 0 {
		scatter(&out[0], &data[0], places, &sizes[0])
		return
	}
	for i, size := range sizes {
		data = data[copy(out[places[i]:], data[:size]):]
	}
}
