package sql

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// What one statement keeps is sized from the memory limit as if it ran alone. The
// rest of this file keeps many of them, together, within that limit too.

// loadTurns bounds the bulk loads that run at once, to about half of the limit.
func loadTurns(db *directload.DB) *semaphore.Weighted {
	const edges, perWorker, fewest = 8, 6 << 20, 4
	run := db.PipelineOptions()
	each := edges*run.EdgeBytes + int64(run.Workers)*perWorker
	return semaphore.NewWeighted(max(db.Options().MemoryLimit/2/each, fewest))
}

// InTurn returns an input that waits until there is memory for one more bulk load. Call
// done after the load. An input is made once the load has its locks, so no turn waits for one.
func (e *Engine) InTurn(ctx context.Context, input directload.Input) (_ directload.Input, done func()) {
	var held int64
	return func(t *table.Table, options value.Options) *pipeline.Pipeline {
			if e.stored.Load() != nil && held == 0 {
				if e.turns.Acquire(ctx, 1) != nil {
					return pipeline.Failed("wait", context.Cause(ctx))
				}
				held = 1
			}
			return input(t, options)
		}, func() {
			if held > 0 {
				e.turns.Release(held)
			}
		}
}

// queryShare is what a step of one query may keep before it spills, so that all the running ones keep a small part of the limit.
func (e *Engine) queryShare() int64 {
	return e.reader().Options().MemoryLimit / 16 / max(e.running.Load(), 1)
}
