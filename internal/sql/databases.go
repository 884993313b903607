package sql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// The databases that hold only views.
const (
	informationSchema = "information_schema"
	oceanbaseSchema   = "oceanbase"
)

func isSystemDatabase(name string) bool {
	return slices.Contains([]string{informationSchema, oceanbaseSchema}, strings.ToLower(name))
}

// databaseNamed returns the database with a name, or with none, the current one.
func (s *Session) databaseNamed(name syntax.Name) (partitionswap.Database, error) {
	d := partitionswap.Database{Mode: s.mode, Name: cmp.Or(string(name), s.database)}
	if d.Name == "" {
		return d, loaderr.New(loaderr.NoDatabaseSelected, "No database selected: USE one, or write database.table")
	}
	return d, nil
}

// storedDatabase is databaseNamed for a statement that needs stored tables.
func (s *Session) storedDatabase(name syntax.Name) (partitionswap.Database, error) {
	d, err := s.databaseNamed(name)
	if err == nil && isSystemDatabase(d.Name) {
		err = loaderr.New(loaderr.AccessDenied, "Access denied: database %s holds only views, which can only be selected from", loaderr.Quote(d.Name))
	}
	return d, err
}

func (s *Session) tableName(written syntax.TableName) (partitionswap.Name, error) {
	d, err := s.findDatabase(written.Database)
	return d.Table(string(written.Name)), err
}

func (s *Session) findTable(written syntax.TableName) (partitionswap.Name, *table.Table, error) {
	name, err := s.tableName(written)
	if err != nil {
		return name, nil, err
	}
	snapshot := s.snapshot()
	defer snapshot.Close()
	t, err := snapshot.Table(name)
	return name, t, err
}

// findDatabase returns a stored database under the name that it was created with.
func (s *Session) findDatabase(name syntax.Name) (partitionswap.Database, error) {
	d, err := s.storedDatabase(name)
	if err != nil {
		return d, err
	}
	snapshot := s.snapshot()
	defer snapshot.Close()
	return snapshot.Database(d)
}

func (s *Session) use(name string) error {
	if !isSystemDatabase(name) {
		d, err := s.findDatabase(syntax.Name(name))
		if err != nil {
			return err
		}
		name = d.Name
	}
	s.database = name
	return nil
}

// changeCatalog commits the open transaction, as DDL does, and returns the store to change.
func (s *Session) changeCatalog() (*partitionswap.Store, error) {
	if err := s.commit(); err != nil {
		return nil, err
	}
	db, err := s.engine.writer()
	if err != nil {
		return nil, err
	}
	return db.Store(), nil
}

// textRuleSetting is the name under which the store keeps a database's default collation.
func textRuleSetting(d partitionswap.Database) string {
	return fmt.Sprintf("sql.collation.%d.%s", d.Mode, d.Mode.Fold(d.Name))
}

func (s *Session) usualTextRule() textRule {
	if s.oracle() {
		return ""
	}
	return textRule(value.GeneralCI)
}

func (s *Session) textRuleOf(d partitionswap.Database) textRule {
	return cmp.Or(textRule(s.engine.reader().Store().Setting(textRuleSetting(d))), s.usualTextRule())
}

func (x *execution) createDatabase(statement *syntax.CreateDatabase) error {
	if err := table.CheckName(string(statement.Name)); err != nil {
		return err
	}
	d, err := x.storedDatabase(statement.Name)
	if err != nil {
		return err
	}
	rule, err := x.usualTextRule().withOptions(statement.Options)
	if err != nil {
		return err
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	// The collation goes first, so that a crash cannot leave the database with another.
	if _, missing := x.findDatabase(statement.Name); missing != nil && rule != x.textRuleOf(d) {
		if err := store.SetSetting(textRuleSetting(d), string(rule)); err != nil {
			return err
		}
	}
	if err = store.CreateDatabase(d); err == nil {
		x.outcome.Rows = 1
	}
	return x.excuse(statement.IfNotExists, loaderr.DatabaseExists, err)
}

func (x *execution) dropDatabase(statement *syntax.DropDatabase) error {
	if err := table.CheckName(string(statement.Name)); err != nil {
		return err
	}
	d, err := x.findDatabase(statement.Name)
	if loaderr.CodeOf(err) == loaderr.UnknownDatabase {
		err = loaderr.New(loaderr.NoDatabaseToDrop, "Can't drop database %s; database doesn't exist", loaderr.Quote(d.Name))
	}
	if err != nil {
		return x.excuse(statement.IfExists, loaderr.NoDatabaseToDrop, err)
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	if err = store.DropDatabase(x.ctx, d); err == nil && x.sameName(d.Name, x.database) {
		x.database = ""
	}
	return err
}
