package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A columnEncoder writes the batches of one column, one at a time.
type columnEncoder struct {
	typ   value.Type
	field arrow.Field

	// The rest is scratch space.
	levels []int16
	wide   []int64
	narrow []int32
	texts  []parquet.ByteArray
	fixed  []parquet.FixedLenByteArray
	bytes  []byte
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

func (c *columnEncoder) write(chunk file.ColumnChunkWriter, a arrow.Array) (err error) {
	if !c.field.Nullable && a.NullN() > 0 {
		return &loaderr.Error{Code: loaderr.NullValue, Column: c.field.Name, Message: "The column has a null, but its field is not nullable"}
	}
	v, unsigned := column.Of(a), arrow.IsUnsignedInteger(a.DataType().ID())
	var levels []int16
	if c.field.Nullable {
		levels = column.Resize(&c.levels, v.Len)
		for i := range levels {
			if levels[i] = 1; v.Null(i) {
				levels[i] = 0
			}
		}
	}
	switch chunk := chunk.(type) {
	case *file.Int64ColumnChunkWriter:
		_, err = chunk.WriteBatch(present(column.As[int64](v.Data), &v), levels, nil)
	case *file.Int32ColumnChunkWriter:
		narrow := column.Resize(&c.narrow, v.Len)
		for i, x := range v.Int64s(unsigned, &c.wide) {
			narrow[i] = int32(x)
		}
		_, err = chunk.WriteBatch(present(narrow, &v), levels, nil)
	case *file.Float64ColumnChunkWriter:
		_, err = chunk.WriteBatch(present(column.As[float64](v.Data), &v), levels, nil)
	case *file.Float32ColumnChunkWriter:
		_, err = chunk.WriteBatch(present(column.As[float32](v.Data), &v), levels, nil)
	case *file.FixedLenByteArrayColumnChunkWriter:
		_, err = chunk.WriteBatch(present(c.bigEndian(&v), &v), levels, nil)
	case *file.ByteArrayColumnChunkWriter:
		_, err = chunk.WriteBatch(present(c.byteArrays(a, &v), &v), levels, nil)
	}
	return err
}

// present returns the values that are not null.
func present[T any](values []T, v *column.View) []T {
	if !v.MayHaveNulls() {
		return values
	}
	kept := make([]T, 0, len(values))
	for i, x := range values {
		if !v.Null(i) {
			kept = append(kept, x)
		}
	}
	return kept
}

func (c *columnEncoder) bigEndian(v *column.View) []parquet.FixedLenByteArray {
	c.bytes = append(c.bytes[:0], v.Data...)
	values := column.Resize(&c.fixed, v.Len)
	for i := range values {
		values[i] = c.bytes[i*v.Width:][:v.Width]
		slices.Reverse(values[i])
	}
	return values
}

func (c *columnEncoder) byteArrays(a arrow.Array, v *column.View) []parquet.ByteArray {
	values := column.Resize(&c.texts, v.Len)
	if v.Width == 0 {
		for i := range values {
			values[i] = v.Bytes(i)
		}
		return values
	}
	spell := c.typ.Formatter(a, value.Options{})
	c.bytes = c.bytes[:0]
	for i := range values {
		start := len(c.bytes)
		c.bytes = spell(c.bytes, i)
		values[i] = c.bytes[start:]
	}
	return values
}
