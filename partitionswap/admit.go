package partitionswap

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// inOrder lends f some columns of all rows, each at its place among the table's.
func (st state) inOrder(ctx context.Context, columns []int, f func(arrays []arrow.Array, rows int) error) (err error) {
	q, arrays := chunkRequest{mem: column.Pool, fields: st.fields(columns)}, make([]arrow.Array, len(st.table.Columns()))
	for i := 0; i < len(st.leaves) && err == nil; i++ {
		err = st.reader(i, rowsPart).merge(ctx, q, func(read []arrow.Array, rows int) error {
			for i, c := range columns {
				arrays[c] = read[i]
			}
			return f(arrays, rows)
		}, nil)
	}
	return err
}

// obeys refuses the first row that breaks one of some rules.
func (st state) obeys(ctx context.Context, rules []*table.Rule) error {
	if len(rules) == 0 {
		return nil
	}
	var columns []int
	for _, rule := range rules {
		columns = append(columns, rule.Columns...)
	}
	slices.Sort(columns)
	return st.inOrder(ctx, slices.Compact(columns), func(arrays []arrow.Array, rows int) error {
		var bad []value.Bad
		for _, rule := range rules {
			bad = append(bad, rule.Violations(column.Pool, arrays, rows)...)
		}
		if len(bad) == 0 {
			return nil
		}
		return slices.MinFunc(bad, func(a, b value.Bad) int { return a.Row - b.Row }).Err
	})
}

// admitDefinition refuses a table whose rows or ids do not allow the change from an old definition.
func (st state) admitDefinition(ctx context.Context, old *entry) error {
	for _, c := range st.table.Columns() {
		was, missing := old.table.ColumnIndex(c.Name)
		switch added := missing != nil || old.table.Columns()[was].ID != c.ID; {
		case added && c.Numbered() && len(old.runs()) > 0:
			return loaderr.New(loaderr.NotSupported, "Adding column %s, which generates ids, is not supported once a table has rows: copy them into a new table", loaderr.Quote(c.Name))
		case !added && !c.NumberedAs(old.table.Columns()[was]):
			return loaderr.New(loaderr.NotSupported, "Changing how column %s gets its ids is not supported", loaderr.Quote(c.Name))
		}
	}
	return st.obeys(ctx, rulesBeyond(st.table, old.table, sameColumn(st.table, old.table)))
}

// rulesBeyond returns the rules of t that the rows of another table are not known to obey.
func rulesBeyond(t, other *table.Table, sameColumn func(a, b int) bool) []*table.Rule {
	return slices.DeleteFunc(slices.Clone(t.Rules()), func(rule *table.Rule) bool {
		return slices.ContainsFunc(other.Rules(), func(known *table.Rule) bool {
			return rule.Condition.Equal(known.Condition) && slices.EqualFunc(rule.Columns, known.Columns, sameColumn)
		})
	})
}

// admitRows checks rows that come from a table with the same columns, or with none from
// the past, and raises the AUTO_INCREMENT counter above them.
func (st state) admitRows(ctx context.Context, from *table.Table) error {
	rules := st.table.Rules()
	if from != nil {
		rules = rulesBeyond(st.table, from, func(a, b int) bool { return a == b })
	}
	if err := st.obeys(ctx, rules); err != nil {
		return err
	}
	ids, err := st.tx.store.autoIncrement(st.entry)
	if ids == nil {
		return err
	}
	highest, err := st.highestID(ctx)
	if err != nil {
		return err
	}
	if _, err := ids.Fill([]int64{int64(highest)}, []bool{false}); err != nil {
		return err
	}
	return ids.Sync()
}
