package partitionswap

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/table"
)

var errSnapshotClosed = errors.New("the snapshot is closed: read before closing it, or take another")

// A Snapshot is all tables as they were at one moment. It is safe for
// concurrent use. Until it is closed, the rows that it sees stay on disk.
type Snapshot struct {
	store   *Store
	ticket  uint64
	version *version
	closed  atomic.Bool
	// own holds the leaves that a transaction has written, and ownRows its rows that are not yet in Pebble.
	own     map[Name]map[int]leaf
	ownRows *pebble.Batch
}

// Snapshot returns the store as it is now. The caller must Close it.
func (s *Store) Snapshot() *Snapshot {
	snapshot := &Snapshot{store: s}
	if s.use(func(*pebble.DB) error { return nil }) != nil {
		_ = s.mend() // Each use of the snapshot says what is wrong.
	}
	s.unlessClosed(func() { snapshot.ticket, snapshot.version = s.readers.enter() })
	return snapshot
}

// Snapshot returns the store as it is now, with the transaction's own writes.
// It is good until the transaction next writes or ends.
func (tx *Tx) Snapshot() *Snapshot {
	s := tx.store.Snapshot()
	for name, changed := range tx.changed {
		if !tx.ended {
			s.overlay(name, changed, tx)
		}
	}
	return s
}

func (s *Snapshot) overlay(name Name, changed map[int]leaf, tx *Tx) {
	if s.own == nil {
		s.own = map[Name]map[int]leaf{}
	}
	if name = name.folded(); s.own[name] == nil {
		s.own[name] = map[int]leaf{}
	}
	maps.Copy(s.own[name], changed)
	s.ownRows = tx.rows
}

// Close releases the snapshot. Closing it again does nothing.
func (s *Snapshot) Close() {
	if !s.closed.Swap(true) {
		s.store.unlessClosed(func() { // A closed store has released it already.
			s.store.readers.leave(s.ticket)
			s.store.sweeper.nudge()
		})
	}
}

func (s *Snapshot) catalog() (c *catalog, err error) {
	err = s.use(func(*pebble.DB) error {
		c = s.version.catalog
		return nil
	})
	return c, err
}

func (s *Snapshot) use(f func(db *pebble.DB) error) error {
	return s.store.use(func(db *pebble.DB) error {
		if s.closed.Load() {
			return errSnapshotClosed
		}
		return f(db)
	})
}

func (s *Snapshot) entry(name Name) (*entry, error) {
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	e, err := c.entry(name)
	if own := s.own[name.folded()]; err == nil && own != nil {
		return e.withLeaves(own), nil
	} else if err == nil && e.draft {
		return nil, unknownTable(name)
	}
	return e, err
}

// leafReader returns a reader of one leaf of a table.
func (s *Snapshot) leafReader(e *entry, i int) *leafReader {
	r := &leafReader{entry: e, index: i, runs: e.leaves[i].Runs, use: s.use, logged: s.version.rows, workers: s.store.options.Workers}
	if _, own := s.own[e.name().folded()][i]; own {
		r.readOwn(s.ownRows)
	}
	return r
}

// TableInfo describes a table and what it holds.
type TableInfo struct {
	// ID is never given to another table.
	ID       uint64
	Database Database
	Table    *table.Table
	// Leaves matches Table.Leaves.
	Leaves []LeafInfo
}

// LeafInfo describes what a last-level partition holds.
type LeafInfo struct {
	Rows int64
	// Bytes is the stored size of all its runs.
	Bytes int64
	// Runs is the number of sorted runs that a read merges.
	Runs int
}

func (e *entry) info() TableInfo {
	info := TableInfo{e.id, e.database, e.table, make([]LeafInfo, len(e.leaves))}
	for i, l := range e.leaves {
		info.Leaves[i] = LeafInfo{Rows: l.Rows, Runs: len(l.Runs)}
		for _, r := range l.Runs {
			info.Leaves[i].Bytes += r.Bytes
		}
	}
	return info
}

// Table returns a table's definition.
func (s *Snapshot) Table(name Name) (*table.Table, error) {
	e, err := s.entry(name)
	if err != nil {
		return nil, err
	}
	return e.table, nil
}

// Info describes a table.
func (s *Snapshot) Info(name Name) (TableInfo, error) {
	e, err := s.entry(name)
	if err != nil {
		return TableInfo{}, err
	}
	return e.info(), nil
}

// Tables describes the tables of a database, in order of name.
func (s *Snapshot) Tables(d Database) (tables []TableInfo, _ error) {
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	if _, err := c.database(d); err != nil {
		return nil, err
	}
	for name, e := range c.tables {
		if name.Database == d.folded() && (!e.draft || s.own[name] != nil) {
			tables = append(tables, e.withLeaves(s.own[name]).info())
		}
	}
	slices.SortFunc(tables, func(a, b TableInfo) int { return cmp.Compare(a.Table.Name(), b.Table.Name()) })
	return tables, nil
}

// Database returns a database under the name that it was created with.
func (s *Snapshot) Database(d Database) (Database, error) {
	c, err := s.catalog()
	if err != nil {
		return d, err
	}
	return c.database(d)
}

// Databases lists the databases of a mode, in order of name.
func (s *Snapshot) Databases(mode table.Mode) ([]Database, error) {
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	all := slices.SortedFunc(maps.Values(c.databases), func(a, b Database) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(all, func(d Database) bool { return d.Mode != mode }), nil
}
