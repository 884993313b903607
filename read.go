package directload

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/structs"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table/value"
)

// A Query chooses partitions, columns and a range of keys. The zero value is the whole table.
//
//	directload.Query{Partitions: []string{"p1"}, Columns: []string{"id", "item"}}
//	directload.Query{From: directload.Key(100), Below: directload.Key(200)}
type Query = partitionswap.Query

// Key returns a key, or the start of one, whose parts have one Go type. For
// mixed types write []value.Datum{value.Of(7), value.Of("north")}.
func Key[T value.Literal](parts ...T) (key []value.Datum) {
	for _, part := range parts {
		key = append(key, value.Of(part))
	}
	return key
}

// A Snapshot is the tables as they were at one moment: it sees all of a load or
// none of it, and never waits for one. It is safe for concurrent use.
type Snapshot struct {
	tables   *partitionswap.Snapshot
	database partitionswap.Database
}

// Snapshot returns the tables as they are now, for several reads that must agree. The caller must Close it.
func (db *DB) Snapshot() *Snapshot { return &Snapshot{db.store.Snapshot(), db.database} }

// Close lets go of the rows that only the snapshot still sees.
func (s *Snapshot) Close() { s.tables.Close() }

// Scan yields rows as Arrow batches, partition by partition and in key order
// within each. A batch is released when the loop goes on; Retain it to keep it.
// An error is the last thing yielded.
func (s *Snapshot) Scan(ctx context.Context, table string, q Query) iter.Seq2[arrow.RecordBatch, error] {
	return s.tables.Scan(ctx, s.database.Table(table), q)
}

// Get returns the row with a primary key as a batch of one, which the caller
// releases, or nil if there is none. With no columns named, it has them all.
func (s *Snapshot) Get(ctx context.Context, table string, key []value.Datum, columns ...string) (arrow.RecordBatch, error) {
	return s.tables.Get(ctx, s.database.Table(table), key, columns...)
}

// Count returns the number of rows in the named partitions, or in all, without reading them.
func (s *Snapshot) Count(table string, partitions ...string) (rows int64, _ error) {
	info, err := s.tables.Info(s.database.Table(table))
	if err != nil {
		return 0, err
	}
	leaves, err := info.Table.LeavesOf(partitions...)
	for _, leaf := range leaves {
		rows += info.Leaves[leaf].Rows
	}
	return rows, err
}

// Scan is Snapshot.Scan on a snapshot that lasts as long as the loop.
func (db *DB) Scan(ctx context.Context, table string, q Query) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		s, done := db.view()
		defer done()
		s.Scan(ctx, table, q)(yield)
	}
}

// Get is Snapshot.Get on the tables as they are now.
func (db *DB) Get(ctx context.Context, table string, key []value.Datum, columns ...string) (arrow.RecordBatch, error) {
	s, done := db.view()
	defer done()
	return s.Get(ctx, table, key, columns...)
}

// Count is Snapshot.Count on the tables as they are now.
func (db *DB) Count(table string, partitions ...string) (int64, error) {
	s, done := db.view()
	defer done()
	return s.Count(table, partitions...)
}

// A Reader is a *DB or a *Snapshot.
type Reader interface {
	view() (s *Snapshot, done func())
}

func (db *DB) view() (*Snapshot, func()) {
	s := db.Snapshot()
	return s, s.Close
}

func (s *Snapshot) view() (*Snapshot, func()) { return s, func() {} }

func structReader[T any](s *Snapshot, table string) (*structs.Reader[T], error) {
	t, err := s.tables.Table(s.database.Table(table))
	if err != nil {
		return nil, err
	}
	return structs.NewReader[T](t)
}

// Rows is Scan for structs. It reads just the columns that T has fields for, as
// sources.Structs matches them, whatever q.Columns says. A value that its field
// cannot hold, such as a NULL where the field is no pointer, is an error.
func Rows[T any](ctx context.Context, from Reader, table string, q Query) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		s, done := from.view()
		defer done()
		var none T
		reader, err := structReader[T](s, table)
		if err != nil {
			yield(none, err)
			return
		}
		q.Columns = reader.Columns()
		for batch, err := range s.Scan(ctx, table, q) {
			var rows []T
			if err == nil {
				rows, err = reader.Read(batch)
			}
			if err != nil {
				yield(none, err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// Row is Get for a struct, as Rows fills it.
func Row[T any](ctx context.Context, from Reader, table string, key []value.Datum) (row T, found bool, _ error) {
	s, done := from.view()
	defer done()
	reader, err := structReader[T](s, table)
	if err != nil {
		return row, false, err
	}
	batch, err := s.Get(ctx, table, key, reader.Columns()...)
	if batch == nil {
		return row, false, err
	}
	defer batch.Release()
	rows, err := reader.Read(batch)
	if err != nil {
		return row, false, err
	}
	return rows[0], true, nil
}
