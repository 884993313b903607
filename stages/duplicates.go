package stages

import (
	"cmp"
	"slices"
	"sync"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
)

// duplicates holds the rows that fail for their key. They are met in key order
// but must be judged in input order, so it keeps the earliest until the end:
// as many as the run tolerates, and the one that would fail it.
type duplicates struct {
	// keep is how many that is. To bound it, of an allowance above mostHeld the
	// excess goes at once, in key order; atOnce counts what is left of that.
	keep, atOnce int64

	mu   sync.Mutex
	held []duplicate
	// Once held has been cut down, no row from latest on can matter.
	latest  pipeline.Ordinal
	dropped int64
}

type duplicate struct {
	ordinal pipeline.Ordinal
	err     *loaderr.Error
}

const mostHeld = 10000

// admit returns how many of a batch's duplicates to reject at once. It runs in order.
func (d *duplicates) admit(c *contest, out *pipeline.Output) (atOnce int) {
	if d.keep == 0 {
		d.keep = min(out.Tolerance(), mostHeld) + 1
		d.atOnce = out.Tolerance() - (d.keep - 1)
	}
	for row := 0; d.atOnce > 0 && row < c.Len(); row++ {
		if c.isRepeat(row) || c.isStored(row) {
			atOnce, d.atOnce = atOnce+1, d.atOnce-1
		}
	}
	return atOnce
}

func (d *duplicates) add(c *contest, t *table.Table, atOnce int, out *pipeline.Output) {
	d.mu.Lock()
	defer d.mu.Unlock()
	first, fields := c.first, badrows.Fields(c.Batch)
	for row := range c.Len() {
		if !c.isRepeat(row) {
			if first = c.Ordinal(row); !c.isStored(row) {
				continue
			}
		}
		if atOnce--; atOnce < 0 && d.latest != 0 && c.Ordinal(row) >= d.latest {
			d.dropped++
			continue
		}
		names, values := t.Describe(c.Record().Columns(), t.Key(), row)
		holder := "the table has it already"
		if !c.isStored(row) {
			holder = "it came first in " + loaderr.Place(out.Place(first))
		}
		remedy := "REPLACE keeps the later row and IGNORE the earlier"
		if t.Mode() == table.Oracle {
			remedy = "remove one of the two rows"
		}
		err := loaderr.New(loaderr.DuplicateKey, "Duplicate entry %s for key 'PRIMARY': %s; %s", loaderr.Quote(shorten(values)), holder, remedy)
		err.Column, err.Value, err.Row = names, values, fields(row)
		if atOnce >= 0 {
			out.Reject(c.Ordinal(row), err)
		} else if d.held = append(d.held, duplicate{c.Ordinal(row), err}); int64(len(d.held)) >= 2*d.keep {
			d.cutDown()
		}
	}
}

func shorten(text string) string {
	const most = 200
	if len(text) <= most {
		return text
	}
	return text[:most] + "..."
}

func (d *duplicates) cutDown() {
	slices.SortFunc(d.held, func(a, b duplicate) int { return cmp.Compare(a.ordinal, b.ordinal) })
	d.dropped += int64(len(d.held)) - d.keep
	d.held, d.latest = d.held[:d.keep], d.held[d.keep-1].ordinal
}

// reject hands the held rows to the ledger. If any were dropped, these are enough to fail the run.
func (d *duplicates) reject(out *pipeline.Output) {
	out.Count(pipeline.Counts{Rejected: d.dropped})
	for _, dup := range d.held {
		out.Reject(dup.ordinal, dup.err)
	}
	d.held = nil
}
