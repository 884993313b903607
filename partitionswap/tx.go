package partitionswap

import (
	"context"
	"errors"
	"maps"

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
	return tx.store.use(func(*pebble.DB) error { return nil })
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
func (tx *Tx) Commit() error {
	if tx.ended {
		return errTxEnded
	}
	defer tx.end()
	if len(tx.changed) == 0 {
		tx.store.retire(tx.created)
		return nil
	}
	// After a failure the write may yet be on disk, so the runs stay for the next Open to judge.
	kept := map[uint64]bool{}
	err := tx.store.commit(tx.rows, func(c *catalog) error {
		for name, changed := range tx.changed {
			c.tables[name] = c.tables[name].withLeaves(changed)
			for _, l := range changed {
				for _, r := range l.Runs {
					kept[r.ID] = true
				}
			}
		}
		return nil
	})
	for _, r := range tx.created {
		if err == nil && !kept[r.ID] {
			tx.store.retire([]run{r})
		}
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
