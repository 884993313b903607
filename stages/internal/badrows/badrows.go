// Package badrows takes the bad rows out of a batch, for the stages that find them.
package badrows

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Set holds the first error of each bad row of a batch. The zero value is empty.
type Set struct{ errs map[int]*loaderr.Error }

// Add marks a row as bad, unless it is already.
func (s *Set) Add(row int, err *loaderr.Error) {
	if s.errs == nil {
		s.errs = map[int]*loaderr.Error{}
	}
	if s.errs[row] == nil {
		s.errs[row] = err
	}
}

// AddColumn marks the rows whose values a column refused.
func (s *Set) AddColumn(name string, bad []value.Bad) {
	for _, b := range bad {
		err := *b.Err
		err.Column = name
		s.Add(b.Row, &err)
	}
}

// Emit rejects the bad rows, as fields spells them, and emits the rest. It takes over b.
func (s *Set) Emit(out *pipeline.Output, b *pipeline.Batch, fields func(row int) []loaderr.Field) error {
	defer b.Release()
	if len(s.errs) == 0 {
		return out.Emit(b)
	}
	for row, err := range s.errs {
		err.Row = fields(row)
		out.Reject(b.Ordinal(row), err)
	}
	good, err := b.Filter(out.Allocator(), func(row int) bool { return s.errs[row] == nil })
	if err != nil {
		return err
	}
	defer good.Release()
	return out.Emit(good)
}

// Fields returns a function that spells rows of a batch. It does no work until it is called.
func Fields(b *pipeline.Batch) func(row int) []loaderr.Field {
	var spellers []func(dst []byte, row int) []byte
	return func(row int) []loaderr.Field {
		arrays := b.Record().Columns()
		for i := len(spellers); i < len(arrays); i++ {
			spellers = append(spellers, speller(b.Record().Schema().Field(i), arrays[i]))
		}
		fields := make([]loaderr.Field, len(arrays))
		for i, a := range arrays {
			fields[i].Column = b.Record().ColumnName(i)
			if fields[i].Null = a.IsNull(row); !fields[i].Null {
				fields[i].Text = string(spellers[i](nil, row))
			}
		}
		return fields
	}
}

func speller(field arrow.Field, a arrow.Array) func(dst []byte, row int) []byte {
	if t, ok := table.TypeOf(field); ok {
		return t.Formatter(a, value.Options{})
	}
	return func(dst []byte, row int) []byte { return append(dst, a.ValueStr(row)...) }
}
