package sql

import (
	"strings"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// eachTable makes a view of the rows that describe gives for each table of the
// session's mode. Each row gets its catalog, database and table put before it.
func eachTable(describe func(*execution, partitionswap.TableInfo) []row) func(*execution, *partitionswap.Snapshot) ([]row, error) {
	return func(x *execution, snapshot *partitionswap.Snapshot) (rows []row, _ error) {
		databases, err := snapshot.Databases(x.mode)
		if err != nil {
			return nil, err
		}
		for _, d := range databases {
			tables, err := snapshot.Tables(d)
			if err != nil {
				return nil, err
			}
			for _, info := range tables {
				for _, r := range describe(x, info) {
					rows = append(rows, append(row{datum("def"), datum(d.Name), datum(info.Table.Name())}, r...))
				}
			}
		}
		return rows, nil
	}
}

const tableNameColumns = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "

var tablesColumns = viewColumns(tableNameColumns + "TABLE_TYPE TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH# TABLE_COMMENT")

func (*execution) tableRows(info partitionswap.TableInfo) []row {
	var total partitionswap.LeafInfo
	for _, leaf := range info.Leaves {
		total.Rows, total.Bytes = total.Rows+leaf.Rows, total.Bytes+leaf.Bytes
	}
	return []row{append(append(row{datum(baseTable)}, sizes(total)...), datum(info.Table.Definition().Comment))}
}

const baseTable = "BASE TABLE"

func sizes(leaf partitionswap.LeafInfo) row {
	return row{value.Of(leaf.Rows), value.Of(leaf.Bytes / max(leaf.Rows, 1)), value.Of(leaf.Bytes)}
}

var columnsColumns = viewColumns(tableNameColumns +
	"COLUMN_NAME ORDINAL_POSITION# COLUMN_DEFAULT IS_NULLABLE DATA_TYPE COLLATION_NAME COLUMN_TYPE COLUMN_KEY COLUMN_COMMENT")

func (x *execution) columnRows(info partitionswap.TableInfo) (rows []row) {
	for i, c := range x.describe(info.Table.Columns(), info.Table.Key()) {
		dataType, _, _ := strings.Cut(strings.TrimSuffix(c.typ.String(), " unsigned"), "(")
		rows = append(rows, row{c.name, value.Of(i + 1), c.byDefault, c.nullable, datum(dataType), c.collation, c.typ, c.key, c.comment})
	}
	return rows
}

var partitionsColumns = viewColumns(tableNameColumns + `PARTITION_NAME SUBPARTITION_NAME
	PARTITION_ORDINAL_POSITION# SUBPARTITION_ORDINAL_POSITION# PARTITION_METHOD SUBPARTITION_METHOD
	PARTITION_EXPRESSION SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION SUBPARTITION_DESCRIPTION
	TABLE_ROWS# AVG_ROW_LENGTH# DATA_LENGTH#`)

func (x *execution) partitionRows(info partitionswap.TableInfo) (rows []row) {
	s, p := x.speller(info.Table), info.Table.Definition().Partitioning
	first, second := levelsOf(info.Table, p)
	// facts are the name, position, method, expression and description of a partition, or NULLs.
	type facts [5]value.Datum
	factsOf := func(l level, i int, p table.Partition) facts {
		return facts{datum(p.Name), value.Of(i + 1), datum(s.method(l)), datumOrNull(s.operands(l)), datumOrNull(s.bound(l, p))}
	}
	addLeaf := func(partition, subpartition facts) {
		var r row
		for i := range partition {
			r = append(r, partition[i], subpartition[i])
		}
		rows = append(rows, append(r, sizes(info.Leaves[len(rows)])...))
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
