// Package partitionswap is the store: a catalog of tables over one Pebble
// database, hidden tables that loads write to, and the swap that publishes them.
//
// Each leaf partition is a list of runs, oldest first, and a read merges them,
// the newest winning. A load writes new runs, which no reader sees until one
// synced write adds them to the catalog. A reader holds a [Snapshot], which
// sees all of a load or none of it, and never waits for one.
//
// Most programs reach the store through package directload.
package partitionswap

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/loaderr"
)

// ErrClosed is the error of any use of a store after Close.
var ErrClosed = errors.New("the database is closed: open it again, or close it later")

// Options tune a Store. The zero value gives the defaults.
type Options struct {
	// FS is the file system; by default the real one.
	FS vfs.FS
	// CacheSize is the bytes of stored blocks to keep in memory; by default 8 MiB.
	CacheSize int64
	// MaxTxSize is the most bytes of rows that a transaction holds in memory; by default 64 MiB.
	MaxTxSize int64
	// Workers is how many partitions are folded at once; by default, GOMAXPROCS.
	Workers int
	// Logger receives Pebble's messages and failures in the background; by default nothing does.
	Logger *slog.Logger
}

// A Store is an open data directory. It is safe for concurrent use.
type Store struct {
	options Options
	dir     directory
	lock    io.Closer
	tables  sstable.WriterOptions

	// open is held for reading around each use of db, which panics once closed.
	open    sync.RWMutex
	db      *pebble.DB
	closing chan struct{}
	once    sync.Once

	// commits orders changes to the catalog. Readers never take it.
	commits sync.Mutex
	ids     idReserve
	locks   lockTable
	readers readerTable
	sweeper sweeper
}

// Open opens a directory, making it if need be, and removes what unfinished
// loads left in it. One process at a time can hold it.
func Open(dir string, options Options) (_ *Store, err error) {
	s := &Store{options: options, closing: make(chan struct{})}
	o := &s.options
	if o.FS == nil {
		o.FS = vfs.Default
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.MaxTxSize, o.Workers = cmp.Or(o.MaxTxSize, 64<<20), cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	s.dir = directory{fs: o.FS, path: dir}
	if s.lock, err = s.dir.claim(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close() // The first error is the one to report.
		}
	}()
	if err := s.openPebble(); err != nil {
		return nil, fmt.Errorf("opening %s: %w", loaderr.Quote(dir), err)
	}
	err = s.use(func(db *pebble.DB) error {
		c, err := loadCatalog(db, &s.ids)
		if err != nil {
			return err
		}
		s.readers.publish(c, db)
		return s.startSweeper(db, c)
	})
	if err == nil && s.readers.catalog().clone().expire(time.Now()) {
		err = s.commit(func(*catalog) error { return nil })
	}
	return s, err
}

func (s *Store) openPebble() (err error) {
	defer recoverFatal(&err)
	log := s.options.Logger
	options := &pebble.Options{
		FS:                 s.options.FS,
		CacheSize:          s.options.CacheSize,
		FormatMajorVersion: pebble.FormatTableFormatV6,
		Logger:             pebbleLogger{log},
		MaxOpenFiles:       128,
		EventListener: &pebble.EventListener{
			// Without this, reading a damaged block is fatal. The read returns the error too.
			DataCorruption: func(info pebble.DataCorruptionInfo) { log.Error("damaged file", "path", info.Path) },
		},
	}
	options.EnsureDefaults()
	if s.db, err = pebble.Open(s.dir.join(storeFolder), options); err != nil {
		return err
	}
	// Row groups are compressed already, and each is a block of its own.
	s.tables = options.MakeWriterOptions(len(options.Levels)-1, sstable.TableFormatPebblev4)
	s.tables.Compression = sstable.NoCompression
	return nil
}

// use runs f unless the store is closed. Calls must not nest.
func (s *Store) use(f func(db *pebble.DB) error) (err error) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.db == nil {
		return ErrClosed
	}
	defer recoverFatal(&err)
	return f(s.db)
}

// Close releases the directory. Open snapshots, transactions and hidden tables
// fail from then on, and what they had not published is dropped.
func (s *Store) Close() (err error) {
	s.once.Do(func() {
		close(s.closing)
		s.sweeper.running.Wait()
		s.open.Lock()
		defer s.open.Unlock()
		if s.db != nil {
			s.readers.closeAll()
			s.sweep(s.db)
			err, s.db = s.db.Close(), nil
		}
		err = cmp.Or(err, s.lock.Close())
	})
	return err
}

// TempDir returns a folder inside the directory that is emptied at each Open.
func (s *Store) TempDir() string { return s.dir.join(tempFolder) }

// A fatalError is a failure after which Pebble would end the program.
type fatalError string

type pebbleLogger struct{ *slog.Logger }

func (l pebbleLogger) Infof(format string, args ...any)  { l.Debug(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Errorf(format string, args ...any) { l.Error(fmt.Sprintf(format, args...)) }
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.Errorf(format, args...)
	panic(fatalError(fmt.Sprintf(format, args...)))
}

func recoverFatal(err *error) {
	switch v := recover().(type) {
	case nil:
	case fatalError:
		*err = fmt.Errorf("the store failed, and the outcome is unknown until it is opened again: %s", v)
	default:
		panic(v)
	}
}
