package query

import (
	"reflect"
	"slices"

	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
)

// A keptOrder says that a result's rows come as they are stored in a table.
type keptOrder struct {
	table *table.Table
	// columns has, for each item, the table's column that it is, or -1.
	columns []int
}

// keptOrderOf returns nil for a statement that may reorder rows. The caller rules out aggregates.
func keptOrderOf(s Select, source Source, scope expr.Scope) *keptOrder {
	from, isStored := source.(stored)
	if !isStored || s.Distinct || len(s.OrderBy) > 0 {
		return nil
	}
	order := &keptOrder{table: from.Table}
	for _, item := range s.Items {
		at := -1
		if item.Expr.Op == expr.OpColumn {
			at = scope.Find(item.Expr.Name)
		}
		order.columns = append(order.columns, at)
	}
	return order
}

// InOrderOf reports whether the result, given to the target columns of a table, is
// sure to come partition by partition and in the order of its primary key.
func (p *Plan) InOrderOf(t *table.Table, targets []int) bool {
	if p.order == nil || len(t.Key()) == 0 || len(t.Key()) != len(p.order.table.Key()) {
		return false
	}
	from := p.order.table
	partitioned := len(t.Leaves()) > 1 || len(from.Leaves()) > 1
	if partitioned && (t.Mode() != from.Mode() || !reflect.DeepEqual(t.Definition().Partitioning, from.Definition().Partitioning)) {
		return false
	}
	for i, c := range t.Key() {
		item, ours, theirs := slices.Index(targets, c), t.Columns()[c], from.Columns()[from.Key()[i]]
		// Partitioning goes by names, and an id may take the place of a 0.
		if item < 0 || p.order.columns[item] != from.Key()[i] || !ours.Type.Equal(theirs.Type) ||
			partitioned && ours.Name != theirs.Name || slices.Contains(t.Numbered(), c) {
			return false
		}
	}
	return true
}
