package query

import (
	"fmt"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// opFirst is the value that a column has in the first row of a group.
const opFirst = "FIRST"

// An aggregation collects what a statement needs of each group.
type aggregation struct {
	*planner
	// computed are the keys, and then the arguments of the measures.
	computed []*expr.Node
	// measured has the call behind each measure, and results the name that it goes by.
	measured []*expr.Node
	measures []measure
	results  []expr.Input
}

// aggregate turns rows into groups, and returns the statement as it applies to those.
func (p *planner) aggregate(s Select) Select {
	a := &aggregation{planner: p, computed: slices.Clone(s.GroupBy)}
	s.Items, s.OrderBy = slices.Clone(s.Items), slices.Clone(s.OrderBy)
	for i := range s.Items {
		s.Items[i].Expr = rewrite(s.Items[i].Expr, a.replace)
	}
	for i := range s.OrderBy {
		s.OrderBy[i].Expr = rewrite(s.OrderBy[i].Expr, a.replace)
	}
	if s.Having != nil {
		s.Having = rewrite(s.Having, a.replace)
	}
	types := p.project(a.computed)
	p.rows, p.scope.Inputs = grouping{p.Settings, types, len(s.GroupBy), a.measures}.apply(p.rows), a.results
	return s
}

// replace returns what stands for a column or an aggregate once rows are grouped.
func (a *aggregation) replace(n *expr.Node) *expr.Node {
	switch count := len(n.Args); {
	case n.Op == expr.OpColumn:
		return a.measure(expr.Call(opFirst, n))
	case !n.IsAggregate():
		return nil
	case count == 0 && n.Op != expr.OpCount, count > 1 && n.Op != expr.OpCountDistinct:
		a.fail(loaderr.New(loaderr.ArgumentCount, "Incorrect number of arguments to %s: %d", n.Op, count))
		return expr.Null()
	case n.Op == expr.OpAvg:
		return expr.Call("/", a.replace(expr.Call(expr.OpSum, n.Args...)), a.replace(expr.Call(expr.OpCount, n.Args...)))
	case n.Op == expr.OpBitXor:
		return a.measure(expr.Call(n.Op, expr.Call("|", n.Args[0], expr.Literal(value.Of(0), value.Int64))))
	case n.Op == expr.OpSum:
		return a.measure(expr.Call(n.Op, a.summand(n.Args[0])))
	}
	return a.measure(n)
}

// summand makes n a DOUBLE or an exact number.
func (a *aggregation) summand(n *expr.Node) *expr.Node {
	switch t := a.compile(n).Type(); {
	case t.Kind == value.KindNumber && t.Length > shortDigits:
		return expr.Cast(n, value.Type{Kind: value.KindNumber})
	case t.Class() == value.ClassInteger, t.Class() == value.ClassDecimal, t.Kind == value.KindDouble:
		return n
	}
	return expr.Call("+", n, expr.Literal(value.Of(0), value.Int64))
}

func (a *aggregation) measure(call *expr.Node) *expr.Node {
	if i := slices.IndexFunc(a.measured, call.Equal); i >= 0 {
		return expr.Column(a.results[i].Name)
	}
	m := measure{op: call.Op, result: value.Int64}
	for _, arg := range call.Args {
		i := slices.IndexFunc(a.computed, arg.Equal)
		if i < 0 {
			i, a.computed = len(a.computed), append(a.computed, arg)
		}
		m.args = append(m.args, i)
	}
	switch call.Op {
	case expr.OpSum:
		m.result = sumType(a.compile(call.Args[0]).Type())
	case expr.OpMin, expr.OpMax, expr.OpBitXor, opFirst:
		m.result = a.compile(call.Args[0]).Type()
	}
	name := fmt.Sprint("measure ", len(a.results))
	a.measured, a.measures, a.results = append(a.measured, call), append(a.measures, m), append(a.results, expr.Input{Name: name, Type: m.result})
	return expr.Column(name)
}
