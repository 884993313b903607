package table

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// mostPoints is how many combinations of values Prune routes one by one.
const mostPoints = 1024

// Prune returns those of the leaves that may hold a row for which the
// condition is true. The scope's Inputs must include the columns that it reads.
func (t *Table) Prune(leaves []int, condition *expr.Node, scope expr.Scope) []int {
	if len(t.levels) == 0 {
		return leaves
	}
	p := pruner{t, condition, scope}
	possible := p.possible(0)(0)
	if len(t.levels) == 2 {
		parents, within := possible, p.possible(1)
		possible = make([]bool, len(t.leaves))
		for parent, first := range t.firstLeaf {
			if parents[parent] {
				copy(possible[first:], within(parent))
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(leaves), func(leaf int) bool { return !possible[leaf] })
}

type pruner struct {
	table     *Table
	condition *expr.Node
	scope     expr.Scope
}

func (p pruner) columnRanges(column int) ([]expr.Range, bool) {
	return p.scope.Ranges(p.condition, expr.Column(p.table.def.Columns[column].Name))
}

// possible returns a function that marks the partitions of a level, under a parent, that the condition allows.
func (p pruner) possible(depth int) func(parent int) []bool {
	l, choosers := &p.table.levels[depth], p.table.choosers[depth:]
	if arrays, rows, ok := p.points(l.columns); ok {
		router := p.table.NewRouter()
		return func(parent int) []bool {
			router.leaves = slices.Repeat([]int32{int32(parent)}, rows)
			router.descend(memory.DefaultAllocator, arrays, depth)
			marks, first := make([]bool, choosers[parent].count), 0
			if depth > 0 {
				first = p.table.firstLeaf[parent]
			}
			for _, leaf := range router.leaves {
				if leaf != NoLeaf {
					marks[int(leaf)-first] = true
				}
			}
			return marks
		}
	}
	spans := p.keySpans(l)
	return func(parent int) []bool { return choosers[parent].overlapping(spans) }
}

// points lists, as rows of the table, every combination of values that the columns can have, if there are few.
func (p pruner) points(columns []int) (arrays []arrow.Array, rows int, ok bool) {
	values := make([][]value.Datum, len(columns))
	rows = 1
	for i, column := range columns {
		if values[i], ok = p.values(column); !ok || rows*len(values[i]) > mostPoints {
			return nil, 0, false
		}
		rows *= len(values[i])
	}
	arrays = make([]arrow.Array, len(p.table.def.Columns))
	stride := 1
	for i, column := range columns {
		data := make([]value.Datum, rows)
		for row := range data {
			data[row] = values[i][row/stride%len(values[i])]
		}
		var err error
		if arrays[column], err = p.table.def.Columns[column].Type.Array(data...); err != nil {
			return nil, 0, false
		}
		stride *= len(values[i])
	}
	return arrays, rows, true
}

func (p pruner) values(column int) (values []value.Datum, few bool) {
	ranges, limited := p.columnRanges(column)
	typ := p.table.def.Columns[column].Type
	for _, r := range ranges {
		if r.IsPoint() {
			values = append(values, r.Low)
			continue
		}
		low, lowErr := strconv.ParseInt(r.Low.String(), 10, 63)
		high, highErr := strconv.ParseInt(r.High.String(), 10, 63)
		if typ.Class() != value.ClassInteger || typ.Kind == value.KindYear || lowErr != nil || highErr != nil || high-low >= int64(mostPoints-len(values)) {
			return nil, false
		}
		for n := low; n <= high; n++ {
			values = append(values, value.Of(n))
		}
	}
	return values, limited
}

// A keySpan is the encoded values of a level from one up to another.
type keySpan struct{ from, below []byte }

// keySpans returns spans that hold whatever the level can choose by.
func (p pruner) keySpans(l *level) (spans []keySpan) {
	everything := []keySpan{{below: []byte{0xff, 0xff}}}
	ranges, limited := p.levelRanges(l)
	if !limited || l.method.Hashes() {
		return everything
	}
	for _, r := range ranges {
		span := everything[0]
		var lowErr, highErr error
		if !r.Low.IsNull() {
			span.from, lowErr = l.encode([]value.Datum{r.Low})
		}
		if !r.High.IsNull() {
			if span.below, highErr = l.encode([]value.Datum{r.High}); !r.ExcludesHigh {
				span.below = append(span.below, 0xff, 0xff)
			}
		}
		if lowErr != nil || highErr != nil {
			return everything
		}
		spans = append(spans, span)
	}
	return spans
}

// levelRanges limits the level's first column, or its expression.
func (p pruner) levelRanges(l *level) ([]expr.Range, bool) {
	ranges, limited := p.columnRanges(l.columns[0])
	if l.program == nil {
		return ranges, limited
	}
	node := p.table.def.Partitioning.By.Expr
	if l != &p.table.levels[0] {
		node = p.table.def.Partitioning.Sub.Expr
	}
	types := p.table.Types(l.columns)
	if class := types[0].Class(); limited && node.Ascends() && class != value.ClassText && class != value.ClassBytes {
		for i, r := range ranges {
			ranges[i] = expr.Range{Low: p.apply(l, r.Low), High: p.apply(l, r.High)}
		}
		return ranges, true
	}
	// Rows are routed in UTC, so in another zone the same words mean another value.
	if zone := p.scope.Options.Zone; zone != nil && zone != time.UTC && slices.ContainsFunc(types, func(t value.Type) bool { return t.Kind == value.KindTimestamp }) {
		return nil, false
	}
	return p.scope.Ranges(p.condition, node)
}

// apply computes the level's expression of one column. It gives NULL, an open end, if it cannot.
func (p pruner) apply(l *level, d value.Datum) value.Datum {
	arrays := make([]arrow.Array, len(p.table.def.Columns))
	var err error
	if arrays[l.columns[0]], err = p.table.def.Columns[l.columns[0]].Type.Array(d); err != nil {
		return value.Null
	}
	result, _ := l.program.Eval(memory.DefaultAllocator, arrays, 1)
	defer result.Release()
	return l.types[0].Datum(result, 0)
}

// overlapping marks the partitions that may hold a key in one of the spans.
func (c *chooser) overlapping(spans []keySpan) []bool {
	marks := make([]bool, c.count)
	for _, span := range spans {
		for key, p := range c.listed {
			marks[p] = marks[p] || key >= string(span.from) && key < string(span.below)
		}
		for p := range marks {
			switch {
			case c.bounds != nil:
				marks[p] = marks[p] || bytes.Compare(span.from, c.bounds[p]) < 0 && (p == 0 || bytes.Compare(c.bounds[p-1], span.below) < 0)
			case c.listed == nil, p == c.rest:
				marks[p] = true
			}
		}
	}
	return marks
}
