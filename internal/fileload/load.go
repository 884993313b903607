package fileload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload/rejects"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/jsonl"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A load is one call of Load. It reads the files once, unless a value far into
// them needs a wider column, or the whole of its column to be understood.
type load struct {
	Request
	name   string
	inputs *inputs
	// draft is nil if the table exists. widened has a note for each time that it has grown.
	draft   *draft
	widened []string
	// surveyed is nil until all files have been read for the conventions of their columns.
	surveyed map[string]spelling.Evidence

	// These describe the latest attempt.
	report     Report
	emptyFiles int
}

// Load loads files into a table, which it creates if there is none. After an
// error, or a dry run, the tables are as they were.
func Load(ctx context.Context, dir Directory, request Request) (Report, error) {
	// This closes the streams that are left open.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l := &load{Request: request}
	err := l.run(ctx, dir)
	return l.report, l.advise(err)
}

func (l *load) run(ctx context.Context, dir Directory) (err error) {
	if l.inputs, err = listInputs(ctx, &l.Request); err != nil {
		return err
	}
	if l.name, err = l.tableName(); err != nil {
		return err
	}
	if l.inputs.includes(ctx, l.Rejects) {
		return loaderr.New(loaderr.BadArgument, "File %s is being loaded: give --rejects another name", loaderr.Quote(l.Rejects))
	}
	t, err := dir.Reader().In(l.Database).Table(l.name)
	if errors.Is(err, loaderr.UnknownTable) {
		err = l.startDraft(ctx)
	} else if err == nil {
		err = l.checkAgainst(t)
	}
	if err != nil {
		return err
	}
	db, done, err := l.open(dir)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, done()) }()
	for again := true; again; {
		again, err = l.reconsider(ctx, l.attempt(ctx, db))
	}
	return err
}

// open gives the dry run of a new table a directory of its own.
func (l *load) open(dir Directory) (db *directload.DB, done func() error, err error) {
	if !l.DryRun || l.draft == nil {
		if db, err = dir.Writer(); err != nil {
			return nil, nil, err
		}
		return db.In(l.Database), func() error { return nil }, nil
	}
	scratch, err := os.MkdirTemp("", "directload-")
	if err != nil {
		return nil, nil, err
	}
	if db, err = directload.Open(scratch, &directload.Options{MemoryLimit: dir.Reader().Options().MemoryLimit}); err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(scratch))
	}
	done = func() error { return errors.Join(db.Close(), os.RemoveAll(scratch)) }
	return db.In(partitionswap.Database{Mode: l.Database.Mode}), done, nil
}

// checkAgainst lets the command that created a table be run again.
func (l *load) checkAgainst(t *table.Table) error {
	if len(l.Key) > 0 && !slices.EqualFunc(l.Key, t.Key(), func(name string, column int) bool { return match.Column(t, name) == column }) {
		return loaderr.New(loaderr.BadArgument, "Table %s exists with another key: leave out --key, or give a new --table", loaderr.Quote(l.name))
	}
	for name, typ := range l.Types {
		if i := match.Column(t, name); i == match.Dropped || !t.Columns()[i].Type.Equal(typ) {
			return loaderr.New(loaderr.BadArgument, "Table %s exists with no %s column %s: leave out --type, or give a new --table", loaderr.Quote(l.name), typ, loaderr.Quote(name))
		}
	}
	return nil
}

// attempt loads the files once.
func (l *load) attempt(ctx context.Context, db *directload.DB) (err error) {
	l.report, l.emptyFiles = Report{Created: l.draft != nil, Files: len(l.inputs.objects), Notes: slices.Clone(l.widened)}, 0
	if l.draft == nil {
		if l.report.Table, err = db.Table(l.name); err != nil {
			return err
		}
		return l.loadRows(ctx, db, l.report.Table, nil)
	}
	def, notes, err := l.define()
	if err != nil {
		return err
	}
	def.Mode, l.report.Notes = l.Database.Mode, append(l.report.Notes, notes...)
	if l.report.Table, err = table.New(def); err != nil {
		return err
	}
	if err = l.loadRows(ctx, db, l.report.Table, &def); !errors.Is(err, loaderr.TableExists) {
		return err
	}
	// Another load has created the table meanwhile, and this one has read nothing yet.
	t, err := db.Table(l.name)
	if err == nil {
		err = l.checkAgainst(t)
	}
	if l.draft, l.widened = nil, nil; err != nil {
		return err
	}
	return l.attempt(ctx, db)
}

// errDryRun keeps a load from being published.
var errDryRun = errors.New("the load was a dry run")

func (l *load) loadRows(ctx context.Context, db *directload.DB, t *table.Table, create *table.Definition) (err error) {
	const rejectsShown = 5
	file, err := rejects.Create(ctx, l.Rejects, t)
	if err != nil {
		return err
	}
	defer func() {
		// The report of the load that took the label is still the right one.
		if l.report.Stats.AlreadyLoaded == nil && !errors.Is(err, loaderr.LabelTaken) || len(l.report.FirstRejects) > 0 {
			err = cmp.Or(err, file.Close())
		}
	}()
	options := l.Load
	options.Create = create
	options.Rejects = func(bad *loaderr.Error) error {
		if l.callsForAnother(t, bad) {
			return bad
		}
		reworded := l.reword(bad)
		if len(l.report.FirstRejects) < rejectsShown {
			l.report.FirstRejects = append(l.report.FirstRejects, reworded)
		}
		return file.Write(reworded, l.inputs.format == JSONLines)
	}
	options.Check = func(_ context.Context, after *directload.Snapshot) error {
		if l.emptyFiles == len(l.inputs.objects) && !options.AllowEmpty {
			return l.nothingToLoad()
		}
		if err := cmp.Or(l.countPartitions(t, db, after), file.Close()); err != nil || !l.DryRun {
			return err
		}
		return errDryRun
	}
	if l.Watch != nil {
		defer l.Watch(l.inputs.measured(db.Jobs))()
	}
	if l.report.Stats, err = l.loadOrSpread(ctx, db, &options); errors.Is(err, errDryRun) {
		return nil
	}
	return err
}

