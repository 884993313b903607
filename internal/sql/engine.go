package sql

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"golang.org/x/sync/semaphore"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/directload/directload"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
)

// LogFile is the name of the log in the data directory.
const LogFile = "directload.log"

// Config describes an Engine.
type Config struct {
	// Dir is the data directory. If it does not exist, the first write makes it.
	Dir string
	// Options go to directload.Open, with a Logger that writes to LogFile.
	Options directload.Options
	// ChunkSize is that of sources.ReadOptions, for LOAD DATA.
	ChunkSize int
	// Busy, if set, is told that another process holds the directory, and reports whether to try again.
	Busy func(error) bool
	// Resized, if set, is called when the database opens and when its work area changes.
	Resized func(*directload.DB)
}

// An Engine is the data directory that sessions share. It is safe for concurrent use.
type Engine struct {
	config      Config
	opened      time.Time
	log         *slog.Logger
	sessions    atomic.Int64
	connections connectionList
	// running counts statements, and turns is set with stored.
	running atomic.Int64
	turns   *semaphore.Weighted

	opening sync.Mutex
	// Until there is a directory, stored is nil and readers get empty, which is held in memory.
	stored atomic.Pointer[directload.DB]
	empty  *directload.DB
	file   lumberjack.Logger
}

// Open opens the directory if it exists.
func Open(config Config) (_ *Engine, err error) {
	e := &Engine{config: config, opened: time.Now(), file: lumberjack.Logger{Filename: filepath.Join(config.Dir, LogFile), MaxSize: 16, MaxBackups: 3}}
	e.log = slog.New(tracedHandler{slog.NewTextHandler(logWriter{e}, nil)})
	e.config.Options.Logger = e.log
	if _, err := cmp.Or(config.Options.FS, vfs.Default).Stat(config.Dir); !errors.Is(err, fs.ErrNotExist) || config.Dir == "" {
		_, err := e.writer()
		return e, err
	}
	inMemory := config.Options
	inMemory.FS, inMemory.TempDir = vfs.NewMem(), ""
	e.empty, err = directload.Open("empty", &inMemory)
	return e, err
}

// A logWriter drops what is logged before the engine holds its directory.
type logWriter struct{ engine *Engine }

func (w logWriter) Write(line []byte) (int, error) {
	if w.engine.stored.Load() == nil {
		return len(line), nil
	}
	return w.engine.file.Write(line)
}

// Close releases the directory. Close the sessions first.
func (e *Engine) Close() (err error) {
	for _, db := range []*directload.DB{e.stored.Load(), e.empty} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return errors.Join(err, e.file.Close())
}

func (e *Engine) reader() *directload.DB { return cmp.Or(e.stored.Load(), e.empty) }

// writer makes the directory if need be.
func (e *Engine) writer() (*directload.DB, error) {
	e.opening.Lock()
	defer e.opening.Unlock()
	if e.stored.Load() == nil {
		db, err := directload.Open(e.config.Dir, &e.config.Options)
		for errors.Is(err, partitionswap.ErrBusy) && e.config.Busy != nil && e.config.Busy(err) {
			db, err = directload.Open(e.config.Dir, &e.config.Options)
		}
		if err != nil {
			return nil, err
		}
		e.turns = loadTurns(db)
		e.stored.Store(db)
		e.resized(db)
	}
	return e.stored.Load(), nil
}

func (e *Engine) resized(db *directload.DB) {
	if e.config.Resized != nil {
		e.config.Resized(db)
	}
}

// NewSession returns the session of a connection that is not listed.
func (e *Engine) NewSession(mode table.Mode) (*Session, error) {
	return e.newConnection().NewSession(mode)
}

// NewSession returns a session in the mode's first database, with the global
// values of the variables. A connection has one session at a time.
func (c *Connection) NewSession(mode table.Mode) (*Session, error) {
	e := c.engine
	s := &Session{engine: e, connection: c, id: c.id, mode: mode, variables: map[string]string{}, userVariables: map[string]*expr.Node{}}
	for name, v := range variables {
		if v.reach == anywhere {
			s.variables[name] = e.global(name)
		}
	}
	var err error
	if s.settings, err = compileSettings(s.variables, s.oracle()); err != nil {
		return nil, err
	}
	snapshot := s.snapshot()
	defer snapshot.Close()
	if first, err := snapshot.Database(partitionswap.Database{Mode: mode}); err == nil {
		s.database = first.Name
	}
	c.enter(mode, s.database)
	return s, nil
}

// The store keeps a global variable under settingPrefix and its name. The value
// starts with valueMark, which tells an empty one from none.
const settingPrefix, valueMark = "sql.variable.", "="

func (e *Engine) global(name string) string {
	if name == varWorkArea {
		return strconv.Itoa(e.reader().WorkAreaPercentage())
	}
	if text, stored := strings.CutPrefix(e.reader().Store().Setting(settingPrefix+name), valueMark); stored {
		return text
	}
	return variables[name].initial
}

// setGlobal stores a value that has been checked.
func (e *Engine) setGlobal(name, text string) error {
	db, err := e.writer()
	if err != nil {
		return err
	}
	if name != varWorkArea {
		return db.Store().SetSetting(settingPrefix+name, valueMark+text)
	}
	defer e.resized(db)
	percentage, _ := strconv.Atoi(text)
	return db.SetWorkAreaPercentage(percentage)
}

// WorthRetrying reports whether a statement that failed so might succeed if it is run again, unchanged.
func WorthRetrying(err error) bool {
	code := loaderr.CodeOf(err)
	var network interface{ Temporary() bool }
	return code == loaderr.Deadlock || code == loaderr.ShuttingDown || code == loaderr.Timeout || errors.Is(err, partitionswap.ErrBusy) || errors.As(err, &network) && network.Temporary()
}
