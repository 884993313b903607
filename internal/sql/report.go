package sql

import (
	"slices"
	"time"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table/value"
)

// report answers the forms of SHOW that clients and dump programs send.
func (x *execution) report(s *syntax.Show) (listing, error) {
	switch r := s.Report; {
	case r.Processes && s.Full:
		return listing{viewColumns(processColumns), x.processRows(fullInfo)}, nil
	case r.Processes:
		return listing{viewColumns(processColumns), x.processRows(shortInfo)}, nil
	case r.Status:
		return listing{viewColumns("Variable_name Value"), []row{
			{datum("Threads_connected"), value.Of(len(x.engine.connections.sorted()))},
			{datum("Uptime"), value.Of(int64(time.Since(x.engine.opened).Seconds()))},
		}}, nil
	case r.Tables:
		return x.listTableStatus(r.Database)
	}
	_, err := x.databaseNamed(s.Report.Database)
	return listing{columns: viewColumns("Trigger Event Table Statement Timing Created@ sql_mode Definer")}, err
}

func (x *execution) listTableStatus(database syntax.Name) (l listing, _ error) {
	l.columns = viewColumns(`Name Engine Version# Row_format Rows# Avg_row_length# Data_length# Max_data_length# Index_length# Data_free#
		Auto_increment+ Create_time@ Update_time@ Check_time@ Collation Checksum# Create_options Comment`)
	d, err := x.databaseNamed(database)
	if err != nil || isSystemDatabase(d.Name) {
		return l, err
	}
	snapshot := x.snapshot()
	defer snapshot.Close()
	tables, err := snapshot.Tables(d)
	for _, info := range tables {
		t, none := described{x, info, snapshot}, value.Null
		l.rows = append(l.rows, slices.Concat(row{t.name(), datum(engineName), none, none}, t.totals(),
			row{none, none, none, t.nextID(), none, none, none, none, none, none, datum(t.Table.Definition().Comment)}))
	}
	return l, err
}
