package directload

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/disk"
	"github.com/directload/directload/internal/osmem"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
)

// Options tune a DB. The zero value, or nil, gives the defaults.
type Options struct {
	// MemoryLimit is the bytes that the work area, the cache and the edges are
	// sized from: by default the cgroup's limit, or else the machine's memory.
	MemoryLimit int64
	// CacheSize is the bytes of stored blocks to keep in memory: by default a
	// sixteenth of MemoryLimit, and at most 256 MiB.
	CacheSize int64
	// Workers is the most that a stage runs at once: by default GOMAXPROCS, or
	// fewer where MemoryLimit is tight.
	Workers int
	// TempDir is where sorts spill, in a folder of their own: by default inside the data directory.
	TempDir string
	// Logger receives a line for each load, and failures in the background. By default nothing is logged.
	Logger *slog.Logger
	// FS is the file system of the data directory and of TempDir; by default the real one.
	FS vfs.FS
	// Allocator makes the Arrow arrays of loads; by default they are pooled.
	Allocator memory.Allocator
}

// MinMemoryLimit is the lowest MemoryLimit that a load can keep to.
const MinMemoryLimit = 64 << 20

const (
	workAreaSetting   = "ob_sql_work_area_percentage"
	defaultPercentage = 5
	smallestWorkArea  = 4 << 20
	// memoryPerWorker covers a worker's batches on every edge, and the collector's headroom over them.
	memoryPerWorker = 48 << 20
)

// A DB is an open data directory, and one database in it. It is safe for concurrent use.
type DB struct {
	*engine
	database partitionswap.Database
}

// An engine is what all views of a directory share.
type engine struct {
	options Options
	store   *partitionswap.Store
	area    *spill.Area
	tempDir string
	jobs    jobList
	closing sync.Once
}

// Open opens a data directory, making it if need be, and removes what
// unfinished loads left in it. One process at a time can hold a directory.
func Open(dir string, options *Options) (*DB, error) {
	e := &engine{}
	if options != nil {
		e.options = *options
	}
	o := &e.options
	if err := o.fillIn(); err != nil {
		return nil, err
	}
	var err error
	e.store, err = partitionswap.Open(dir, partitionswap.Options{FS: o.FS, CacheSize: o.CacheSize, MaxTxSize: min(o.MemoryLimit/8, 1<<30), Workers: o.Workers, Logger: o.Logger})
	if err != nil {
		return nil, err
	}
	if e.tempDir = e.store.TempDir(); o.TempDir != "" {
		// The name is the directory's own, so that the next Open finds what a crash left.
		absolute, absErr := filepath.Abs(dir)
		e.tempDir = o.FS.PathJoin(o.TempDir, fmt.Sprintf("directload-%.8x", sha256.Sum256([]byte(absolute))))
		if err := cmp.Or(absErr, o.FS.RemoveAll(e.tempDir), o.FS.MkdirAll(e.tempDir, 0o700)); err != nil {
			_ = e.store.Close() // The first error is the one to report.
			return nil, fmt.Errorf("making the temporary folder: %w", err)
		}
	}
	db := &DB{engine: e}
	e.area = spill.NewArea(db.workAreaSize(), disk.Sparing(o.FS), e.tempDir)
	e.store.UseWorkArea(e.area)
	return db, nil
}

func (o *Options) fillIn() error {
	if o.MemoryLimit == 0 {
		o.MemoryLimit = max(osmem.Limit(), MinMemoryLimit)
	} else if o.MemoryLimit < MinMemoryLimit {
		return loaderr.New(loaderr.BadArgument, "The memory limit must be at least %d MiB; %d bytes is too little", MinMemoryLimit>>20, o.MemoryLimit)
	}
	if o.CacheSize <= 0 {
		o.CacheSize = min(o.MemoryLimit/16, 256<<20)
	}
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	o.Workers = max(min(o.Workers, int(o.MemoryLimit/memoryPerWorker)), 1)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.FS == nil {
		o.FS = vfs.Default
	}
	return nil
}

// Close aborts the loads that are running, waits for them, and releases the
// directory, for all its views. Any later use fails with ErrClosed.
func (db *DB) Close() (err error) {
	db.closing.Do(func() {
		db.jobs.close()
		if db.options.TempDir != "" {
			err = db.options.FS.RemoveAll(db.tempDir)
		}
		err = cmp.Or(db.store.Close(), err)
	})
	return err
}

