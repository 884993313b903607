package directload

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/structs"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
)

var errWriterEnded = errors.New("the writer has been committed or aborted: make another for more rows")

// A Writer is a load for a program that pushes its rows. T is a struct, as in
// sources.Structs, or arrow.RecordBatch. It is safe for concurrent use.
//
//	w, err := directload.NewWriter[Order](ctx, db, "orders", nil)
//	defer w.Abort()
//	err = w.Write(order) // as often as needed
//	stats, err := w.Commit()
type Writer[T any] struct {
	load    *load
	batches chan arrow.RecordBatch
	// stats and err are set once done is closed.
	done  chan struct{}
	stats Result
	err   error

	mu sync.Mutex
	// builder is nil if T is a batch already.
	builder *structs.Builder[T]
	ended   bool
}

// NewWriter locks the partitions of a load and starts it. The caller must Commit or Abort.
func NewWriter[T any](ctx context.Context, db *DB, name string, options *LoadOptions) (*Writer[T], error) {
	l, err := db.startLoad(ctx, name, options)
	if err != nil {
		return nil, err
	}
	w := &Writer[T]{load: l, batches: make(chan arrow.RecordBatch), done: make(chan struct{})}
	if _, isBatches := any(w).(*Writer[arrow.RecordBatch]); !isBatches {
		if w.builder, err = structs.NewBuilder[T](l.hidden.Table(), cmp.Or(db.options.Allocator, column.Pool), w.send); err != nil {
			l.end(err)
			return nil, err
		}
	}
	go func() {
		defer close(w.done)
		w.run()
	}()
	return w, nil
}

// run is on a goroutine that the caller cannot guard, so a panic of Check becomes the load's error.
func (w *Writer[T]) run() {
	w.err = errors.New("the load's goroutine exited")
	w.err = guard.Run(func() (err error) {
		w.stats, err = w.load.run(From(pipeline.Source{Name: "writer", Produce: w.produce}))
		return err
	})
}

func (w *Writer[T]) produce(ctx context.Context, out *pipeline.Output) error {
	return sources.Records(func(yield func(arrow.RecordBatch, error) bool) {
		for more := true; more; {
			select {
			case batch, open := <-w.batches:
				if more = open; open {
					more = yield(batch, nil)
					batch.Release()
				}
			case <-ctx.Done():
				yield(nil, context.Cause(ctx))
				return
			}
		}
	}).Produce(ctx, out)
}

func (w *Writer[T]) send(batch arrow.RecordBatch) error {
	if batch == nil {
		return errors.New("the record batch is nil")
	}
	batch.Retain()
	select {
	case w.batches <- batch:
		return nil
	case <-w.done:
		batch.Release()
		return w.err
	}
}

// Write adds rows, waiting while the load is behind. It copies structs and
// retains batches. Rows are checked later, so a bad one fails a later Write, or Commit.
// Any error ends the load.
func (w *Writer[T]) Write(rows ...T) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return errWriterEnded
	}
	select {
	case <-w.done:
		return w.err
	default:
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		if w.builder != nil {
			err = w.builder.Append(rows[i])
		} else {
			err = w.send(*any(&rows[i]).(*arrow.RecordBatch))
		}
	}
	if err != nil {
		w.load.job.cancel(err)
		<-w.done
	}
	return err
}

// Commit ends the input, and returns as Load does.
func (w *Writer[T]) Commit() (Result, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		return Result{}, errWriterEnded
	}
	if w.ended = true; w.builder != nil {
		_ = w.builder.Flush() // It fails only with the load's own error.
	}
	close(w.batches)
	<-w.done
	return w.stats, w.err
}

// Abort drops the rows and releases the locks. After Commit it does nothing.
func (w *Writer[T]) Abort() {
	w.load.job.cancel(nil)
	<-w.done
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended = true; w.builder != nil {
		w.builder.Discard()
	}
}
