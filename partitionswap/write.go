package partitionswap

import (
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Write is how a sink fills a hidden table: with SSTables, or with rows
// through the log. Until Adopt has succeeded, the hidden table refuses to swap.
type Write struct {
	*layer
	hidden  *Hidden
	adopted bool
}

// Written is what a Write holds for one leaf.
type Written struct {
	Leaf        int
	Rows, Bytes int64
	// Replaces counts the rows whose keys the leaf has already. A tombstone counts twice, since it is no row itself.
	Replaces int64
}

// Write starts the one write of a hidden table.
func (h *Hidden) Write() (*Write, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.unwritten("Write"); err != nil {
		return nil, err
	}
	l, err := h.tx.store.newLayer(h.entry, rowsPart)
	h.write = &Write{layer: l, hidden: h}
	return h.write, err
}

// Run returns the id of the run that the write makes for a leaf. Ids rise with
// leaves, and from one write to the next.
func (w *Write) Run(leaf int) uint64 { return w.run(leaf) }

// SSTableOptions returns the options to write SSTables with.
func (w *Write) SSTableOptions() sstable.WriterOptions { return w.hidden.tx.store.tables }

// TempFile returns a new path for an SSTable, and the file system that it is on.
func (w *Write) TempFile() (vfs.FS, string) { return w.hidden.tx.store.dir.tempFile() }

// Log adds a row by way of Pebble's log and MemTable. Rows come leaf by leaf,
// and the write keeps key and value.
func (w *Write) Log(leaf int, key, value []byte) error {
	w.hidden.mu.Lock()
	defer w.hidden.mu.Unlock()
	if w.hidden.ended {
		return errHiddenEnded
	}
	return w.log(loggedRow{leaf, key, value})
}

var errUnheld = errors.New("rows were written to a partition that the hidden table does not hold")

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
		return errUnheld
	}
	w.written = written
	err := w.adopt(ctx, paths)
	w.adopted = err == nil
	return err
}
