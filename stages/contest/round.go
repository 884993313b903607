package contest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A round reads the rows once, gathers their claims, and replays them.
type round struct {
	Contest
	constraints []*partitionswap.Constraint
	// earlier goes through the verdicts of the round before, if there was one.
	earlier  cursor
	verdicts *Verdicts

	// values sorts those of all keys but the primary one. A record's key is the constraint's number and
	// the value; its payload is the row's position and primary key. A parent's own value has the ordinal offered.
	values, claims *spill.Sorter
	readers        [][]*partitionswap.Values

	// These are touched only in order.
	streak       streak
	sharedValues uint64
}

const offered = 0

func newRound(c Contest, constraints []*partitionswap.Constraint, last *Verdicts) *round {
	return &round{Contest: c, constraints: constraints, earlier: cursor{verdicts: last}, verdicts: &Verdicts{Contest: c, constraints: constraints}}
}

func (c Contest) newSorter(writers int) *spill.Sorter {
	s := c.Area.NewSorter(writers, nil)
	s.Holds = func(int) string { return c.Hidden.Table().Place(table.NoLeaf) }
	return s
}

func (r *round) sink() pipeline.Sink {
	return pipeline.Sink{Name: "contest", Workers: pipeline.AllWorkers, Open: r.open, Process: r.process, Finish: r.finish, Close: r.close}
}

func (r *round) open(_ context.Context, out *pipeline.Output) error {
	r.values, r.claims = r.newSorter(out.Workers()), r.newSorter(out.Workers())
	r.readers = make([][]*partitionswap.Values, out.Workers())
	for worker := range r.readers {
		for _, c := range r.constraints {
			r.readers[worker] = append(r.readers[worker], c.NewValues())
		}
	}
	return nil
}

func (r *round) close() error {
	if r.earlier.close(); r.values == nil {
		return nil
	}
	return cmp.Or(r.values.Close(), r.claims.Close())
}

// A contestant is a row's two places: in the input, and in sorted order.
type contestant struct {
	ordinal  pipeline.Ordinal
	position uint64
}

// claim files a claim in the order of the replay, which under Replace goes from the last row to the first.
func (r *round) claim(ctx context.Context, out *pipeline.Output, row contestant, c claim, rowKey []byte) error {
	if c.position = row.position; r.Mode == table.Replace {
		return c.add(ctx, r.claims.Writer(out.Worker()), ^uint64(row.ordinal), rowKey)
	}
	return c.add(ctx, r.claims.Writer(out.Worker()), uint64(row.ordinal), nil)
}

func (r *round) process(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	if err := in.Require(pipeline.Sorted); err != nil {
		return err
	}
	view, leaf, keyed := column.Of(in.Marks().Keys), int(in.Marks().Partitions.Value(0)), len(r.Hidden.Table().Key()) > 0
	keys := value.Keys{Data: view.Data, Offsets: view.Offsets}
	var first uint64
	var earlier []claim
	at := func(row int) contestant { return contestant{in.Ordinal(row), first + uint64(row)} }
	err := out.InOrder(func() (err error) {
		first, earlier, err = r.earlier.next(ctx, in.Len())
		for row := 0; keyed && row < in.Len() && err == nil; row++ {
			r.streak.enter(leaf, 0, keys.At(row))
			err = r.share(ctx, out, at(row))
		}
		r.streak.keep()
		return err
	})
	withdrawn := make([]bool, in.Len())
	for _, v := range earlier {
		row := int(v.position - first)
		// An orphan stays one, so that the rounds come to an end.
		if withdrawn[row] = r.verdicts.withdraws(v); v.orphanOf > 0 && err == nil {
			err = r.claim(ctx, out, at(row), claim{kind: orphaned, constraint: v.orphanOf - 1}, nil)
		}
	}
	for n := 0; n < len(r.constraints) && err == nil; n++ {
		if keyed && n == 0 {
			err = r.claimHeld(ctx, out, 0, leaf, keys, func(i int, _ []byte) (contestant, bool) { return at(i), true })
		} else {
			err = r.sortValues(ctx, out, n, in, at, withdrawn)
		}
	}
	return err
}

func (r *round) sortValues(ctx context.Context, out *pipeline.Output, n int, in *pipeline.Batch, at func(row int) contestant, withdrawn []bool) error {
	c, values, to := r.constraints[n], r.readers[out.Worker()][n], r.values.Writer(out.Worker())
	key := binary.BigEndian.AppendUint16(nil, uint16(n))
	add := func(row int, ordinal pipeline.Ordinal, rowKey []byte) error {
		encoded, group, counts := values.At(row)
		if !counts {
			return nil
		}
		key = append(key[:2], encoded...)
		payload, err := to.Add(ctx, uint16(group), key, uint64(ordinal), 8+len(rowKey))
		if err == nil {
			binary.LittleEndian.PutUint64(payload, at(row).position)
			copy(payload[8:], rowKey)
		}
		return err
	}
	var err error
	values.Reset(table.Pick(in.Record().Columns(), c.Columns))
	for row := 0; row < in.Len() && err == nil; row++ {
		if r.Mode == table.Replace && c.Foreign == nil && len(r.Hidden.Table().Key()) > 0 {
			err = add(row, in.Ordinal(row), in.Marks().Keys.Value(row))
		} else {
			err = add(row, in.Ordinal(row), nil)
		}
	}
	if selfReferring(c) {
		values.Reset(table.Pick(in.Record().Columns(), c.Key.Columns))
		for row := 0; row < in.Len() && err == nil; row++ {
			if !withdrawn[row] {
				err = add(row, offered, nil)
			}
		}
	}
	return err
}

