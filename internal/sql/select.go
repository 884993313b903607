package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table/expr"
)

// A selection is a planned query, with the snapshot that it reads.
type selection struct {
	*query.Plan
	snapshot *partitionswap.Snapshot
}

func (s *selection) close() { s.snapshot.Close() }

func (x *execution) query(statement *syntax.Select) error {
	into := statement.Into
	if statement.IntoEnd != nil {
		into = append(into, statement.IntoEnd)
	}
	if len(into) > 1 {
		return loaderr.New(loaderr.Syntax, "Syntax error: a query can have only one INTO")
	}
	if most := x.settings.selectLimit; statement.Limit == nil && len(into) == 0 && most < longest {
		statement.Limit = &syntax.Limit{Rows: &most}
	}
	rows, err := x.planQuery(statement)
	if err != nil {
		return err
	}
	defer rows.close()
	if len(into) == 1 {
		return x.writeOutfile(rows, into[0])
	}
	return x.send(rows.Plan)
}

// selectRows plans a query whose rows go into a table.
func (x *execution) selectRows(statement *syntax.Select) (*selection, error) {
	if statement.Into != nil || statement.IntoEnd != nil {
		return nil, loaderr.New(loaderr.Syntax, "Syntax error: a query that fills a table cannot have INTO OUTFILE")
	}
	return x.planQuery(statement)
}

// send gives the rows of a plan to the receiver.
func (x *execution) send(plan *query.Plan) error {
	x.outcome.ReturnedRows = true
	if err := x.receiver.Start(plan.Columns(), x.settings.spelling); err != nil {
		return err
	}
	for batch, err := range plan.Rows(x.ctx) {
		if err == nil {
			err = cmp.Or(x.ctx.Err(), x.receiver.Write(batch))
		}
		if err != nil {
			return err
		}
		x.outcome.Rows += batch.NumRows()
	}
	return nil
}

func (x *execution) planQuery(written *syntax.Select) (_ *selection, err error) {
	rows := &selection{snapshot: x.snapshot()}
	defer func() {
		if err != nil {
			rows.close()
		}
	}()
	source, err := x.source(rows.snapshot, written.From)
	if err != nil {
		return nil, err
	}
	statement, err := x.translate(written)
	if err != nil {
		return nil, err
	}
	rows.Plan, err = x.prepare(statement, source)
	return rows, err
}

func (x *execution) prepare(statement query.Select, source query.Source) (*query.Plan, error) {
	return query.Prepare(statement, source, query.Settings{
		Oracle: x.oracle(), Options: x.settings.spelling, Now: x.start, Area: x.engine.reader().WorkArea(), Share: x.engine.queryShare,
	})
}

func (x *execution) source(snapshot *partitionswap.Snapshot, from *syntax.From) (query.Source, error) {
	switch {
	case from == nil, strings.EqualFold(string(from.Table.Name), "dual") && (from.Table.Database == "" || from.Table.Database == "SYS") && !from.Joined:
		return query.Dual(), nil
	case from.Joined:
		return nil, syntax.NotSupported("A join")
	}
	if v, err := x.findView(from.Table); err != nil {
		return nil, err
	} else if v != nil {
		rows, err := v.rows(x, snapshot)
		if err != nil {
			return nil, err
		}
		return x.virtual(v.columns, rows)
	}
	name, err := x.tableName(from.Table)
	if err != nil {
		return nil, err
	}
	return query.Stored(snapshot, name)
}

func (x *execution) translate(written *syntax.Select) (query.Select, error) {
	b := &binder{execution: x}
	q := query.Select{Distinct: written.Distinct}
	if from := written.From; from != nil {
		b.table, q.Partitions = string(cmp.Or(from.Alias, from.Table.Name)), from.Partitions
	}
	var items []*expr.Node
	for _, item := range written.Items {
		if item.Expr != nil {
			items = append(items, item.Expr.Node)
		}
	}
	b.perRow, b.err = x.drawn(items...)
	for _, item := range written.Items {
		q.Items = append(q.Items, b.item(item))
	}
	q.Serials, b.perRow = x.serials(b.perRow), nil
	q.Having = b.optional(written.Having)
	for _, key := range written.GroupBy {
		q.GroupBy = append(q.GroupBy, b.bind(key.Node))
	}
	for _, key := range written.OrderBy {
		q.OrderBy = append(q.OrderBy, b.order(key, q.Items)...)
	}
	applyLimit(&q, written.Limit)
	if written.Where != nil {
		if where := takeRownum(&q, written.Where.Node); where != nil {
			q.Where = b.bind(where)
		}
	}
	return q, b.err
}

