// Package structs moves rows between Go structs and Arrow batches. It uses
// reflection once for each type, and offsets from then on.
package structs

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A form is how a field holds its value.
type form uint8

const (
	// A number, which a bool is too, has the same bytes in Go and in Arrow.
	number form = iota
	text
	bytes
	instant
	duration
)

type field struct {
	name   string
	column table.Column
	offset uintptr
	form   form
	// typ is the column type that holds just what the field can.
	typ value.Type
	// pointee is the type that the field points to, if it is a pointer.
	pointee reflect.Type
	isBool  bool
}

var numberTypes = map[reflect.Kind]value.Type{
	reflect.Bool: value.Int8, reflect.Float32: value.Float32, reflect.Float64: value.Float64,
	reflect.Int8: value.Int8, reflect.Int16: value.Int16, reflect.Int32: value.Int32, reflect.Int64: value.Int64, reflect.Int: value.Int64,
	reflect.Uint8: value.Uint8, reflect.Uint16: value.Uint16, reflect.Uint32: value.Uint32, reflect.Uint64: value.Uint64, reflect.Uint: value.Uint64,
}

func fieldsOf(row reflect.Type, t *table.Table) (fields []field, _ error) {
	if row.Kind() != reflect.Struct {
		return nil, loaderr.New(loaderr.BadArgument, "Rows must be structs, and %s is not one", row)
	}
	for _, f := range reflect.VisibleFields(row) {
		tag := f.Tag.Get("directload")
		offset, reachable := offsetOf(row, f.Index)
		if !reachable || !f.IsExported() || tag == "-" || f.Anonymous && f.Type.Kind() == reflect.Struct && f.Type != reflect.TypeFor[time.Time]() {
			continue
		}
		mapped := field{name: row.String() + "." + f.Name, offset: offset}
		if !mapped.setType(f.Type) {
			return nil, loaderr.New(loaderr.NotSupported, `Field %s has type %s, which no column holds: change it, or tag it directload:"-"`, mapped.name, f.Type)
		}
		i := columnFor(t, f.Name, tag)
		if i < 0 {
			return nil, loaderr.New(loaderr.UnknownColumn, `Table %s has no column for field %s: tag it directload:"column", or directload:"-"`, loaderr.Quote(t.Name()), mapped.name)
		}
		mapped.column = t.Columns()[i]
		if slices.ContainsFunc(fields, func(other field) bool { return other.column.ID == mapped.column.ID }) {
			return nil, loaderr.New(loaderr.ColumnRepeated, "Field %s goes to column %s, as does an earlier one", mapped.name, loaderr.Quote(mapped.column.Name))
		}
		fields = append(fields, mapped)
	}
	if len(fields) == 0 {
		return nil, loaderr.New(loaderr.BadArgument, "Type %s has no exported field", row)
	}
	return fields, nil
}

// offsetOf finds a field through embedded structs, but not through pointers or those that are left out.
func offsetOf(row reflect.Type, index []int) (offset uintptr, reachable bool) {
	for _, i := range index {
		if row.Kind() != reflect.Struct || row.Field(i).Tag.Get("directload") == "-" {
			return 0, false
		}
		offset, row = offset+row.Field(i).Offset, row.Field(i).Type
	}
	return offset, true
}

func columnFor(t *table.Table, name, tag string) int {
	if tag != "" {
		name = tag
	}
	if i, err := t.ColumnIndex(name); err == nil {
		return i
	}
	return slices.IndexFunc(t.Columns(), func(c table.Column) bool {
		return strings.EqualFold(c.Name, name) || tag == "" && strings.EqualFold(strings.ReplaceAll(c.Name, "_", ""), name)
	})
}

func (f *field) setType(t reflect.Type) (ok bool) {
	if t.Kind() == reflect.Pointer {
		t, f.pointee = t.Elem(), t.Elem()
	}
	switch {
	case t == reflect.TypeFor[time.Time]():
		f.form, f.typ = instant, value.Timestamp
	case t == reflect.TypeFor[time.Duration]():
		f.form, f.typ = duration, value.Time
	case t.Kind() == reflect.String:
		f.form, f.typ = text, value.String
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		f.form, f.typ = bytes, value.Bytes
	default:
		f.typ, ok = numberTypes[t.Kind()]
		f.isBool = t.Kind() == reflect.Bool
		return ok && int(t.Size()) == column.Width(f.typ.Arrow())
	}
	return true
}
