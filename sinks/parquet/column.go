package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A columnEncoder writes the batches of one column, one at a time.
type columnEncoder struct {
	typ   value.Type
	field arrow.Field
	chunk *chunk

	// The rest is scratch space.
	wide    []int64
	narrow  []int32
	offsets []int32
	bytes   []byte
}

func (c *columnEncoder) node() (schema.Node, error) {
	repetition := parquet.Repetitions.Required
	if c.field.Nullable {
		repetition = parquet.Repetitions.Optional
	}
	logical, physical := c.parquetType()
	length := -1
	if physical == parquet.Types.FixedLenByteArray {
		length = column.Width(c.field.Type)
	}
	return schema.NewPrimitiveNodeLogical(c.field.Name, repetition, logical, physical, length, -1)
}

func (c *columnEncoder) parquetType() (schema.LogicalType, parquet.Type) {
	width := column.Width(c.field.Type)
	switch c.typ.Class() {
	case value.ClassInteger:
		logical := schema.NewIntLogicalType(int8(8*width), arrow.IsSignedInteger(c.field.Type.ID()))
		if width == 8 {
			return logical, parquet.Types.Int64
		}
		return logical, parquet.Types.Int32
	case value.ClassDecimal:
		decimal := c.field.Type.(arrow.DecimalType)
		logical := schema.NewDecimalLogicalType(decimal.GetPrecision(), decimal.GetScale())
		if width == 8 {
			return logical, parquet.Types.Int64
		}
		return logical, parquet.Types.FixedLenByteArray
	case value.ClassFloat:
		if width == 8 {
			return schema.NoLogicalType{}, parquet.Types.Double
		}
		return schema.NoLogicalType{}, parquet.Types.Float
	case value.ClassDate:
		return schema.DateLogicalType{}, parquet.Types.Int32
	case value.ClassDatetime:
		return schema.NewTimestampLogicalType(c.typ.Kind == value.KindTimestamp, schema.TimeUnitMicros), parquet.Types.Int64
	case value.ClassBytes:
		return schema.NoLogicalType{}, parquet.Types.ByteArray
	}
	if c.typ.Kind == value.KindJSON {
		return schema.JSONLogicalType{}, parquet.Types.ByteArray
	}
	// A TIME is text too: Parquet's own is never negative or more than a day.
	return schema.StringLogicalType{}, parquet.Types.ByteArray
}

// rowsAtOnce is how far a page or a dictionary may pass its size.
const rowsAtOnce = 2048

func (c *columnEncoder) write(a arrow.Array) error {
	if !c.field.Nullable && a.NullN() > 0 {
		return &loaderr.Error{Code: loaderr.NullValue, Column: c.field.Name, Message: "The column has a null, but its field is not nullable"}
	}
	all := column.Of(a)
	for from := 0; from < all.Len; from += rowsAtOnce {
		rows := all.Slice(from, min(from+rowsAtOnce, all.Len))
		values := c.physical(a, from, &rows)
		c.chunk.add(&rows, &values)
	}
	return nil
}

// physical returns the values that are not null, as Parquet holds them. rows is part of a, from an index on.
func (c *columnEncoder) physical(a arrow.Array, from int, rows *column.View) column.View {
	v, physical := *rows, c.chunk.column.PhysicalType()
	if physical == parquet.Types.ByteArray {
		return c.byteArrays(a, from, rows)
	}
	if v.Width < 4 {
		narrow := column.Resize(&c.narrow, v.Len)
		for i, x := range v.Int64s(arrow.IsUnsignedInteger(a.DataType().ID()), &c.wide) {
			narrow[i] = int32(x)
		}
		v.Width, v.Data = 4, arrow.GetBytes(narrow)
	}
	bigEndian := physical == parquet.Types.FixedLenByteArray
	if !bigEndian && !v.MayHaveNulls() {
		return v
	}
	c.bytes = c.bytes[:0]
	for i := range v.Len {
		if v.Null(i) {
			continue
		}
		if c.bytes = append(c.bytes, v.Bytes(i)...); bigEndian {
			slices.Reverse(c.bytes[len(c.bytes)-v.Width:])
		}
	}
	return column.View{Len: len(c.bytes) / v.Width, Width: v.Width, Data: c.bytes}
}

func (c *columnEncoder) byteArrays(a arrow.Array, from int, rows *column.View) column.View {
	if rows.Width == 0 && !rows.MayHaveNulls() {
		return *rows
	}
	spell := func(dst []byte, i int) []byte { return append(dst, rows.Bytes(i-from)...) }
	if rows.Width > 0 {
		spell = c.typ.Formatter(a, value.Options{})
	}
	c.bytes, c.offsets = c.bytes[:0], append(c.offsets[:0], 0)
	for i := range rows.Len {
		if !rows.Null(i) {
			c.bytes = spell(c.bytes, from+i)
			c.offsets = append(c.offsets, int32(len(c.bytes)))
		}
	}
	return column.View{Len: len(c.offsets) - 1, Data: c.bytes, Offsets: c.offsets}
}
