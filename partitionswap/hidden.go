package partitionswap

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/attribute"

	"github.com/directload/directload/internal/telemetry"
	"github.com/directload/directload/table"
)

var (
	errHiddenEnded = errors.New("the hidden table has been swapped or aborted already: call Begin again for another load")
	errIncomplete  = errors.New("the hidden table is incomplete: its pipeline has not run to its end without an error, so abort it")
)

// A Hidden is a hidden table: some partitions of a table, locked, and the rows
// that a load has written for them. Nobody else sees those rows until Swap.
type Hidden struct {
	tx *Tx
	// ownsTx is set if the swap commits.
	ownsTx bool
	leaves []int
	// unchecked is set by WithoutForeignKeyChecks.
	unchecked bool

	mu    sync.Mutex
	entry *entry
	// clears is set by Clear, and clearsWritten by that or by ClearWritten.
	clears, clearsWritten bool
	// The removal lies beneath the write, and the indexes follow from both.
	removal       *layer
	write         *Write
	indexes       []*layer
	sealed, ended bool
}

// Begin locks the named partitions of a table, or all of them, waiting until
// ctx ends for other writers. The caller must Swap or Abort.
func (s *Store) Begin(ctx context.Context, name Name, partitions ...string) (*Hidden, error) {
	tx := s.BeginTx()
	h, err := tx.Begin(ctx, name, partitions...)
	if err != nil {
		tx.Rollback()
		return nil, err
	}
	h.ownsTx = true
	return h, nil
}

// Begin is Store.Begin for one write of the transaction. Swap adds the write to
// the transaction, and Abort drops that write alone. End it before the next.
func (tx *Tx) Begin(ctx context.Context, name Name, partitions ...string) (*Hidden, error) {
	entries, err := tx.lock(ctx, target{name: name, partitions: partitions})
	if err != nil {
		return nil, err
	}
	leaves, err := entries[0].table.LeavesOf(partitions...)
	return &Hidden{tx: tx, entry: entries[0], leaves: leaves, unchecked: unchecked(ctx)}, err
}

// Table returns the table's definition.
func (h *Hidden) Table() *table.Table { return h.entry.table }

// LimitWorkers lowers how many goroutines build indexes and check constraints.
func (h *Hidden) LimitWorkers(n int) { h.tx.workers = n }

// Holds reports whether a leaf is among those that were locked.
func (h *Hidden) Holds(leaf int) bool {
	_, found := slices.BinarySearch(h.leaves, leaf)
	return found
}

// Clear makes the swap replace the rows of all the locked partitions, where it
// would otherwise add to them. Call it before the hidden table is given to a sink.
func (h *Hidden) Clear() error { return h.clear(true) }

// ClearWritten is Clear for just the partitions that receive rows.
func (h *Hidden) ClearWritten() error { return h.clear(false) }

func (h *Hidden) clear(all bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.unwritten("Clear"); err != nil {
		return err
	}
	h.clears, h.clearsWritten = all, true
	return nil
}

// unwritten admits a call that must come before the sink's.
func (h *Hidden) unwritten(call string) error {
	if h.sealed = false; h.ended {
		return errHiddenEnded
	}
	if h.write != nil {
		return fmt.Errorf("the hidden table has a sink already, and %s comes before that: swap or abort it, and call Begin again for another load", call)
	}
	return nil
}

// cleared reports whether the swap drops all that a locked leaf holds now.
func (h *Hidden) cleared(i int) bool {
	return h.clears || h.clearsWritten && h.write != nil && h.write.covers(i)
}

// base returns what a locked leaf's new runs are laid over.
func (h *Hidden) base(i int) leaf {
	if h.cleared(i) {
		return leaf{}
	}
	return h.entry.leaves[i]
}

// beneathWrite returns a leaf as a row that is written to it finds it.
func (h *Hidden) beneathWrite(i int) leaf {
	l := h.entry.leaves[i]
	if h.clearsWritten {
		return leaf{}
	}
	if h.removal != nil && h.removal.covers(i) {
		l.Runs = append(slices.Clip(l.Runs), run{ID: h.removal.run(i), Logged: h.removal.logged, unwritten: h.removal.readable})
	}
	return l
}

// layers returns all that has been written, lowest first.
func (h *Hidden) layers() (layers []*layer) {
	if h.removal != nil {
		layers = append(layers, h.removal)
	}
	if h.write != nil {
		layers = append(layers, h.write.layer)
	}
	return append(layers, h.indexes...)
}

func (h *Hidden) drop(layers []*layer) {
	for _, l := range layers {
		h.tx.store.retire(l.created)
	}
}

func (h *Hidden) flush() error {
	for _, l := range h.layers() {
		if err := l.flush(); err != nil {
			return err
		}
	}
	return nil
}

// Rows returns how many rows the partitions that the swap changes have now, and will have after it.
func (h *Hidden) Rows() (before, after int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, l := range h.result(false) {
		before, after = before+h.entry.leaves[i].Rows, after+l.Rows
	}
	return before, after
}

// complete reports why the hidden table cannot be read or swapped, if so.
func (h *Hidden) complete() error {
	switch {
	case h.ended:
		return errHiddenEnded
	case h.write != nil && !h.write.adopted:
		return errIncomplete
	}
	return h.tx.usable()
}

// Snapshot returns the store as it would be after Swap, for checking a load
// before it is published. The caller must Close it.
func (h *Hidden) Snapshot() (*Snapshot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.seal(context.Background(), false); err != nil {
		return nil, err
	}
	if err := h.flush(); err != nil {
		return nil, err
	}
	s := h.tx.Snapshot()
	s.overlay(h.entry.name(), h.result(true), h.tx)
	return s, nil
}

// result returns the leaves that the swap changes.
func (h *Hidden) result(publishing bool) map[int]leaf {
	result := map[int]leaf{}
	for _, i := range h.leaves {
		if h.clears {
			result[i] = leaf{}
		}
	}
	for _, l := range h.layers() {
		l.layOver(result, h.base, publishing)
	}
	return result
}

// Swap publishes the hidden table's rows in all its partitions in one step, and
// releases the locks. After a nil return they survive a crash; after a crash
// during the call, a reader finds all of them or none. Open snapshots keep what they had.
//
// Before it returns, it folds the runs of partitions that have gathered too many.
func (h *Hidden) Swap(ctx context.Context) (err error) {
	ctx, span := telemetry.Start(ctx, "swap")
	defer func() { telemetry.End(span, err) }()
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.seal(ctx, false); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// Rows that joined a kept run could not be taken out of it again.
	if h.tx.keepFor > 0 {
		if err := h.flush(); err != nil {
			return err
		}
	}
	result := h.result(true)
	span.SetAttributes(attribute.Int("directload.partitions", len(result)))
	if err := h.tx.takeRows(h.layers()); err != nil {
		return err
	}
	h.tx.record(h.entry.name(), result)
	if h.ended = true; h.ownsTx {
		return h.tx.commit(ctx, h.entry.id)
	}
	return nil
}

// Abort drops the hidden table's rows and releases the locks. After Swap it does nothing.
func (h *Hidden) Abort() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return
	}
	h.ended = true
	h.drop(h.layers())
	if h.ownsTx {
		h.tx.Rollback()
	}
}
