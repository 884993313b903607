// Package badrows takes the bad rows out of a batch, for the stages that find them.
package badrows

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Set holds the first error of each bad row of a batch. The zero value is empty.
type Set struct {
	errs map[int]*loaderr.Error
	// fatal lists the rows that no allowance covers.
	fatal []int
}

// Has reports whether a row is bad.
func (s *Set) Has(row int) bool { return s.errs != nil && s.errs[row] != nil }

// AddFatal marks a row as one that fails the run, and the rest of the batch's rows as bad with it.
func (s *Set) AddFatal(row, rows int, err *loaderr.Error) {
	for s.fatal = append(s.fatal, row); row < rows; row++ {
		s.Add(row, new(*err))
	}
}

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
		if err.Row = fields(row); slices.Contains(s.fatal, row) {
			out.RejectFatal(b.Ordinal(row), err)
		} else {
			out.Reject(b.Ordinal(row), err)
		}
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
	var spellers []func(row int) (text string, null bool)
	return func(row int) []loaderr.Field {
		arrays := b.Record().Columns()
		for i := len(spellers); i < len(arrays); i++ {
			spellers = append(spellers, speller(b.Record().Schema().Field(i), arrays[i]))
		}
		fields := make([]loaderr.Field, len(arrays))
		for i := range fields {
			fields[i].Column = b.Record().ColumnName(i)
			fields[i].Text, fields[i].Null = spellers[i](row)
		}
		return fields
	}
}

func speller(field arrow.Field, a arrow.Array) func(row int) (text string, null bool) {
	t, declared := table.TypeOf(field)
	if !declared {
		return func(row int) (string, bool) { return spellAsCast(a, row) }
	}
	format := t.Formatter(a, value.Options{})
	return func(row int) (string, bool) {
		if a.IsNull(row) {
			return "", true
		}
		return string(format(nil, row)), false
	}
}

// spellAsCast spells a value so that it can be loaded again; Arrow's own spelling of bytes is base64.
func spellAsCast(a arrow.Array, row int) (text string, null bool) {
	one := array.NewSlice(a, int64(row), int64(row+1))
	defer one.Release()
	spelled, _, err := value.Bytes.Cast(memory.DefaultAllocator, one, value.Options{})
	if err != nil {
		return a.ValueStr(row), a.IsNull(row)
	}
	defer spelled.Release()
	if spelled.IsNull(0) {
		return "", true
	}
	return string(spelled.(*array.Binary).Value(0)), false
}
