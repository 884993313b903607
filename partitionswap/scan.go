package partitionswap

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Query chooses what to read from a table. The zero value is all of it.
type Query struct {
	// Partitions names partitions or subpartitions.
	Partitions []string
	// Columns names the columns to return, in order. If it is empty but not nil, batches have only a length.
	Columns []string
	// Index names an index for the bounds to apply to. NULL is its lowest value. Rows still come in key order.
	Index string
	// From, Below and Through bound the primary key: at least From, less than
	// Below, at most Through. Each may give just the first columns of the key.
	From, Below, Through []value.Datum
	// Ranges asks for the rows of several ranges, each row once, in one pass.
	Ranges []Range
	// Allocator makes the batches; by default the garbage collector owns them.
	Allocator memory.Allocator
}

// Scan yields the rows of a table partition by partition, in key order within
// each. A batch is released when the loop goes on; Retain it to keep it. An
// error is the last thing yielded.
func (s *Snapshot) Scan(ctx context.Context, name Name, q Query) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := s.scan(ctx, name, q, func(batch arrow.RecordBatch) bool { return yield(batch, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (s *Snapshot) scan(ctx context.Context, name Name, q Query, yield func(arrow.RecordBatch) bool) error {
	e, err := s.entry(name)
	if err != nil {
		return err
	}
	leaves, err := e.table.LeavesOf(q.Partitions...)
	if err != nil {
		return err
	}
	schema, request, err := e.plan(q)
	if err != nil {
		return err
	}
	spans, err := e.spansOf(q)
	more := len(spans) > 0
	for i := 0; i < len(leaves) && more; i++ {
		if r := s.leafReader(e, leaves[i]); q.Index == "" {
			more, err = r.scanSpans(ctx, spans, schema, request, yield)
		} else {
			index, _ := e.table.Index(q.Index) // spansOf has checked the name.
			more, err = r.lookUp(ctx, index, spans, schema, request, yield)
		}
	}
	return err
}

func (r *leafReader) scanSpans(ctx context.Context, all spans, schema *arrow.Schema, q chunkRequest, yield func(arrow.RecordBatch) bool) (more bool, err error) {
	more = true
	for i := 0; i < len(all) && more; i++ {
		q.low, q.high = all[i].low, all[i].high
		more, err = r.scan(ctx, schema, q, yield)
	}
	return more, err
}

var errEnough = errors.New("the reader wants no more")

// scan yields the rows of the leaf, and reports whether it got to their end.
func (r *leafReader) scan(ctx context.Context, schema *arrow.Schema, q chunkRequest, yield func(arrow.RecordBatch) bool) (more bool, _ error) {
	err := r.merge(ctx, q, func(arrays []arrow.Array, rows int) error {
		batch := array.NewRecordBatch(schema, arrays, int64(rows))
		defer batch.Release()
		if !yield(batch) {
			return errEnough
		}
		return nil
	}, nil)
	return ended(err)
}

func ended(err error) (more bool, _ error) {
	if errors.Is(err, errEnough) {
		return false, nil
	}
	return err == nil, err
}

// Get returns the row with a primary key as a batch of one, which the caller
// releases, or nil if there is none. With no columns named, it has them all.
func (s *Snapshot) Get(ctx context.Context, name Name, key []value.Datum, columns ...string) (row arrow.RecordBatch, err error) {
	e, err := s.entry(name)
	if err != nil {
		return nil, err
	}
	leaf, encoded, err := e.table.Locate(key)
	if leaf == table.NoLeaf {
		return nil, err
	}
	if len(columns) == 0 {
		columns = nil
	}
	schema, request, err := e.plan(Query{Columns: columns})
	if err != nil {
		return nil, err
	}
	request.low, request.high = encoded, after(encoded)
	_, err = s.leafReader(e, leaf).scan(ctx, schema, request, func(batch arrow.RecordBatch) bool {
		batch.Retain()
		row = batch
		return false
	})
	return row, err
}

func (e *entry) plan(q Query) (schema *arrow.Schema, request chunkRequest, err error) {
	schema, request = e.table.Schema(), chunkRequest{mem: q.Allocator, fields: e.shape.Fields[:len(e.table.Columns())]}
	if request.mem == nil {
		request.mem = memory.DefaultAllocator
	}
	if q.Columns != nil {
		columns, err := e.table.ColumnIndexes(q.Columns)
		if err != nil {
			return nil, request, err
		}
		fields := make([]arrow.Field, len(columns))
		request.fields = make([]rowgroup.Field, len(columns))
		for i, c := range columns {
			fields[i], request.fields[i] = schema.Field(c), e.shape.Fields[c]
		}
		schema = arrow.NewSchema(fields, nil)
	}
	return schema, request, nil
}

// after returns the lowest bytes that are above all that start with prefix, or nil if there are none.
func after(prefix []byte) []byte {
	for i, b := range slices.Backward(prefix) {
		if b < 0xff {
			return append(slices.Clone(prefix[:i]), b+1)
		}
	}
	return nil
}
