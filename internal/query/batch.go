package query

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/expr"
)

// A batch is some rows, which may have no columns.
type batch struct {
	arrays []arrow.Array
	rows   int
}

// batchRows is the most rows of a batch that a step makes from what it has kept.
const batchRows = 4096

func (b batch) release() { column.Release(b.arrays) }

func (b batch) size() (bytes int) {
	for _, view := range column.OfAll(b.arrays) {
		bytes += view.Size() + 4*view.Len
	}
	return bytes
}

// take returns the given rows, which the caller releases.
func (b batch) take(mem memory.Allocator, rows []int32) batch {
	taken := batch{make([]arrow.Array, len(b.arrays)), len(rows)}
	for i, a := range b.arrays {
		taken.arrays[i], _ = column.Take(mem, a, rows) // Take fails only for types that no column has.
	}
	return taken
}

// slice returns the rows from one up to another with no copy. The caller releases them.
func (b batch) slice(from, to int) batch {
	part := batch{make([]arrow.Array, len(b.arrays)), to - from}
	for i, a := range b.arrays {
		part.arrays[i] = array.NewSlice(a, int64(from), int64(to))
	}
	return part
}

// A consumer borrows a batch until it returns.
type consumer func(batch) error

// give lends a batch and then releases it.
func (use consumer) give(b batch) error {
	defer b.release()
	return use(b)
}

// some lends the given rows of a batch, which are in order.
func (use consumer) some(mem memory.Allocator, b batch, rows []int32) error {
	switch len(rows) {
	case 0:
		return nil
	case b.rows:
		return use(b)
	}
	return use.give(b.take(mem, rows))
}

// inParts lends a large batch a part at a time.
func (use consumer) inParts(ctx context.Context, b batch) error {
	for from := 0; from < b.rows; from += batchRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use.give(b.slice(from, min(from+batchRows, b.rows))); err != nil {
			return err
		}
	}
	return nil
}

// A stream gives all its batches to a consumer. None is empty.
type stream func(ctx context.Context, emit consumer) error

// filter keeps the rows for which a condition is true.
func (s stream) filter(mem memory.Allocator, condition *expr.Program) stream {
	return func(ctx context.Context, emit consumer) error {
		var scratch []int32
		return s(ctx, func(b batch) error {
			met, bad := condition.Eval(mem, b.arrays, b.rows)
			defer met.Release()
			if len(bad) > 0 {
				return bad[0].Err
			}
			view, kept, count := column.Of(met), column.Resize(&scratch, b.rows), 0
			for i, truth := range column.As[int64](view.Data) {
				if kept[count] = int32(i); !view.Null(i) {
					count += int(truth)
				}
			}
			return emit.some(mem, b, kept[:count])
		})
	}
}

// project replaces the columns by the results of programs.
func (s stream) project(mem memory.Allocator, programs []*expr.Program) stream {
	return func(ctx context.Context, emit consumer) error {
		return s(ctx, func(b batch) error {
			out := batch{rows: b.rows}
			for _, p := range programs {
				a, bad := p.Eval(mem, b.arrays, b.rows)
				if out.arrays = append(out.arrays, a); len(bad) > 0 {
					out.release()
					return bad[0].Err
				}
			}
			return emit.give(out)
		})
	}
}

// limit skips some rows and stops after some more.
func (s stream) limit(offset, count uint64) stream {
	return func(ctx context.Context, emit consumer) error {
		if count == 0 {
			return nil
		}
		enough, skip, left := errors.New("enough rows"), offset, count
		err := s(ctx, func(b batch) error {
			from := min(skip, uint64(b.rows))
			size := min(left, uint64(b.rows)-from)
			if skip, left = skip-from, left-size; size == 0 {
				return nil
			}
			if err := emit.give(b.slice(int(from), int(from+size))); err != nil || left > 0 {
				return err
			}
			return enough
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	}
}
