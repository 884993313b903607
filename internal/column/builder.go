package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Slack is the room after the last byte of a Builder's strings. It lets a loop
// copy short values by whole words.
const Slack = 64

// A Builder holds the buffers of an array of known length. The caller fills
// Data and Offsets, whose contents start undefined, and then calls Finish or Discard.
type Builder struct {
	Len, Width int
	Data       []byte
	Offsets    []int32

	dataType                arrow.DataType
	mem                     memory.Allocator
	validity, offsets, data *memory.Buffer
	nulls                   int
}

// New starts an array of n values of a flat type. For strings and binaries,
// Reserve or Put makes room in Data.
func New(mem memory.Allocator, t arrow.DataType, n int) *Builder {
	// This much is inlined, so that the Builder can lie on the caller's stack.
	b := &Builder{Len: n, dataType: t, mem: mem}
	b.start()
	return b
}

func (b *Builder) start() {
	if b.Width = Width(b.dataType); b.Width > 0 {
		b.data = Allocate(b.mem, b.Len*b.Width)
		b.Data = b.data.Bytes()
		return
	}
	b.offsets = Allocate(b.mem, 4*(b.Len+1))
	b.Offsets = As[int32](b.offsets.Bytes())
	b.Offsets[0] = 0
}

// Reserve makes Data hold at least size bytes and the Slack, keeping its contents.
func (b *Builder) Reserve(size int) {
	if size+Slack <= len(b.Data) {
		return
	}
	grown := Allocate(b.mem, max(size+Slack, 2*len(b.Data)))
	copy(grown.Bytes(), b.Data)
	if b.data != nil {
		b.data.Release()
	}
	b.data, b.Data = grown, grown.Bytes()
}

// Put sets value i to raw bytes. Strings and binaries must be set in order.
func (b *Builder) Put(i int, raw []byte) {
	if b.Width > 0 {
		copy(b.Data[i*b.Width:(i+1)*b.Width], raw)
		return
	}
	at := int(b.Offsets[i])
	b.Reserve(at + len(raw))
	b.Offsets[i+1] = int32(at + copy(b.Data[at:], raw))
}

// PutNull is Put for a null.
func (b *Builder) PutNull(i int) {
	if b.Width > 0 {
		clear(b.Data[i*b.Width : (i+1)*b.Width])
	} else {
		b.Offsets[i+1] = b.Offsets[i]
	}
	b.MarkNull(i)
}

// MarkNull makes value i null and leaves its bytes alone. It may be called in any order.
func (b *Builder) MarkNull(i int) {
	if b.validity == nil {
		b.validity = Allocate(b.mem, (b.Len+7)/8)
		memory.Set(b.validity.Bytes(), 0xff)
	}
	if bits := b.validity.Bytes(); bitutil.BitIsSet(bits, i) {
		bitutil.ClearBit(bits, i)
		b.nulls++
	}
}

// CopyNulls marks the values from index at on that are null in v.
func (b *Builder) CopyNulls(at int, v *View) {
	if !v.MayHaveNulls() {
		return
	}
	for i := range v.Len {
		if v.Null(i) {
			b.MarkNull(at + i)
		}
	}
}

// Int64s returns a place for the values of an integer array of up to 8 bytes.
// PutInt64s then stores them.
func (b *Builder) Int64s(scratch *[]int64) []int64 {
	if b.Width == 8 {
		return As[int64](b.Data)
	}
	return Resize(scratch, b.Len)
}

// PutInt64s narrows the values that were written to the result of Int64s.
func (b *Builder) PutInt64s(wide []int64) {
	switch b.Width {
	case 4:
		convert(As[int32](b.Data), wide)
	case 2:
		convert(As[int16](b.Data), wide)
	case 1:
		convert(b.Data, wide)
	}
}

// Finish returns the array, which the caller releases.
func (b *Builder) Finish() arrow.Array {
	defer b.Discard()
	buffers := append(make([]*memory.Buffer, 0, 3), b.validity, b.data)
	if b.Width == 0 {
		b.Reserve(0)
		buffers = append(buffers[:1], b.offsets, b.data)
	}
	data := array.NewData(b.dataType, b.Len, buffers, nil, b.nulls, 0)
	defer data.Release()
	return array.MakeFromData(data)
}

// Discard frees the buffers. After Finish it does nothing.
func (b *Builder) Discard() {
	for _, buffer := range [...]*memory.Buffer{b.validity, b.offsets, b.data} {
		if buffer != nil {
			buffer.Release()
		}
	}
	b.validity, b.offsets, b.data = nil, nil, nil
}

// Record makes a record batch of n rows, taking over the arrays.
func Record(schema *arrow.Schema, arrays []arrow.Array, n int) arrow.RecordBatch {
	defer Release(arrays)
	return array.NewRecordBatch(schema, arrays, int64(n))
}
