package query

import (
	"slices"
	"strconv"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// expressions lists all the expressions of a statement.
func (s *Select) expressions() []*expr.Node {
	nodes := append([]*expr.Node{s.Where, s.Having}, s.GroupBy...)
	for _, item := range s.Items {
		nodes = append(nodes, item.Expr)
	}
	for _, order := range s.OrderBy {
		nodes = append(nodes, order.Expr)
	}
	return slices.DeleteFunc(nodes, func(n *expr.Node) bool { return n == nil })
}

// A resolver knows the columns of the source and the names of the items.
type resolver struct {
	columns, names expr.Scope
	items          []Item
	err            error
}

// resolve returns a statement without *, positions, or the names of items.
func resolve(s Select, columns expr.Scope) (Select, error) {
	for _, n := range s.expressions() {
		if err := n.Check(); err != nil {
			return s, err
		}
	}
	r := resolver{columns: columns, names: expr.Scope{Oracle: columns.Oracle}}
	for _, item := range s.Items {
		switch {
		case item.Expr != nil:
			r.items = append(r.items, item)
		case len(columns.Inputs) == 0:
			return s, loaderr.New(loaderr.NoColumns, "SELECT * needs a table")
		default:
			for _, in := range columns.Inputs {
				r.items = append(r.items, Item{expr.Column(in.Name), in.Name})
			}
		}
		if len(r.items) > table.MaxColumns {
			return s, loaderr.New(loaderr.TooManyColumns, "Too many columns in the result: the limit is %d", table.MaxColumns)
		}
	}
	for _, item := range r.items {
		r.names.Inputs = append(r.names.Inputs, expr.Input{Name: item.Name})
	}
	s.Items, s.GroupBy, s.OrderBy = r.items, slices.Clone(s.GroupBy), slices.Clone(s.OrderBy)
	grouped := expr.Scope{Oracle: columns.Oracle}
	for i, n := range s.GroupBy {
		if s.GroupBy[i] = r.term(n, columns, "GROUP BY"); s.GroupBy[i].Op == expr.OpColumn {
			grouped.Inputs = append(grouped.Inputs, expr.Input{Name: s.GroupBy[i].Name})
		}
	}
	if s.Having != nil {
		s.Having = r.expand(s.Having, grouped)
	}
	for i, order := range s.OrderBy {
		if order.Expr.Op == expr.OpColumn {
			s.OrderBy[i].Expr = r.expand(order.Expr, expr.Scope{})
		} else {
			s.OrderBy[i].Expr = r.term(order.Expr, columns, "ORDER BY")
		}
	}
	return s, r.err
}

// term is expand for an entry that may be a position.
func (r *resolver) term(n *expr.Node, preferred expr.Scope, clause string) *expr.Node {
	if n.Op != expr.OpLiteral || n.Type.Kind != value.KindBigInt {
		return r.expand(n, preferred)
	}
	position, _ := strconv.Atoi(n.Value.String())
	if position < 1 || position > len(r.items) {
		r.err = loaderr.New(loaderr.UnknownColumn, "Unknown column %s in %s: the select list has %d", n.Value, clause, len(r.items))
		return n
	}
	return r.items[position-1].Expr
}

// expand replaces the names of items by their expressions, except those that are also preferred columns.
func (r *resolver) expand(n *expr.Node, preferred expr.Scope) *expr.Node {
	return rewrite(n, func(n *expr.Node) *expr.Node {
		if n.IsAggregate() {
			return n
		}
		if i := r.names.Find(n.Name); n.Op == expr.OpColumn && i >= 0 && preferred.Find(n.Name) < 0 {
			return r.items[i].Expr
		}
		return nil
	})
}

// rewrite copies a tree. Where replace returns a node, that stands for the whole subtree.
func rewrite(n *expr.Node, replace func(*expr.Node) *expr.Node) *expr.Node {
	if replacement := replace(n); replacement != nil {
		return replacement
	}
	copied := *n
	copied.Args = make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		copied.Args[i] = rewrite(arg, replace)
	}
	return &copied
}
