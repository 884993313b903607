package query

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A Serial is a BIGINT column whose values are drawn as rows are returned, as those of a sequence are.
type Serial struct {
	Name string
	// Draw fills ids, which is not empty, with the next values.
	Draw func(ids []int64) error
}

// Array draws values for some rows. The caller releases them.
func (s Serial) Array(mem memory.Allocator, rows int) (arrow.Array, error) {
	b := column.New(mem, value.Int64.Arrow(), rows)
	defer b.Discard()
	if err := s.Draw(column.As[int64](b.Data)); err != nil {
		return nil, err
	}
	return b.Finish(), nil
}

// number orders and limits the rows, so that only those returned draw values, in the order that they are returned.
// It then adds the serials, and returns what is left to do.
func (p *planner) number(s Select) Select {
	inputs, rows := p.scope.Inputs, Select{OrderBy: s.OrderBy, Limit: s.Limit, Offset: s.Offset}
	for _, order := range s.OrderBy {
		if slices.ContainsFunc(s.Serials, func(serial Serial) bool { return slices.Contains(order.Expr.Columns(), serial.Name) }) {
			p.fail(loaderr.New(loaderr.NotSupported, "Ordering by NEXTVAL is not supported"))
		}
	}
	for _, in := range inputs {
		rows.Items = append(rows.Items, Item{Expr: expr.Column(in.Name)})
	}
	p.finish(rows)
	copy(p.scope.Inputs, inputs)
	for _, serial := range s.Serials {
		p.addSerial(serial)
	}
	return Select{Items: s.Items}
}

// addSerial appends a serial to the columns.
func (p *planner) addSerial(serial Serial) {
	rows, mem := p.rows, p.Allocator
	p.scope.Inputs = append(p.scope.Inputs, expr.Input{Name: serial.Name, Type: value.Int64})
	p.rows = func(ctx context.Context, emit consumer) error {
		return rows(ctx, func(b batch) error {
			ids, err := serial.Array(mem, b.rows)
			if err != nil {
				return err
			}
			defer ids.Release()
			return emit(batch{append(slices.Clip(b.arrays), ids), b.rows})
		})
	}
}
