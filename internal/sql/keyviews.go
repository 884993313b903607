package sql

import (
	"cmp"
	"slices"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// keysOf returns a table's primary key, as an index, and then its indexes.
func keysOf(t *table.Table) []table.Index {
	def := t.Definition()
	if len(def.Key) == 0 {
		return def.Indexes
	}
	return slices.Insert(def.Indexes, 0, table.Index{Name: table.PrimaryName, Columns: def.Key, Unique: true})
}

// columnNamed returns a column that the table is known to have.
func columnNamed(t *table.Table, name string) table.Column {
	i, _ := t.ColumnIndex(name)
	return t.Columns()[i]
}

func yesOrNo(yes bool) value.Datum {
	if yes {
		return datum("YES")
	}
	return datum("NO")
}

// keyMarks returns what DESCRIBE says under Key, by folded name of column.
func keyMarks(t *table.Table) map[string]string {
	marks := map[string]string{}
	for _, index := range keysOf(t) {
		switch first := t.Mode().Fold(index.Columns[0]); {
		case index.Name == table.PrimaryName:
			for _, name := range index.Columns {
				marks[t.Mode().Fold(name)] = "PRI"
			}
		case index.Unique && len(index.Columns) == 1 && marks[first] != "PRI":
			marks[first] = "UNI"
		default:
			marks[first] = cmp.Or(marks[first], "MUL")
		}
	}
	return marks
}

var (
	showIndexColumns = viewColumns(`Table Non_unique# Key_name Seq_in_index# Column_name Collation Cardinality# Sub_part# Packed Null
		Index_type Comment Index_comment Visible Expression`)
	statisticsColumns = viewColumns(tableNameColumns + `NON_UNIQUE# INDEX_NAME SEQ_IN_INDEX# COLUMN_NAME COLLATION CARDINALITY# SUB_PART# PACKED NULLABLE
		INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION INDEX_SCHEMA`)
)

// indexRows has a row for each column of each key, as SHOW INDEX has it after the table's name.
func indexRows(t *table.Table) (rows []row) {
	for _, index := range keysOf(t) {
		nonUnique := 1
		if index.Unique {
			nonUnique = 0
		}
		for i, name := range index.Columns {
			c, nullable := columnNamed(t, name), ""
			if !c.NotNull {
				nullable = "YES"
			}
			rows = append(rows, row{
				value.Of(nonUnique), datum(index.Name), value.Of(i + 1), datum(c.Name), datum("A"), value.Null, value.Null, value.Null, datum(nullable),
				datum("BTREE"), datum(""), datum(index.Comment), yesOrNo(true), value.Null,
			})
		}
	}
	return rows
}

func (x *execution) listIndexes(name syntax.TableName, database syntax.Name) (listing, error) {
	name.Database = cmp.Or(database, name.Database)
	_, t, err := x.findTable(name)
	if err != nil {
		return listing{}, err
	}
	l := listing{columns: showIndexColumns}
	for _, r := range indexRows(t) {
		l.rows = append(l.rows, append(row{datum(t.Name())}, r...))
	}
	return l, nil
}

func (t described) statistics() (rows []row) {
	for _, r := range indexRows(t.Table) {
		rows = append(rows, slices.Concat(row{t.name()}, r, row{datum(t.Database.Name)}))
	}
	return rows
}

const constraintNameColumns = "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME "

var constraintsColumns = viewColumns(constraintNameColumns + "TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE ENFORCED")

func (t described) constraints() (rows []row) {
	add := func(name, kind string, enforced bool) {
		rows = append(rows, row{datum(name), datum(t.Database.Name), t.name(), datum(kind), yesOrNo(enforced)})
	}
	for _, index := range keysOf(t.Table) {
		if index.Name == table.PrimaryName {
			add(index.Name, "PRIMARY KEY", true)
		} else if index.Unique {
			add(index.Name, "UNIQUE", true)
		}
	}
	for _, f := range t.Table.ForeignKeys() {
		add(f.Name, "FOREIGN KEY", true)
	}
	for _, c := range t.Table.Definition().Checks {
		add(c.Name, "CHECK", !c.NotEnforced)
	}
	return rows
}

var keyUsageColumns = viewColumns(constraintNameColumns + tableNameColumns +
	"COLUMN_NAME ORDINAL_POSITION# POSITION_IN_UNIQUE_CONSTRAINT# REFERENCED_TABLE_SCHEMA REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME")

func (t described) keyUsage() (rows []row) {
	add := func(constraint string, i int, column string, referenced row) {
		r := row{datum(constraint), datum(catalogName), datum(t.Database.Name), t.name(), datum(columnNamed(t.Table, column).Name), value.Of(i + 1)}
		rows = append(rows, append(r, referenced...))
	}
	for _, index := range keysOf(t.Table) {
		for i := 0; index.Unique && i < len(index.Columns); i++ {
			add(index.Name, i, index.Columns[i], make(row, 4))
		}
	}
	for _, f := range t.Table.ForeignKeys() {
		_, referenced := t.referenced(f)
		for i, name := range f.Columns {
			add(f.Name, i, name, row{value.Of(i + 1), datum(parentOf(t.Database, f).Database.Name), datum(f.Parent), datumOrNull(referenced[i])})
		}
	}
	return rows
}

// referenced returns the name of the key that f references, and its columns in f's order. What a missing parent leaves unknown is empty.
func (t described) referenced(f table.ForeignKey) (key string, columns []string) {
	columns = make([]string, len(f.Columns))
	copy(columns, f.ParentColumns)
	parent, err := t.snapshot.Table(parentOf(t.Database, f))
	if err != nil {
		return "", columns
	}
	access, _, err := f.Resolve(t.Table, parent)
	if err != nil {
		return "", columns
	}
	if len(f.ParentColumns) == 0 {
		columns = parent.Definition().Key
	}
	return access.Name, columns
}

var referencesColumns = viewColumns(constraintNameColumns +
	"UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME")

func (t described) references() (rows []row) {
	const unsaid = "NO ACTION"
	for _, f := range t.Table.ForeignKeys() {
		key, _ := t.referenced(f)
		rows = append(rows, row{
			datum(f.Name), datum(catalogName), datum(parentOf(t.Database, f).Database.Name), datumOrNull(key), datum("NONE"),
			datum(cmp.Or(f.OnUpdate, unsaid)), datum(cmp.Or(f.OnDelete, unsaid)), t.name(), datum(f.Parent),
		})
	}
	return rows
}

var checksColumns = viewColumns(constraintNameColumns + "CHECK_CLAUSE TABLE_NAME")

func (t described) checks() (rows []row) {
	for _, c := range t.Table.Definition().Checks {
		rows = append(rows, row{datum(c.Name), datum("(" + t.x.settings.dialect.Expr(c.Condition) + ")"), t.name()})
	}
	return rows
}
