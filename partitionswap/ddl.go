package partitionswap

import (
	"context"
	"maps"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// CreateTable adds an empty table to a database, whose mode it takes.
func (s *Store) CreateTable(ctx context.Context, d Database, def table.Definition) (*table.Table, error) {
	return s.create(ctx, d, def, nil)
}

// locked runs f while it holds the targets, waiting until ctx ends for their writers.
func (s *Store) locked(ctx context.Context, targets []target, f func(tables []state) error) error {
	tx := s.BeginTx()
	defer tx.Rollback()
	entries, err := tx.lock(ctx, targets...)
	if err != nil {
		return err
	}
	tables := make([]state, len(entries))
	for i, e := range entries {
		tables[i] = state{e, tx}
	}
	return f(tables)
}

// DropTables removes tables and their rows, all or none. Open snapshots keep them.
func (s *Store) DropTables(ctx context.Context, names ...Name) error {
	return s.drop(ctx, names, func(*catalog) error { return nil })
}

func (s *Store) drop(ctx context.Context, names []Name, then func(*catalog) error) error {
	targets := make([]target, len(names))
	for i, name := range names {
		targets[i].name = name
	}
	return s.locked(ctx, targets, func([]state) error {
		return s.commit(func(c *catalog) error {
			for _, name := range names {
				delete(c.tables, name.folded())
			}
			for _, name := range names {
				if err := c.checkDropped(ctx, name); err != nil {
					return err
				}
			}
			return then(c)
		})
	})
}

// Truncate empties the named partitions of a table, or all of them, in one swap.
// With none named, AUTO_INCREMENT starts again at 1.
func (s *Store) Truncate(ctx context.Context, name Name, partitions ...string) error {
	h, err := s.Begin(ctx, name, partitions...)
	if err != nil {
		return err
	}
	defer h.Abort()
	if err := h.Clear(); err != nil {
		return err
	}
	if err = h.Swap(ctx); err == nil && len(partitions) == 0 {
		_ = s.SetNextID(ctx, name, 1) // The rows are gone, and a counter that stays high is safe.
	}
	return err
}

// CreateDatabase adds an empty database.
func (s *Store) CreateDatabase(d Database) error {
	if err := table.CheckName(d.Name); err != nil {
		return err
	}
	return s.commit(func(c *catalog) error {
		if _, exists := c.databases[d.folded()]; exists {
			return loaderr.New(loaderr.DatabaseExists, "Can't create database %s; database exists", loaderr.Quote(d.Name))
		}
		c.databases[d.folded()] = d
		return nil
	})
}

// DropDatabase removes a database and its tables.
func (s *Store) DropDatabase(ctx context.Context, d Database) error {
	tablesOf := func(c *catalog) (names []Name) {
		for name := range c.tables {
			if name.Database == d.folded() {
				names = append(names, name)
			}
		}
		return names
	}
	return s.drop(ctx, tablesOf(s.readers.catalog()), func(c *catalog) error {
		if len(tablesOf(c)) > 0 {
			return loaderr.New(loaderr.Deadlock, "A table was created in %s while it was being dropped; try again", loaderr.Quote(d.Name))
		}
		_, err := c.database(d)
		delete(c.databases, d.folded())
		c.dropSequences(func(s *Sequence) bool { return s.Database.folded() == d.folded() })
		return err
	})
}

// Setting returns a value that SetSetting stored, or "".
func (s *Store) Setting(name string) string { return s.readers.catalog().settings[name] }

// SetSetting stores a value that lasts across restarts.
func (s *Store) SetSetting(name, value string) error {
	return s.commit(func(c *catalog) error {
		settings := map[string]string{}
		maps.Copy(settings, c.settings)
		settings[name], c.settings = value, settings
		return nil
	})
}
