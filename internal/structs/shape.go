package structs

import (
	"encoding"
	"reflect"
	"time"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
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
	byteArray
	// A marshaled value goes through its MarshalText and UnmarshalText.
	marshaled
)

// A shape is what the type of a field says of its values.
type shape struct {
	form form
	// typ is the column type that holds just what the field can.
	typ value.Type
	// held is the type of the value, inside any pointer or struct that can say NULL.
	held reflect.Type
	// pointee is the type that the field points to, if it is a pointer.
	pointee          reflect.Type
	nullable, isBool bool
	// validAt is the offset of Valid in a struct such as sql.NullString, and otherwise 0.
	validAt uintptr
}

var numberTypes = map[reflect.Kind]value.Type{
	reflect.Bool: value.Int8, reflect.Float32: value.Float32, reflect.Float64: value.Float64,
	reflect.Int8: value.Int8, reflect.Int16: value.Int16, reflect.Int32: value.Int32, reflect.Int64: value.Int64, reflect.Int: value.Int64,
	reflect.Uint8: value.Uint8, reflect.Uint16: value.Uint16, reflect.Uint32: value.Uint32, reflect.Uint64: value.Uint64, reflect.Uint: value.Uint64,
}

func (s *shape) setType(t reflect.Type, columnType value.Type) (ok bool) {
	if t.Kind() == reflect.Pointer {
		t, s.pointee = t.Elem(), t.Elem()
	}
	if isNullStruct(t) {
		t, s.validAt = t.Field(0).Type, t.Field(1).Offset
	}
	s.held, s.nullable = t, s.pointee != nil || s.validAt > 0
	// A UUID or an IP address is its bytes to a binary column, and its text to any other.
	raw := columnType.Arrow().ID() == arrow.BINARY || !isMarshaler(t)
	switch {
	case isTime(t):
		s.form, s.typ = instant, value.Timestamp
	case t == reflect.TypeFor[time.Duration]():
		s.form, s.typ = duration, value.Time
	case t.Kind() == reflect.String:
		s.form, s.typ = text, value.String
	case raw && t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.form, s.typ = bytes, value.Bytes
	case raw && t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		s.form, s.typ = byteArray, value.Bytes
	default:
		if s.typ, ok = numberTypes[t.Kind()]; ok {
			s.isBool = t.Kind() == reflect.Bool
			return int(t.Size()) == column.Width(s.typ.Arrow())
		}
		s.form, s.typ = marshaled, value.Bytes
		return isMarshaler(t)
	}
	return true
}

func isNullStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).IsExported() &&
		t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool && t.Field(1).Offset > 0
}

// isTime is true of time.Time, of a type defined from it, and of a struct that only embeds one.
func isTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct &&
		(t.ConvertibleTo(reflect.TypeFor[time.Time]()) || t.NumField() == 1 && t.Field(0).Anonymous && isTime(t.Field(0).Type))
}

type marshaler interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func isMarshaler(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[marshaler]())
}

func (s *shape) marshalerAt(p unsafe.Pointer) marshaler {
	m, _ := reflect.TypeAssert[marshaler](reflect.NewAt(s.held, p))
	return m
}

// valueOf returns the value in a nullable field, or nil for NULL.
func (s *shape) valueOf(field unsafe.Pointer) unsafe.Pointer {
	if s.pointee != nil {
		field = *(*unsafe.Pointer)(field)
	}
	if field == nil || s.validAt > 0 && !*(*bool)(unsafe.Add(field, s.validAt)) {
		return nil
	}
	return field
}

// makeValue makes a nullable field not NULL, and returns the place of its value.
func (s *shape) makeValue(field unsafe.Pointer) unsafe.Pointer {
	if s.pointee != nil {
		pointee := reflect.New(s.pointee).UnsafePointer()
		*(*unsafe.Pointer)(field), field = pointee, pointee
	}
	if s.validAt > 0 {
		*(*bool)(unsafe.Add(field, s.validAt)) = true
	}
	return field
}
