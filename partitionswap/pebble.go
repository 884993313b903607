package partitionswap

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/directload/directload/internal/disk"
	"github.com/directload/directload/loaderr"
)

var errReopened = loaderr.New(loaderr.WriteFailed, "The disk failed while this ran, and the store has recovered. Nothing was changed: try again")

func (o *Options) forPebble() *pebble.Options {
	options := &pebble.Options{
		CacheSize:          o.CacheSize,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		Logger:             pebbleLogger{o.Logger},
		MaxOpenFiles:       128,
		// A missing or damaged file must fail only what reads it: not the opening, not a
		// goroutine of Pebble's, and not writes that wait for its compaction or flush.
		DisableConsistencyCheck: true,
		DisableTableStats:       true,
		L0StopWritesThreshold:   math.MaxInt32,
	}
	options.Experimental.DisableIngestAsFlushable = func() bool { return true }
	options.EnsureDefaults()
	return options
}

func (o *Options) forSSTables() sstable.WriterOptions {
	options := o.forPebble()
	tables := options.MakeWriterOptions(len(options.Levels)-1, sstable.TableFormatPebblev4)
	// Row groups are compressed already, and each is a block of its own.
	tables.Compression = sstable.NoCompression
	// Most files then have one level of index.
	tables.IndexBlockSize = 64 << 10
	return tables
}

// openPebble opens the database and publishes its catalog. It needs the store
// to be out of use. On a disk that takes no writes, the store can still be read.
func (s *Store) openPebble() (err error) {
	defer recoverPebble(&err)
	fuse, options := disk.NewFuse(s.options.FS, s.seal), s.options.forPebble()
	options.FS, options.ErrorIfNotExists = fuse, s.seal.Made()
	// By default a damaged block is fatal. The read returns the error too.
	options.EventListener.DataCorruption = func(info pebble.DataCorruptionInfo) {
		s.options.Logger.Error("damaged file", "path", info.Path)
		fuse.ReadFailed(info.Details)
	}
	db, err := pebble.Open(s.dir.join(storeFolder), options)
	switch {
	case errors.Is(err, pebble.ErrDBDoesNotExist):
		return s.seal.Broken("the marker of its MANIFEST is missing")
	case pebble.IsCorruptionError(err), errors.Is(err, fs.ErrNotExist), errors.Is(err, pebble.ErrDBNotPristine):
		return damagedCatalog(err)
	case err != nil:
		return cmp.Or(fuse.Err(), disk.Numbered(err))
	}
	c, err := loadCatalog(db, &s.ids)
	if err == nil && !s.seal.Made() {
		err = fuse.Err()
	}
	if err != nil {
		_ = db.Close() // The first error is the one to report.
		return err
	}
	s.seal.SetMade()
	s.db, s.firstRun = db, s.ids.next
	s.fuse.Store(fuse)
	s.readers.publish(c, db)
	s.findGarbage(db, c)
	return nil
}

// use runs f unless the store is closed. Calls must not nest, and f must not write.
func (s *Store) use(f func(db *pebble.DB) error) (err error) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.db == nil {
		return s.down
	}
	defer recoverPebble(&err)
	if err = f(s.db); s.fuse.Load().Misled() {
		return errReopened
	}
	return err
}

// write is use for a change that no reader sees until a commit. Pebble is not
// told when the disk fails, so its own nil error proves nothing.
func (s *Store) write(f func(db *pebble.DB) error) error {
	if err := s.mend(); err != nil {
		return err
	}
	err := s.use(func(db *pebble.DB) error {
		err := f(db)
		return cmp.Or(s.failure(), disk.Numbered(err))
	})
	if err != nil {
		_ = s.mend() // This gives the space back. The next write reports what is still wrong.
	}
	return err
}

// failure returns why the disk takes no writes, if it does not.
func (s *Store) failure() error {
	err := s.fuse.Load().Err()
	if err == nil || errors.Is(err, loaderr.DiskFull) {
		return err
	}
	return loaderr.New(loaderr.WriteFailed, "Writing to %s failed: %w", loaderr.Quote(s.dir.path), err)
}

// mend recovers from a failure of the disk as from a crash, and reports whether the store takes writes.
func (s *Store) mend() error {
	if s.failure() == nil {
		return nil
	}
	s.commits.Lock()
	defer s.commits.Unlock()
	return s.mendLocked()
}

func (s *Store) mendLocked() error {
	failure := s.failure()
	if failure == nil {
		return nil
	}
	s.open.Lock()
	defer s.open.Unlock()
	if errors.Is(s.down, ErrClosed) {
		return s.down
	}
	s.options.Logger.Error("reopening the store", "error", failure)
	if s.db != nil {
		_, s.db = s.db.Close(), nil // It complains of the snapshots that readers still hold.
	}
	if s.down = s.openPebble(); s.down != nil {
		return s.down
	}
	return s.failure()
}

// A fatalError is a failure after which Pebble would end the program.
type fatalError string

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any)  { l.Debug(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	panic(fatalError(fmt.Sprintf(format, args...)))
}

func recoverPebble(err *error) {
	v := recover()
	if fatal, ok := v.(fatalError); ok {
		*err = fmt.Errorf("the store failed: %s", fatal)
	} else if cause, _ := v.(error); errors.Is(cause, pebble.ErrClosed) {
		*err = errReopened // A batch or snapshot is from before mend.
	} else if v != nil {
		panic(v)
	}
}
