package distributed

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A gathering is the owner's share of a load: a pipeline that gives the hidden table's sink what the workers have staged.
type gathering struct {
	hidden *partitionswap.Hidden
	files  []file
	format Format
	mode   table.OnDuplicate
	// await returns once the workers are done.
	await func(ctx context.Context, progress func(step)) (*load, state, error)

	pieces []piece
	codecs []codec
}

func (g *gathering) pipeline(options *pipeline.Options) *pipeline.Pipeline {
	open := func(_ context.Context, out *pipeline.Output) error {
		g.codecs = newCodecs(g.hidden.Table(), out.Workers())
		return nil
	}
	settle := stages.Settle(g.hidden, g.mode)
	process := settle.Process
	// Under Replace, where it would hold a batch back, it gets none.
	settle.Process = func(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		if in.Marks().Phase == pipeline.Settled {
			return out.Emit(in)
		}
		return process(ctx, in, out)
	}
	return pipeline.From(pipeline.Source{Name: "fetch", Workers: readersFor(objectSizeFor(options), options), Produce: g.produce}).
		Via(pipeline.Stage{Name: "probe", Workers: pipeline.AllWorkers, Accounts: true, Open: open, Process: g.probe}, settle)
}

func (g *gathering) produce(ctx context.Context, out *pipeline.Output) error {
	for _, f := range g.files {
		if _, err := out.AddInput(f.Input()); err != nil {
			return err
		}
	}
	out.Elsewhere(stagesDuring(step{}))
	l, result, err := g.await(ctx, func(s step) { out.Elsewhere(stagesDuring(s)) })
	if err != nil {
		return err
	}
	out.Elsewhere(stagesAfter(result))
	g.pieces = piecesOf(result.Splits)
	if ended, err := g.replay(ctx, l, result.Splits, out); ended || err != nil {
		return err
	}
	out.Count(result.Merged)
	for _, ranges := range result.Ranges {
		for _, r := range ranges {
			for i := range r.Done.Run.Sizes {
				if err := out.Fork(func(ctx context.Context, out *pipeline.Output) error { return l.emitTable(ctx, r.Done.Run, i, out) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *load) emitTable(ctx context.Context, r run, i int, out *pipeline.Output) error {
	frames, err := l.fetchTable(ctx, r, i)
	if err != nil {
		return err
	}
	defer frames.Release()
	return l.emitFrames(r.object(i), frames, out)
}

// stagesDuring shows the workers' progress as that of a local load's stages.
func stagesDuring(s step) []pipeline.StageStats {
	return []pipeline.StageStats{
		{Name: "read", Workers: 1, BytesOut: s.Progress.Bytes},
		{Name: stages.SortName, Workers: 1, RowsIn: s.Progress.Sorted, RowsOut: s.Progress.Merged, InputEnded: s.Activity == mergeActivity},
	}
}

func stagesAfter(result state) []pipeline.StageStats {
	all := slices.Clone(result.Stages)
	for i := range all {
		all[i].InputEnded, all[i].Done = true, true
	}
	return all
}

// place returns the ordinal that a local load would give a line of a piece.
func (g *gathering) place(piece int, line int64) pipeline.Ordinal {
	return pipeline.OrdinalOf(g.pieces[piece].file, line+g.pieces[piece].shift)
}

// replay enters the splits' counts and bad rows in this run's ledger, in input order, and reports whether that ends the load.
func (g *gathering) replay(ctx context.Context, l *load, splits []split, out *pipeline.Output) (ended bool, _ error) {
	var rejected int64
	for _, s := range splits {
		out.Count(pipeline.Counts{Read: s.Done.Read, Filtered: s.Done.Filtered, SpilledBytes: s.Done.SpilledBytes})
		if observer, ok := g.format.(Observer); ok && s.Done.Findings != nil {
			if err := observer.Found(s.Done.Findings); err != nil {
				return true, err
			}
		}
		for _, name := range s.Done.Rejects {
			err := out.Fork(func(ctx context.Context, out *pipeline.Output) error {
				rejects, err := staging.Load[[]failure](ctx, l.work, name)
				for _, f := range rejects {
					out.Reject(g.place(f.Piece, f.Error.Line), f.restore())
				}
				return err
			})
			if err != nil {
				return true, err
			}
		}
		switch rejected += s.Done.Rejected; {
		case rejected > l.MaxErrors:
			return true, nil
		case s.Done.Failure == nil:
		case s.Done.Failure.Piece < 0:
			return true, s.Done.Failure.restore()
		default:
			out.RejectFatal(g.place(s.Done.Failure.Piece, s.Done.Failure.Error.Line), s.Done.Failure.restore())
			return true, nil
		}
	}
	return false, context.Cause(ctx)
}

// probe passes a group on as it is encoded if all its rows are to be stored, and otherwise decodes it for Settle.
func (g *gathering) probe(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
	c, group, mem := &g.codecs[out.Worker()], &in.Record().(*encoded).group, out.Allocator()
	if !g.hidden.Holds(group.leaf) {
		return fmt.Errorf("a worker has staged rows of partition number %d, which the load does not hold", group.leaf)
	}
	var keys value.Keys
	marks := in.Marks()
	if group.repeats || len(c.table.Key()) > 0 && g.hidden.HasRows(group.leaf) {
		var stored []bool
		var err error
		if keys, err = c.keysOf(mem, group); err == nil {
			stored, err = g.hidden.Stored(group.leaf, keys)
		}
		if err != nil {
			return err
		}
		for _, is := range stored {
			if is {
				marks.Replaces++
			}
		}
	}
	if !group.repeats && (marks.Replaces == 0 || g.mode == table.Replace) {
		marks.Phase, marks.Keys = pipeline.Settled, endKeys(mem, group)
		defer marks.Keys.Release()
		settled := pipeline.NewBatch(in.Record(), marks)
		defer settled.Release()
		return out.Emit(settled)
	}
	all := keyArray(mem, keys)
	defer all.Release()
	rows, err := c.decode(mem, group, 0, group.Rows, all, g.place)
	if err != nil {
		return err
	}
	defer rows.Release()
	return out.Emit(rows)
}

func keyArray(mem memory.Allocator, keys value.Keys) *array.Binary {
	all := column.New(mem, arrow.BinaryTypes.Binary, keys.Len())
	for row := range keys.Len() {
		all.Put(row, keys.At(row))
	}
	return all.Finish().(*array.Binary)
}

// endKeys leaves empty the keys of all rows but the first and the last, which are all that the sink looks at.
func endKeys(mem memory.Allocator, g *group) *array.Binary {
	keys := column.New(mem, arrow.BinaryTypes.Binary, g.Rows)
	keys.Put(0, g.firstKey)
	column.Fill(keys.Offsets[1:], int32(len(g.firstKey)))
	keys.Put(g.Rows-1, g.LastKey)
	return keys.Finish().(*array.Binary)
}
