package directload

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/telemetry"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// LoadOptions describe a load. The zero value, or nil, adds rows to any
// partition and fails on the first bad one.
type LoadOptions struct {
	// Create makes the table, under the load's name, with the swap: it appears with its rows
	// or not at all. If there is a table of that name, the error is loaderr.TableExists.
	Create *table.Definition
	// Partitions limits the load to these partitions or subpartitions. No other
	// is locked, read or written, and a row that belongs elsewhere is a bad row.
	Partitions []string
	// Overwrite replaces rows where the load would otherwise add to them. With no
	// good row in the input that is an error, unless AllowEmpty is set.
	Overwrite  Overwrite
	AllowEmpty bool
	// MinRows refuses a load that stores fewer. MaxShrink, if set, refuses one that
	// would take more than that share, from 0 to 1, of the rows of the partitions that it changes.
	MinRows   int64
	MaxShrink *float64
	// Label makes the load happen once. If the table has a load with that label
	// and the same input, this one changes nothing and says so; with other input it
	// fails. Files are compared by name, size and version, and other rows by a hash.
	Label string
	// KeepPrevious keeps what the load replaces for that long, for DB.Revert.
	KeepPrevious time.Duration
	// Fold merges the runs of the load's partitions into one each, after the swap.
	Fold        bool
	OnDuplicate table.OnDuplicate
	// MaxErrors is how many bad rows may be left out. One more fails the load, with that row's error.
	MaxErrors int64
	// Rejects receives each bad row that is left out, one at a time. An error fails the load.
	Rejects func(*loaderr.Error) error
	// Check reads the tables as they would be after the swap. An error aborts the load.
	Check func(ctx context.Context, after *Snapshot) error
	// Progress is called five times a second and at the end, one call at a time.
	Progress func(pipeline.Stats)
	// Values holds the time zone and date layouts that text is read with.
	Values value.Options
	// KeepZeroID stores a 0 in an AUTO_INCREMENT column, where it would otherwise ask for an id.
	KeepZeroID bool
	// Watch is a stage that sees the rows once they have their ids and partitions. It must emit each batch unchanged.
	Watch *pipeline.Stage
	// Presorted promises input in key order within each partition, and fails the load if it is not.
	// A load of one partition then needs no sort.
	Presorted bool
	// Logged takes the normal path, through the log and MemTable, which suits a few rows.
	Logged bool
	// Tx makes the load one write of a transaction, published when that commits.
	Tx *partitionswap.Tx
	// Workers lowers the DB's for this load. BatchRows caps the rows of a batch. Neither changes the result.
	Workers, BatchRows int
	// Spread, if set, stands in for the input and its stages, unless the load has to do those itself.
	Spread Spread
	// Notes describe the load in Jobs.
	Notes map[string]string
}

func (o *LoadOptions) check() error {
	switch {
	case o.OnDuplicate > table.Ignore:
		return loaderr.New(loaderr.BadArgument, "OnDuplicate must be table.Fail, Replace or Ignore")
	case o.MaxErrors < 0, o.MinRows < 0, o.KeepPrevious < 0:
		return loaderr.New(loaderr.BadArgument, "The most errors, the fewest rows and the time to keep previous rows cannot be negative")
	case o.MaxShrink != nil && !(*o.MaxShrink >= 0 && *o.MaxShrink <= 1):
		return loaderr.New(loaderr.BadArgument, "The most that a load may shrink is a share from 0 to 1, not %v", *o.MaxShrink)
	case o.Tx != nil && (o.Create != nil || o.Label != "" || o.KeepPrevious > 0 || o.Fold):
		return loaderr.New(loaderr.NotSupported, "Creating the table, a label, keeping previous rows and folding are not supported inside a transaction")
	}
	return nil
}

// A Result describes a load.
type Result struct {
	pipeline.Stats
	// IDs describes the values of the table's AUTO_INCREMENT column.
	IDs stages.IDReport
	// NotSpread says why a load that had a Spread did the work itself.
	NotSpread NotSpread
	// AlreadyLoaded is the earlier load with this one's Label. If it is set, this one did nothing.
	AlreadyLoaded *partitionswap.Label
}

// Load adds the rows of an input to a table, and publishes them with one swap.
// After a nil error they are all visible and survive a crash; after any other
// but loaderr.OutcomeUnknown, the table is as it was.
// It waits for other writers of its partitions until ctx ends.
func (db *DB) Load(ctx context.Context, name string, input Input, options *LoadOptions) (Result, error) {
	l, err := db.startLoad(ctx, name, options)
	if err != nil {
		return Result{}, err
	}
	return l.run(input)
}

// A load is one that has its locks.
type load struct {
	db      *DB
	ctx     context.Context
	options LoadOptions
	job     *job
	hidden  *partitionswap.Hidden
	ids     stages.IDReport
	// end must be called once, with the outcome.
	end func(error)
}

