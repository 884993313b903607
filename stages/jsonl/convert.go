package jsonl

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/stages/internal/defaults"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// emit converts the scanned rows, one column at a time.
func (d *decoder) emit(s *scanner, file string, out *pipeline.Output) (err error) {
	var bad badrows.Set
	mem, arrays := out.Allocator(), make([]arrow.Array, len(s.columns))
	for i := range arrays {
		if arrays[i], err = d.convert(mem, s, i, file, &bad); err != nil {
			column.Release(arrays)
			return err
		}
	}
	record := column.Record(d.schema, arrays, len(s.rows))
	defer record.Release()
	builder := column.New(mem, arrow.PrimitiveTypes.Uint64, len(s.rows))
	for i, numbers := 0, column.As[pipeline.Ordinal](builder.Data); i < len(numbers); i++ {
		numbers[i] = s.rows[i].ordinal
	}
	ordinals := builder.Finish().(*array.Uint64)
	defer ordinals.Release()
	batch := pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Typed, Ordinals: ordinals})
	return bad.Emit(out, batch, func(row int) []loaderr.Field { return s.lineAt(s.rows[row].start) })
}

func (d *decoder) convert(mem memory.Allocator, s *scanner, i int, file string, bad *badrows.Set) (a arrow.Array, err error) {
	c, scanned := d.table.Columns()[i], &s.columns[i]
	texts := value.Texts{Data: s.data[:cap(s.data)], Spans: scanned.spans[:len(s.rows)]}
	var refused []value.Bad
	if c.Type.Kind == value.KindBit {
		numbers, notNumbers := value.Uint64.Parse(mem, texts, d.options)
		defer numbers.Release()
		bad.AddColumn(c.Name, notNumbers)
		a, refused, err = c.Type.Cast(mem, numbers, d.options)
	} else {
		a, refused = c.Type.Parse(mem, texts, d.options)
	}
	if bad.AddColumn(c.Name, refused); err != nil || len(scanned.absent) == 0 {
		return a, err
	}
	defer a.Release()
	fromPath, err := match.Path(d.table, file, func(other int) bool { return other != i }, d.options)
	fallback := fromPath[i]
	if err == nil && fallback == nil {
		fallback, err = defaults.Of(c, d.now, d.options)
	}
	if err != nil {
		return nil, err
	}
	return fill(mem, a, scanned.absent, fallback), nil
}

// fill returns a with some of its nulls, listed in order, replaced by the one value of fallback.
func fill(mem memory.Allocator, a arrow.Array, rows []int32, fallback arrow.Array) arrow.Array {
	if fallback.IsNull(0) {
		a.Retain()
		return a
	}
	given, constant, b := column.Of(a), column.Of(fallback), column.New(mem, a.DataType(), a.Len())
	for row := range given.Len {
		switch {
		case len(rows) > 0 && int(rows[0]) == row:
			b.Put(row, constant.Bytes(0))
			rows = rows[1:]
		case given.Null(row):
			b.PutNull(row)
		default:
			b.Put(row, given.Bytes(row))
		}
	}
	return b.Finish()
}
