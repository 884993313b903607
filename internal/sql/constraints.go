package sql

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
)

// constraintsOf returns the constraints that an element is or carries, each with its columns.
func constraintsOf(element *syntax.Element) (constraints []syntax.Constraint) {
	if element.Constraint != nil {
		return append(constraints, *element.Constraint)
	}
	if element.Column.Type.Serial {
		constraints = append(constraints, syntax.Constraint{Kind: syntax.UniqueKey})
	}
	for _, c := range element.Column.Constraints {
		constraints = append(constraints, c.Constraint)
	}
	for i := range constraints {
		constraints[i].Columns = []string{string(element.Column.Name)}
	}
	return constraints
}

// addConstraint adds a constraint to the definition of a table in a database.
func (x *execution) addConstraint(def *table.Definition, d partitionswap.Database, c syntax.Constraint) error {
	switch c.Kind {
	case syntax.PrimaryKey:
		if def.Key != nil {
			return loaderr.New(loaderr.SeveralKeys, "Multiple primary keys defined: write one, as PRIMARY KEY (a, b)")
		}
		if def.Key = c.Columns; c.Prefixed || c.Descending {
			return syntax.NotSupported("A primary key on the prefix of a column, or in descending order,")
		}
	case syntax.UniqueKey, syntax.PlainIndex:
		if c.Prefixed && c.Kind == syntax.UniqueKey {
			return syntax.NotSupported("A unique index on the prefix of a column")
		}
		def.Indexes = append(def.Indexes, table.Index{
			Name: c.Name, Columns: c.Columns, Unique: c.Kind == syntax.UniqueKey, Global: c.Global || x.oracle() && !c.Local, Comment: c.Comment,
		})
	case syntax.ForeignKey:
		f := table.ForeignKey{Name: c.Name, Columns: c.Columns, Parent: string(c.Parent.Name), ParentColumns: c.ParentColumns, OnDelete: c.OnDelete, OnUpdate: c.OnUpdate}
		if !x.sameName(string(c.Parent.Database), d.Name) {
			f.ParentDatabase = string(c.Parent.Database)
		}
		def.ForeignKeys = append(def.ForeignKeys, f)
	case syntax.Check:
		condition, err := x.storedCondition(c.Condition, def.Name)
		def.Checks = append(def.Checks, table.Check{Name: c.Name, Condition: condition, NotEnforced: c.NotEnforced})
		return err
	}
	return nil
}

// storedCondition refuses what would tie a check to the session that made it.
func (x *execution) storedCondition(n *expr.Node, tableName string) (*expr.Node, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	if x.needsSession(n) {
		return nil, loaderr.New(loaderr.BadCheck, "A check constraint cannot use a variable, a sequence or a function of the session")
	}
	b := binder{execution: x, table: tableName}
	return b.bind(n), b.err
}

// needsSession reports whether an expression has a part whose value only the session knows.
func (s *Session) needsSession(n *expr.Node) bool {
	return n.Op == syntax.OpUserVariable || n.Op == syntax.OpSystemVariable || readsSequence(n) || s.sessionFunction(n) != nil ||
		slices.ContainsFunc(n.Args, s.needsSession)
}

// dropConstraints makes the changes of one item of ALTER TABLE that remove an index or a constraint.
func dropConstraints(def *table.Definition, change *syntax.Change) error {
	switch name := string(change.DropConstraint); {
	case def.Mode.Fold(string(change.DropIndex)) == def.Mode.Fold(table.PrimaryName):
		return syntax.NotSupported("Dropping the primary key")
	case change.DropIndex != "":
		return def.DropIndex(string(change.DropIndex))
	case change.DropForeignKey != "":
		return def.DropForeignKey(string(change.DropForeignKey))
	case change.DropCheck != "":
		return def.DropCheck(string(change.DropCheck))
	case name == "", def.DropCheck(name) == nil, def.DropForeignKey(name) == nil:
		return nil
	case indexNamed(def, name) != nil && indexNamed(def, name).Unique:
		return def.DropIndex(name)
	default:
		return loaderr.New(loaderr.UnknownConstraint, "Table %s has no check, foreign key or unique key named %s", loaderr.Quote(def.Name), loaderr.Quote(name))
	}
}

