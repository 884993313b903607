package sql

import (
	"time"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
)

// A transaction is the state that lasts from BEGIN, or from a write with autocommit off, to the end.
type transaction struct {
	// start is zero if there is no transaction.
	start time.Time
	// writes is nil until the first write, since a reader must not make the directory.
	writes *partitionswap.Tx
	// given holds the traits that were chosen for this transaction alone, perhaps before it began.
	given traits
	// pinned is what it reads at REPEATABLE READ.
	pinned *partitionswap.Snapshot
	// statements counts those that wrote, and savepoints holds that count for each.
	statements int
	savepoints map[string]int
}

func (s *Session) inTransaction() bool {
	return !s.transaction.start.IsZero() || !s.settings.autocommit
}

// end returns the writes of the transaction, if any, which the caller must commit or roll back.
func (t *transaction) end() *partitionswap.Tx {
	writes := t.writes
	if t.pinned != nil {
		t.pinned.Close()
	}
	*t = transaction{}
	return writes
}

func (s *Session) commit() error {
	if writes := s.transaction.end(); writes != nil {
		return writes.Commit()
	}
	return nil
}

func (s *Session) rollback() {
	if writes := s.transaction.end(); writes != nil {
		writes.Rollback()
	}
}

// joinTransaction returns the transaction that a write belongs to, or nil if it stands alone.
func (s *Session) joinTransaction(store *partitionswap.Store) *partitionswap.Tx {
	t := &s.transaction
	if t.writes == nil && s.inTransaction() {
		if t.writes = store.BeginTx(); t.start.IsZero() {
			t.start = time.Now()
		}
	}
	return t.writes
}

// expireTransaction runs before each statement. It forgets a transaction that a
// deadlock has ended, and rolls back one that is too old.
func (x *execution) expireTransaction() error {
	t, limit := &x.transaction, x.settings.txTimeout
	if t.writes != nil && t.writes.Ended() {
		t.end()
	}
	if limit == 0 || t.start.IsZero() || time.Since(t.start) < limit || x.parsed.Control != nil && x.parsed.Control.Rollback {
		return nil
	}
	x.rollback()
	return loaderr.New(loaderr.Timeout, "Timeout: the transaction was open for longer than ob_trx_timeout, and has been rolled back")
}

// snapshot returns what the session sees now, with its own writes. The caller must close it.
func (s *Session) snapshot() *partitionswap.Snapshot {
	if pinned := s.transaction.pinned; pinned != nil {
		return pinned.Borrow()
	}
	if writes := s.transaction.writes; writes != nil {
		return writes.Snapshot()
	}
	return s.engine.reader().Store().Snapshot()
}

// lockTables keeps others from writing the tables. Their reads go on, as they do beside any writer.
func (x *execution) lockTables(locks []*syntax.TableLock) error {
	if err := x.commit(); err != nil {
		return err
	}
	x.releaseTables()
	names := map[bool][]partitionswap.Name{}
	for _, lock := range locks {
		name, _, err := x.findTable(lock.Table)
		if err != nil {
			return err
		}
		names[lock.Write] = append(names[lock.Write], name)
	}
	var err error
	x.tables, err = x.engine.reader().Store().Hold(x.ctx, names[false], names[true])
	return err
}

func (s *Session) unlockTables() error {
	if s.tables == nil {
		return nil
	}
	defer s.releaseTables()
	return s.commit()
}

func (s *Session) releaseTables() {
	if s.tables != nil {
		s.tables.Release()
		s.tables = nil
	}
}
