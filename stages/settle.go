package stages

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Target is a table that may have rows already, as a *partitionswap.Hidden is.
type Target interface {
	Table() *table.Table
	// Stored reports which of some encoded keys, in rising order, a leaf has; nil means none.
	Stored(leaf int, keys value.Keys) ([]bool, error)
}

// Settle returns the stage, for after Sort, that leaves one row for each key.
// Which one depends only on the order of the input.
func Settle(target Target, mode table.OnDuplicate) pipeline.Stage {
	s := &settler{target: target, table: target.Table(), mode: mode}
	return pipeline.Stage{
		Name: "settle", Workers: pipeline.AllWorkers, Accounts: true, Guard: new(pipeline.Guard),
		Process: s.process, Finish: s.finish, Close: s.close,
	}
}

type settler struct {
	target     Target
	table      *table.Table
	mode       table.OnDuplicate
	duplicates badrows.Late

	// These are touched only in order: the last key so far, the first row that had
	// it, and under Replace the batch whose last row may yet give way.
	lastLeaf  int
	lastKey   []byte
	lastFirst pipeline.Ordinal
	held      *contest
}

// A contest is a sorted batch and what its rows collide with.
type contest struct {
	*pipeline.Batch
	// repeats marks the rows that have the key of the row before, and goes on to
	// the row after the batch. stored marks those whose key the table has. Each may be nil.
	repeats, stored []bool
	// first is the earliest row with the key of the batch's first row.
	first pipeline.Ordinal
}

func (c *contest) repeat(row int) {
	if c.repeats == nil {
		c.repeats = make([]bool, c.Len()+1)
	}
	c.repeats[row] = true
}

func (c *contest) isRepeat(row int) bool { return c.repeats != nil && c.repeats[row] }
func (c *contest) isStored(row int) bool { return c.stored != nil && c.stored[row] }

// losers returns the rows whose keys an earlier or a stored row has.
func (c *contest) losers() (rows []int) {
	for row := 0; row < c.Len() && (c.repeats != nil || c.stored != nil); row++ {
		if c.isRepeat(row) || c.isStored(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *settler) process(_ context.Context, in *pipeline.Batch, out *pipeline.Output) (err error) {
	if err := require(in, s.table, pipeline.Sorted); err != nil {
		return err
	}
	view := column.Of(in.Marks().Keys)
	c, keys, leaf := &contest{Batch: in}, value.Keys{Data: view.Data, Offsets: view.Offsets}, int(in.Marks().Partitions.Value(0))
	if len(s.table.Key()) > 0 {
		for row := nextRepeat(keys.Data, keys.Offsets, 1); row < keys.Len(); row = nextRepeat(keys.Data, keys.Offsets, row+1) {
			c.repeat(row)
		}
		if c.stored, err = s.target.Stored(leaf, keys); err != nil {
			return err
		}
	}
	var tolerated int
	err = out.InOrder(func() error {
		if err := s.link(c, leaf, keys); err != nil {
			return err
		}
		if c.Retain(); s.mode == table.Replace {
			c, s.held = s.held, c
		} else if s.mode == table.Fail {
			tolerated = s.duplicates.Admit(len(c.losers()), out)
		}
		return nil
	})
	if err != nil || c == nil {
		return err
	}
	return s.emit(c, tolerated, out)
}

// nextRepeat returns the first row, from one on, that has the key of the row before, or else the number of rows.
func nextRepeat(keys []byte, offsets []int32, from int) int {
	previous := keys[offsets[from]-1]
	for i, end := range offsets[from+1:] {
		// Neighbours in key order differ most often in their last byte.
		last := keys[end-1]
		if row := from + i; last == previous && bytes.Equal(keys[offsets[row-1]:offsets[row]], keys[offsets[row]:end]) {
			return row
		}
		previous = last
	}
	return len(offsets) - 1
}

// link joins a batch to the one before.
func (s *settler) link(c *contest, leaf int, keys value.Keys) error {
	order := cmp.Or(leaf-s.lastLeaf, bytes.Compare(keys.At(0), s.lastKey))
	if order < 0 {
		return errors.New("its batches are out of order: a flow after the sort must keep their order")
	}
	if c.first = c.Ordinal(0); order == 0 && len(s.table.Key()) > 0 {
		c.repeat(0)
		if c.first = s.lastFirst; s.held != nil {
			s.held.repeat(s.held.Len())
		}
	}
	row := c.Len() - 1
	s.lastLeaf, s.lastKey = leaf, append(s.lastKey[:0], keys.At(row)...)
	for row > 0 && c.isRepeat(row) {
		row--
	}
	if s.lastFirst = c.first; row > 0 {
		s.lastFirst = c.Ordinal(row)
	}
	return nil
}

// emit takes over c and passes on its winners.
func (s *settler) emit(c *contest, tolerated int, out *pipeline.Output) error {
	defer c.Release()
	winners, replaces := c.Batch, 0
	if c.repeats != nil || c.stored != nil {
		var err error
		winners, err = c.Filter(out.Allocator(), func(row int) bool {
			if s.mode != table.Replace {
				return !c.isRepeat(row) && !c.isStored(row)
			}
			if !c.isRepeat(row+1) && c.isStored(row) {
				replaces++
			}
			return !c.isRepeat(row + 1)
		})
		if err != nil {
			return err
		}
		defer winners.Release()
	}
	switch losers := int64(c.Len() - winners.Len()); {
	case s.mode == table.Replace:
		out.Count(pipeline.Counts{Replaced: losers})
	case s.mode == table.Ignore:
		out.Count(pipeline.Counts{Skipped: losers})
	case losers > 0:
		s.reject(c, tolerated, out)
	}
	marks := winners.Marks()
	marks.Phase, marks.Replaces = pipeline.Settled, replaces
	settled := pipeline.NewBatch(winners.Record(), marks)
	defer settled.Release()
	return out.Emit(settled)
}

func (s *settler) reject(c *contest, atOnce int, out *pipeline.Output) {
	rows, first, passed := c.losers(), c.first, 0
	s.duplicates.Add(c.Batch, rows, atOnce, out, func(i int) *loaderr.Error {
		for ; passed <= rows[i]; passed++ {
			if !c.isRepeat(passed) {
				first = c.Ordinal(passed)
			}
		}
		holder := first
		if c.isStored(rows[i]) {
			holder = badrows.InTable
		}
		names, values := s.table.Describe(c.Record().Columns(), s.table.Key(), rows[i])
		err := table.Duplicate(table.PrimaryName, values, badrows.Holder(s.table, holder, out))
		err.Column, err.Value = names, values
		return err
	})
}

func (s *settler) finish(_ context.Context, out *pipeline.Output) error {
	s.duplicates.Reject(out)
	if last := s.held; last != nil {
		s.held = nil
		return s.emit(last, 0, out)
	}
	return nil
}

func (s *settler) close() error {
	if s.held != nil {
		s.held.Release()
	}
	return nil
}
