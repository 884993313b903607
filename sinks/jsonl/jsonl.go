// Package jsonl writes rows as JSON Lines, which stages/jsonl loads back to the same rows.
//
// Each row is an object with a key for every column. Numbers, decimals among
// them, keep all their digits; bytes are base64; a TIMESTAMP is in UTC and ends
// in Z; and a JSON column's value is nested as it is.
package jsonl

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/jsontext"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/table/value"
)

// New returns a sink that writes to a destination, such as outfile.Local. Each
// field of its batches must carry its type, as those of table.Column.Field do.
func New(to outfile.Destination) pipeline.Sink {
	return outfile.Lines("json lines file", to, func() (outfile.Encoder, error) { return new(encoder).encode, nil })
}

// An encoder serves one worker.
type encoder struct {
	schema *arrow.Schema
	types  []value.Type
	// keys holds what precedes the value of each column.
	keys [][]byte
	text []byte
}

func (e *encoder) prepare(schema *arrow.Schema) (err error) {
	if e.types, err = outfile.Types(schema); err != nil {
		return err
	}
	e.schema, e.keys = schema, make([][]byte, len(e.types))
	var separator []byte
	for i := range e.keys {
		e.keys[i], separator = append(jsontext.AppendString(separator, schema.Field(i).Name), ':'), []byte{','}
	}
	return nil
}

func (e *encoder) encode(rows arrow.RecordBatch) ([]byte, error) {
	if rows.Schema() != e.schema {
		if err := e.prepare(rows.Schema()); err != nil {
			return nil, err
		}
	}
	views, spellers := column.OfAll(rows.Columns()), make([]speller, len(e.types))
	for i, t := range e.types {
		spellers[i] = spellerOf(t, rows.Column(i))
	}
	text := e.text[:0]
	for row := range int(rows.NumRows()) {
		text = append(text, '{')
		for i, spell := range spellers {
			if text = append(text, e.keys[i]...); views[i].Null(row) {
				text = append(text, "null"...)
			} else {
				text = spell(text, row)
			}
		}
		text = append(text, '}', '\n')
	}
	e.text = text
	return text, nil
}

type speller = func(dst []byte, row int) []byte

func spellerOf(t value.Type, a arrow.Array) speller {
	v := column.Of(a)
	switch class := t.Class(); {
	case t.Kind == value.KindJSON:
		return func(dst []byte, row int) []byte {
			if string(v.Bytes(row)) == "null" {
				return append(dst, jsontext.NullDocument...)
			}
			return append(dst, v.Bytes(row)...)
		}
	case class == value.ClassText:
		return func(dst []byte, row int) []byte { return jsontext.AppendString(dst, v.Bytes(row)) }
	case class == value.ClassBytes:
		return func(dst []byte, row int) []byte { return jsontext.AppendBytes(dst, v.Bytes(row)) }
	case t.Kind == value.KindBit:
		return value.Uint64.Formatter(a, value.Options{})
	case t.Kind == value.KindYear:
		// JSON has no number 0000, and 0 is the year 2000.
		return func(dst []byte, row int) []byte {
			if year := column.As[int16](v.Data)[row]; year != 0 {
				return strconv.AppendInt(dst, int64(year), 10)
			}
			return append(dst, `"0000"`...)
		}
	case class == value.ClassInteger, class == value.ClassDecimal, class == value.ClassFloat:
		return t.Formatter(a, value.Options{})
	}
	format, end := t.Formatter(a, value.Options{}), `"`
	if t.Kind == value.KindTimestamp {
		end = `Z"`
	}
	return func(dst []byte, row int) []byte { return append(format(append(dst, '"'), row), end...) }
}