func (db *DB) startLoad(ctx context.Context, name string, options *LoadOptions) (_ *load, err error) {
	l := &load{db: db}
	if options != nil {
		l.options = *options
	}
	o := &l.options
	if err := o.check(); err != nil {
		return nil, err
	}
	if o.Workers <= 0 || o.Workers > db.options.Workers {
		o.Workers = db.options.Workers
	}
	fullName := db.database.Table(name)
	ctx, span := telemetry.Start(ctx, "load", attribute.String("directload.table", fullName.String()))
	if l.ctx, l.job, err = db.jobs.add(ctx, fullName, *o); err != nil {
		telemetry.End(span, err)
		return nil, err
	}
	l.end = func(err error) {
		if l.hidden != nil {
			l.hidden.Abort()
		}
		l.log(err)
		telemetry.End(span, err)
		db.jobs.end(l.job, err)
	}
	if o.Tx != nil {
		l.hidden, err = o.Tx.Begin(l.ctx, fullName, o.Partitions...)
	} else if o.Create != nil {
		def := *o.Create
		def.Name = name
		l.hidden, err = db.store.BeginNew(l.ctx, db.database, def, o.Partitions...)
	} else {
		l.hidden, err = db.store.Begin(l.ctx, fullName, o.Partitions...)
	}
	if err == nil {
		err = l.clear()
	}
	if err != nil {
		l.end(err)
		return nil, err
	}
	return l, nil
}

func (l *load) run(input Input) (result Result, err error) {
	err = errors.New("the load panicked")
	defer func() { l.end(err) }()
	o, known := &l.options, &fingerprint{}
	var p *pipeline.Pipeline
	if input != nil {
		p = input(l.hidden.Table(), o.Values)
	}
	if p == nil {
		return result, loaderr.New(loaderr.BadArgument, "The input is nil: make one with Text, Records, Structs or From")
	}
	if o.Label != "" {
		earlier, err := l.hidden.Label(o.Label)
		if err != nil {
			return result, err
		}
		if earlier != nil {
			return l.repeat(p, earlier)
		}
		p.Via(known.stage())
	}
	stats, why, fillErr := l.spreadOrFill(p, known)
	if result.Stats, result.IDs, result.NotSpread = stats, l.ids, why; fillErr != nil {
		return result, fillErr
	}
	if err := l.checkSize(stats); err != nil {
		return result, err
	}
	if err := l.check(); err != nil {
		return result, err
	}
	return result, l.publish(partitionswap.Label{Name: o.Label, Inputs: known.inputs, Rows: stats.Stored, Time: time.Now().UTC()})
}

func (l *load) pipelineOptions() *pipeline.Options {
	o, run := &l.options, l.db.PipelineOptions()
	run.Workers, run.BatchRows, run.MaxErrors, run.Rejects, run.Progress = o.Workers, o.BatchRows, o.MaxErrors, o.Rejects, o.Progress
	return run
}

// fill runs the one load path, from p into the hidden table.
func (l *load) fill(p *pipeline.Pipeline) (pipeline.Stats, error) {
	o, t := &l.options, l.hidden.Table()
	p.Via(stages.Number(l.hidden, o.Values, stages.Numbering{KeepZero: o.KeepZeroID, Report: &l.ids}), stages.Route(t, o.Partitions...))
	if o.Watch != nil {
		p.Via(*o.Watch)
	}
	if o.Presorted && !l.streams(p) {
		p.Via(stages.Presorted(t))
	}
	return l.write(p)
}

func (l *load) publish(label partitionswap.Label) (err error) {
	o := &l.options
	if o.Label != "" {
		err = l.hidden.SetLabel(label)
	}
	if o.KeepPrevious > 0 && err == nil {
		err = l.hidden.KeepPrevious(o.KeepPrevious)
	}
	if err == nil {
		err = l.hidden.Swap(l.ctx)
	}
	if o.Fold && err == nil {
		// The rows are published, so a failure here must not look like one of the load.
		if err := l.db.Fold(l.ctx, l.hidden.Table().Name(), o.Partitions...); err != nil {
			l.db.options.Logger.WarnContext(l.ctx, "the load was not folded", "error", err)
		}
	}
	return err
}

func (l *load) check() error {
	if l.options.Check == nil {
		return nil
	}
	after, err := l.hidden.Snapshot()
	if err != nil {
		return err
	}
	defer after.Close()
	return guard.Run(func() error { return l.options.Check(l.ctx, &Snapshot{after, l.db.database}) })
}

// log gives an error's number only, since its message may quote a row.
func (l *load) log(err error) {
	j, logger := l.job.describe(), l.db.options.Logger
	if err != nil {
		logger.WarnContext(l.ctx, "load aborted", "table", j.Table.String(), "error", int(loaderr.CodeOf(err)))
	} else if !l.options.Logged {
		logger.InfoContext(l.ctx, "load committed", "table", j.Table.String(), "read", j.Stats.Read, "stored", j.Stats.Stored,
			"rejected", j.Stats.Rejected, "spilled_bytes", j.Stats.SpilledBytes, "elapsed", j.Stats.Elapsed)
	}
}