// ErrClosed is the error of any use of a DB after Close.
var ErrClosed = partitionswap.ErrClosed

// In returns a view of the same directory whose tables are those of another
// database. Open gives MySQL mode's test, which is also SQL's default.
func (db *DB) In(database partitionswap.Database) *DB { return &DB{db.engine, database} }

// Options returns the options, with the defaults filled in.
func (db *DB) Options() Options { return db.options }

// Store returns the store beneath, for transactions, databases and changes to partitions, columns and names.
func (db *DB) Store() *partitionswap.Store { return db.store }

// CreateTable adds an empty table. If there is one of that name, the error is loaderr.TableExists.
func (db *DB) CreateTable(def table.Definition) error {
	_, err := db.store.CreateTable(context.Background(), db.database, def)
	return err
}

// Alter adds and drops columns, indexes and constraints, as change does to the definition. It may
// call change twice. It builds new indexes and checks the rows, while readers go on with the old table.
func (db *DB) Alter(ctx context.Context, name string, change func(*table.Definition) error) error {
	return db.store.Alter(ctx, db.database.Table(name), change)
}

// DropTable removes a table, waiting until ctx ends for its writers. Open snapshots keep it.
func (db *DB) DropTable(ctx context.Context, name string) error {
	return db.store.DropTables(ctx, db.database.Table(name))
}

// Fold merges the runs of each named partition, or of all, into one. Loads fold
// by themselves as often as is needed to keep reads bounded.
func (db *DB) Fold(ctx context.Context, name string, partitions ...string) error {
	return db.store.Fold(ctx, db.database.Table(name), partitions...)
}

// Revert undoes the latest load of a table, or of the named partitions, that
// had KeepPrevious set, and frees its label. It refuses if they have been written since.
func (db *DB) Revert(ctx context.Context, name string, partitions ...string) (partitionswap.Reverted, error) {
	return db.store.Revert(ctx, db.database.Table(name), partitions...)
}

// Table returns a table's definition.
func (db *DB) Table(name string) (*table.Table, error) {
	s := db.store.Snapshot()
	defer s.Close()
	return s.Table(db.database.Table(name))
}

// Begin starts a load that the caller composes: it locks the named partitions,
// or all, and returns their hidden table. The caller must Swap or Abort it.
func (db *DB) Begin(ctx context.Context, name string, partitions ...string) (*partitionswap.Hidden, error) {
	return db.store.Begin(ctx, db.database.Table(name), partitions...)
}

// PipelineOptions returns the options that Load runs its pipelines with, for one that the caller composes.
func (db *DB) PipelineOptions() *pipeline.Options {
	o := &db.options
	return &pipeline.Options{Workers: o.Workers, EdgeBytes: min(o.MemoryLimit/128, int64(o.Workers)*4<<20), Allocator: o.Allocator}
}

// WorkArea returns the memory that all sorts of the directory share.
func (db *DB) WorkArea() *spill.Area { return db.area }

// WorkAreaPercentage returns ob_sql_work_area_percentage: the work area's share of the memory limit.
func (db *DB) WorkAreaPercentage() int {
	if percentage, err := strconv.Atoi(db.store.Setting(workAreaSetting)); err == nil {
		return percentage
	}
	return defaultPercentage
}

// SetWorkAreaPercentage changes the work area, now and for every later Open.
// Whatever the percentage, it has at least 4 MiB and leaves room for the rest of a load.
func (db *DB) SetWorkAreaPercentage(percentage int) error {
	if percentage < 0 || percentage > 100 {
		return loaderr.New(loaderr.BadArgument, "%s must be from 0 to 100, not %d", workAreaSetting, percentage)
	}
	if err := db.store.SetSetting(workAreaSetting, strconv.Itoa(percentage)); err != nil {
		return err
	}
	db.area.Resize(db.workAreaSize())
	return nil
}

func (db *DB) workAreaSize() int64 {
	o := &db.options
	room := o.MemoryLimit - o.MemoryLimit/16 - o.CacheSize - int64(o.Workers)*memoryPerWorker
	return max(min(o.MemoryLimit/100*int64(db.WorkAreaPercentage()), room), smallestWorkArea)
}