func (b *binder) item(written *syntax.SelectItem) query.Item {
	if written.StarTable != nil {
		b.bind(&expr.Node{Op: syntax.OpQualified, Value: datum(*written.StarTable), Name: "*"})
	}
	if written.Expr == nil {
		return query.Item{}
	}
	node := written.Expr.Node
	item := query.Item{Expr: b.bind(node), Name: b.generatedName(b.parsed.Source(*written.Expr))}
	switch {
	case written.Alias != nil:
		item.Name = string(*written.Alias)
	case node.Op == expr.OpColumn, node.Op == syntax.OpQualified:
		item.Name = node.Name
	case readsSequence(node):
		item.Name = node.Op
	case node.Op == expr.OpLiteral && hasCollation(node.Type) && !b.oracle():
		item.Name = node.Value.String()
	}
	return item
}

// order gives NULLS FIRST or NULLS LAST a key of its own, before that of the value.
func (b *binder) order(written *syntax.Order, items []query.Item) []query.Order {
	key := query.Order{Expr: b.bind(written.Expr.Node), Descending: written.Descending}
	if !written.NullsFirst && !written.NullsLast {
		return []query.Order{key}
	}
	tested := key.Expr
	if position, ok := integerLiteral(tested); ok {
		if position < 1 || position > uint64(len(items)) || slices.ContainsFunc(items[:position], func(i query.Item) bool { return i.Expr == nil }) {
			b.err = cmp.Or(b.err, syntax.NotSupported("NULLS FIRST or NULLS LAST after a position that is not of an expression"))
			return nil
		}
		tested = items[position-1].Expr
	}
	return []query.Order{{Expr: expr.Call(expr.OpIsNull, tested), Descending: written.NullsFirst}, key}
}

func integerLiteral(n *expr.Node) (uint64, bool) {
	number, err := strconv.ParseUint(n.Value.String(), 10, 64)
	return number, err == nil && n.Op == expr.OpLiteral && isNumber(n.Type)
}

func applyLimit(q *query.Select, limit *syntax.Limit) {
	if limit == nil {
		return
	}
	q.Offset = uint64(cmp.Or(limit.Skip, limit.Offset, limit.FetchOffset))
	if rows := cmp.Or(limit.Rows, limit.Fetch); rows != nil {
		q.Limit = new(uint64(*rows))
	}
}

// takeRownum turns a bound on Oracle's ROWNUM into the query's limit, where the
// two mean the same, and returns the rest of the condition.
func takeRownum(q *query.Select, where *expr.Node) *expr.Node {
	if q.Distinct || q.GroupBy != nil || q.Having != nil || q.OrderBy != nil || q.Limit != nil || q.Offset > 0 ||
		slices.ContainsFunc(q.Items, func(item query.Item) bool { return item.Expr != nil && item.Expr.HasAggregate() }) {
		return where
	}
	if where.Op == "AND" {
		left, right := takeRownum(q, where.Args[0]), takeRownum(q, where.Args[1])
		if left == nil || right == nil {
			return cmp.Or(left, right)
		}
		return expr.Call("AND", left, right)
	}
	if len(where.Args) != 2 || where.Args[0].Op != "ROWNUM" {
		return where
	}
	switch bound, ok := integerLiteral(where.Args[1]); {
	case ok && (where.Op == "<=" || where.Op == "=" && bound == 1):
		q.Limit = &bound
	case ok && where.Op == "<":
		q.Limit = new(max(bound, 1) - 1)
	default:
		return where
	}
	return nil
}
