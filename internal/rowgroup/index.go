package rowgroup

import (
	"encoding/binary"

	"github.com/directload/directload/table/value"
)

// IndexShape is that of every index. Its one field is an Entry, which is its own key.
var IndexShape = func() *Shape {
	fields := []Field{newField(1, value.Bytes)}
	return &Shape{Fields: fields, Key: fields, key: []int{0}, verbatim: true}
}()

// An Entry of an index is a row's encoded value, then its encoded key, and then 2
// bytes: twice the size of the value, plus 1 if there is a NULL in it.
type Entry []byte

// AppendEntry appends an Entry.
func AppendEntry(dst, value, rowKey []byte, hasNull bool) []byte {
	trailer := 2 * uint16(len(value))
	if hasNull {
		trailer++
	}
	return binary.LittleEndian.AppendUint16(append(append(dst, value...), rowKey...), trailer)
}

// Parts returns what the entry was made from. A damaged one has no value and no key.
func (e Entry) Parts() (value, rowKey []byte, hasNull bool) {
	end := len(e) - 2
	if end < 0 {
		return nil, nil, false
	}
	trailer := int(binary.LittleEndian.Uint16(e[end:]))
	if trailer/2 > end {
		return nil, nil, false
	}
	return e[:trailer/2], e[trailer/2 : end], trailer%2 == 1
}
