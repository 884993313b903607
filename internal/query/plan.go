package query

import (
	"context"
	"errors"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// Settings are what a statement takes from its session.
type Settings struct {
	Oracle  bool
	Options value.Options
	Now     time.Time
	// Area takes what does not fit in memory. Without one nothing spills.
	Area *spill.Area
	// Share, if set, bounds the bytes that one step keeps outside the Area. It may change as the query runs.
	Share func() int64
	// Allocator makes the arrays; by default they are pooled.
	Allocator memory.Allocator
}

// allowance is the bytes that one step may keep before it turns to the Area.
func (s *Settings) allowance() int {
	if s.Area == nil {
		return math.MaxInt
	}
	most := min(s.Area.Usage().Size/4, 64<<20)
	if s.Share != nil {
		most = min(most, s.Share())
	}
	return int(most)
}

// A Plan is a statement that has been checked against its source.
type Plan struct {
	columns []table.Column
	schema  *arrow.Schema
	rows    stream
	access  Access
	// order is set if the rows come as they are stored.
	order *keptOrder
}

// A planner extends a stream one step at a time. It keeps its first error.
type planner struct {
	Settings
	rows stream
	// scope describes the columns of rows.
	scope expr.Scope
	err   error
}

// Prepare checks a statement. The source must last as long as the plan is used.
func Prepare(statement Select, source Source, settings Settings) (*Plan, error) {
	if settings.Allocator == nil {
		settings.Allocator = column.Pool
	}
	p := &planner{Settings: settings, scope: expr.Scope{Oracle: settings.Oracle, Options: settings.Options, Now: settings.Now}}
	for _, c := range source.columns() {
		p.scope.Inputs = append(p.scope.Inputs, expr.Input{Name: c.Name, Type: c.Type})
	}
	whole := p.scope
	s, err := resolve(statement, whole)
	if err != nil {
		return nil, err
	}
	var access Access
	order := keptOrderOf(s, source, whole)
	if p.rows, access, err = source.scan(p.narrow(&s)); err != nil {
		return nil, err
	}
	p.filter(s.Where)
	outputs := s.Items
	aggregated := len(s.GroupBy) > 0 || slices.ContainsFunc(s.expressions(), (*expr.Node).HasAggregate)
	if len(s.Serials) > 0 && (aggregated || s.Distinct) {
		return nil, loaderr.New(loaderr.NotSupported, "NEXTVAL in a query with DISTINCT, GROUP BY or an aggregate is not supported")
	}
	if aggregated {
		s = p.aggregate(s)
	}
	p.filter(s.Having)
	if p.finish(s); p.err != nil {
		return nil, p.err
	}
	plan, fields := &Plan{rows: p.rows, access: access}, make([]arrow.Field, len(outputs))
	for i, item := range outputs {
		var c table.Column
		if at := whole.Find(item.Expr.Name); item.Expr.Op == expr.OpColumn && at >= 0 && !aggregated {
			c = source.columns()[at]
		}
		c.Name, c.Type, c.ID = item.Name, p.scope.Inputs[i].Type, 0
		c.AutoIncrement, c.Identity, c.Sequence = false, nil, table.SequenceName{}
		plan.columns, fields[i] = append(plan.columns, c), c.Field()
	}
	if !aggregated {
		plan.order = order
	}
	plan.schema = arrow.NewSchema(fields, nil)
	return plan, nil
}

// narrow reduces the scope to the columns that a statement reads, and returns the request for them.
func (p *planner) narrow(s *Select) request {
	r := request{partitions: s.Partitions, where: s.Where, scope: p.scope, mem: p.Allocator}
	for _, n := range s.expressions() {
		for _, name := range n.Columns() {
			if i := p.scope.Find(name); i >= 0 {
				r.columns = append(r.columns, i)
			}
		}
	}
	slices.Sort(r.columns)
	r.columns, p.scope.Inputs = slices.Compact(r.columns), nil
	for _, i := range r.columns {
		p.scope.Inputs = append(p.scope.Inputs, r.scope.Inputs[i])
	}
	return r
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *planner) filter(condition *expr.Node) {
	if condition != nil {
		program, err := expr.CompileCondition(condition, p.scope)
		p.fail(err)
		p.rows = p.rows.filter(p.Allocator, program)
	}
}

// compile gives a program even after an error, so that planning can go on.
func (p *planner) compile(n *expr.Node) *expr.Program {
	program, err := expr.Compile(n, p.scope)
	if err != nil {
		p.fail(err)
		program, _ = expr.Compile(expr.Null(), p.scope)
	}
	return program
}

// project replaces the columns by the values of nodes, and returns their types.
func (p *planner) project(nodes []*expr.Node) []value.Type {
	programs, types, inputs := make([]*expr.Program, len(nodes)), make([]value.Type, len(nodes)), make([]expr.Input, len(nodes))
	for i, n := range nodes {
		programs[i] = p.compile(n)
		types[i], inputs[i].Type = programs[i].Type(), programs[i].Type()
	}
	p.rows, p.scope.Inputs = p.rows.project(p.Allocator, programs), inputs
	return types
}

// finish computes the items, and applies DISTINCT, ORDER BY and LIMIT. Columns that only order the rows come last.
func (p *planner) finish(s Select) {
	if len(s.Serials) > 0 {
		s = p.number(s)
	}
	var nodes []*expr.Node
	for _, item := range s.Items {
		nodes = append(nodes, item.Expr)
	}
	keys := make([]sortKey, len(s.OrderBy))
	for i, order := range s.OrderBy {
		at := slices.IndexFunc(nodes, func(n *expr.Node) bool { return n.Equal(order.Expr) })
		if at < 0 {
			at, nodes = len(nodes), append(nodes, order.Expr)
		}
		keys[i] = sortKey{at, order.Descending}
	}
	count := uint64(math.MaxUint64)
	if s.Limit != nil {
		count = *s.Limit
	}
	if !s.Distinct && len(keys) == 0 {
		p.rows = p.rows.limit(s.Offset, count)
		p.project(nodes)
		return
	}
	types := p.project(nodes)
	if s.Distinct {
		g := grouping{Settings: p.Settings, types: types, keys: len(s.Items)}
		for i, t := range types {
			g.measures = append(g.measures, measure{op: opFirst, args: []int{i}, result: t})
		}
		p.rows = g.apply(p.rows)
	}
	if len(keys) > 0 {
		const countless = math.MaxInt / 8
		p.rows = ordering{p.Settings, types, keys, int(min(count, countless) + min(s.Offset, countless))}.apply(p.rows)
	}
	p.rows = p.rows.limit(s.Offset, count)
}

// Columns describes the result. A column that is selected as it is keeps its NOT NULL, default and comment.
func (p *Plan) Columns() []table.Column { return p.columns }

// Access describes how the source is read.
func (p *Plan) Access() Access { return p.access }

// Schema is the schema of the result's batches.
func (p *Plan) Schema() *arrow.Schema { return p.schema }

var errStopped = errors.New("the reader has stopped")

// Rows runs the statement. Each batch is lent until the next is asked for; an error ends the sequence.
func (p *Plan) Rows(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		err := p.rows(ctx, func(b batch) error {
			record := array.NewRecordBatch(p.schema, b.arrays[:len(p.columns)], int64(b.rows))
			defer record.Release()
			if !yield(record, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}
