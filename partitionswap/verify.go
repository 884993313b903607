package partitionswap

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// ErrContested is the Cause of the error about a new row that breaks a unique
// index or a foreign key, as opposed to one about a row that would be left behind.
var ErrContested = errors.New("a new row breaks a constraint")

// A change is what a swap would do to a table, for checking its constraints.
type change struct {
	before, after state
	// leaves are those that change, and added has just the runs of their new rows.
	leaves []int
	added  state
	// loses reports whether a unique key may lose a value. distinct, if set, reports
	// whether the new rows are known to differ in an index.
	loses, distinct func(key *table.Access) bool
	// unchecked leaves foreign keys alone.
	unchecked bool
}

// replacement is the change that gives some leaves other rows altogether.
func (st state) replacement(ctx context.Context, leaves map[int]leaf) change {
	c := change{before: st, after: st.with(leaves), leaves: indexesOf(leaves), unchecked: unchecked(ctx)}
	c.added = c.after.only(c.leaves)
	c.loses = func(*table.Access) bool { return st.only(c.leaves).rows() > 0 }
	return c
}

func (c change) verify(ctx context.Context) error {
	for _, key := range c.after.table.Indexes() {
		if err := c.verifyUnique(ctx, key); err != nil {
			return err
		}
	}
	for _, f := range c.after.table.ForeignKeys() {
		if err := c.verifyParents(ctx, f); err != nil {
			return err
		}
	}
	return c.verifyChildren(ctx)
}

// verifyUnique sorts the new values, and looks each up where there are older rows.
func (c change) verifyUnique(ctx context.Context, key *table.Access) error {
	if !key.Unique {
		return nil
	}
	var older []int
	for i, l := range c.after.leaves {
		if len(l.Runs) > len(c.added.leaves[i].Runs) {
			older = append(older, i)
		}
	}
	// A piece of the sort reads at least a row group of each leaf that it is looked up in.
	const pieceRows = 16 << 10
	added, distinct := c.added, c.distinct != nil && c.distinct(key)
	if distinct && (len(older) == 0 || !key.Spans) {
		added = added.only(older)
	} else if key.Spans && added.rows()/pieceRows*int64(len(older))*rowgroup.MaxRows > 4*c.after.rows() {
		added, older = c.after, nil
	}
	unique := c.after.only(older).uniqueKey(key)
	bad, err := added.firstBad(ctx, unique, true, func(ctx context.Context, group int, values value.Keys, records []spill.Record) (int, error) {
		// A new row finds itself, if its leaf is among those searched.
		holders := make([]int, len(records))
		err := unique.Find(ctx, group, values, func(i, _ int, _ []byte) { holders[i]++ })
		for i, r := range records {
			if holders[i] > int(min(unique.holder.leaves[r.Ordinal()].Rows, 1)) || i > 0 && bytes.Equal(values.At(i), values.At(i-1)) {
				return i, err
			}
		}
		return -1, err
	})
	return contested(bad, err)
}

func contested(bad *loaderr.Error, err error) error {
	if bad == nil {
		return err
	}
	bad.Cause = ErrContested
	return bad
}

func (c change) verifyParents(ctx context.Context, f table.ForeignKey) error {
	if c.unchecked {
		return nil
	}
	foreign, err := c.after.foreignKey(f)
	if err != nil {
		return err
	}
	return contested(c.added.firstBad(ctx, foreign, false, func(ctx context.Context, group int, values value.Keys, _ []spill.Record) (int, error) {
		has, err := foreign.has(ctx, group, values)
		return slices.Index(has, false), err
	}))
}

