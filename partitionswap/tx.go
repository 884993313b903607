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
	"github.com/directload/directload/table"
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
	// workers, if set, stands for the store's.
	workers int
	// draft, label and keepFor belong to the one write of a transaction that Store.Begin made.
	draft   *entry
	label   *Label
	keepFor time.Duration
}

// BeginTx starts a transaction. The caller must Commit or Rollback.
func (s *Store) BeginTx() *Tx { return &Tx{store: s, changed: map[Name]map[int]leaf{}} }

// A target is partitions of a table to lock; with none named, all.
type target struct {
	name       Name
	partitions []string
	// keepsRows is set if no row changes, so that no constraint needs more locks.
	keepsRows bool
	// parents are shared, if they exist, besides the table's present relatives.
	parents []Name
}

// want adds a target's locks to a set, and returns the tables that they rest on, its own first.
func (t target) want(c *catalog, wants lockSet) ([]*entry, error) {
	e, err := c.entry(t.name)
	if err != nil {
		return nil, err
	}
	leaves, err := e.table.LeavesOf(t.partitions...)
	if err != nil {
		return nil, err
	}
	var relatives []*entry
	if !t.keepsRows {
		relatives = c.relatives(e)
		if slices.Contains(relatives, e) || slices.ContainsFunc(e.table.Indexes(), func(a *table.Access) bool { return a.Unique && a.Spans }) {
			leaves, _ = e.table.LeavesOf()
		}
	}
	for _, name := range t.parents {
		if parent := c.tables[name]; parent != nil {
			relatives = append(relatives, parent)
		}
	}
	wants.add(e.id, leaves)
	for _, relative := range relatives {
		wants.share(relative.id)
	}
	return append([]*entry{e}, relatives...), nil
}

// lock takes the targets' leaves all at once, and returns their tables as the transaction then sees them.
func (tx *Tx) lock(ctx context.Context, targets ...target) ([]*entry, error) {
	var locked []*entry
	for waited := false; ; waited = true {
		if err := tx.usable(); err != nil {
			return nil, err
		}
		c, wants := tx.store.readers.catalog(), lockSet{}
		var entries, involved []*entry
		for _, t := range targets {
			tables, err := t.want(c, wants)
			if err != nil {
				return nil, err
			}
			entries, involved = append(entries, tx.view(tables[0])), append(involved, tables...)
		}
		// While this waited, a table may have been altered, or dropped and made again.
		if waited && slices.EqualFunc(locked, involved, func(a, b *entry) bool { return a.table == b.table }) {
			return entries, nil
		}
		if waited && len(tx.changed) == 0 {
			tx.store.locks.release(tx)
		}
		if err := tx.store.locks.acquire(ctx, tx, wants); err != nil {
			if errors.Is(err, loaderr.Deadlock) {
				tx.Rollback()
			}
			return nil, err
		}
		locked = involved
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

// takeRows makes the transaction answer for the runs of layers, and for their rows that are still in memory.
func (tx *Tx) takeRows(layers []*layer) error {
	return tx.store.use(func(db *pebble.DB) error {
		size := 0
		for _, l := range layers {
			size += l.size
		}
		if size > 0 && tx.rows == nil {
			tx.rows = db.NewIndexedBatch()
		} else if most := tx.store.options.MaxTxSize; size > 0 && int64(tx.rows.Len()+size) > most {
			return loaderr.New(loaderr.TxTooLarge, "The transaction holds more than %d MiB of rows: commit more often, or use LOAD DATA", most>>20)
		}
		for _, l := range layers {
			if err := l.addTo(tx.rows, func(leaf int) uint64 { return l.homes[leaf] }); err != nil {
				tx.Rollback()
				return err
			}
			tx.created = append(tx.created, l.created...)
		}
		return nil
	})
}

// commitChange commits a change to the catalog that names all the runs which the transaction has created.
func (tx *Tx) commitChange(change func(c *catalog, batch *pebble.Batch) error) error {
	return tx.store.commitWith(nil, func(c *catalog, _ *pebble.DB, batch *pebble.Batch) error {
		err := change(c, batch)
		if err == nil {
			tx.created = nil
		}
		return err
	})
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
	if len(tx.changed) == 0 && tx.label == nil && tx.draft == nil {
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
		if err := tx.publishDraft(c); err != nil {
			return err
		}
		if tx.label != nil {
			if err := tx.label.write(db, batch, labelled); err != nil {
				return err
			}
		}
		for name, changed := range tx.changed {
			c.tables[name] = c.tables[name].written(changed, undo)
			for _, l := range changed {
				for _, r := range l.allRuns() {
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
	tx.dropDraft()
	tx.store.locks.release(tx)
}
