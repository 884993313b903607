package sql

import (
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
)

func (x *execution) dispatchControl(c *syntax.Control) (kind string, run func() error) {
	switch {
	case c.Kill != nil:
		return "KILL", with(x.kill, c.Kill)
	case c.Begin != nil && c.Begin.Access != "ONLY":
		return "BEGIN", x.begin
	case c.Traits != nil && c.Traits.Access == "":
		return "SET", func() error {
			return x.assign([]*syntax.Setting{{System: varIsolation, Word: syntax.Name(strings.Join(c.Traits.Isolation, "-"))}}, false)
		}
	case c.Commit:
		return "COMMIT", x.commit
	case c.Rollback && c.BackTo == nil:
		return "ROLLBACK", func() error { x.rollback(); return nil }
	case c.Lock != nil:
		return "LOCK TABLES", with(x.lockTables, c.Lock)
	case c.Unlock:
		return "UNLOCK TABLES", x.unlockTables
	}
	return "invalid statement", func() error { return syntax.NotSupported("A savepoint or a read-only transaction") }
}
