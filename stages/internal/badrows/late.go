package badrows

import (
	"cmp"
	"slices"
	"sync"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
)

// Late holds bad rows that are met in key order, but must be judged in input
// order. It keeps the earliest until the end: as many as the run tolerates, and the one that would fail it.
type Late struct {
	// keep is how many that is. To bound it, of an allowance above mostHeld the
	// excess goes at once, in key order; atOnce counts what is left of that.
	keep, atOnce int64

	mu   sync.Mutex
	held []lateRow
	// Once held has been cut down, no row from latest on can matter.
	latest  pipeline.Ordinal
	dropped int64
}

type lateRow struct {
	ordinal pipeline.Ordinal
	err     *loaderr.Error
}

const mostHeld = 10000

// Admit returns how many of a batch's bad rows to reject at once. It runs in order.
func (l *Late) Admit(bad int, out *pipeline.Output) int {
	if l.keep == 0 {
		l.keep = min(out.Tolerance(), mostHeld) + 1
		l.atOnce = out.Tolerance() - (l.keep - 1)
	}
	atOnce := min(int64(bad), l.atOnce)
	l.atOnce -= atOnce
	return int(atOnce)
}

// Add takes the bad rows of a batch, with the number that Admit gave. explain is called only for those that may matter.
func (l *Late) Add(b *pipeline.Batch, rows []int, atOnce int, out *pipeline.Output, explain func(i int) *loaderr.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fields := Fields(b)
	for i, row := range rows {
		if i >= atOnce && l.latest != 0 && b.Ordinal(row) >= l.latest {
			l.dropped++
			continue
		}
		err := explain(i)
		if err.Row = fields(row); i < atOnce {
			out.Reject(b.Ordinal(row), err)
		} else if l.held = append(l.held, lateRow{b.Ordinal(row), err}); int64(len(l.held)) >= 2*l.keep {
			l.cutDown()
		}
	}
}

func (l *Late) cutDown() {
	slices.SortFunc(l.held, func(a, b lateRow) int { return cmp.Compare(a.ordinal, b.ordinal) })
	l.dropped += int64(len(l.held)) - l.keep
	l.held, l.latest = l.held[:l.keep], l.held[l.keep-1].ordinal
}

// Reject hands the held rows to the ledger. If any were dropped, these are enough to fail the run.
func (l *Late) Reject(out *pipeline.Output) {
	out.Count(pipeline.Counts{Rejected: l.dropped})
	for _, row := range l.held {
		out.Reject(row.ordinal, row.err)
	}
	l.held = nil
}

// The holders of a duplicate value that have no place in the input.
const (
	InTable   pipeline.Ordinal = 0
	InEarlier pipeline.Ordinal = 1<<64 - 1
)

// Holder says which row has a duplicate's value, and what to do about it.
func Holder(t *table.Table, holder pipeline.Ordinal, out *pipeline.Output) string {
	remedy := "; REPLACE keeps the later row and IGNORE the earlier"
	if t.Mode() == table.Oracle {
		remedy = "; remove one of the two rows"
	}
	switch holder {
	case InTable:
		return "the table has it already" + remedy
	case InEarlier:
		return "an earlier row of the input has it" + remedy
	}
	return "it came first in " + loaderr.Place(out.Place(holder)) + remedy
}