// claimHeld claims the rows whose values stored rows have, if rowOf says that it matters.
func (r *round) claimHeld(ctx context.Context, out *pipeline.Output, n, group int, values value.Keys, rowOf func(i int, holder []byte) (contestant, bool)) (err error) {
	findErr := r.constraints[n].Find(ctx, group, values, func(i, leaf int, rowKey []byte) {
		c := claim{kind: held, constraint: uint16(n), leaf: uint16(leaf)}
		if r.Mode == table.Replace && !r.Hidden.Holds(leaf) {
			c.kind = heldElsewhere
		}
		if row, matters := rowOf(i, rowKey); matters && err == nil {
			err = r.claim(ctx, out, row, c, rowKey)
		}
	})
	return cmp.Or(findErr, err)
}

func contestantOf(r spill.Record) contestant {
	return contestant{pipeline.Ordinal(r.Ordinal()), binary.LittleEndian.Uint64(r.Payload())}
}

func constraintOf(r spill.Record) int { return int(binary.BigEndian.Uint16(r.Key())) }

func (r *round) finish(ctx context.Context, out *pipeline.Output) error {
	scratch := make([]value.Keys, out.Workers())
	err := sorted.Each(ctx, out, r.values, func(ctx context.Context, out *pipeline.Output, records []spill.Record) error {
		hasParent, done := make([]bool, len(records)), 0
		for group, records := range sorted.Groups(records) {
			for len(records) > 0 {
				n := constraintOf(records[0])
				end, _ := slices.BinarySearchFunc(records, n+1, func(r spill.Record, n int) int { return constraintOf(r) - n })
				if err := r.probe(ctx, out, n, group, sorted.Keys(&scratch[out.Worker()], records[:end], 2), records, hasParent[done:]); err != nil {
					return err
				}
				records, done = records[end:], done+end
			}
		}
		return out.InOrder(func() error { return r.compare(ctx, out, records, hasParent) })
	})
	if err = cmp.Or(err, r.values.Close()); err != nil {
		return err
	}
	return r.verdicts.replay(ctx, r.claims, r.sharedValues)
}

// probe looks for sorted values among the stored rows.
func (r *round) probe(ctx context.Context, out *pipeline.Output, n, group int, values value.Keys, records []spill.Record, hasParent []bool) error {
	if c := r.constraints[n]; c.Foreign != nil {
		return c.Find(ctx, group, values, func(i, _ int, _ []byte) { hasParent[i] = true })
	}
	return r.claimHeld(ctx, out, n, group, values, func(i int, holder []byte) (contestant, bool) {
		// The claim on the primary key covers a stored row that has that too.
		return contestantOf(records[i]), !bytes.Equal(holder, records[i].Payload()[8:])
	})
}

// compare finds, among the input's own values, those that are shared and the parents.
func (r *round) compare(ctx context.Context, out *pipeline.Output, records []spill.Record, hasParent []bool) (err error) {
	defer r.streak.keep()
	for i := 0; i < len(records) && err == nil; i++ {
		row, n := contestantOf(records[i]), constraintOf(records[i])
		switch r.streak.enter(int(records[i].Group()), n, records[i].Key()); {
		case r.constraints[n].Foreign == nil:
			err = r.share(ctx, out, row)
		case row.ordinal == offered:
			r.streak.rows++
		case r.streak.rows == 0 && !hasParent[i]:
			err = r.claim(ctx, out, row, claim{kind: orphaned, constraint: uint16(n)}, nil)
		}
	}
	return err
}

// A streak is the latest rows in sorted order that have one value.
type streak struct {
	group, constraint int
	value, kept       []byte
	rows              int
	first             contestant
}

func (s *streak) enter(group, constraint int, value []byte) {
	if group != s.group || constraint != s.constraint || !bytes.Equal(value, s.value) {
		s.group, s.constraint, s.value, s.rows = group, constraint, value, 0
	}
}

// keep copies the value, which was only borrowed.
func (s *streak) keep() {
	s.kept = append(s.kept[:0], s.value...)
	s.value = s.kept
}

// share adds a row to the streak of a unique key.
func (r *round) share(ctx context.Context, out *pipeline.Output, row contestant) error {
	s := &r.streak
	if s.rows++; s.rows == 1 {
		s.first = row
		return nil
	}
	if s.rows == 2 {
		r.sharedValues++
	}
	c := claim{kind: shared, constraint: uint16(s.constraint), value: r.sharedValues - 1, first: s.first.ordinal}
	if s.rows == 2 {
		if err := r.claim(ctx, out, s.first, c, nil); err != nil {
			return err
		}
	}
	return r.claim(ctx, out, row, c, nil)
}
