package rowgroup

import (
	"encoding/binary"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// IndexShape is that of every index. Its one field is an Entry, which is its own key.
var IndexShape = func() *Shape {
	fields := []Field{newField(1, value.Bytes)}
	return &Shape{Fields: fields, Key: fields, key: []int{0}, verbatim: true}
}()

// An Entry of an index is a row's encoded value, its encoded key, and the size of
// the value. That is one byte, or else two and the byte longEntry.
type Entry []byte

const longEntry = 255

// AppendEntry appends an Entry.
func AppendEntry(dst, value, rowKey []byte) []byte {
	dst = column.AppendTiny(column.AppendTiny(dst, value), rowKey)
	if len(value) < longEntry {
		return append(dst, byte(len(value)))
	}
	return append(binary.LittleEndian.AppendUint16(dst, uint16(len(value))), longEntry)
}

// Parts returns the value and the key. A damaged entry has neither.
func (e Entry) Parts() (value, rowKey []byte) {
	end := len(e) - 1
	if end < 2 {
		return nil, nil
	}
	size := int(e[end])
	if size == longEntry {
		end -= 2
		size = int(binary.LittleEndian.Uint16(e[end:]))
	}
	if size > end {
		return nil, nil
	}
	return e[:size], e[size:end]
}
