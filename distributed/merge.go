package distributed

import (
	"context"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// merge sorts the rows that runs have in a key range into one run, or in the last merge into SSTables.
func (w *Worker) merge(ctx context.Context, l *load, t task) (*outcome, error) {
	m, err := staging.Load[merge](ctx, l.work.Sub("ranges"), t.Name)
	if err != nil {
		return nil, err
	}
	options, writer, sorting := w.db.PipelineOptions(), l.newRunWriter(m.Last), stages.Sort(l.table, w.db.WorkArea())
	sorting.Name = "merge"
	p := pipeline.From(l.readStretches(m.Stretches, options)).Via(l.decodeRange(m.Range), sorting)
	// Under Fail a duplicate is a bad row, whose error depends on what the table holds, so the owner settles it.
	if m.Last && l.OnDuplicate != table.Fail {
		settling := stages.Settle(emptyTable{l.table}, l.OnDuplicate)
		settling.Name = "settle input"
		p.Via(settling)
	}
	stats, err := p.To(writer.sink("stage merged")).Start(ctx, options).Wait()
	// The rows that it left out lie in other ranges.
	stats.Read, stats.Filtered = writer.run.Rows+stats.Replaced+stats.Skipped, 0
	return &outcome{Counts: stats.Counts, Run: writer.run, Stages: stats.Stages}, err
}

type emptyTable struct{ table *table.Table }

func (e emptyTable) Table() *table.Table                  { return e.table }
func (emptyTable) Stored(int, value.Keys) ([]bool, error) { return nil, nil }

// readersFor returns how many objects of a size to fetch at once.
func readersFor(size int, options *pipeline.Options) int {
	return min(max(int(4*options.EdgeBytes)/size, 2), requestsAtOnce)
}

func (l *load) readStretches(stretches []stretch, options *pipeline.Options) pipeline.Source {
	produce := func(_ context.Context, out *pipeline.Output) (err error) {
		for i := 0; i < len(stretches) && err == nil; i++ {
			s := stretches[i]
			err = out.Fork(func(ctx context.Context, out *pipeline.Output) error {
				frames := column.Allocate(column.Pool, s.Size)
				defer frames.Release()
				if err := l.work.ReadAt(ctx, s.Object, frames.Bytes(), int64(s.Offset)); err != nil {
					return err
				}
				return l.emitFrames(s.Object, frames, out)
			})
		}
		return err
	}
	return pipeline.Source{Name: "read runs", Workers: readersFor(2*stretchSize, options), Produce: produce}
}

// decodeRange returns the stage that decodes those rows of each group that lie in a range.
func (l *load) decodeRange(r keyRange) pipeline.Stage {
	var codecs []codec
	open := func(_ context.Context, out *pipeline.Output) error {
		codecs = newCodecs(l.table, out.Workers())
		return nil
	}
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		c, g := &codecs[out.Worker()], &in.Record().(*encoded).group
		from, to, err := c.rowsIn(out.Allocator(), g, r)
		if err != nil || from == to {
			return err
		}
		rows, err := c.decode(out.Allocator(), g, from, to, nil, pipeline.OrdinalOf)
		if err != nil {
			return err
		}
		defer rows.Release()
		return out.Emit(rows)
	}
	return pipeline.Stage{Name: "decode runs", Workers: pipeline.AllWorkers, Open: open, Process: process}
}
