package sql

import (
	"cmp"
	"slices"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
)

func (x *execution) alterDefinition(store *partitionswap.Store, name partitionswap.Name, changes []*syntax.Change) error {
	err := store.Alter(x.ctx, name, func(def *table.Definition) error {
		// Constraints go first, so that one statement can drop an index and its column, or replace an index, in any order.
		for _, change := range changes {
			if err := dropConstraints(def, change); err != nil {
				return err
			}
		}
		for _, change := range changes {
			if err := x.change(def, name.Database, change); err != nil {
				return err
			}
		}
		return nil
	})
	for _, change := range changes {
		if change.NextID != nil && err == nil {
			err = store.SetNextID(x.ctx, name, uint64(*change.NextID))
		}
	}
	return err
}

// change makes all changes of one item of ALTER TABLE but those of dropConstraints.
func (x *execution) change(def *table.Definition, d partitionswap.Database, change *syntax.Change) error {
	switch {
	case change.RenameIndex != nil:
		index := indexNamed(def, change.RenameIndex[0])
		if index == nil {
			return loaderr.New(loaderr.UnknownIndex, "Key %s doesn't exist in table %s", loaderr.Quote(change.RenameIndex[0]), loaderr.Quote(def.Name))
		}
		index.Name = change.RenameIndex[1]
	case change.AlterCheck != "":
		at, err := def.FindCheck(string(change.AlterCheck))
		if err != nil {
			return err
		}
		def.Checks[at].NotEnforced = change.NotEnforced
	}
	for _, dropped := range change.DropColumns {
		if err := def.DropColumn(dropped); err != nil {
			return err
		}
	}
	for _, element := range change.Add {
		if err := x.addElement(def, d, element, change); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) addElement(def *table.Definition, d partitionswap.Database, element *syntax.Element, place *syntax.Change) error {
	for _, constraint := range constraintsOf(element) {
		if constraint.Kind == syntax.PrimaryKey {
			return syntax.NotSupported("Adding a primary key, or a column to it, with ALTER TABLE")
		}
		if err := x.addConstraint(def, d, constraint); err != nil {
			return err
		}
	}
	if element.Column == nil {
		return nil
	}
	return x.addColumn(def, element.Column, place, cmp.Or(textRule(def.Collation), x.textRuleOf(d)))
}

func (x *execution) addColumn(def *table.Definition, added *syntax.Column, place *syntax.Change, rule textRule) error {
	column, err := x.column(added, rule)
	if err == nil && column.DefaultNow {
		scope := x.timelessScope()
		scope.Now = x.start
		column.Initial, err = x.evaluateAs(column.Type, added.Default.Node, scope)
	}
	if err != nil {
		return loaderr.New(loaderr.CodeOf(err), "Column %s: %w", loaderr.Quote(column.Name), err)
	}
	at := len(def.Columns)
	if place.First {
		at = 0
	} else if place.After != "" {
		if at = 1 + slices.IndexFunc(def.Columns, func(c table.Column) bool { return x.sameName(c.Name, string(place.After)) }); at == 0 {
			return loaderr.New(loaderr.UnknownColumn, "Unknown column %s in table %s", loaderr.Quote(string(place.After)), loaderr.Quote(def.Name))
		}
	}
	def.AddColumn(at, column)
	return nil
}

func (x *execution) renameTables(written []*syntax.Renaming) (err error) {
	renamings := make([]partitionswap.Renaming, len(written))
	for i, r := range written {
		if renamings[i].From, err = x.tableName(r.From); err != nil {
			return err
		}
		if renamings[i].To, err = x.tableName(r.To); err != nil {
			return err
		}
	}
	if err := x.commit(); err != nil {
		return err
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	return store.RenameTables(x.ctx, renamings...)
}

// optimizeTables folds each partition into one run. As in OceanBase, it returns no rows.
func (x *execution) optimizeTables(written []syntax.TableName) error {
	for _, one := range written {
		name, _, err := x.findTable(one)
		if err == nil {
			err = x.commit()
		}
		if err == nil {
			err = x.engine.reader().Store().Fold(x.ctx, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
