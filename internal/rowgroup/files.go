package rowgroup

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/sstfile"
)

// A file ends with its run, so that dropping that frees the file at once,
// unless it is too small to be worth a sync of its own.
const (
	smallestFile = 1 << 20
	largestFile  = 64 << 20
)

const (
	leastBacklog = 1 << 20
	// filesAtOnce bounds the files that are open.
	filesAtOnce = 16
	// smallestCharge is the least that a section counts for in the backlog.
	smallestCharge = 8 << 10
)

// Files writes row groups to SSTables, their keys apart from their other
// columns. It needs no store, and serves one goroutine. Each file is written by
// a goroutine of its own, so that with enough backlog several are written at once.
type Files struct {
	// Uncached is that of an sstfile.Series, for the files that start from now on.
	Uncached bool

	options sstable.WriterOptions
	newPath func() (vfs.FS, string)

	backlog     *semaphore.Weighted
	backlogSize int64
	writing     errgroup.Group
	// failed ends with the first error.
	failed context.Context
	fail   context.CancelCauseFunc

	keys, columns []*file
	run           uint64
}

type file struct {
	series *sstfile.Series
	// sections is nil once the file has ended.
	sections chan section
	size     int
	paths    []string
}

type section struct {
	key, data []byte
	// written is called once data is no longer needed.
	written func()
}

// NewFiles returns an empty set of files, which the caller must Remove.
func NewFiles(options sstable.WriterOptions, newPath func() (vfs.FS, string)) *Files {
	f := &Files{options: options, newPath: newPath}
	f.failed, f.fail = context.WithCancelCause(context.Background())
	f.writing.SetLimit(filesAtOnce)
	f.SetBacklog(0)
	return f
}

// SetBacklog says, before the first Add, how many bytes may wait to be written.
func (f *Files) SetBacklog(size int64) {
	f.backlogSize = max(size, leastBacklog)
	f.backlog = semaphore.NewWeighted(f.backlogSize)
}

// Add appends a group to a run. Runs come in rising order, and their groups in key order.
// Its error may be that of an earlier group.
func (f *Files) Add(run uint64, g Group) error {
	newRun := run != f.run
	f.run = run
	if err := f.add(&f.keys, newRun, GroupKeys.Key(run, g.LastKey), g.Keys); err != nil {
		return err
	}
	return f.add(&f.columns, newRun, GroupColumns.Key(run, g.LastKey), g.Columns)
}

func (f *Files) add(files *[]*file, newRun bool, key, data []byte) error {
	var last *file
	if n := len(*files); n > 0 {
		last = (*files)[n-1]
	}
	if last == nil || last.sections == nil || last.size >= largestFile || newRun && last.size >= smallestFile {
		endLast(*files)
		last = f.start()
		*files = append(*files, last)
	}
	last.size += len(key) + len(data)
	charge := int64(max(len(data), smallestCharge))
	if charge > f.backlogSize {
		// So large a section is waited for, and not copied.
		written := make(chan struct{})
		last.sections <- section{key, data, func() { close(written) }}
		<-written
	} else if f.backlog.Acquire(f.failed, charge) == nil {
		copied := column.Allocate(column.Pool, len(data))
		copy(copied.Bytes(), data)
		last.sections <- section{key, copied.Bytes(), func() { copied.Release(); f.backlog.Release(charge) }}
	}
	return context.Cause(f.failed)
}

func endLast(files []*file) {
	if n := len(files); n > 0 && files[n-1].sections != nil {
		close(files[n-1].sections)
		files[n-1].sections = nil
	}
}

func (f *Files) start() *file {
	sections := make(chan section, min(f.backlogSize, largestFile)/smallestCharge)
	w := &file{series: sstfile.NewSeries(f.options, f.newPath), sections: sections}
	w.series.Uncached = f.Uncached
	f.writing.Go(func() error { f.write(w, sections); return nil })
	return w
}

// write takes all of a file's sections, even after a failure.
func (f *Files) write(w *file, sections <-chan section) {
	try := func(step func() error) {
		if f.failed.Err() == nil {
			if err := guard.Run(step); err != nil {
				f.fail(err)
			}
		}
	}
	for s := range sections {
		try(func() error { return w.series.Set(s.key, s.data) })
		s.written()
	}
	try(func() (err error) { w.paths, err = w.series.Finish(); return err })
}

// Finish returns the paths of the files, once all are durable.
func (f *Files) Finish() (paths []string, _ error) {
	endLast(f.keys)
	endLast(f.columns)
	_ = f.writing.Wait() // Errors go to fail.
	for _, w := range slices.Concat(f.keys, f.columns) {
		paths = append(paths, w.paths...)
	}
	return paths, context.Cause(f.failed)
}

// Remove deletes the files that ingestion has not taken.
func (f *Files) Remove() (err error) {
	f.fail(errors.New("the files have been removed"))
	_, _ = f.Finish() // Their contents no longer matter.
	for _, w := range slices.Concat(f.keys, f.columns) {
		err = cmp.Or(err, w.series.Remove())
	}
	return err
}
