package server

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/table/value"
)

// binaryRows sends a result as that of a prepared statement.
type binaryRows struct{ textRows }

// nullOffset is the bits of a row's map of nulls that come before the first column's.
const nullOffset = 2

func (r *binaryRows) Write(batch arrow.RecordBatch) error {
	encoders, arrays := make([]encoder, len(r.columns)), batch.Columns()
	for i, column := range r.columns {
		encoders[i] = r.encoder(column.Type, arrays[i])
	}
	noNulls := make([]byte, 1+(nullOffset+len(encoders)+7)/8)
	for row := range int(batch.NumRows()) {
		p := r.packet(noNulls...)
		for i, encode := range encoders {
			if bit := nullOffset + i; arrays[i].IsNull(row) {
				p[headerSize+1+bit/8] |= 1 << (bit % 8)
			} else {
				p = encode(p, row)
			}
		}
		if err := r.send(p); err != nil {
			return err
		}
	}
	return nil
}

// integerSizes are the bytes of the protocol's integers.
var integerSizes = map[byte]int{
	mysql.MYSQL_TYPE_TINY: 1, mysql.MYSQL_TYPE_SHORT: 2, mysql.MYSQL_TYPE_YEAR: 2,
	mysql.MYSQL_TYPE_INT24: 4, mysql.MYSQL_TYPE_LONG: 4, mysql.MYSQL_TYPE_LONGLONG: 8,
}

func (r *binaryRows) encoder(t value.Type, values arrow.Array) encoder {
	switch values := values.(type) {
	case *array.Float32:
		return func(dst []byte, row int) []byte {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(values.Value(row)))
		}
	case *array.Float64:
		return func(dst []byte, row int) []byte {
			return binary.LittleEndian.AppendUint64(dst, math.Float64bits(values.Value(row)))
		}
	}
	// The rest go by way of their text, in which the session's zone has been applied.
	var pack func(dst, text []byte) []byte
	switch code := wireTypeOf(t).code; code {
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		pack = appendDatetime
	case mysql.MYSQL_TYPE_TIME:
		pack = appendTime
	default:
		size := integerSizes[code]
		if size == 0 {
			return r.counted(t, values)
		}
		pack = func(dst, text []byte) []byte { return appendInteger(dst, text)[:len(dst)+size] }
	}
	format := t.Formatter(values, r.spelling)
	return func(dst []byte, row int) []byte {
		r.text = format(r.text[:0], row)
		return pack(dst, r.text)
	}
}

func appendInteger(dst, text []byte) []byte {
	if text[0] == '-' {
		n, _ := strconv.ParseInt(string(text), 10, 64)
		return binary.LittleEndian.AppendUint64(dst, uint64(n))
	}
	n, _ := strconv.ParseUint(string(text), 10, 64)
	return binary.LittleEndian.AppendUint64(dst, n)
}

// clockParts returns the numbers in the text of a date or a time, and its fraction in microseconds.
func clockParts(text []byte) (parts [6]uint32, microseconds uint32) {
	var at int
	for i, c := range text {
		switch {
		case c == '.':
			for j, weight := i+1, uint32(100000); j < len(text); j, weight = j+1, weight/10 {
				microseconds += uint32(text[j]-'0') * weight
			}
			return parts, microseconds
		case '0' <= c && c <= '9':
			parts[at] = 10*parts[at] + uint32(c-'0')
		case i > 0:
			at++
		}
	}
	return parts, 0
}

func appendDatetime(dst, text []byte) []byte {
	parts, microseconds := clockParts(text)
	size := 11
	if len(text) == len("2006-01-02") {
		size = 4
	} else if microseconds == 0 {
		size = 7
	}
	packed := binary.LittleEndian.AppendUint16(append(dst, byte(size)), uint16(parts[0]))
	packed = append(packed, byte(parts[1]), byte(parts[2]), byte(parts[3]), byte(parts[4]), byte(parts[5]))
	return binary.LittleEndian.AppendUint32(packed, microseconds)[:len(dst)+1+size]
}

func appendTime(dst, text []byte) []byte {
	parts, microseconds := clockParts(text)
	var negative byte
	if text[0] == '-' {
		negative = 1
	}
	size := 12
	if microseconds == 0 {
		size = 8
	}
	packed := binary.LittleEndian.AppendUint32(append(dst, byte(size), negative), parts[0]/24)
	packed = append(packed, byte(parts[0]%24), byte(parts[1]), byte(parts[2]))
	return binary.LittleEndian.AppendUint32(packed, microseconds)[:len(dst)+1+size]
}
