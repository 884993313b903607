package stages

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/stages/internal/defaults"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Validate returns the stage that turns batches into rows of a table. It matches
// columns by name, converts them to the table's types, and fills those that are
// missing with their defaults. A row with a value that its column cannot hold,
// NULL included, is rejected, and so is one that breaks a check. A column that the
// table lacks is an error. A table that generates ids needs Number in its place.
func Validate(t *table.Table, options value.Options) pipeline.Stage {
	return (&validator{table: t, options: options}).stage()
}

func (v *validator) stage() pipeline.Stage {
	open := func(_ context.Context, out *pipeline.Output) error {
		if v.now = out.Options().Now; v.numberer == nil && len(v.table.Numbered()) > 0 {
			return loaderr.New(loaderr.BadArgument, "Table %s generates ids: use stages.Number in the place of stages.Validate", loaderr.Quote(v.table.Name()))
		}
		return nil
	}
	return pipeline.Stage{Name: "validate", Workers: pipeline.AllWorkers, Accounts: true, Open: open, Process: v.process}
}

type validator struct {
	table    *table.Table
	options  value.Options
	now      time.Time
	numberer *numberer
	// plan is that of the latest schema, which as a rule is the only one.
	plan atomic.Pointer[validation]
}

type validation struct {
	schema  *arrow.Schema
	columns []columnSource
}

// A columnSource is where a table's column comes from: a field, or else a default of one value.
type columnSource struct {
	field    int
	declared *value.Type
	fallback arrow.Array
}

func (v *validator) planFor(schema *arrow.Schema) (*validation, error) {
	if p := v.plan.Load(); p != nil && (p.schema == schema || p.schema.Equal(schema)) {
		return p, nil
	}
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	targets, err := v.table.ColumnIndexes(names)
	if err != nil {
		return nil, err
	}
	if err := v.table.CheckOmitted(names); err != nil {
		return nil, err
	}
	p := &validation{schema, make([]columnSource, len(v.table.Columns()))}
	given := make([]bool, len(p.columns))
	for field, target := range targets {
		p.columns[target].field, given[target] = field, true
		if t, ok := table.TypeOf(schema.Field(field)); ok {
			p.columns[target].declared = &t
		}
	}
	for i, c := range v.table.Columns() {
		if given[i] {
			continue
		}
		if p.columns[i].fallback, err = defaults.Of(c, v.now, v.options); err != nil {
			return nil, err
		}
	}
	v.plan.Store(p)
	return p, nil
}

func (v *validator) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	p, err := v.planFor(in.Record().Schema())
	if err != nil {
		return err
	}
	var bad badrows.Set
	arrays := make([]arrow.Array, len(p.columns))
	for i, c := range v.table.Columns() {
		if arrays[i], err = v.convert(out.Allocator(), in, c, p.columns[i], &bad); err != nil {
			column.Release(arrays)
			return fmt.Errorf("column %s: %w", loaderr.Quote(c.Name), err)
		}
		for row := 0; c.NotNull && arrays[i].NullN() > 0 && !c.Numbered() && row < in.Len(); row++ {
			if arrays[i].IsNull(row) {
				bad.Add(row, &loaderr.Error{Code: loaderr.NullValue, Column: c.Name, Message: "The column cannot be null or empty: give it a value, or allow NULL"})
			}
		}
	}
	if err := v.constrain(out, arrays, in.Len(), &bad); err != nil {
		column.Release(arrays)
		return err
	}
	record := column.Record(v.table.Schema(), arrays, in.Len())
	defer record.Release()
	return bad.Emit(out, pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Validated, Ordinals: in.Marks().Ordinals}), badrows.Fields(in))
}

// constrain applies the table's checks and gives ids. A row that breaks a check which reads no id takes none.
func (v *validator) constrain(out *pipeline.Output, arrays []arrow.Array, rows int, bad *badrows.Set) error {
	apply := func(readsIDs bool) {
		for _, rule := range v.table.Rules() {
			if slices.ContainsFunc(rule.Columns, func(c int) bool { return v.table.Columns()[c].Numbered() }) != readsIDs {
				continue
			}
			for _, b := range rule.Violations(out.Allocator(), arrays, rows) {
				bad.Add(b.Row, b.Err)
			}
		}
	}
	if apply(false); len(v.table.Numbered()) == 0 {
		return nil
	}
	err := v.numberer.number(out, arrays, bad)
	if err == nil {
		apply(true)
	}
	return err
}

func (v *validator) convert(mem memory.Allocator, in *pipeline.Batch, c table.Column, from columnSource, bad *badrows.Set) (a arrow.Array, err error) {
	if from.fallback != nil {
		return column.Repeat(mem, from.fallback, in.Len()), nil
	}
	var refused []value.Bad
	given := in.Record().Column(from.field)
	// Only a Typed batch can be trusted to hold what its fields declare.
	if from.declared != nil && (in.Marks().Phase >= pipeline.Typed || !from.declared.Equal(c.Type)) {
		a, refused, err = c.Type.CastFrom(mem, given, *from.declared, v.options)
	} else {
		a, refused, err = c.Type.Cast(mem, given, v.options)
	}
	bad.AddColumn(c.Name, refused)
	if err == nil && v.table.Mode() == table.Oracle && column.Width(a.DataType()) == 0 {
		a = emptyToNull(mem, a)
	}
	return a, err
}

// emptyToNull takes over a, and nulls its empty values.
func emptyToNull(mem memory.Allocator, a arrow.Array) arrow.Array {
	defer a.Release()
	v := column.Of(a)
	b := column.New(mem, a.DataType(), v.Len)
	b.Reserve(v.Size())
	for row := range v.Len {
		if v.Null(row) || len(v.Bytes(row)) == 0 {
			b.PutNull(row)
		} else {
			b.Put(row, v.Bytes(row))
		}
	}
	return b.Finish()
}
