package partitionswap

import (
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/rowgroup"
)

// A Write is how a sink fills a hidden table: with SSTables, or with rows
// through the log. Until Adopt has succeeded, the hidden table refuses to swap.
type Write struct {
	hidden   *Hidden
	firstRun uint64
	written  []Written
	adopted  bool
	// created lists the runs that have reached Pebble.
	created []run

	// A write is logged if it went through Log. Its rows wait in memory, and only
	// if there are many, or they are read before the swap, are they flushed to runs of their own.
	logged, flushed bool
	rows            []loggedRow
	size            int
}

type loggedRow struct {
	leaf       int
	key, value []byte
}

// Written is what a Write holds for one leaf.
type Written struct {
	Leaf        int
	Rows, Bytes int64
	// Replaces counts the rows whose keys the leaf has already.
	Replaces int64
}

// Write starts the one write of a hidden table.
func (h *Hidden) Write() (*Write, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return nil, errHiddenEnded
	}
	if h.write != nil {
		return nil, errors.New("the hidden table has a sink already: swap or abort it, and call Begin again for another load")
	}
	h.write = &Write{hidden: h}
	var err error
	h.write.firstRun, err = h.tx.store.reserveRuns(len(h.entry.leaves))
	return h.write, err
}

// Run returns the id of the run that the write makes for a leaf. Ids rise with
// leaves, and from one write to the next.
func (w *Write) Run(leaf int) uint64 { return w.firstRun + uint64(leaf) }

// SSTableOptions returns the options to write SSTables with.
func (w *Write) SSTableOptions() sstable.WriterOptions { return w.hidden.tx.store.tables }

// TempFile returns a new path for an SSTable, and the file system that it is on.
func (w *Write) TempFile() (vfs.FS, string) { return w.hidden.tx.store.dir.tempFile() }

// flushSize is the most bytes of rows that a logged write keeps in memory.
const flushSize = 2 << 20

// Log adds a row by way of Pebble's log and MemTable. Rows come leaf by leaf,
// and the write keeps key and value.
func (w *Write) Log(leaf int, key, value []byte) error {
	w.hidden.mu.Lock()
	defer w.hidden.mu.Unlock()
	if w.hidden.ended {
		return errHiddenEnded
	}
	w.logged, w.rows = true, append(w.rows, loggedRow{leaf, key, value})
	if w.size += rowgroup.PrefixSize + len(key) + len(value); w.size < flushSize {
		return nil
	}
	return w.flush()
}

// flush needs no sync: that of the swap covers all earlier writes to the log.
func (w *Write) flush() error {
	if len(w.rows) == 0 {
		return nil
	}
	if err := w.hidden.tx.store.dir.room(w.size); err != nil {
		return err
	}
	return w.hidden.tx.store.write(func(db *pebble.DB) error {
		batch := db.NewBatch()
		defer func() { _ = batch.Close() }()
		for _, row := range w.rows {
			id := w.Run(row.leaf)
			if len(w.created) == 0 || w.created[len(w.created)-1].ID != id {
				w.created = append(w.created, run{ID: id, Logged: true})
			}
			if err := batch.Set(rowgroup.LoggedRows.Key(id, row.key), row.value, nil); err != nil {
				return err
			}
		}
		w.rows, w.size, w.flushed = nil, 0, true
		return batch.Commit(pebble.NoSync)
	})
}

// Adopt completes the write. It moves synced SSTables, if any, into the store,
// where they stay hidden. written lists each leaf that received rows.
func (w *Write) Adopt(ctx context.Context, paths []string, written []Written) error {
	h := w.hidden
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ended || w.adopted:
		return errHiddenEnded
	case slices.ContainsFunc(written, func(l Written) bool { return !h.Holds(l.Leaf) }):
		return errors.New("rows were written to a partition that the hidden table does not hold")
	}
	var err error
	if w.flushed {
		err = w.flush()
	} else if len(paths) > 0 {
		for _, l := range written {
			w.created = append(w.created, run{ID: w.Run(l.Leaf)})
		}
		err = h.tx.store.write(func(db *pebble.DB) error { return db.Ingest(ctx, paths) })
	}
	w.written, w.adopted = written, err == nil
	return err
}
