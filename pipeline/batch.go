package pipeline

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// An Ordinal is a row's place in the input of a run: the number of its input,
// then its line. It settles which of two equal keys came first.
type Ordinal uint64

const (
	lineBits = 40
	// MaxInputs is the most files, or other inputs, of one run.
	MaxInputs = 1 << (64 - lineBits)
)

// OrdinalOf returns the ordinal of a line of an input that Output.AddInput numbered.
func OrdinalOf(input int, line int64) Ordinal { return Ordinal(input)<<lineBits | Ordinal(line) }

// Input returns the number of the row's input.
func (o Ordinal) Input() int { return int(o >> lineBits) }

// Line returns the row's line.
func (o Ordinal) Line() int64 { return int64(o & (1<<lineBits - 1)) }

// A Phase is how far the rows of a batch have come. Each includes those before.
type Phase uint8

// The phases. A stage that needs one refuses batches that have not reached it.
const (
	// Raw rows may hold anything.
	Raw Phase = iota
	// Typed columns hold only values of the types in their fields' metadata.
	Typed
	// Validated rows meet the rules of the table whose schema they have.
	Validated
	// Routed rows know their partitions.
	Routed
	// Sorted rows have keys, are in order, and share a partition with the rest of their batch.
	Sorted
	// Settled rows have no duplicate among them, and may be stored.
	Settled
)

func (p Phase) String() string {
	return [...]string{"raw", "typed", "validated", "routed", "sorted", "settled"}[p]
}

// Marks are what stages have established about the rows of a batch. The arrays
// are reserved columns, one value for each row.
type Marks struct {
	Phase Phase
	// Ordinals are given by a decoder, or else by the first stage that receives the batch.
	Ordinals *array.Uint64
	// Partitions is set from Routed on, and Keys from Sorted on.
	Partitions *array.Uint16
	Keys       *array.Binary
	// Replaces counts the Settled rows that take the place of a stored row.
	Replaces int

	// about is the record that the marks came with.
	about arrow.RecordBatch
}

func (m *Marks) arrays() (arrays []arrow.Array) {
	if m.Ordinals != nil {
		arrays = append(arrays, m.Ordinals)
	}
	if m.Partitions != nil {
		arrays = append(arrays, m.Partitions)
	}
	if m.Keys != nil {
		arrays = append(arrays, m.Keys)
	}
	return arrays
}

// A Batch is an Arrow record batch and its Marks. It never changes, and is
// freed when its last reference is released.
type Batch struct {
	record     arrow.RecordBatch
	marks      Marks
	references atomic.Int32
	// collected is set if the memory is left to the garbage collector, and references are not counted.
	collected bool
}

// NewBatch makes a batch, which holds its own references to record and to the
// arrays of marks. New rows take the zero Marks. Marks that came with another
// record say nothing of this one, so at most their ordinals are kept.
func NewBatch(record arrow.RecordBatch, marks Marks) *Batch {
	if marks.about != nil && marks.about != record {
		marks = Marks{Ordinals: marks.Ordinals}
	}
	if marks.about = record; marks.Ordinals != nil && marks.Ordinals.Len() != int(record.NumRows()) {
		marks.Ordinals = nil
	}
	record.Retain()
	for _, a := range marks.arrays() {
		a.Retain()
	}
	b := &Batch{record: record, marks: marks}
	b.references.Store(1)
	return b
}

var errReleased = errors.New("a batch was released more often than it was retained: a stage only borrows its input, and a batch sent to two receivers needs a Retain")

// Retain adds a reference.
func (b *Batch) Retain() {
	if !b.collected && b.references.Add(1) <= 1 {
		b.references.Add(-1)
		panic(errReleased)
	}
}

// Release drops a reference, and panics if there is none. A batch that is never released is garbage collected.
func (b *Batch) Release() {
	if !b.release() {
		panic(errReleased)
	}
}

// release reports whether there was a reference to drop.
func (b *Batch) release() bool {
	if b.collected {
		return true
	}
	left := b.references.Add(-1)
	if left == 0 {
		b.record.Release()
		column.Release(b.marks.arrays())
	}
	return left >= 0
}

// Record returns the rows. They, and strings read from them, last as long as the batch.
func (b *Batch) Record() arrow.RecordBatch { return b.record }

// Marks returns what is known about the rows.
func (b *Batch) Marks() Marks { return b.marks }

// Len returns the number of rows.
func (b *Batch) Len() int { return int(b.record.NumRows()) }

// Ordinal returns the ordinal of a row.
func (b *Batch) Ordinal(row int) Ordinal { return Ordinal(b.marks.Ordinals.Value(row)) }

// WithRecord returns a Raw batch of changed rows, each in the place of the row it came from.
func (b *Batch) WithRecord(record arrow.RecordBatch) (*Batch, error) {
	if record == nil {
		return nil, errors.New("the changed record batch is nil")
	}
	if int(record.NumRows()) != b.Len() {
		return nil, fmt.Errorf("%d rows became %d: drop rows with Filter, and emit new ones with EmitRecord", b.Len(), record.NumRows())
	}
	return NewBatch(record, Marks{Ordinals: b.marks.Ordinals}), nil
}

// Filter returns a batch of the rows for which keep is true. Rows that were
// Settled go back to Sorted.
func (b *Batch) Filter(mem memory.Allocator, keep func(row int) bool) (*Batch, error) {
	rows := make([]int32, 0, b.Len())
	for row := range b.Len() {
		if keep(row) {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == b.Len() {
		b.Retain()
		return b, nil
	}
	record, err := column.TakeRecord(mem, b.record, rows)
	if err != nil {
		return nil, err
	}
	defer record.Release()
	marks := Marks{Phase: min(b.marks.Phase, Sorted)}
	for _, a := range b.marks.arrays() {
		taken, _ := column.Take(mem, a, rows) // Take fails only for types that are not flat.
		defer taken.Release()
		switch taken := taken.(type) {
		case *array.Uint64:
			marks.Ordinals = taken
		case *array.Uint16:
			marks.Partitions = taken
		case *array.Binary:
			marks.Keys = taken
		}
	}
	return NewBatch(record, marks), nil
}

// size is about the bytes that the batch keeps alive.
func (b *Batch) size() (size int64) {
	for _, a := range append(b.marks.arrays(), b.record.Columns()...) {
		if column.Width(a.DataType()) < 0 {
			size += int64(a.Data().SizeInBytes())
		} else {
			v := column.Of(a)
			size += int64(v.Size())
		}
	}
	return size
}

// numbered returns the batch with ordinals from first on.
func (b *Batch) numbered(mem memory.Allocator, first Ordinal) *Batch {
	builder := column.New(mem, arrow.PrimitiveTypes.Uint64, b.Len())
	ordinals := column.As[Ordinal](builder.Data)
	for i := range ordinals {
		ordinals[i] = first + Ordinal(i)
	}
	marks := b.marks
	marks.Ordinals = builder.Finish().(*array.Uint64)
	defer marks.Ordinals.Release()
	return NewBatch(b.record, marks)
}

// Require returns an error that says what to do if the batch has not reached a phase.
func (b *Batch) Require(phase Phase) error {
	if b.marks.Phase >= phase {
		return nil
	}
	needed := []string{"stages.Validate", "stages.Route", "stages.Sort", "stages.Settle"}[max(b.marks.Phase, Typed)-Typed : max(phase, Validated)-Typed]
	return fmt.Errorf("it needs %s rows and got %s ones: put %s before it, and any stage that changes or drops rows before that",
		phase, b.marks.Phase, strings.Join(needed, ", "))
}
