// Package query answers a SELECT over one table, as a stream of Arrow batches.
//
//	source, err := query.Stored(snapshot, name)
//	plan, err := query.Prepare(statement, source, settings)
//	for batch, err := range plan.Rows(ctx) { ... }
package query

import "github.com/directload/directload/table/expr"

// A Select is a statement without its FROM clause. Columns are named without their table.
type Select struct {
	Distinct bool
	Items    []Item
	// Serials are further columns for Items to read. They go only with a query that neither groups nor drops duplicates.
	Serials []Serial
	// Partitions restricts a stored table to the named partitions.
	Partitions []string
	Where      *expr.Node
	// GroupBy, Having and OrderBy may use an item's name. In GroupBy and
	// OrderBy an integer literal is an item's position, from 1.
	GroupBy []*expr.Node
	Having  *expr.Node
	OrderBy []Order
	// Limit is the most rows returned after Offset are skipped. Nil means all.
	Limit  *uint64
	Offset uint64
}

// An Item is one entry of the select list. One without an Expr is *.
type Item struct {
	Expr *expr.Node
	// Name heads the column: the alias, or the expression as it was written.
	Name string
}

// An Order is one entry of ORDER BY.
type Order struct {
	Expr       *expr.Node
	Descending bool
}
