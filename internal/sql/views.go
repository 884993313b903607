package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A view is a table whose rows are made when it is read.
type view struct {
	database, name string
	columns        []table.Column
	rows           func(*execution, *partitionswap.Snapshot) ([]row, error)
}

type row []value.Datum

var views = []view{
	{informationSchema, "CHECK_CONSTRAINTS", checksColumns, eachTable(described.checks)},
	{informationSchema, "COLUMNS", columnsColumns, eachTable(described.columnRows)},
	{informationSchema, "KEY_COLUMN_USAGE", keyUsageColumns, eachTable(described.keyUsage)},
	{informationSchema, "PARTITIONS", partitionsColumns, eachTable(described.partitionRows)},
	{informationSchema, "PROCESSLIST", viewColumns(strings.ToUpper(processColumns)), (*execution).processViewRows},
	{informationSchema, "REFERENTIAL_CONSTRAINTS", referencesColumns, eachTable(described.references)},
	{informationSchema, "SCHEMATA", viewColumns("CATALOG_NAME SCHEMA_NAME"), (*execution).schemaRows},
	{informationSchema, "SEQUENCES", sequencesColumns, (*execution).sequenceRows},
	{informationSchema, "STATISTICS", statisticsColumns, eachTable(described.statistics)},
	{informationSchema, "TABLES", tablesColumns, eachTable(described.tableRows)},
	{informationSchema, "TABLE_CONSTRAINTS", constraintsColumns, eachTable(described.constraints)},
	{informationSchema, "TRIGGERS", viewColumns("TRIGGER_SCHEMA TRIGGER_NAME EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE"), noRows},
	{oceanbaseSchema, "__all_virtual_load_data_stat", loadStatColumns, (*execution).loadStatRows},
	{oceanbaseSchema, "GV$SESSION_LONGOPS", longopsColumns, (*execution).longopsRows},
	{oceanbaseSchema, "V$SESSION_LONGOPS", longopsColumns, (*execution).longopsRows},
}

func noRows(*execution, *partitionswap.Snapshot) ([]row, error) { return nil, nil }

// findView returns nil for a name that can only be a stored table's. OceanBase's own views need no database.
func (s *Session) findView(name syntax.TableName) (*view, error) {
	database := strings.ToLower(cmp.Or(string(name.Database), s.database))
	i := slices.IndexFunc(views, func(v view) bool {
		return strings.EqualFold(v.name, string(name.Name)) &&
			(v.database == database || v.database == oceanbaseSchema && (name.Database == "" || name.Database == "SYS"))
	})
	switch {
	case i >= 0:
		return &views[i], nil
	case isSystemDatabase(database):
		return nil, loaderr.New(loaderr.UnknownTable, "Table %s doesn't exist: SHOW TABLES FROM %s lists the views",
			loaderr.Quote(database+"."+string(name.Name)), database)
	}
	return nil, nil
}

// viewColumns reads a list of names. A name ends in # if it holds numbers, in + if they are unsigned,
// and in @ if it holds times; the others hold text.
func viewColumns(names string) (columns []table.Column) {
	for name := range strings.FieldsSeq(names) {
		column := textColumn(strings.TrimRight(name, "#+@"))
		switch name[len(name)-1] {
		case '#':
			column.Type = value.Int64
		case '+':
			column.Type = value.Uint64
		case '@':
			column.Type = value.Type{Kind: value.KindDatetime}
		}
		columns = append(columns, column)
	}
	return columns
}

func textColumn(name string) table.Column {
	return table.Column{Name: name, Type: value.Type{Kind: value.KindLongText, Collation: value.GeneralCI}}
}

// datum is value.Of for a view, whose text columns take only UTF-8.
func datum[T ~string](text T) value.Datum {
	return value.Of(strings.ToValidUTF8(string(text), "\uFFFD"))
}

// datumOrNull is datum, with NULL for no text.
func datumOrNull[T ~string](text T) value.Datum {
	if text == "" {
		return value.Null
	}
	return datum(text)
}

// virtual holds rows for a query to read.
func (s *Session) virtual(columns []table.Column, rows []row) (query.Source, error) {
	columns = slices.Clone(columns)
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	data := make([]value.Datum, len(rows))
	for i := range columns {
		for j, r := range rows {
			data[j] = r[i]
		}
		var err error
		if arrays[i], err = columns[i].Type.Array(data...); err != nil {
			return nil, err
		}
		columns[i].Name = s.generatedName(columns[i].Name)
		fields[i] = columns[i].Field()
	}
	return query.Virtual(columns, array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(rows)))), nil
}
