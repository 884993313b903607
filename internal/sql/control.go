package sql

import (
	"cmp"
	"strings"
	"time"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
)

func (x *execution) dispatchControl(c *syntax.Control) (kind string, run func() error) {
	switch {
	case c.Kill != nil:
		return "KILL", with(x.kill, c.Kill)
	case c.Begin != nil:
		return "BEGIN", with(x.begin, c.Begin)
	case c.Traits != nil:
		return "SET", with(x.setTraits, c.Traits)
	case c.Commit:
		return "COMMIT", x.commit
	case c.BackTo != nil:
		return "ROLLBACK", with(x.rollBackTo, *c.BackTo)
	case c.Rollback:
		return "ROLLBACK", func() error { x.rollback(); return nil }
	case c.Save != nil:
		return "SAVEPOINT", with(x.save, *c.Save)
	case c.Release != nil:
		return "RELEASE SAVEPOINT", with(x.release, *c.Release)
	case c.Lock != nil:
		return "LOCK TABLES", with(x.lockTables, c.Lock)
	}
	return "UNLOCK TABLES", x.unlockTables
}

const readCommitted, repeatableRead = "READ-COMMITTED", "REPEATABLE-READ"

// traits are the values of transaction_isolation and transaction_read_only. Each is empty if it was not given.
type traits struct{ isolation, readOnly string }

func readOnlyOf(access syntax.Name) string {
	return map[string]string{"ONLY": on, "WRITE": off}[strings.ToUpper(string(access))]
}

func (x *execution) begin(statement *syntax.Begin) error {
	var given traits
	if x.transaction.start.IsZero() {
		given = x.transaction.given
	}
	if err := x.commit(); err != nil {
		return err
	}
	x.releaseTables()
	given.readOnly = cmp.Or(readOnlyOf(statement.Access), given.readOnly)
	if x.transaction.start, x.transaction.given = time.Now(), given; statement.Snapshot {
		x.pinSnapshot()
	}
	return nil
}

func (x *execution) setTraits(statement *syntax.SetTraits) (err error) {
	given := traits{strings.Join(statement.Isolation, "-"), readOnlyOf(statement.Access)}
	if statement.Scope != "" {
		var assignments []*syntax.Setting
		for name, text := range map[syntax.Name]string{varIsolation: given.isolation, varReadOnly: given.readOnly} {
			if text != "" {
				assignments = append(assignments, &syntax.Setting{System: name, Word: syntax.Name(text), Global: strings.EqualFold(string(statement.Scope), "GLOBAL")})
			}
		}
		return x.assign(assignments, false)
	}
	if !x.transaction.start.IsZero() {
		return loaderr.New(loaderr.TxInProgress, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	if given.isolation != "" {
		if given.isolation, err = normalized(varIsolation, given.isolation); err != nil {
			return err
		}
	}
	next := &x.transaction.given
	next.isolation, next.readOnly = cmp.Or(given.isolation, next.isolation), cmp.Or(given.readOnly, next.readOnly)
	return nil
}

func (s *Session) repeatsReads() bool {
	t := &s.transaction
	return t.pinned != nil || t.writes == nil && s.inTransaction() && cmp.Or(t.given.isolation, s.variables[varIsolation]) == repeatableRead
}

// pinSnapshot fixes what a transaction at REPEATABLE READ sees from now on.
func (s *Session) pinSnapshot() {
	if t := &s.transaction; t.pinned == nil && s.repeatsReads() {
		t.pinned, t.start = s.snapshot(), cmp.Or(t.start, time.Now())
	}
}

// admit runs before each statement, and holds it to the traits of its transaction.
func (x *execution) admit(kind string) error {
	verb, _, _ := strings.Cut(kind, " ")
	changesRows := x.parsed.Insert != nil || x.parsed.Load != nil || x.parsed.LoadFiles != nil
	changes := changesRows || strings.Contains(" CREATE DROP ALTER TRUNCATE RENAME ", " "+verb+" ")
	readOnly := cmp.Or(x.transaction.given.readOnly, x.variables[varReadOnly]) == on
	if !x.inTransaction() && (changes || x.parsed.Select != nil) {
		x.transaction.given = traits{} // The statement is the transaction that they were for.
	}
	switch {
	case changes && readOnly:
		return loaderr.New(loaderr.ReadOnlyTx, "Cannot execute statement in a READ ONLY transaction")
	case changesRows && x.repeatsReads():
		return syntax.NotSupported("A write in a transaction at REPEATABLE READ (use READ COMMITTED)")
	case changesRows:
		x.transaction.statements++
	case x.parsed.Select != nil && x.parsed.Select.From != nil:
		x.pinSnapshot()
	}
	return nil
}

func (x *execution) save(name syntax.Name) error {
	if t := &x.transaction; x.inTransaction() {
		if t.savepoints == nil {
			t.savepoints = map[string]int{}
		}
		t.savepoints[strings.ToLower(string(name))] = t.statements
	}
	return nil
}

func (x *execution) savepoint(name syntax.Name) (statements int, _ error) {
	statements, ok := x.transaction.savepoints[strings.ToLower(string(name))]
	if !ok {
		return 0, loaderr.New(loaderr.UnknownSavepoint, "SAVEPOINT %s does not exist", loaderr.Quote(string(name)))
	}
	return statements, nil
}

// rollBackTo serves readers such as mysqldump, which have nothing to undo.
func (x *execution) rollBackTo(name syntax.Name) error {
	statements, err := x.savepoint(name)
	if err == nil && statements != x.transaction.statements {
		return syntax.NotSupported("Undoing writes with ROLLBACK TO (use ROLLBACK)")
	}
	return err
}

func (x *execution) release(name syntax.Name) error {
	_, err := x.savepoint(name)
	delete(x.transaction.savepoints, strings.ToLower(string(name)))
	return err
}
