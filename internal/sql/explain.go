package sql

import (
	"strings"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/table/value"
)

var explainColumns = viewColumns("table partitions type possible_keys key key_columns ranges#")

// explainQuery says how a query would read its table, without running it.
func (x *execution) explainQuery(statement *syntax.Select) error {
	rows, err := x.planQuery(statement)
	if err != nil {
		return err
	}
	defer rows.close()
	list := func(names []string) value.Datum { return datumOrNull(strings.Join(names, ",")) }
	a, from := rows.Access(), value.Null
	if statement.From != nil {
		from = datum(statement.From.Table.Name)
	}
	source, err := x.virtual(explainColumns, []row{{from, list(a.Partitions), datum(a.Method), list(a.Usable), datumOrNull(a.Key), list(a.Columns), value.Of(a.Ranges)}})
	if err != nil {
		return err
	}
	plan, err := x.prepare(query.Select{Items: []query.Item{{}}}, source)
	if err != nil {
		return err
	}
	return x.send(plan)
}
