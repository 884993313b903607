package sql

import (
	"strings"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// forEachTable visits the tables of the session's mode, until visit fails.
func (s *Session) forEachTable(snapshot *partitionswap.Snapshot, visit func(partitionswap.TableInfo) error) error {
	databases, err := snapshot.Databases(s.mode)
	if err != nil {
		return err
	}
	for _, d := range databases {
		tables, err := snapshot.Tables(d)
		for i := 0; i < len(tables) && err == nil; i++ {
			err = visit(tables[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A described is a table for which a view makes rows.
type described struct {
	x *execution
	partitionswap.TableInfo
	snapshot *partitionswap.Snapshot
}

const catalogName = "def"

// eachTable makes a view of the rows that describe gives for each table. Each gets its catalog and database put before it.
func eachTable(describe func(described) []row) func(*execution, *partitionswap.Snapshot) ([]row, error) {
	return func(x *execution, snapshot *partitionswap.Snapshot) (rows []row, _ error) {
		err := x.forEachTable(snapshot, func(info partitionswap.TableInfo) error {
			for _, r := range describe(described{x, info, snapshot}) {
				rows = append(rows, append(row{datum(catalogName), datum(info.Database.Name)}, r...))
			}
			return nil
		})
		return rows, err
	}
}

func (t described) name() value.Datum { return datum(t.Table.Name()) }

const tableNameColumns = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "

var tablesColumns = viewColumns(tableNameColumns + "TABLE_TYPE ENGINE TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH# AUTO_INCREMENT+ TABLE_COMMENT")

func (t described) tableRows() []row {
	return []row{append(append(row{t.name(), datum(baseTable), datum(engineName)}, t.totals()...), t.nextID(), datum(t.Table.Definition().Comment))}
}

func (t described) totals() row {
	var total partitionswap.LeafInfo
	for _, leaf := range t.Leaves {
		total.Rows, total.Bytes = total.Rows+leaf.Rows, total.Bytes+leaf.Bytes
	}
	return sizes(total)
}

func (x *execution) schemaRows(*partitionswap.Snapshot) ([]row, error) {
	databases, err := x.listDatabases()
	for i, name := range databases.rows {
		databases.rows[i] = append(row{datum(catalogName)}, name...)
	}
	return databases.rows, err
}

// nextID is NULL for a table without an AUTO_INCREMENT column.
func (t described) nextID() value.Datum {
	if id, _ := t.snapshot.NextID(t.Database.Table(t.Table.Name())); id > 0 {
		return value.Of(id)
	}
	return value.Null
}

const baseTable, engineName = "BASE TABLE", "directload"

func sizes(leaf partitionswap.LeafInfo) row {
	return row{value.Of(leaf.Rows), value.Of(leaf.Bytes / max(leaf.Rows, 1)), value.Of(leaf.Bytes)}
}

var columnsColumns = viewColumns(tableNameColumns +
	"COLUMN_NAME ORDINAL_POSITION# COLUMN_DEFAULT IS_NULLABLE DATA_TYPE COLLATION_NAME COLUMN_TYPE COLUMN_KEY EXTRA COLUMN_COMMENT GENERATION_EXPRESSION")

func (t described) columnRows() (rows []row) {
	for i, c := range t.x.describe(t.Table.Columns(), keyMarks(t.Table)) {
		dataType, _, _ := strings.Cut(strings.TrimSuffix(c.typ.String(), " unsigned"), "(")
		rows = append(rows, row{t.name(), c.name, value.Of(i + 1), c.byDefault, c.nullable, datum(dataType), c.collation, c.typ, c.key, c.extra, c.comment, datum("")})
	}
	return rows
}

var partitionsColumns = viewColumns(tableNameColumns + `PARTITION_NAME SUBPARTITION_NAME
	PARTITION_ORDINAL_POSITION# SUBPARTITION_ORDINAL_POSITION# PARTITION_METHOD SUBPARTITION_METHOD
	PARTITION_EXPRESSION SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION SUBPARTITION_DESCRIPTION
	TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH#`)

func (t described) partitionRows() (rows []row) {
	s, p := t.x.speller(t.Table), t.Table.Definition().Partitioning
	first, second := levelsOf(t.Table, p)
	// facts are the name, position, method, expression and description of a partition, or NULLs.
	type facts [5]value.Datum
	factsOf := func(l level, i int, p table.Partition) facts {
		return facts{datum(p.Name), value.Of(i + 1), datum(s.method(l)), datumOrNull(s.operands(l)), datumOrNull(s.bound(l, p))}
	}
	addLeaf := func(partition, subpartition facts) {
		r := row{t.name()}
		for i := range partition {
			r = append(r, partition[i], subpartition[i])
		}
		rows = append(rows, append(r, sizes(t.Leaves[len(rows)])...))
	}
	if len(p.Partitions) == 0 {
		addLeaf(facts{}, facts{})
	}
	for i, partition := range p.Partitions {
		parent := factsOf(first, i, partition)
		if len(partition.Subpartitions) == 0 {
			addLeaf(parent, facts{})
		}
		for j, sub := range partition.Subpartitions {
			addLeaf(parent, factsOf(second, j, sub))
		}
	}
	return rows
}
