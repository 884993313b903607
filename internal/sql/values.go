package sql

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A batcher gathers the rows of VALUES into Arrow batches. A column whose value
// is DEFAULT is left out of its batch, and the load fills it in.
type batcher struct {
	*execution
	columns []valuesColumn
	// mayBeEmpty allows the row (), which is all defaults.
	mayBeEmpty bool
	// read counts all rows so far; rows and size describe the batch.
	read       int64
	rows, size int
}

type valuesColumn struct {
	table.Column
	// numeric is set where a number means what its digits do as text.
	numeric bool
	// spelled is set where the session's zone or layouts decide what text means.
	// Such a column travels in its own type, and any other as text for the load to convert.
	spelled   bool
	defaulted bool
	data      []value.Datum
}

const valuesBatchRows, valuesBatchSize = 2048, 1 << 20

func newBatcher(x *execution, t *table.Table, names []string, mayBeEmpty bool) (*batcher, error) {
	indexes, err := t.ColumnIndexes(names)
	b := &batcher{execution: x, mayBeEmpty: mayBeEmpty}
	for _, i := range indexes {
		c := t.Columns()[i]
		plain := c.Type.Kind == value.KindDatetime || c.Type.Kind == value.KindTimestamp && x.settings.spelling.Zone == time.UTC
		b.columns = append(b.columns, valuesColumn{
			Column: c, numeric: isNumber(c.Type) && c.Type.Kind != value.KindYear, spelled: c.Type.Class() == value.ClassDatetime && !plain,
		})
	}
	return b, err
}

func (b *batcher) source(rows iter.Seq2[[]syntax.Cell, error]) pipeline.Source {
	return pipeline.Source{Name: "values", Produce: func(_ context.Context, out *pipeline.Output) error {
		for row, err := range rows {
			if err == nil {
				err = b.add(row, out)
			}
			if err != nil {
				return err
			}
		}
		return b.flush(out)
	}}
}

func isDefault(row []syntax.Cell, i int) bool {
	return len(row) == 0 || row[i].Node != nil && row[i].Node.Op == syntax.OpDefault
}

func (b *batcher) add(row []syntax.Cell, out *pipeline.Output) (err error) {
	if b.read++; len(row) != len(b.columns) && (len(row) > 0 || !b.mayBeEmpty) {
		return b.placed(loaderr.New(loaderr.ValueCount, "Column count doesn't match value count: the row has %d for %d", len(row), len(b.columns)), "")
	}
	var computed []*expr.Node
	for _, cell := range row {
		if cell.Node != nil {
			computed = append(computed, cell.Node)
		}
	}
	if err := b.advance(computed...); err != nil {
		return b.placed(err, "")
	}
	fits := b.rows < valuesBatchRows && b.size < valuesBatchSize
	for i := range b.columns {
		fits = fits && b.columns[i].defaulted == isDefault(row, i)
	}
	if !fits {
		if err := b.flush(out); err != nil {
			return err
		}
	}
	for i := range b.columns {
		c := &b.columns[i]
		if c.defaulted = isDefault(row, i); c.defaulted {
			continue
		}
		datum, err := b.datum(c, row[i])
		if err != nil {
			return b.placed(err, c.Name)
		}
		c.data = append(c.data, datum)
		b.size += len(datum.String())
	}
	b.rows++
	return nil
}

func (b *batcher) datum(c *valuesColumn, cell syntax.Cell) (value.Datum, error) {
	class := c.Type.Class()
	if class == value.ClassBytes && cell.Written != "" {
		return value.Of(cell.Written), nil
	}
	// As in MySQL, a date and time that the statement spells out gives a DATE or a TIME its part.
	takesPart := class == value.ClassDate || class == value.ClassTime
	if cell.Node == nil && !c.spelled && (c.numeric || !cell.IsNumber) && (!takesPart || !strings.ContainsAny(cell.Plain.String(), " T")) {
		return cell.Plain, nil
	}
	node, err := cell.Expr()
	if err != nil {
		return value.Null, err
	}
	if node.Op == expr.OpLiteral && node.Type.Class() == value.ClassBytes && (class == value.ClassBytes || c.Type.Kind == value.KindBit) {
		return node.Value, nil // Dumps are full of these, and the evaluator is slow for one value.
	}
	if takesPart {
		node = expr.Cast(node, c.Type)
	}
	return b.evaluateAs(c.Type, node, b.scope())
}

// placed adds the current row and a column to an error.
func (b *batcher) placed(err error, column string) error {
	var bad *loaderr.Error
	if !errors.As(err, &bad) {
		return err
	}
	located := *bad
	located.Line, located.Column = b.read, column
	return &located
}

func (b *batcher) flush(out *pipeline.Output) error {
	if b.rows == 0 {
		return nil
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	for i := range b.columns {
		c := &b.columns[i]
		if c.defaulted {
			continue
		}
		carrier := value.Bytes
		if c.spelled {
			carrier = c.Type
		}
		a, err := carrier.Array(c.data...)
		if err != nil {
			return err
		}
		fields, arrays = append(fields, arrow.Field{Name: c.Name, Type: a.DataType(), Nullable: true}), append(arrays, a)
		c.data = c.data[:0]
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(b.rows))
	defer record.Release()
	b.rows, b.size = 0, 0
	return out.EmitRecord(record)
}
