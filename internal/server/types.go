package server

import (
	"cmp"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A wireType is how a kind of column is described to clients.
type wireType struct {
	code byte
	// width is the most characters of a value, where the kind alone decides that.
	width uint32
	flags uint16
}

var wireTypes = map[value.Kind]wireType{
	value.KindTinyInt:    {mysql.MYSQL_TYPE_TINY, 4, 0},
	value.KindSmallInt:   {mysql.MYSQL_TYPE_SHORT, 6, 0},
	value.KindMediumInt:  {mysql.MYSQL_TYPE_INT24, 9, 0},
	value.KindInt:        {mysql.MYSQL_TYPE_LONG, 11, 0},
	value.KindBigInt:     {mysql.MYSQL_TYPE_LONGLONG, 20, 0},
	value.KindYear:       {mysql.MYSQL_TYPE_YEAR, 4, mysql.UNSIGNED_FLAG | mysql.ZEROFILL_FLAG},
	value.KindBit:        {mysql.MYSQL_TYPE_BIT, 0, mysql.UNSIGNED_FLAG},
	value.KindDecimal:    {mysql.MYSQL_TYPE_NEWDECIMAL, 0, 0},
	value.KindNumber:     {mysql.MYSQL_TYPE_NEWDECIMAL, 0, 0},
	value.KindFloat:      {mysql.MYSQL_TYPE_FLOAT, 12, 0},
	value.KindDouble:     {mysql.MYSQL_TYPE_DOUBLE, 22, 0},
	value.KindDate:       {mysql.MYSQL_TYPE_DATE, 10, mysql.BINARY_FLAG},
	value.KindDatetime:   {mysql.MYSQL_TYPE_DATETIME, 19, mysql.BINARY_FLAG},
	value.KindTimestamp:  {mysql.MYSQL_TYPE_TIMESTAMP, 19, mysql.BINARY_FLAG},
	value.KindTime:       {mysql.MYSQL_TYPE_TIME, 10, mysql.BINARY_FLAG},
	value.KindChar:       {mysql.MYSQL_TYPE_STRING, 0, 0},
	value.KindPaddedChar: {mysql.MYSQL_TYPE_STRING, 0, 0},
	value.KindBinary:     {mysql.MYSQL_TYPE_STRING, 0, 0},
	value.KindEnum:       {mysql.MYSQL_TYPE_STRING, 0, mysql.ENUM_FLAG},
	value.KindSet:        {mysql.MYSQL_TYPE_STRING, 0, mysql.SET_FLAG},
	value.KindJSON:       {mysql.MYSQL_TYPE_JSON, math.MaxUint32, mysql.BLOB_FLAG},
	value.KindTinyText:   {mysql.MYSQL_TYPE_BLOB, 1<<8 - 1, mysql.BLOB_FLAG},
	value.KindTinyBlob:   {mysql.MYSQL_TYPE_BLOB, 1<<8 - 1, mysql.BLOB_FLAG},
	value.KindText:       {mysql.MYSQL_TYPE_BLOB, 1<<16 - 1, mysql.BLOB_FLAG},
	value.KindBlob:       {mysql.MYSQL_TYPE_BLOB, 1<<16 - 1, mysql.BLOB_FLAG},
	value.KindMediumText: {mysql.MYSQL_TYPE_BLOB, 1<<24 - 1, mysql.BLOB_FLAG},
	value.KindMediumBlob: {mysql.MYSQL_TYPE_BLOB, 1<<24 - 1, mysql.BLOB_FLAG},
	value.KindLongText:   {mysql.MYSQL_TYPE_BLOB, math.MaxUint32, mysql.BLOB_FLAG},
	value.KindLongBlob:   {mysql.MYSQL_TYPE_BLOB, math.MaxUint32, mysql.BLOB_FLAG},
}

// wireTypeOf makes a string of every other kind. Oracle's dates are among them, since the session lays out their text.
func wireTypeOf(t value.Type) wireType {
	return cmp.Or(wireTypes[t.Kind], wireType{code: mysql.MYSQL_TYPE_VAR_STRING})
}

const (
	textCollation, binaryCollation = 45, 63
	// anyScale is the decimals of a number whose point floats.
	anyScale = 31
	// usualWidth is given where a type sets none.
	usualWidth = 255
)

func (c *conn) field(column table.Column) *mysql.Field {
	t, wire, results := column.Type, wireTypeOf(column.Type), c.session.State().Results
	f := &mysql.Field{
		Name: results.AppendEncoded(nil, []byte(column.Name)), Type: wire.code, Flag: wire.flags, Charset: binaryCollation,
		ColumnLength: cmp.Or(wire.width, uint32(max(t.Length, 0)), usualWidth), Decimal: uint8(max(t.Scale, 0)),
	}
	if f.OrgName = f.Name; column.NotNull {
		f.Flag |= mysql.NOT_NULL_FLAG
	}
	if t.Unsigned {
		f.Flag |= mysql.UNSIGNED_FLAG
	}
	switch class := t.Class(); {
	case class == value.ClassBytes:
		f.Flag |= mysql.BINARY_FLAG
	case class == value.ClassText && results != nil:
		f.Charset = results.CollationID()
	case class == value.ClassText, wire.code == mysql.MYSQL_TYPE_VAR_STRING:
		f.Charset, f.ColumnLength = textCollation, uint32(min(4*uint64(f.ColumnLength), math.MaxUint32))
	case class == value.ClassFloat:
		f.Decimal = anyScale
	case class == value.ClassDecimal:
		f.ColumnLength++ // The sign.
		if t.Scale > 0 {
			f.ColumnLength++
		}
	case t.Scale > 0:
		f.ColumnLength += 1 + uint32(t.Scale)
	}
	return f
}
