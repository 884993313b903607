// Package contest settles rows that collide on any unique key, or lack a parent,
// as if they were inserted one at a time in input order.
//
// Sorting each key's values finds the rows that share one, and sorted probes
// find those that the table has or its parent lacks. Each finding is a claim on
// a row. Only claims are replayed, in input order, with two bits of memory for
// each shared value. All else lies in the work area or spills.
package contest

import (
	"cmp"
	"context"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
)

// MaxDepth is how many generations of a table that references itself can be left out for one missing ancestor.
const MaxDepth = 64

// A Contest is the sorted rows of a load, and the table that they are for.
type Contest struct {
	Hidden *partitionswap.Hidden
	// Rows starts a pipeline with the same sorted rows each time, as stages.Kept.Again does.
	Rows    func() *pipeline.Pipeline
	Mode    table.OnDuplicate
	Area    *spill.Area
	Options *pipeline.Options
}

// Judge decides which rows go. The caller must Close the result.
func (c Contest) Judge(ctx context.Context) (*Verdicts, error) {
	constraints, err := c.Hidden.Constraints()
	if err != nil {
		return nil, err
	}
	// A row that goes may be the parent of others, so a table that references itself takes rounds.
	cascades := slices.ContainsFunc(constraints, selfReferring)
	var last *Verdicts
	for range MaxDepth + 1 {
		r := newRound(c, constraints, last)
		_, err := c.Rows().To(r.sink()).Run(ctx, c.Options)
		v := r.verdicts
		if err = cmp.Or(err, last.Close()); err != nil {
			return nil, cmp.Or(err, v.Close())
		}
		if !cascades || v.withdrawn == 0 || v.bad > c.Options.MaxErrors || last != nil && v.orphans == last.orphans {
			return v, nil
		}
		last = v
	}
	return nil, cmp.Or(last.Close(), error(loaderr.New(loaderr.NoParentRow,
		"Leaving out the rows without a parent takes more than %d generations of their descendants with them: load with no errors allowed to find the first", MaxDepth)))
}

func selfReferring(c *partitionswap.Constraint) bool { return c.Foreign != nil && c.Own }