// verifyChildren looks for a row whose parent was in the changed leaves, and is not any more.
func (c change) verifyChildren(ctx context.Context) error {
	if c.unchecked {
		return nil
	}
	for child, f := range c.after.children() {
		foreign, err := child.foreignKey(f)
		if err != nil || !c.loses(foreign.Key) {
			continue // A foreign key that matches no key of this table has no parents in it.
		}
		before, after := foreign.in(c.before.only(c.leaves)), foreign.in(c.after.only(c.leaves))
		bad, err := child.firstBad(ctx, foreign, false, func(ctx context.Context, group int, values value.Keys, _ []spill.Record) (int, error) {
			had, err := before.has(ctx, group, values)
			if err != nil || !slices.Contains(had, true) {
				return -1, err
			}
			has, err := after.has(ctx, group, values)
			for i := range has {
				if had[i] && !has[i] {
					return i, err
				}
			}
			return -1, err
		})
		if bad != nil {
			orphan := loaderr.New(loaderr.StillReferenced, "Cannot remove a row of table %s: foreign key %s of table %s still references it, and nothing cascades",
				loaderr.Quote(c.after.table.Name()), loaderr.Quote(f.Name), loaderr.Quote(child.table.Name()))
			orphan.Column, orphan.Value = bad.Column, bad.Value
			return orphan
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Constraint) has(ctx context.Context, group int, values value.Keys) ([]bool, error) {
	has := make([]bool, values.Len())
	return has, c.Find(ctx, group, values, func(i, _ int, _ []byte) { has[i] = true })
}

// A judge returns the index of the first bad one among sorted values of a group, or -1. The ordinal of each record is its row's leaf.
type judge func(ctx context.Context, group int, values value.Keys, records []spill.Record) (int, error)

// firstBad sorts the table's values of a constraint, and returns the error of a row that has the lowest bad one.
// If they must be distinct, the judge gets every row's; otherwise some repeats are left out.
func (st state) firstBad(ctx context.Context, c *Constraint, distinct bool, isBad judge) (*loaderr.Error, error) {
	if st.rows() == 0 {
		return nil, nil
	}
	var bad, last []byte
	found, lastGroup := errors.New("a value is bad"), -1
	err := st.tx.sorting(ctx, "verify", func(ctx context.Context, out *pipeline.Output, s *spill.Sorter) error {
		s.Holds = func(int) string { return st.table.Place(table.NoLeaf) }
		if err := st.sortValues(out, c, distinct, s); err != nil {
			return err
		}
		scratch := make([]value.Keys, out.Workers())
		return sorted.Each(ctx, out, s, func(ctx context.Context, out *pipeline.Output, records []spill.Record) (err error) {
			at := -1
			var culprit []byte
			for group, records := range sorted.Groups(records) {
				if at, err = isBad(ctx, group, sorted.Keys(&scratch[out.Worker()], records, 0), records); err != nil {
					return err
				} else if at >= 0 {
					culprit = records[at].Key()
					break
				}
			}
			return out.InOrder(func() error {
				if len(records) == 0 {
					return nil
				}
				if first := records[0]; distinct && int(first.Group()) == lastGroup && bytes.Equal(first.Key(), last) {
					at, culprit = 0, last
				}
				if at >= 0 {
					bad = slices.Clone(culprit)
					return found
				}
				last, lastGroup = append(last[:0], records[len(records)-1].Key()...), int(records[len(records)-1].Group())
				return nil
			})
		})
	})
	if !errors.Is(err, found) {
		return nil, err
	}
	return st.describe(ctx, c, bad)
}

// describe returns the error of the first row that has a value.
func (st state) describe(ctx context.Context, c *Constraint, encoded []byte) (bad *loaderr.Error, err error) {
	values, all := c.NewValues(), make([]arrow.Array, len(st.table.Columns()))
	for leaf := 0; leaf < len(st.leaves) && err == nil; leaf++ {
		err = st.reader(leaf, rowsPart).merge(ctx, chunkRequest{mem: column.Pool, fields: st.fields(c.Columns)}, func(arrays []arrow.Array, rows int) error {
			values.Reset(arrays)
			for row := range rows {
				if v, _, counts := values.At(row); counts && bytes.Equal(v, encoded) {
					for i, at := range c.Columns {
						all[at] = arrays[i]
					}
					bad = c.Broken(st.table, all, row, "two rows would have it")
					return errEnough
				}
			}
			return nil
		}, nil)
	}
	if bad != nil {
		return bad, nil
	}
	return nil, errors.Join(errors.New("a row that breaks a constraint could not be read again"), err)
}
