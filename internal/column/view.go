// Package column reads and builds flat Arrow arrays as raw bytes, so that the
// code that moves values needs to know only their width and not their type.
package column

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// A View borrows the buffers of a flat array.
type View struct {
	Len int
	// Width is the size of each value, or 0 where Offsets delimit them.
	Width   int
	Data    []byte
	Offsets []int32

	validity []byte // nil if there is no null
	firstBit int
}

// Width returns the bytes of each value of a type, 0 for strings and binaries,
// and -1 for a type that is not flat.
func Width(t arrow.DataType) int {
	switch t.ID() {
	case arrow.STRING, arrow.BINARY:
		return 0
	case arrow.BOOL, arrow.DICTIONARY, arrow.EXTENSION:
		return -1
	}
	if fixed, ok := t.(arrow.FixedWidthDataType); ok && fixed.Bytes() > 0 {
		return fixed.Bytes()
	}
	return -1
}

// Of views an array whose type is flat.
func Of(a arrow.Array) View {
	data := a.Data()
	v := View{Len: data.Len(), Width: Width(data.DataType()), firstBit: data.Offset()}
	if v.Len == 0 {
		v.Offsets = []int32{0}
		return v
	}
	buffers, first := data.Buffers(), data.Offset()
	if a.NullN() > 0 {
		v.validity = buffers[0].Bytes()
	}
	if v.Width > 0 {
		v.Data = buffers[1].Bytes()[first*v.Width : (first+v.Len)*v.Width]
		return v
	}
	v.Offsets = As[int32](buffers[1].Bytes())[first : first+v.Len+1]
	if buffers[2] != nil {
		v.Data = buffers[2].Buf()
	}
	return v
}

// OfAll views each of the arrays.
func OfAll(arrays []arrow.Array) []View {
	views := make([]View, len(arrays))
	for i, a := range arrays {
		views[i] = Of(a)
	}
	return views
}

// Slice views the rows from one index up to another.
func (v View) Slice(from, to int) View {
	v.Len, v.firstBit = to-from, v.firstBit+from
	if v.Width > 0 {
		v.Data = v.Data[from*v.Width : to*v.Width]
	} else {
		v.Offsets = v.Offsets[from : to+1]
	}
	return v
}

// MayHaveNulls is false only if no value is null.
func (v *View) MayHaveNulls() bool { return v.validity != nil }

// Null reports whether value i is null.
func (v *View) Null(i int) bool {
	return v.validity != nil && bitutil.BitIsNotSet(v.validity, v.firstBit+i)
}

// Bytes returns value i as it lies in memory.
func (v *View) Bytes(i int) []byte {
	if v.Width > 0 {
		return v.Data[i*v.Width : (i+1)*v.Width]
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Size is the number of bytes of all values.
func (v *View) Size() int {
	if v.Width > 0 {
		return len(v.Data)
	}
	return int(v.Offsets[v.Len] - v.Offsets[0])
}

// Number is a type that raw bytes can be read as.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// As reads bytes as numbers, without a copy.
func As[T Number](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	if len(data) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/size)
}

// Int64s returns the values of an integer view of up to 8 bytes, widened. The
// result is the view's own memory, or else *scratch.
func (v *View) Int64s(unsigned bool, scratch *[]int64) []int64 {
	if v.Width == 8 {
		return As[int64](v.Data)
	}
	wide := Resize(scratch, v.Len)
	switch {
	case v.Width == 4 && unsigned:
		convert(wide, As[uint32](v.Data))
	case v.Width == 4:
		convert(wide, As[int32](v.Data))
	case v.Width == 2 && unsigned:
		convert(wide, As[uint16](v.Data))
	case v.Width == 2:
		convert(wide, As[int16](v.Data))
	case unsigned:
		convert(wide, v.Data)
	default:
		convert(wide, As[int8](v.Data))
	}
	return wide
}

func convert[To, From Number](to []To, from []From) {
	to = to[:len(from)]
	for i, x := range from {
		to[i] = To(x)
	}
}

// Resize sets the length of a scratch slice and returns it. Its contents are undefined.
func Resize[T any](scratch *[]T, n int) []T {
	if cap(*scratch) < n {
		*scratch = make([]T, n+n/4)
	}
	*scratch = (*scratch)[:n]
	return *scratch
}

// Fill sets all values to one.
func Fill[T Number](values []T, value T) {
	for done := copy(values, []T{value}); done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

// Release releases each array that is not nil.
func Release(arrays []arrow.Array) {
	for _, a := range arrays {
		if a != nil {
			a.Release()
		}
	}
}