// callsForAnother reports whether a row is bad only for what this attempt does not know yet.
func (l *load) callsForAnother(t *table.Table, bad *loaderr.Error) bool {
	return errors.Is(bad, spelling.ErrUnsettled) || l.outgrows(t, bad)
}

func (l *load) input(source sources.Source, t *table.Table, options value.Options) *pipeline.Pipeline {
	switch l.inputs.format {
	case Parquet:
		return pipeline.From(parquet.Read(source, t, l.Rules, options))
	case JSONLines:
		rules := l.Rules
		rules.AllowMissing = rules.AllowMissing || l.draft != nil
		return pipeline.Decode(l.read(source), jsonl.Decoder(t, rules, l.spellingOfJSON(options)))
	}
	return pipeline.Decode(l.read(source), text.PlannedDecoder(l.Encoding, l.csvPlanner(t), options)).Via(stages.PathColumns(t, options))
}

// spellingOfJSON holds values to the rules of CSV, except that JSON's own numbers have a decimal point.
func (l *load) spellingOfJSON(options value.Options) value.Options {
	declared := l.Spelling
	declared.Mark, declared.UsuallyPoint = 0, true
	inferred := declared
	inferred.Inferred = true
	// Only its type tells a column here. Booleans arrive as numbers, which an inferred TINYINT would refuse.
	stated := append(slices.Collect(maps.Values(l.Types)), value.Bool)
	readerOf := func(t *value.Type) *spelling.Reader {
		if l.draft == nil || slices.ContainsFunc(stated, t.Equal) {
			return &declared
		}
		return &inferred
	}
	options.Respell = func(t *value.Type, dst, text []byte) ([]byte, *loaderr.Error) {
		return readerOf(t).Respell(t, dst, text)
	}
	options.RespellAll = func(t *value.Type, batch value.Texts) bool { return readerOf(t).RespellAll(t, batch) }
	return options
}

func (l *load) read(source sources.Source) pipeline.SplitSource {
	return sources.Read(source, &sources.ReadOptions{Compression: l.Compression})
}

// pass reads the files for the sake of a planner, and drops their rows.
func (l *load) pass(ctx context.Context, plan text.Planner, options *pipeline.Options) error {
	drop := pipeline.SinkFunc("drop", func(context.Context, *pipeline.Batch) error { return nil })
	_, err := pipeline.Decode(l.read(l.inputs), text.PlannedDecoder(l.Encoding, plan, value.Options{})).To(drop).Run(ctx, options)
	return err
}

// reconsider takes the outcome of an attempt, and reports whether another can do better.
func (l *load) reconsider(ctx context.Context, outcome error) (again bool, _ error) {
	var bad *loaderr.Error
	t := l.report.Table
	switch {
	case t == nil || !errors.As(outcome, &bad):
		return false, outcome
	case l.outgrows(t, bad) && !l.inputs.canReread():
		advised := *bad
		advised.Message = "This row does not fit the columns inferred from the start of the stream: give the column a wider --type, such as text, or load from a file"
		return false, &advised
	case l.outgrows(t, bad):
		err := l.widen(t, bad)
		return err == nil, err
	case errors.Is(bad, spelling.ErrUnsettled) && l.surveyed == nil && l.inputs.format == CSV && l.inputs.canReread():
		found := map[string]spelling.Evidence{}
		err := l.pass(ctx, l.surveyPlanner(t, found), &pipeline.Options{Workers: l.Load.Workers, MaxErrors: math.MaxInt64})
		if l.surveyed = found; err != nil || l.inputs.canReread() {
			return err == nil, err
		}
	}
	return false, outcome
}

// countPartitions runs while the load holds its locks, so the counts before it are still true.
func (l *load) countPartitions(t *table.Table, before *directload.DB, after *directload.Snapshot) error {
	leaves, err := t.LeavesOf(l.Load.Partitions...)
	for i := 0; err == nil && i < len(leaves); i++ {
		p := Partition{Name: t.Leaves()[leaves[i]].Name}
		names := []string{p.Name}
		if len(t.Leaves()) == 1 {
			names = nil
		}
		if l.draft == nil {
			p.Before, err = before.Count(l.name, names...)
		}
		if err == nil {
			p.After, err = after.Count(l.name, names...)
		}
		l.report.Partitions = append(l.report.Partitions, p)
	}
	return err
}

func (l *load) nothingToLoad() error {
	return &loaderr.Error{Code: loaderr.ReadFailed, File: l.inputs.objects[0].Name, Message: "The input is empty: check what wrote it"}
}

// note keeps the first few notes that differ. Planners call it, and they run one at a time.
func (l *load) note(format string, args ...any) {
	const mostNotes = 20
	if note := fmt.Sprintf(format, args...); len(l.report.Notes) < mostNotes && !slices.Contains(l.report.Notes, note) {
		l.report.Notes = append(l.report.Notes, note)
	}
}
