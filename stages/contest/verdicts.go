package contest

import (
	"cmp"
	"context"
	"iter"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
)

// Verdicts say which rows of a Contest go, and which stored rows they replace.
type Verdicts struct {
	Contest
	constraints []*partitionswap.Constraint
	// sorter holds a claim for each row that goes, by position.
	sorter, removals *spill.Sorter
	// These count rows: those that are rejected, that break a foreign key, and that can be nobody's parent.
	bad, orphans, withdrawn int64
}

// Removals returns the stored rows to give to Hidden.Remove.
func (v *Verdicts) Removals() *spill.Sorter { return v.removals }

// Close frees the verdicts.
func (v *Verdicts) Close() error {
	if v == nil || v.sorter == nil {
		return nil
	}
	return cmp.Or(v.sorter.Close(), v.removals.Close())
}

func (v *Verdicts) rejects(verdict claim) bool {
	return v.Mode == table.Fail || verdict.kind == orphaned || verdict.kind == heldElsewhere
}

// withdraws is false of a row that is replaced, since it was there for a while.
func (v *Verdicts) withdraws(verdict claim) bool {
	return v.Mode != table.Replace || v.rejects(verdict)
}

// Stage returns the stage, for between the Contest's Rows and Settle, that carries the verdicts out. It serves one run.
func (v *Verdicts) Stage() pipeline.Stage {
	e := &enforcer{Verdicts: v, cursor: cursor{verdicts: v}}
	return pipeline.Stage{
		Name: "verdicts", Workers: pipeline.AllWorkers, Accounts: true, Process: e.process,
		Finish: func(_ context.Context, out *pipeline.Output) error { e.late.Reject(out); return nil },
		Close:  func() error { e.cursor.close(); return nil },
	}
}

type enforcer struct {
	*Verdicts
	cursor cursor
	late   badrows.Late
}

func (e *enforcer) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	goes, atOnce := make([]bool, in.Len()), 0
	var reasons []claim
	var bad []int
	err := out.InOrder(func() error {
		first, verdicts, err := e.cursor.next(ctx, in.Len())
		for _, v := range verdicts {
			if goes[v.position-first] = true; e.rejects(v) {
				reasons, bad = append(reasons, v), append(bad, int(v.position-first))
			}
		}
		atOnce = e.late.Admit(len(bad), out)
		return err
	})
	if err != nil {
		return err
	}
	e.late.Add(in, bad, atOnce, out, func(i int) *loaderr.Error { return e.explain(reasons[i], in, bad[i], out) })
	kept, err := in.Filter(out.Allocator(), func(row int) bool { return !goes[row] })
	if err != nil {
		return err
	}
	defer kept.Release()
	if losers := int64(in.Len() - kept.Len() - len(bad)); e.Mode == table.Replace {
		out.Count(pipeline.Counts{Replaced: losers})
	} else {
		out.Count(pipeline.Counts{Skipped: losers})
	}
	return out.Emit(kept)
}

func (e *enforcer) explain(verdict claim, in *pipeline.Batch, row int, out *pipeline.Output) *loaderr.Error {
	t := e.Hidden.Table()
	detail := badrows.Holder(t, verdict.first, out)
	if verdict.kind == heldElsewhere {
		detail = "partition " + loaderr.Quote(t.Leaves()[verdict.leaf].Name) + " has it, and is not among those named"
	}
	return e.constraints[verdict.constraint].Broken(t, in.Record().Columns(), row, detail)
}

// A cursor goes through the rows in sorted order, and their verdicts if it has any.
type cursor struct {
	verdicts *Verdicts
	position uint64
	waiting  []claim
	pull     func() (*spill.Piece, error, bool)
	stop     func()
}

// next passes some rows, and returns the position of the first and their verdicts.
func (c *cursor) next(ctx context.Context, rows int) (first uint64, verdicts []claim, _ error) {
	if first, c.position = c.position, c.position+uint64(rows); c.verdicts == nil {
		return first, nil, nil
	}
	if c.pull == nil {
		c.pull, c.stop = iter.Pull2(c.verdicts.sorter.Pieces(ctx))
	}
	for {
		for ; len(c.waiting) > 0; verdicts, c.waiting = append(verdicts, c.waiting[0]), c.waiting[1:] {
			if c.waiting[0].position >= c.position {
				return first, verdicts, nil
			}
		}
		piece, err, more := c.pull()
		if more && err == nil {
			err = piece.Read(c.load)
		}
		if !more || err != nil {
			return first, verdicts, err
		}
	}
}

func (c *cursor) load(records []spill.Record) error {
	for _, r := range records {
		verdict, _, _ := claimOf(r)
		c.waiting = append(c.waiting, verdict)
	}
	return nil
}

func (c *cursor) close() {
	if c.stop != nil {
		c.stop()
	}
}
