package partitionswap

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/loaderr"
)

var errTxEnded = errors.New("the transaction has ended: begin another")

// A Tx is a series of writes that others see all at once, at Commit. It keeps
// its locks until it ends, and serves one goroutine.
type Tx struct {
	store *Store
	// changed holds the new state of the leaves that it has written, by folded table name.
	changed map[Name]map[int]leaf
	// rows holds the rows of small writes, and created lists the runs that are in Pebble already.
	rows    *pebble.Batch
	created []run
	ended   bool
	// label and keepFor belong to the one write of a transaction that Store.Begin made.
	label   *Label
	keepFor time.Duration
}

// BeginTx starts a transaction. The caller must Commit or Rollback.
func (s *Store) BeginTx() *Tx { return &Tx{store: s, changed: map[Name]map[int]leaf{}} }

// A target is partitions of a table to lock; with none named, all.
type target struct {
	name       Name
	partitions []string
}

// lock takes the targets' leaves all at once, and returns their tables as the transaction then sees them.
func (tx *Tx) lock(ctx context.Context, targets ...target) ([]*entry, error) {
	var locked []*entry
	for {
		if err := tx.usable(); err != nil {
			return nil, err
		}
		c, wants, settled := tx.store.readers.catalog(), lockSet{}, locked != nil
		entries := make([]*entry, len(targets))
		for i, t := range targets {
			e, err := c.entry(t.name)
			if err != nil {
				return nil, err
			}
			leaves, err := e.table.LeavesOf(t.partitions...)
			if err != nil {
				return nil, err
			}
			wants.add(e.id, leaves)
			// While this waited, the table may have been altered, or dropped and made again.
			entries[i], settled = tx.view(e), settled && locked[i].table == e.table
		}
		if settled {
			return entries, nil
		}
		if locked != nil && len(tx.changed) == 0 {
			tx.store.locks.release(tx)
		}
		if err := tx.store.locks.acquire(ctx, tx, wants); err != nil {
			if errors.Is(err, loaderr.Deadlock) {
				tx.Rollback()
			}
			return nil, err
		}
		locked = entries
	}
}

func (tx *Tx) usable() error {
	if tx.ended {
		return errTxEnded
	}
	return cmp.Or(tx.store.mend(), tx.store.use(func(*pebble.DB) error { return nil }))
}

// view returns a table with the transaction's own writes.
func (tx *Tx) view(e *entry) *entry {
	if changed := tx.changed[e.name().folded()]; changed != nil {
		return e.withLeaves(changed)
	}
	return e
}

func (tx *Tx) record(name Name, changed map[int]leaf) {
	if earlier := tx.changed[name.folded()]; earlier != nil {
		maps.Copy(earlier, changed)
	} else if len(changed) > 0 {
		tx.changed[name.folded()] = changed
	}
}

// Ended reports whether the transaction has been committed or rolled back. A deadlock rolls it back.
func (tx *Tx) Ended() bool { return tx.ended }

// Commit publishes the transaction's writes in one step and releases its locks.
// After a nil return they survive a crash.
func (tx *Tx) Commit() error { return tx.commit(context.Background(), 0) }

// commit gives the transaction's label, if it has one, to a table.
func (tx *Tx) commit(ctx context.Context, labelled uint64) error {
	if tx.ended {
		return errTxEnded
	}
	defer tx.end()
	if len(tx.changed) == 0 && tx.label == nil {
		tx.store.retire(tx.created)
		return nil
	}
	var undo *keptLoad
	if now := time.Now().UTC(); tx.keepFor > 0 {
		if undo = (&keptLoad{Time: now, Until: now.Add(tx.keepFor)}); tx.label != nil {
			undo.Label = tx.label.Name
		}
	}
	unnamed, tried := runSet(tx.created), false
	err := tx.store.commitWith(tx.rows, func(c *catalog, db *pebble.DB, batch *pebble.Batch) error {
		if tx.label != nil {
			if err := tx.label.write(db, batch, labelled); err != nil {
				return err
			}
		}
		for name, changed := range tx.changed {
			c.tables[name] = c.tables[name].written(changed, undo)
			for _, l := range changed {
				for _, r := range l.Runs {
					delete(unnamed, r.ID)
				}
			}
		}
		tried = true
		return nil
	})
	// A write that was tried and failed may yet be on disk, so its runs stay for the next Open to judge.
	if err == nil || !tried {
		tx.store.retire(slices.Collect(maps.Values(unnamed)))
	}
	if err == nil {
		tx.store.foldDue(ctx, tx.changed)
	}
	return err
}

// Rollback drops the transaction's writes and releases its locks. After Commit it does nothing.
func (tx *Tx) Rollback() {
	if !tx.ended {
		tx.store.retire(tx.created)
		tx.end()
	}
}

// end leaves the batch to the garbage collector, since a snapshot may still point to it.
func (tx *Tx) end() {
	tx.ended = true
	tx.store.locks.release(tx)
}
