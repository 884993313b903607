package sources

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/structs"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// batchRows is the size that longer batches are cut to, so that all workers get a share.
const batchRows = 4096

// Records returns a source of Arrow batches, such as those of a scan. It borrows
// each until the next is asked for, and retains what it needs. An error ends the run.
func Records(batches iter.Seq2[arrow.RecordBatch, error]) pipeline.Source {
	return recordSource(func(context.Context) iter.Seq2[arrow.RecordBatch, error] { return batches })
}

func recordSource(open func(context.Context) iter.Seq2[arrow.RecordBatch, error]) pipeline.Source {
	produce := func(ctx context.Context, out *pipeline.Output) error {
		for record, err := range open(ctx) {
			if err == nil && record == nil {
				err = errors.New("it was given a nil record batch")
			}
			if err != nil {
				return err
			}
			if err := emitInSlices(record, out); err != nil {
				return err
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		return nil
	}
	return pipeline.Source{Name: "records", Produce: produce}
}

func emitInSlices(record arrow.RecordBatch, out *pipeline.Output) error {
	if record.NumRows() <= 2*batchRows {
		return out.EmitRecord(record)
	}
	for from := int64(0); from < record.NumRows(); from += batchRows {
		slice := record.NewSlice(from, min(from+batchRows, record.NumRows()))
		err := out.EmitRecord(slice)
		if slice.Release(); err != nil {
			return err
		}
	}
	return nil
}

// RecordReader returns a source of the batches of an Arrow reader, which the caller still releases.
func RecordReader(r array.RecordReader) pipeline.Source {
	return Records(func(yield func(arrow.RecordBatch, error) bool) {
		for r.Next() {
			if !yield(r.RecordBatch(), nil) {
				return
			}
		}
		if err := r.Err(); err != nil {
			yield(nil, err)
		}
	})
}

// Structs returns a source of structs, each a row of t. It has copied a row by
// the time it asks for the next. An error ends the run.
//
// T is a struct or a pointer to one. An exported field, also of an embedded
// struct, goes to the column that its tag names, as in `directload:"order_id"`,
// or else to the one with its name, ignoring case and underscores; the tag "-"
// leaves it out. A field is an integer, float, bool, string, slice or array of
// bytes, time.Time or time.Duration, or has MarshalText and UnmarshalText. To
// allow NULL, it is a pointer to one of these or a struct like sql.NullString.
// A string may spell a value of any type, such as a decimal.
func Structs[T any](t *table.Table, rows iter.Seq2[T, error]) pipeline.Source {
	return structSource(t, func(context.Context) iter.Seq2[T, error] { return rows })
}

func structSource[T any](t *table.Table, open func(context.Context) iter.Seq2[T, error]) pipeline.Source {
	produce := func(ctx context.Context, out *pipeline.Output) error {
		builder, err := structs.NewBuilder[T](t, out.Allocator(), out.EmitRecord)
		if err != nil {
			return err
		}
		defer builder.Discard()
		for row, err := range open(ctx) {
			if err != nil {
				return err
			}
			if err := builder.Append(row); err != nil {
				return err
			}
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			default:
			}
		}
		return builder.Flush()
	}
	return pipeline.Source{Name: "structs", Produce: produce}
}
