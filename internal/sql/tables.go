package sql

import (
	"errors"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
)

func (x *execution) createTable(statement *syntax.CreateTable) error {
	if err := x.commit(); err != nil {
		return err
	}
	d, err := x.findDatabase(statement.Table.Database)
	if err != nil {
		return err
	}
	var rows *selection
	if statement.Select != nil {
		if rows, err = x.selectRows(statement.Select); err != nil {
			return err
		}
		defer rows.close()
	}
	def, err := x.definition(statement, d, rows)
	if err != nil {
		return err
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	if rows == nil {
		_, err = store.CreateTable(x.ctx, d, def)
		return x.excuse(statement.IfNotExists, loaderr.TableExists, err)
	}
	into := target{name: d.Table(def.Name), replace: statement.Replace, ignore: statement.Ignore, standsAlone: true}
	if into.table, err = table.New(def); err != nil {
		return err
	}
	if err = x.insertQuery(into, &def, namesOf(rows.Columns()), func() (*selection, error) { return rows, nil }); err != nil {
		x.outcome = Outcome{}
	}
	return x.excuse(statement.IfNotExists, loaderr.TableExists, err)
}

func namesOf(columns []table.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// definition translates CREATE TABLE. The query that is to fill the table may be nil.
func (x *execution) definition(statement *syntax.CreateTable, d partitionswap.Database, rows *selection) (table.Definition, error) {
	if statement.Like != nil {
		return x.definitionLike(statement)
	}
	def, err := x.define(statement, d)
	if err != nil {
		return def, err
	}
	if rows != nil {
		def.Columns = x.withSelected(def.Columns, rows.Columns())
	}
	// Checking it here keeps a mistake from making the directory.
	whole, err := table.New(def)
	if err == nil && statement.Partitioning != nil {
		def.Partitioning, err = x.partitioning(whole, statement.Partitioning)
	}
	return def, err
}

func (x *execution) definitionLike(statement *syntax.CreateTable) (table.Definition, error) {
	if statement.Elements != nil || statement.Options != nil || statement.Partitioning != nil || statement.Select != nil {
		return table.Definition{}, loaderr.New(loaderr.Syntax, "Syntax error: nothing may follow CREATE TABLE ... LIKE")
	}
	_, model, err := x.findTable(*statement.Like)
	if err != nil {
		return table.Definition{}, err
	}
	def := model.Definition()
	// As in MySQL, foreign keys and the counter stay behind, and checks that were named for the table are named anew.
	named := def.CheckPrefix()
	def.Name, def.ForeignKeys, def.FirstID = string(statement.Table.Name), nil, 0
	for i, c := range def.Checks {
		if strings.HasPrefix(c.Name, named) {
			def.Checks[i].Name = ""
		}
	}
	return def, nil
}

// withSelected orders columns as MySQL does: those that are only declared, then
// those of the query, each as it was declared if it was.
func (x *execution) withSelected(declared, selected []table.Column) []table.Column {
	var fromQuery []table.Column
	for _, c := range selected {
		if i := slices.IndexFunc(declared, func(d table.Column) bool { return x.sameName(d.Name, c.Name) }); i >= 0 {
			c = declared[i]
			declared = slices.Delete(declared, i, i+1)
		}
		c.ID = 0
		fromQuery = append(fromQuery, c)
	}
	return append(declared, fromQuery...)
}

func (x *execution) dropTables(statement *syntax.DropTable) error {
	if err := x.commit(); err != nil {
		return err
	}
	var names []partitionswap.Name
	for _, written := range statement.Tables {
		name, _, err := x.findTable(written)
		if errors.Is(err, loaderr.UnknownTable) || errors.Is(err, loaderr.UnknownDatabase) {
			err = loaderr.New(loaderr.NoTableToDrop, "Unknown table %s", loaderr.Quote(name.String()))
		} else if err == nil {
			names = append(names, name)
		}
		if err := x.excuse(statement.IfExists, loaderr.NoTableToDrop, err); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		return nil
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	if statement.DropsConstraints {
		return x.dropWithReferences(store, names)
	}
	return store.DropTables(x.ctx, names...)
}

func (x *execution) alterTable(statement *syntax.AlterTable) error {
	if err := x.commit(); err != nil {
		return err
	}
	name, t, err := x.findTable(statement.Table)
	if err != nil {
		return err
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	scheme := t.Definition().Partitioning.By
	switch {
	case statement.Truncate && statement.Names == nil:
		return store.Truncate(x.ctx, name)
	case scheme.Method == "" && (statement.Truncate || statement.Drop || statement.Add != nil):
		return loaderr.New(loaderr.NotPartitioned, "Table %s is not partitioned", loaderr.Quote(t.Name()))
	case statement.Truncate:
		return store.Truncate(x.ctx, name, statement.Names...)
	case statement.Drop && statement.Names == nil:
		return loaderr.New(loaderr.LastPartition, "Cannot remove all partitions; drop their table instead")
	case statement.Drop:
		return store.DropPartitions(x.ctx, name, statement.Names...)
	case statement.Add != nil:
		added, err := x.addedPartitions(t, statement.Add)
		if err != nil {
			return err
		}
		return store.AddPartitions(x.ctx, name, added...)
	case statement.Changes != nil:
		return x.alterDefinition(store, name, statement.Changes)
	case statement.Optimize != nil:
		return store.Fold(x.ctx, name, statement.Optimize...)
	case statement.RenameTo != nil:
		return x.renameTables([]*syntax.Renaming{{From: statement.Table, To: *statement.RenameTo}})
	case statement.Exchange != nil:
		other, err := x.tableName(statement.Exchange.With)
		if err != nil {
			return err
		}
		return store.Exchange(x.ctx, name, string(statement.Exchange.Partition), other)
	}
	return nil // Every load builds its indexes in bulk, so DISABLE KEYS has nothing to put off.
}
