package sql

import (
	"github.com/directload/directload"
	"github.com/directload/directload/table"
)

// Reader returns the database to read from: an empty one while the directory does not exist.
func (e *Engine) Reader() *directload.DB { return e.reader() }

// Exists reports whether the directory has been made.
func (e *Engine) Exists() bool { return e.stored.Load() != nil }

// Writer returns the database to write to, and makes the directory if need be.
func (e *Engine) Writer() (*directload.DB, error) { return e.writer() }

// Definition returns what SHOW CREATE TABLE would, for a table that need not exist.
func (s *Session) Definition(t *table.Table) string { return s.speller(t).createTable(t.FirstID()) }
