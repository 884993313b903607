package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/uuid"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// A leaf says how the values of one Parquet column are taken.
type leaf struct {
	// typ is the column type that holds them.
	typ value.Type
	// stored asks for the values as they are stored, without their logical type.
	stored bool
	// convert, if set, makes a new array of what arrow-go gives.
	convert func(mem memory.Allocator, a arrow.Array) arrow.Array
}

// flat returns the values in a form that value.Type.Cast takes quickly. The caller releases it.
func (l leaf) flat(mem memory.Allocator, a arrow.Array) arrow.Array {
	if l.convert != nil && a.DataType().ID() != arrow.NULL {
		return l.convert(mem, a)
	}
	a.Retain()
	return a
}

var (
	integerKinds = map[int8]value.Kind{8: value.KindTinyInt, 16: value.KindSmallInt, 32: value.KindInt, 64: value.KindBigInt}
	plainLeaves  = map[parquet.Type]leaf{
		parquet.Types.Boolean: {typ: value.Bool, convert: fromBooleans},
		parquet.Types.Int32:   {typ: value.Int32},
		parquet.Types.Int64:   {typ: value.Int64},
		parquet.Types.Int96:   {typ: value.Datetime, convert: fromInt96},
		parquet.Types.Float:   {typ: value.Float32},
		parquet.Types.Double:  {typ: value.Float64},
	}
)

func leafOf(c *schema.Column) leaf {
	switch logical := c.LogicalType().(type) {
	case schema.IntLogicalType:
		return leaf{typ: value.Type{Kind: integerKinds[logical.BitWidth()], Unsigned: !logical.IsSigned()}}
	case schema.DecimalLogicalType:
		return decimalLeaf(c.PhysicalType(), value.Decimal(int(logical.Precision()), int(logical.Scale())))
	case schema.DateLogicalType:
		return leaf{typ: value.Date}
	case schema.TimeLogicalType:
		return leaf{typ: value.Time}
	case schema.TimestampLogicalType:
		if logical.IsAdjustedToUTC() {
			return leaf{typ: value.Timestamp}
		}
		return leaf{typ: value.Datetime}
	case schema.StringLogicalType, schema.NullLogicalType:
		return leaf{typ: value.String}
	case schema.EnumLogicalType:
		return leaf{typ: value.String, convert: relabel(arrow.BinaryTypes.String)}
	case schema.JSONLogicalType:
		return leaf{typ: value.JSON, convert: relabel(arrow.BinaryTypes.String)}
	case schema.UUIDLogicalType:
		return leaf{typ: value.Varchar(len(uuid.Nil.String())), stored: true, convert: fromUUIDs}
	case schema.Float16LogicalType:
		return leaf{typ: value.Float32}
	}
	if l, ok := plainLeaves[c.PhysicalType()]; ok {
		return l
	}
	return leaf{typ: value.Bytes, stored: true}
}

func decimalLeaf(physical parquet.Type, t value.Type) leaf {
	if t.Check() != nil {
		return leaf{typ: value.String}
	}
	short := t.Arrow()
	switch {
	case short.ID() != arrow.DECIMAL64:
		return leaf{typ: t}
	case physical == parquet.Types.Int64:
		return leaf{typ: t, stored: true, convert: relabel(short)}
	case physical == parquet.Types.Int32:
		return leaf{typ: t, stored: true, convert: toInt64s(short, func(raw []byte) int64 { return int64(int32(binary.LittleEndian.Uint32(raw))) })}
	}
	return leaf{typ: t, convert: toInt64s(short, func(raw []byte) int64 {
		low, high := int64(binary.LittleEndian.Uint64(raw)), int64(binary.LittleEndian.Uint64(raw[8:]))
		if high != low>>63 {
			return 1<<63 - 1 // It exceeds its own precision, and must not pass for a smaller number.
		}
		return low
	})}
}

func relabel(t arrow.DataType) func(memory.Allocator, arrow.Array) arrow.Array {
	return func(_ memory.Allocator, a arrow.Array) arrow.Array {
		data := array.NewData(t, a.Len(), a.Data().Buffers(), nil, a.NullN(), a.Data().Offset())
		defer data.Release()
		return array.MakeFromData(data)
	}
}

func toInt64s(t arrow.DataType, convert func(raw []byte) int64) func(memory.Allocator, arrow.Array) arrow.Array {
	return func(mem memory.Allocator, a arrow.Array) arrow.Array {
		v, b := column.Of(a), column.New(mem, t, a.Len())
		values := column.As[int64](b.Data)
		for i := range values {
			values[i] = convert(v.Bytes(i))
		}
		b.CopyNulls(0, &v)
		return b.Finish()
	}
}

const int96Size = 12

// fromInt96 gives microseconds, since nanoseconds reach only to the year 2262.
var fromInt96 = toInt64s(value.Datetime.Arrow(), func(raw []byte) int64 {
	const julianEpoch, microsPerDay = 2440588, 86_400_000_000
	day := int64(int32(binary.LittleEndian.Uint32(raw[8:]))) - julianEpoch
	// Spark's farthest dates overflowed when it wrote them, and come right by overflowing again.
	return day*microsPerDay + int64(binary.LittleEndian.Uint64(raw))/1000
})

func fromBooleans(mem memory.Allocator, a arrow.Array) arrow.Array {
	booleans, b := a.(*array.Boolean), column.New(mem, value.Bool.Arrow(), a.Len())
	for i := range b.Data {
		if b.Data[i] = 0; booleans.IsNull(i) {
			b.MarkNull(i)
		} else if booleans.Value(i) {
			b.Data[i] = 1
		}
	}
	return b.Finish()
}

func fromUUIDs(mem memory.Allocator, a arrow.Array) arrow.Array {
	v := column.Of(a)
	return spelled(mem, a, func(dst []byte, i int) []byte { return append(dst, uuid.UUID(v.Bytes(i)).String()...) })
}

// spelled returns the text of each value that is not null.
func spelled(mem memory.Allocator, a arrow.Array, spell speller) arrow.Array {
	b := column.New(mem, arrow.BinaryTypes.String, a.Len())
	defer b.Discard()
	var text []byte
	for i := range a.Len() {
		if a.IsNull(i) {
			b.PutNull(i)
		} else {
			text = spell(text[:0], i)
			b.Put(i, text)
		}
	}
	return b.Finish()
}
