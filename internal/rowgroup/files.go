package rowgroup

import (
	"cmp"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/sstfile"
)

// A file ends with its run, so that dropping that frees the file at once,
// unless it is too small to be worth a sync of its own.
const (
	smallestFile = 1 << 20
	largestFile  = 64 << 20
)

// Files writes row groups to SSTables, their keys apart from their other
// columns. It needs no store, and serves one goroutine.
type Files struct {
	keys, columns *sstfile.Series
	run           uint64
}

// NewFiles returns an empty set of files, which the caller must Remove.
func NewFiles(options sstable.WriterOptions, newPath func() (vfs.FS, string)) *Files {
	return &Files{keys: sstfile.NewSeries(options, newPath), columns: sstfile.NewSeries(options, newPath)}
}

// Add appends a group to a run. Runs come in rising order, and their groups in key order.
func (f *Files) Add(run uint64, g Group) error {
	for _, series := range [...]*sstfile.Series{f.keys, f.columns} {
		if series.Size() >= largestFile || run != f.run && series.Size() >= smallestFile {
			series.Cut()
		}
	}
	f.run = run
	if err := f.keys.Set(GroupKeys.Key(run, g.LastKey), g.Keys); err != nil {
		return err
	}
	return f.columns.Set(GroupColumns.Key(run, g.LastKey), g.Columns)
}

// Finish returns the paths of the files, once all are durable.
func (f *Files) Finish() ([]string, error) {
	f.columns.Cut()
	keys, keysErr := f.keys.Finish()
	columns, columnsErr := f.columns.Finish()
	return slices.Concat(keys, columns), cmp.Or(keysErr, columnsErr)
}

// Remove deletes the files that ingestion has not taken.
func (f *Files) Remove() error { return cmp.Or(f.keys.Remove(), f.columns.Remove()) }
