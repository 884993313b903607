package directload

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/contest"
	"github.com/directload/directload/table"
)

// WithoutForeignKeyChecks returns a context under which loads and changes neither check foreign keys nor need their parents.
func WithoutForeignKeyChecks(ctx context.Context) context.Context {
	return partitionswap.WithoutForeignKeyChecks(ctx)
}

// write takes routed rows into the hidden table, and seals that.
func (l *load) write(p *pipeline.Pipeline) (pipeline.Stats, error) {
	return l.writeWith(func() (stats pipeline.Stats, err error) {
		if mayBeContested(l.hidden.Table()) {
			stats, err = l.writeContested(p)
		} else if stats, err = l.settle(p.Via(l.sortFor(p)), l.options.OnDuplicate); err == nil {
			err = l.seal(stats)
		}
		return stats, err
	})
}

// streams reports whether rows are promised in the very order that they are stored in, and need not be kept.
func (l *load) streams(p *pipeline.Pipeline) bool {
	t := l.hidden.Table()
	leaves, _ := t.LeavesOf(l.options.Partitions...) // Begin has checked the names.
	return len(t.Key()) > 0 && !mayBeContested(t) && (p.PromisesOrder() || l.options.Presorted && len(leaves) == 1)
}

func (l *load) sortFor(p *pipeline.Pipeline) pipeline.Stage {
	if l.streams(p) {
		return stages.Ordered(l.hidden.Table())
	}
	return stages.Sort(l.hidden.Table(), l.db.area)
}

func (l *load) writeWith(write func() (pipeline.Stats, error)) (pipeline.Stats, error) {
	start := time.Now()
	l.hidden.LimitWorkers(l.options.Workers)
	stats, err := write()
	stats.Elapsed = time.Since(start)
	l.job.finish(stats)
	return stats, err
}

// mayBeContested reports whether a row can be kept out by more than its primary key.
func mayBeContested(t *table.Table) bool {
	return len(t.ForeignKeys()) > 0 || slices.ContainsFunc(t.Indexes(), func(a *table.Access) bool { return a.Unique })
}

func (l *load) settle(sorted *pipeline.Pipeline, mode table.OnDuplicate) (pipeline.Stats, error) {
	return l.runToEnd(l.toHidden(sorted, mode))
}

func (l *load) runToEnd(p *pipeline.Pipeline) (pipeline.Stats, error) {
	l.job.enter(Loading, nil) // The graph is at work before Start returns it.
	graph := p.Start(l.ctx, l.pipelineOptions())
	l.job.enter(Loading, graph)
	return graph.Wait()
}

// seal ends a write that has settled the primary key alone. If that was not enough, the error is ErrContested.
func (l *load) seal(stats pipeline.Stats) error {
	// A replaced row still removes the rows that share its other keys.
	if mayBeContested(l.hidden.Table()) && (stats.Replaced > 0 || stats.Skipped > 0 && l.options.OnDuplicate != table.Ignore) {
		return partitionswap.ErrContested
	}
	return l.hidden.TrySeal(l.ctx)
}

func (l *load) toHidden(sorted *pipeline.Pipeline, mode table.OnDuplicate) *pipeline.Pipeline {
	sink := sinks.SSTable
	if l.options.Logged {
		sink = sinks.MemTable
	}
	return sorted.Via(stages.Settle(l.hidden, mode)).To(sink(l.hidden))
}

// writeContested settles the primary key alone, which is all that most loads need. If that proves wrong, it starts over from the sorted rows.
func (l *load) writeContested(p *pipeline.Pipeline) (stats pipeline.Stats, err error) {
	sort, kept := stages.SortAndKeep(l.hidden.Table(), l.db.area)
	defer func() { err = cmp.Or(err, kept.Close()) }()
	mode := l.options.OnDuplicate
	// No duplicate can be rejected yet: the row that beat it may have to go too.
	if stats, err = l.settle(p.Via(sort), cmp.Or(mode, table.Ignore)); err != nil {
		return stats, err
	}
	if err := l.seal(stats); !errors.Is(err, partitionswap.ErrContested) {
		return stats, err
	}
	final, err := l.replay(kept, stats.Rejected)
	stats.Stored, stats.Replaced, stats.Skipped, stats.Displaced = final.Stored, final.Replaced, final.Skipped, final.Displaced
	stats.Rejected += final.Rejected
	if l.options.Progress != nil && err == nil {
		l.options.Progress(stats)
	}
	return stats, err
}

// replay fills the hidden table anew, without the rows that lose on any constraint.
func (l *load) replay(kept *stages.Kept, rejected int64) (stats pipeline.Stats, err error) {
	o, options := &l.options, l.pipelineOptions()
	options.MaxErrors, options.Progress = o.MaxErrors-rejected, nil
	verdicts, err := contest.Contest{Hidden: l.hidden, Rows: kept.Again, Mode: o.OnDuplicate, Area: l.db.area, Options: options}.Judge(l.ctx)
	if err != nil {
		return stats, err
	}
	defer func() { err = cmp.Or(err, verdicts.Close()) }()
	l.hidden.Reset()
	removed, err := l.hidden.Remove(l.ctx, verdicts.Removals(), o.Logged)
	if err = cmp.Or(err, verdicts.Removals().Close()); err != nil {
		return stats, err
	}
	stats, err = l.toHidden(kept.Again().Via(verdicts.Stage()), o.OnDuplicate).Run(l.ctx, options)
	if stats.Displaced += removed; err != nil {
		return stats, err
	}
	// The indexes may have the whole work area.
	if err := cmp.Or(kept.Close(), verdicts.Close()); err != nil {
		return stats, err
	}
	return stats, l.hidden.Seal(l.ctx)
}