func indexNamed(def *table.Definition, name string) *table.Index {
	if i := slices.IndexFunc(def.Indexes, func(index table.Index) bool { return def.Mode.Fold(index.Name) == def.Mode.Fold(name) }); i >= 0 {
		return &def.Indexes[i]
	}
	return nil
}

func (x *execution) createIndex(statement *syntax.CreateIndex) error {
	add := &syntax.Change{Add: []*syntax.Element{{Constraint: &statement.Index}}}
	return x.excuse(statement.IfNotExists, loaderr.IndexRepeated, x.alterTable(&syntax.AlterTable{Table: statement.Table, Changes: []*syntax.Change{add}}))
}

func (x *execution) dropIndex(statement *syntax.DropIndex) (err error) {
	on := statement.Table
	if on == nil {
		on, err = x.tableOfIndex(statement.Index)
	}
	if err == nil {
		err = x.alterTable(&syntax.AlterTable{Table: *on, Changes: []*syntax.Change{{DropIndex: statement.Index.Name}}})
	}
	return x.excuse(statement.IfExists, loaderr.NoColumnToDrop, err)
}

// tableOfIndex finds the one table of a database that has an index of some name.
func (x *execution) tableOfIndex(index syntax.TableName) (found *syntax.TableName, _ error) {
	d, err := x.findDatabase(index.Database)
	if err != nil {
		return nil, err
	}
	snapshot := x.snapshot()
	defer snapshot.Close()
	tables, err := snapshot.Tables(d)
	for _, info := range tables {
		if _, missing := info.Table.Index(string(index.Name)); missing != nil {
			continue
		}
		if found != nil {
			return nil, loaderr.New(loaderr.BadArgument, "Tables %s and %s both have an index %s: add ON and the table",
				loaderr.Quote(string(found.Name)), loaderr.Quote(info.Table.Name()), loaderr.Quote(string(index.Name)))
		}
		found = &syntax.TableName{Database: index.Database, Name: syntax.Name(info.Table.Name())}
	}
	if found == nil && err == nil {
		err = loaderr.New(loaderr.NoColumnToDrop, "Can't drop index %s: no table of %s has one of that name", loaderr.Quote(string(index.Name)), loaderr.Quote(d.Name))
	}
	return found, err
}

// parentOf names the table that a foreign key of a table in some database references.
func parentOf(d partitionswap.Database, f table.ForeignKey) partitionswap.Name {
	return partitionswap.Database{Mode: d.Mode, Name: cmp.Or(f.ParentDatabase, d.Name)}.Table(f.Parent)
}

// dropWithReferences is DROP TABLE ... CASCADE CONSTRAINTS.
func (x *execution) dropWithReferences(store *partitionswap.Store, names []partitionswap.Name) error {
	if err := store.DropTables(partitionswap.WithoutForeignKeyChecks(x.ctx), names...); err != nil {
		return err
	}
	snapshot := x.snapshot()
	defer snapshot.Close()
	return x.forEachTable(snapshot, func(info partitionswap.TableInfo) error {
		dangles := func(f table.ForeignKey) bool {
			return slices.ContainsFunc(names, func(name partitionswap.Name) bool {
				parent := parentOf(info.Database, f)
				return x.sameName(parent.Database.Name, name.Database.Name) && x.sameName(parent.Table, name.Table)
			})
		}
		if !slices.ContainsFunc(info.Table.ForeignKeys(), dangles) {
			return nil
		}
		err := store.Alter(context.WithoutCancel(x.ctx), info.Database.Table(info.Table.Name()), func(def *table.Definition) error {
			def.ForeignKeys = slices.DeleteFunc(def.ForeignKeys, dangles)
			return nil
		})
		if errors.Is(err, loaderr.UnknownTable) {
			return nil
		}
		return err
	})
}
