package stages

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/stages/internal/defaults"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// An Assignment is one item of LOAD DATA's SET clause. With no Value it gives the column's default.
type Assignment struct {
	Column string
	Value  *expr.Node
}

// Compute returns the stage that makes assignments, left to right, and drops
// the fields whose names start with @. It follows a decoder, whose columns are
// fields. An expression may read any field and any column of the table; one that
// has no value yet has its default. Text goes into a column as a decoded field would.
func Compute(t *table.Table, fields []table.Column, options value.Options, assignments ...Assignment) pipeline.Stage {
	options.EmptyIsNull = true
	c := &computer{table: t, fields: fields, options: options, assignments: assignments}
	return pipeline.Stage{Name: "compute", Workers: pipeline.AllWorkers, Accounts: true, Open: c.open, Process: c.process, Guard: new(pipeline.Guard)}
}

type computer struct {
	table       *table.Table
	fields      []table.Column
	options     value.Options
	assignments []Assignment

	// A slot holds each of the table's columns, and then each variable.
	slots []expr.Input
	// fieldSlots gives the slot of each field of the input, and defaults the slots that are read before they are set.
	fieldSlots []int
	defaults   map[int]arrow.Array
	steps      []computeStep
	// kept lists the slots that make up schema.
	kept   []int
	schema *arrow.Schema
}

type computeStep struct {
	slot     int
	program  *expr.Program
	fallback arrow.Array
}

func (c *computer) open(_ context.Context, out *pipeline.Output) (err error) {
	if err := c.assignSlots(); err != nil {
		return err
	}
	now := out.Options().Now
	scope := expr.Scope{Inputs: c.slots, Oracle: c.table.Mode() == table.Oracle, Options: c.options, Now: now}
	c.defaults = map[int]arrow.Array{}
	for _, a := range c.assignments {
		var step computeStep
		if step.slot, err = c.table.ColumnIndex(a.Column); err != nil {
			return err
		}
		if a.Value == nil {
			step.fallback, err = defaults.Of(c.table.Columns()[step.slot], now, c.options)
		} else if step.program, err = expr.CompileFor(c.slots[step.slot].Type, a.Value, scope); err == nil {
			for _, name := range a.Value.Columns() {
				if slot, unknown := c.table.ColumnIndex(name); unknown == nil && !slices.Contains(c.kept, slot) && err == nil {
					c.defaults[slot], err = defaults.Of(c.table.Columns()[slot], now, c.options)
				}
			}
		}
		if err != nil {
			return err
		}
		if c.steps = append(c.steps, step); !slices.Contains(c.kept, step.slot) {
			c.kept = append(c.kept, step.slot)
		}
	}
	fields := make([]arrow.Field, len(c.kept))
	for i, slot := range c.kept {
		fields[i] = table.Column{Name: c.slots[slot].Name, Type: c.slots[slot].Type}.Field()
	}
	c.schema = arrow.NewSchema(fields, nil)
	return nil
}

func (c *computer) assignSlots() error {
	for _, col := range c.table.Columns() {
		c.slots = append(c.slots, expr.Input{Name: col.Name, Type: col.Type})
	}
	for _, field := range c.fields {
		slot, err := c.table.ColumnIndex(field.Name)
		switch {
		case err == nil && !field.Type.Equal(c.slots[slot].Type):
			return loaderr.New(loaderr.BadArgument, "Field %s does not have the type of its column", loaderr.Quote(field.Name))
		case err == nil:
			c.kept = append(c.kept, slot)
		case !strings.HasPrefix(field.Name, "@"):
			return err
		default:
			// Of two fields with one variable, the later wins.
			if slot = slices.IndexFunc(c.slots, func(s expr.Input) bool { return strings.EqualFold(s.Name, field.Name) }); slot < 0 {
				slot, c.slots = len(c.slots), append(c.slots, expr.Input{Name: field.Name, Type: field.Type})
			}
		}
		c.fieldSlots = append(c.fieldSlots, slot)
	}
	return nil
}

func holdsColumn(a arrow.Array, c table.Column) bool {
	return arrow.TypeEqual(a.DataType(), c.Type.Arrow())
}

func (c *computer) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if in.Marks().Phase < pipeline.Typed || !slices.EqualFunc(in.Record().Columns(), c.fields, holdsColumn) {
		return loaderr.New(loaderr.BadArgument, "Compute needs typed rows of the fields that it was given: put it right after their decoder")
	}
	mem, arrays := out.Allocator(), make([]arrow.Array, len(c.slots))
	defer column.Release(arrays)
	set := func(slot int, a arrow.Array) {
		column.Release(arrays[slot : slot+1])
		arrays[slot] = a
	}
	for field, a := range in.Record().Columns() {
		a.Retain()
		set(c.fieldSlots[field], a)
	}
	for slot, fallback := range c.defaults {
		set(slot, column.Repeat(mem, fallback, in.Len()))
	}
	var bad badrows.Set
	for _, step := range c.steps {
		if step.program == nil {
			set(step.slot, column.Repeat(mem, step.fallback, in.Len()))
			continue
		}
		result, failed := step.program.Eval(mem, arrays, in.Len())
		bad.AddColumn(c.slots[step.slot].Name, failed)
		set(step.slot, result)
	}
	kept := table.Pick(arrays, c.kept)
	for _, a := range kept {
		a.Retain()
	}
	record := column.Record(c.schema, kept, in.Len())
	defer record.Release()
	return bad.Emit(out, pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Typed, Ordinals: in.Marks().Ordinals}), badrows.Fields(in))
}
