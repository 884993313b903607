package pipeline

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// forGoStreams returns a copy that needs no Retain or Release, since go-streams
// drops elements and hands one to several receivers without a word.
func (b *Batch) forGoStreams() *Batch {
	arrays := make([]arrow.Array, b.record.NumCols())
	for i, a := range b.record.Columns() {
		arrays[i] = collectedCopy(a)
	}
	c := &Batch{record: column.Record(b.record.Schema(), arrays, b.Len()), marks: b.marks, collected: true}
	m := &c.marks
	m.about, m.Ordinals, m.Partitions, m.Keys = c.record, copyMark(m.Ordinals), copyMark(m.Partitions), copyMark(m.Keys)
	return c
}

func copyMark[A interface {
	arrow.Array
	comparable
}](a A) (none A) {
	if a == none {
		return none
	}
	return collectedCopy(a).(A)
}

var garbageCollected = memory.NewGoAllocator()

func collectedCopy(a arrow.Array) arrow.Array {
	// This leaves out what lies beyond a slice, but may share the buffers of a type that is not flat.
	compact, err := array.Concatenate([]arrow.Array{a}, garbageCollected)
	if err != nil {
		return array.MakeFromData(cloneData(a.Data()))
	}
	if column.Width(a.DataType()) >= 0 {
		return compact
	}
	defer compact.Release()
	return array.MakeFromData(cloneData(compact.Data()))
}

func cloneData(data arrow.ArrayData) *array.Data {
	buffers := make([]*memory.Buffer, len(data.Buffers()))
	for i, b := range data.Buffers() {
		if b != nil {
			buffers[i] = memory.NewBufferBytes(slices.Clone(b.Bytes()))
		}
	}
	var children []arrow.ArrayData
	for _, child := range data.Children() {
		children = append(children, cloneData(child))
	}
	clone := array.NewData(data.DataType(), data.Len(), buffers, children, data.NullN(), data.Offset())
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		clone.SetDictionary(cloneData(dictionary))
	}
	return clone
}
