package distributed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
)

// sort decodes, routes and sorts a split into a run. Bad data is no error here
// but an outcome: only planning can tell whether it is the load's, or comes of a wrong guess.
func (w *Worker) sort(ctx context.Context, l *load, t task) (*outcome, error) {
	done, err := w.sortFiles(ctx, l, t, t.Split.Part)
	if !errors.Is(err, pipeline.ErrWhole) {
		return done, err
	}
	// The first part does all of such a file, and the others nothing.
	size := t.Files[0].Size
	if t.Split.Part.Start > 0 {
		return &outcome{Extent: pipeline.Extent{From: size, To: size}}, nil
	}
	if l, err = openLoad(ctx, l.work); err != nil { // Its Format must start afresh.
		return nil, err
	}
	if done, err = w.sortFiles(ctx, l, t, nil); err == nil {
		done.To = size
	}
	return done, err
}

func (w *Worker) sortFiles(ctx context.Context, l *load, t task, part *pipeline.Part) (*outcome, error) {
	files, err := reachFiles(t.Files)
	if err != nil {
		return nil, err
	}
	files.part = part
	writer, options := l.newRunWriter(false), w.db.PipelineOptions()
	rejects := &rejectWriter{load: l, task: t, prefix: writer.run.Name + "-rejects-"}
	options.FirstInput, options.Now, options.MaxErrors = t.Split.Piece, l.Now, l.MaxErrors
	options.Rejects = func(bad *loaderr.Error) error { return rejects.add(ctx, bad) }
	stats, err := l.Format.Input(files)(l.table, l.values).
		Via(stages.Validate(l.table, l.values), stages.Route(l.table, l.Partitions...), stages.Sort(l.table, w.db.WorkArea())).
		To(writer.sink("stage run")).Start(ctx, options).Wait()
	if err != nil && !isPermanent(err) {
		return nil, err
	}
	done := &outcome{Counts: stats.Counts, Run: writer.run, Stages: stats.Stages}
	if done.Rejected = rejects.count; part != nil {
		done.Extent = part.Extent
	}
	if err != nil {
		done.Failure = new(t.failureOf(err))
	}
	if observer, ok := l.Format.(Observer); ok {
		done.Findings = observer.Findings()
	}
	err = rejects.flush(ctx)
	done.Rejects = rejects.names
	return done, err
}

// failureOf gives the error of a row its Piece, and any other -1.
func (t task) failureOf(err error) failure {
	f := failureOf(err)
	if f.Piece = slices.IndexFunc(t.Files, func(in file) bool { return in.Name == f.Error.File && f.Error.Line > 0 }); f.Piece >= 0 {
		f.Piece += t.Split.Piece
	}
	return f
}

// A rejectWriter stages the bad rows of a task, for the owner to judge against the allowance of the whole load.
type rejectWriter struct {
	*load
	task   task
	prefix string

	held  []failure
	size  int
	count int64
	names []string
}

func (w *rejectWriter) add(ctx context.Context, bad *loaderr.Error) error {
	if observer, ok := w.Format.(Observer); ok && observer.Stops(w.table, bad) {
		return bad
	}
	f := w.task.failureOf(bad)
	if f.Piece < 0 {
		return loaderr.New(loaderr.NotSupported, "A rejected row has lost its file and line: the Format must keep the ordinals of its rows")
	}
	const overhead = 64
	w.held, w.count, w.size = append(w.held, f), w.count+1, w.size+len(bad.Message)+len(bad.Value)+overhead
	for _, field := range bad.Row {
		w.size += len(field.Text) + overhead
	}
	if w.size < stretchSize {
		return nil
	}
	return w.flush(ctx)
}

func (w *rejectWriter) flush(ctx context.Context) error {
	if len(w.held) == 0 {
		return nil
	}
	name := fmt.Sprint(w.prefix, len(w.names))
	if err := staging.Save(ctx, w.work, name, w.held); err != nil {
		return err
	}
	w.names, w.held, w.size = append(w.names, name), nil, 0
	return nil
}
