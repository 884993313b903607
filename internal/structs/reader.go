package structs

import (
	"fmt"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Reader turns batches of a table's rows into structs.
type Reader[T any] struct{ mapping }

// NewReader returns a Reader for a table.
func NewReader[T any](t *table.Table) (*Reader[T], error) {
	m, err := mappingOf(reflect.TypeFor[T](), t)
	if err != nil {
		return nil, err
	}
	for _, f := range m.fields {
		from := f.column.Type
		if f.typ.Class() == value.ClassInteger && (from.Class() == value.ClassFloat || from.Class() == value.ClassDecimal && (from.Scale > 0 || from.Length == 0)) {
			return nil, loaderr.New(loaderr.BadArgument, "Field %s would lose the fractions of column %s: make it a string or a float", f.name, loaderr.Quote(f.column.Name))
		}
		// As a TIME, the number 130 would be a minute and a half.
		if f.form == duration && slices.Contains([]value.Class{value.ClassInteger, value.ClassFloat, value.ClassDecimal}, from.Class()) {
			return nil, loaderr.New(loaderr.BadArgument, "Field %s is a time.Duration, and the numbers of column %s have no unit: make it a number", f.name, loaderr.Quote(f.column.Name))
		}
	}
	return &Reader[T]{m}, nil
}

// Columns names the columns that Read needs, in order.
func (r *Reader[T]) Columns() (names []string) {
	for _, f := range r.fields {
		names = append(names, f.column.Name)
	}
	return names
}

// Read returns the rows of a batch of Columns. They share no memory with it.
func (r *Reader[T]) Read(batch arrow.RecordBatch) ([]T, error) {
	rows := make([]T, batch.NumRows())
	start := func(i int) unsafe.Pointer { return unsafe.Pointer(&rows[i]) }
	if r.pointee != nil {
		for i := range rows {
			*(*unsafe.Pointer)(start(i)) = reflect.New(r.pointee).UnsafePointer()
		}
		start = func(i int) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&rows[i])) }
	}
	for c := range r.fields {
		f := &r.fields[c]
		if err := f.read(batch.Column(c), func(i int) unsafe.Pointer { return unsafe.Add(start(i), f.offset) }); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (f *field) read(stored arrow.Array, place func(row int) unsafe.Pointer) error {
	from, typ := f.column.Type, f.typ
	if f.form == instant && from.Kind == value.KindDate {
		typ = from
	}
	a, bad, err := typ.CastFrom(memory.DefaultAllocator, stored, from, value.Options{})
	if err != nil {
		return err
	}
	defer a.Release()
	if len(bad) > 0 {
		return loaderr.New(bad[0].Err.Code, "Field %s cannot hold %s of column %s: give it a wider type", f.name, loaderr.Quote(bad[0].Err.Value), loaderr.Quote(f.column.Name))
	}
	v := column.Of(a)
	for i := range v.Len {
		p := place(i)
		switch {
		case v.Null(i) && !f.nullable:
			return loaderr.New(loaderr.NullValue, "Field %s cannot hold a NULL of column %s: make it a pointer", f.name, loaderr.Quote(f.column.Name))
		case v.Null(i):
			continue
		case f.nullable:
			p = f.makeValue(p)
		}
		if err := f.set(p, v.Bytes(i)); err != nil {
			return fmt.Errorf("field %s cannot hold %s of column %s: %w", f.name, loaderr.Quote(string(v.Bytes(i))), loaderr.Quote(f.column.Name), err)
		}
	}
	return nil
}

func (f *field) set(p unsafe.Pointer, raw []byte) error {
	switch {
	case f.form == text:
		*(*string)(p) = string(raw)
	case f.form == bytes:
		*(*[]byte)(p) = slices.Clone(raw)
	case f.form == instant && len(raw) == 4:
		*(*time.Time)(p) = arrow.Date32(column.As[int32](raw)[0]).ToTime()
	case f.form == instant:
		*(*time.Time)(p) = time.UnixMicro(column.As[int64](raw)[0]).UTC()
	case f.form == duration:
		*(*time.Duration)(p) = time.Duration(column.As[int64](raw)[0]) * time.Microsecond
	case f.isBool:
		*(*bool)(p) = raw[0] != 0
	case f.form == marshaled:
		return f.marshalerAt(p).UnmarshalText(raw)
	case f.form == byteArray && len(raw) != f.held.Len():
		return fmt.Errorf("it has %d bytes, not %d", len(raw), f.held.Len())
	default:
		copy(unsafe.Slice((*byte)(p), len(raw)), raw)
	}
	return nil
}
