package sql

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/directload/directload"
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

// Admit is the LoadOptions.Admit of a bulk load: it waits until there is memory for one more.
func (e *Engine) Admit(ctx context.Context) (done func(), _ error) {
	if err := e.turns.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	return func() { e.turns.Release(1) }, nil
}

// queryShare is what a step of one query may keep before it spills, so that all the running ones keep a small part of the limit.
func (e *Engine) queryShare() int64 {
	return e.reader().Options().MemoryLimit / 16 / max(e.running.Load(), 1)
}
