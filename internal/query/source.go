package query

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
)

// A Source is what a statement reads: see Stored, Virtual and Dual.
type Source interface {
	columns() []table.Column
	// scan returns at least the rows that meet the request's condition.
	scan(request) (stream, Access, error)
}

// A request says what a statement needs of its source.
type request struct {
	partitions []string
	// columns are places among the source's columns, in order.
	columns []int
	where   *expr.Node
	// scope has all the source's columns.
	scope expr.Scope
	mem   memory.Allocator
}

// Virtual is a table held in memory. The batches have the given columns, and stay the caller's.
func Virtual(columns []table.Column, batches ...arrow.RecordBatch) Source {
	v := virtual{heading: columns}
	for _, record := range batches {
		v.batches = append(v.batches, batch{record.Columns(), int(record.NumRows())})
	}
	return v
}

// Dual is the source of a statement that names no table: one row with no column.
func Dual() Source { return virtual{batches: []batch{{rows: 1}}} }

type virtual struct {
	heading []table.Column
	batches []batch
}

func (v virtual) columns() []table.Column { return v.heading }

func (v virtual) scan(r request) (stream, Access, error) {
	if len(r.partitions) > 0 {
		return nil, Access{}, loaderr.New(loaderr.UnknownPartition, "Unknown partition %s: a view has none", loaderr.Quote(r.partitions[0]))
	}
	return func(ctx context.Context, emit consumer) error {
		for _, b := range v.batches {
			if err := emit.inParts(ctx, batch{table.Pick(b.arrays, r.columns), b.rows}); err != nil {
				return err
			}
		}
		return nil
	}, Access{Method: FullScan}, nil
}
