package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

func (x *execution) insert(statement *syntax.Insert) error {
	into, err := x.findTarget(statement.Table, statement.Partitions, statement.Replace, statement.Ignore)
	if err != nil {
		return err
	}
	columns := statement.Columns
	into.overwrite = statement.Overwrite
	if statement.Set != nil {
		if columns != nil {
			return loaderr.New(loaderr.Syntax, "Syntax error: INSERT ... SET takes no list of columns")
		}
		columns = assignedColumns(statement.Set)
	} else if columns == nil {
		columns = namesOf(into.table.Columns())
	}
	if _, err := into.table.ColumnIndexes(columns); err != nil {
		return err
	}
	if statement.Select == nil {
		return x.insertValues(into, columns, statement)
	}
	// The query is planned once the load has its locks, so that it reads what the last writer left.
	var rows *selection
	defer func() {
		if rows != nil {
			rows.close()
		}
	}()
	return x.insertQuery(into, nil, columns, func() (_ *selection, err error) {
		rows, err = x.selectRows(statement.Select)
		return rows, err
	})
}

// insertQuery loads the rows of a query into the named columns, by position. If create is set, the load makes the table.
func (x *execution) insertQuery(into target, create *table.Definition, columns []string, plan func() (*selection, error)) error {
	options, err := x.bulkOptions(into)
	if err != nil {
		return err
	}
	options.Create, options.Notes = create, x.labels(into, "direct load insert", "", len(columns), 0)
	stats, err := x.bulkLoad(into, func(t *table.Table, spelling value.Options) *pipeline.Pipeline {
		rows, err := plan()
		if err == nil && len(rows.Columns()) != len(columns) {
			err = loaderr.New(loaderr.ValueCount, "Column count doesn't match value count: the query gives %d for %d", len(rows.Columns()), len(columns))
		}
		if err != nil {
			return pipeline.Failed("query", err)
		}
		return queryPipeline(rows, t, columns, spelling)
	}, options)
	x.reportInserted(stats)
	return err
}

// queryPipeline gives the rows of a query to the named columns. A value of another type is assigned as by SET.
func queryPipeline(rows *selection, t *table.Table, columns []string, spelling value.Options) *pipeline.Pipeline {
	targets, err := t.ColumnIndexes(columns)
	if err != nil {
		return pipeline.Failed("query", err)
	}
	var assignments []stages.Assignment
	given, fields := slices.Clone(rows.Columns()), make([]arrow.Field, len(columns))
	for i, target := range targets {
		if given[i].Name = columns[i]; !given[i].Type.Equal(t.Columns()[target].Type) {
			given[i].Name = fmt.Sprint("@\x00", i) // No column can have this name.
			assignments = append(assignments, stages.Assignment{Column: columns[i], Value: expr.Column(given[i].Name)})
		}
		fields[i] = given[i].Field()
	}
	schema := arrow.NewSchema(fields, nil)
	p := pipeline.From(pipeline.Source{Name: "query", Produce: func(ctx context.Context, out *pipeline.Output) error {
		for record, err := range rows.Rows(ctx) {
			if err == nil {
				err = emitTyped(out, array.NewRecordBatch(schema, record.Columns(), record.NumRows()))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}})
	if rows.InOrderOf(t, targets) {
		p.PromiseOrder()
	}
	if assignments == nil {
		return p
	}
	return p.Via(stages.Compute(t, given, spelling, assignments...))
}

// emitTyped takes over a record.
func emitTyped(out *pipeline.Output, record arrow.RecordBatch) error {
	defer record.Release()
	batch := pipeline.NewBatch(record, pipeline.Marks{Phase: pipeline.Typed})
	defer batch.Release()
	return out.Emit(batch)
}

func (x *execution) insertValues(into target, columns []string, statement *syntax.Insert) error {
	options, err := x.loadOptions(into)
	if err != nil {
		return err
	}
	rows := func(yield func([]syntax.Cell, error) bool) {
		var row []syntax.Cell
		for _, assignment := range statement.Set {
			row = append(row, syntax.Cell{Node: assignment.Value.Node})
		}
		yield(row, nil)
	}
	if statement.Values != nil {
		rows = statement.Values.Rows()
	}
	input := directload.Input(func(t *table.Table, _ value.Options) *pipeline.Pipeline {
		b, err := newBatcher(x, t, columns, statement.Columns == nil)
		if err != nil {
			return pipeline.Failed("values", err)
		}
		return pipeline.From(b.source(rows))
	})
	stats, err := x.write(into, input, options)
	if stats.Read > 1 {
		x.reportInserted(stats)
	}
	if stray, ok := errors.AsType[*loaderr.Error](err); ok && errors.Is(stray, loaderr.OutsidePartitions) {
		stray.Code = loaderr.OutsidePartitions
	}
	return err
}

func (x *execution) reportInserted(stats pipeline.Stats) {
	x.outcome.Info = fmt.Sprintf("Records: %d  Duplicates: %d  Warnings: %d", stats.Read, deleted(stats)+stats.Skipped, x.raised.count)
}
