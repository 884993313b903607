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
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/disk"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/spill"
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
	// Workers is how many partitions are folded at once, and how many cores a scan may use; by default, GOMAXPROCS.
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
	open sync.RWMutex
	db   *pebble.DB
	// down says why db is nil.
	down error
	// firstRun is the lowest run id that this opening of db has handed out.
	firstRun uint64
	fuse     atomic.Pointer[disk.Fuse]
	seal     *disk.Seal

	closing chan struct{}
	once    sync.Once

	// commits orders changes to the catalog, and is taken before open. Readers never wait for it.
	commits  sync.Mutex
	ids      idReserve
	counters counterTable
	locks    lockTable
	readers  readerTable
	sweeper  sweeper
	area     *spill.Area
}

// Open opens a directory, making it if need be, and removes what unfinished
// loads left in it. One process at a time can hold it.
func Open(dir string, options Options) (*Store, error) { return open(dir, options, formatMarker) }

func open(dir string, options Options, marker string) (_ *Store, err error) {
	s := &Store{options: options, closing: make(chan struct{})}
	o := &s.options
	if o.FS == nil {
		o.FS = vfs.Default
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.MaxTxSize, o.Workers = cmp.Or(o.MaxTxSize, 64<<20), cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	s.dir = directory{fs: disk.Sparing(o.FS), path: dir}
	s.area = spill.NewArea(64<<20, s.dir.fs, s.TempDir())
	s.tables, s.sweeper.wake = o.forSSTables(), make(chan struct{}, 1)
	if s.lock, err = s.dir.claim(marker); err != nil {
		return nil, disk.Numbered(err)
	}
	defer func() {
		if err != nil {
			_ = s.Close() // The first error is the one to report.
		}
	}()
	if s.seal, err = disk.OpenSeal(o.FS, s.dir.join(sealFile), s.dir.join(storeFolder)); err == nil {
		err = s.openPebble()
	}
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", loaderr.Quote(dir), err)
	}
	s.sweep()
	s.sweeper.running.Go(s.keepSweeping)
	if s.readers.catalog().clone().expire(time.Now()) {
		_ = s.commit(func(*catalog) error { return nil }) // The next commit tries again.
	}
	return s, nil
}

// UseWorkArea replaces the 64 MiB in which indexes and constraints are sorted. Call it before any other use.
func (s *Store) UseWorkArea(area *spill.Area) { s.area = area }

// unlessClosed is use for what does not need Pebble.
func (s *Store) unlessClosed(f func()) {
	s.open.RLock()
	defer s.open.RUnlock()
	if !errors.Is(s.down, ErrClosed) {
		f()
	}
}

// Close releases the directory. Open snapshots, transactions and hidden tables
// fail from then on, and what they had not published is dropped.
func (s *Store) Close() (err error) {
	s.once.Do(func() {
		s.closeCounters()
		close(s.closing)
		s.sweeper.running.Wait()
		s.open.Lock()
		defer s.open.Unlock()
		if s.down = ErrClosed; s.db != nil {
			s.readers.closeAll()
			_ = s.sweepIn(s.db) // The next Open finds what is left.
			// What was committed is synced already, so a failing disk loses nothing now.
			if err, s.db = s.db.Close(), nil; s.failure() != nil {
				err = nil
			}
		}
		if s.seal != nil {
			s.seal.Close()
		}
		err = cmp.Or(err, s.lock.Close())
	})
	return err
}

// TempDir returns a folder inside the directory that is emptied at each Open.
func (s *Store) TempDir() string { return s.dir.join(tempFolder) }
