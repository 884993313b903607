package structs

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A batch is emitted when it reaches either size.
const (
	batchRows  = 4096
	batchBytes = 1 << 20
)

// A Builder gathers structs into batches whose columns have the names of a
// table's, and the types of the fields.
type Builder[T any] struct {
	mapping
	schema  *arrow.Schema
	mem     memory.Allocator
	emit    func(arrow.RecordBatch) error
	columns []*column.Builder
	rows    int
	size    int
	// row is the copy that fields are read from, so that no argument escapes to the heap.
	row T
}

// NewBuilder returns a Builder that lends each full batch to emit.
func NewBuilder[T any](t *table.Table, mem memory.Allocator, emit func(arrow.RecordBatch) error) (*Builder[T], error) {
	m, err := mappingOf(reflect.TypeFor[T](), t)
	if err != nil {
		return nil, err
	}
	arrowFields := make([]arrow.Field, len(m.fields))
	for i, f := range m.fields {
		arrowFields[i] = arrow.Field{Name: f.column.Name, Type: f.typ.Arrow(), Nullable: true}
	}
	return &Builder[T]{mapping: m, schema: arrow.NewSchema(arrowFields, nil), mem: mem, emit: emit}, nil
}

// Append copies a row, and all that it points to. After an error, only Discard may follow.
func (b *Builder[T]) Append(row T) error {
	if b.columns == nil {
		for _, f := range b.schema.Fields() {
			b.columns = append(b.columns, column.New(b.mem, f.Type, batchRows))
		}
	}
	b.row = row
	p := unsafe.Pointer(&b.row)
	if b.pointee != nil {
		if p = *(*unsafe.Pointer)(p); p == nil {
			return loaderr.New(loaderr.BadArgument, "A row is a nil *%s: leave it out", b.pointee)
		}
	}
	size, err := appendRow(b.fields, b.columns, b.rows, p)
	if err != nil {
		return err
	}
	if b.rows, b.size = b.rows+1, b.size+size; b.rows == batchRows || b.size >= batchBytes {
		return b.Flush()
	}
	return nil
}

// appendRow returns the bytes of the row's strings.
func appendRow(fields []field, columns []*column.Builder, i int, row unsafe.Pointer) (size int, _ error) {
	for c := range fields {
		f, out := &fields[c], columns[c]
		p := unsafe.Add(row, f.offset)
		if f.nullable {
			if p = f.valueOf(p); p == nil {
				out.PutNull(i)
				continue
			}
		}
		switch {
		case f.form == text, f.form == bytes:
			s := *(*string)(p) // A slice starts as a string does.
			out.Put(i, unsafe.Slice(unsafe.StringData(s), len(s)))
			size += len(s)
		case f.form == instant:
			*(*int64)(column.At(out.Data, 8*i)) = microsOf(*(*time.Time)(p), f.column.Type.Kind == value.KindDate)
		case f.form == duration:
			*(*int64)(column.At(out.Data, 8*i)) = (*time.Duration)(p).Round(time.Microsecond).Microseconds()
		case out.Width == 8:
			*(*uint64)(column.At(out.Data, 8*i)) = *(*uint64)(p)
		case out.Width == 4:
			*(*uint32)(column.At(out.Data, 4*i)) = *(*uint32)(p)
		case f.form == marshaled:
			spelled, err := f.marshalerAt(p).MarshalText()
			if err != nil {
				return 0, fmt.Errorf("field %s: %w", f.name, err)
			}
			out.Put(i, spelled)
			size += len(spelled)
		case f.form == byteArray:
			out.Put(i, unsafe.Slice((*byte)(p), f.held.Len()))
			size += f.held.Len()
		default:
			out.Put(i, unsafe.Slice((*byte)(p), out.Width))
		}
	}
	return size, nil
}

// microsOf returns an instant. For a date it returns the wall clock, since midnight anywhere names that day.
func microsOf(t time.Time, isDate bool) int64 {
	// Far beyond any column's range, but short of wrapping round.
	seconds := min(max(t.Unix(), -1<<42), 1<<42)
	if isDate && t.Location() != time.UTC {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	return seconds*1e6 + int64(t.Nanosecond()+500)/1000
}

// Flush emits the rows that have not been.
func (b *Builder[T]) Flush() error {
	if b.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		c.Len = b.rows
		arrays[i] = c.Finish()
	}
	record := column.Record(b.schema, arrays, b.rows)
	defer record.Release()
	b.columns, b.rows, b.size = nil, 0, 0
	return b.emit(record)
}

// Discard drops the rows that have not been emitted.
func (b *Builder[T]) Discard() {
	for _, c := range b.columns {
		c.Discard()
	}
	b.columns, b.rows, b.size = nil, 0, 0
}
