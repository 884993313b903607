package partitionswap

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"go.opentelemetry.io/otel/attribute"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/telemetry"
	"github.com/directload/directload/loaderr"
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

	mu    sync.Mutex
	entry *entry
	// clears is set by Clear, and clearsWritten by that or by ClearWritten.
	clears, clearsWritten bool
	write                 *Write
	ended                 bool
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
	entries, err := tx.lock(ctx, target{name, partitions})
	if err != nil {
		return nil, err
	}
	leaves, err := entries[0].table.LeavesOf(partitions...)
	return &Hidden{tx: tx, entry: entries[0], leaves: leaves}, err
}

// Table returns the table's definition.
func (h *Hidden) Table() *table.Table { return h.entry.table }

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
	if h.ended {
		return errHiddenEnded
	}
	if h.write != nil {
		return errors.New("the hidden table has a sink already: call Clear first")
	}
	h.clears, h.clearsWritten = all, true
	return nil
}

// base returns what a leaf's written rows are added to.
func (h *Hidden) base(i int) leaf {
	if h.clearsWritten {
		return leaf{}
	}
	return h.entry.leaves[i]
}

// Rows returns how many rows the partitions that the swap changes have now, and will have after it.
func (h *Hidden) Rows() (before, after int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, l := range h.result() {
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
	if err := h.complete(); err != nil {
		return nil, err
	}
	if h.write != nil {
		if err := h.write.flush(); err != nil {
			return nil, err
		}
	}
	s := h.tx.Snapshot()
	s.overlay(h.entry.name(), h.result(), h.tx)
	return s, nil
}

// result returns the leaves that the swap changes.
func (h *Hidden) result() map[int]leaf {
	result := map[int]leaf{}
	for _, i := range h.leaves {
		if h.clears {
			result[i] = leaf{}
		}
	}
	if h.write == nil {
		return result
	}
	for _, w := range h.write.written {
		l := h.base(w.Leaf)
		r := run{ID: h.write.firstRun + uint64(w.Leaf), Logged: h.write.logged, Rows: w.Rows, Bytes: w.Bytes}
		runs := slices.Clone(l.Runs)
		// Rows that are still in memory join the newest run, if that takes rows.
		if last := len(runs) - 1; r.Logged && !h.write.flushed && last >= 0 && runs[last].Logged {
			r.ID, r.Rows, r.Bytes, runs = runs[last].ID, r.Rows+runs[last].Rows, r.Bytes+runs[last].Bytes, runs[:last]
		}
		result[w.Leaf] = leaf{append(runs, r), l.Rows + w.Rows - w.Replaces}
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
	if err := h.complete(); err != nil {
		return err
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	// Rows that joined a kept run could not be taken out of it again.
	if h.write != nil && h.tx.keepFor > 0 {
		if err := h.write.flush(); err != nil {
			return err
		}
	}
	result := h.result()
	span.SetAttributes(attribute.Int("directload.partitions", len(result)))
	if h.write != nil {
		if err := h.tx.takeRows(h.write, result); err != nil {
			return err
		}
	}
	h.tx.record(h.entry.name(), result)
	if h.ended = true; h.ownsTx {
		return h.tx.commit(ctx, h.entry.id)
	}
	return nil
}

// takeRows makes the transaction answer for a write's runs, and for its rows that are still in memory.
func (tx *Tx) takeRows(w *Write, result map[int]leaf) error {
	return tx.store.use(func(db *pebble.DB) error {
		if len(w.rows) > 0 && tx.rows == nil {
			tx.rows = db.NewIndexedBatch()
		} else if most := tx.store.options.MaxTxSize; len(w.rows) > 0 && int64(tx.rows.Len()+w.size) > most {
			return loaderr.New(loaderr.TxTooLarge, "The transaction holds more than %d MiB of rows: commit more often, or use LOAD DATA", most>>20)
		}
		for _, row := range w.rows {
			runs := result[row.leaf].Runs
			if err := tx.rows.Set(rowgroup.LoggedRows.Key(runs[len(runs)-1].ID, row.key), row.value, nil); err != nil {
				tx.Rollback()
				return err
			}
		}
		tx.created = append(tx.created, w.created...)
		return nil
	})
}

// Abort drops the hidden table's rows and releases the locks. After Swap it does nothing.
func (h *Hidden) Abort() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return
	}
	if h.ended = true; h.write != nil {
		h.tx.store.retire(h.write.created)
	}
	if h.ownsTx {
		h.tx.Rollback()
	}
}
