package sql

import (
	"slices"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
)

func (x *execution) alterColumns(store *partitionswap.Store, name partitionswap.Name, changes []*syntax.ColumnChange) error {
	rule := x.textRuleOf(name.Database)
	return store.Alter(x.ctx, name, func(def *table.Definition) error {
		if def.Collation != "" {
			rule = textRule(def.Collation)
		}
		for _, change := range changes {
			for _, dropped := range change.Drop {
				if err := def.DropColumn(dropped); err != nil {
					return err
				}
			}
			for _, added := range change.Add {
				if err := x.addColumn(def, added, change, rule); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (x *execution) addColumn(def *table.Definition, added *syntax.Column, place *syntax.ColumnChange, rule textRule) error {
	if added.PrimaryKey {
		return syntax.NotSupported("Adding a column to the primary key")
	}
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
