package distributed

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/pipeline"
)

// The objects and folders of a load's work, beside its spec and its runs.
const (
	filesName  = "files"
	stateName  = "state"
	resultName = "result"
	// outcomes holds one for each task that is done, under the task's name.
	outcomes = "done"
)

// A state is how far a load has come. Each step of planning stages a new one, and the last is the result.
type state struct {
	Splits []split
	// Ranges holds the tasks of the latest merge, for each run that it makes, in key order. Last is set if it is the last.
	Ranges [][]rangeTask
	Last   bool
	// Stages adds up the figures of all tasks by name, and Merged the counts of merges.
	Stages []pipeline.StageStats
	Merged pipeline.Counts
}

type rangeTask struct {
	Name string
	Done *outcome
}

// An outcome is what a task has staged. It is written last, and a task that finds its own does nothing.
type outcome struct {
	pipeline.Extent
	pipeline.Counts
	Run    run
	Stages []pipeline.StageStats
	// Rejects names the objects that hold its bad rows, in order, and Failure is what ended it after those.
	Rejects  []string
	Failure  *failure
	Findings []byte
}

// A task is what a worker needs to do a split, or else just the name of a range.
type task struct {
	Name  string
	Split split
	Files []file
}

// tasksPerPage is how many tasks one object lists.
const tasksPerPage = 32

func pageName(step string, task int) string {
	return fmt.Sprint("steps/", step, "-", task/tasksPerPage)
}

// plan takes in the tasks that are done, and stages those of the next step. With none, it stages the result.
func (l *load) plan(ctx context.Context) (step, error) {
	s, err := staging.Load[state](ctx, l.work, stateName)
	if err == nil {
		err = l.collect(ctx, &s)
	}
	if err != nil {
		return step{}, err
	}
	next := step{Name: rand.Text(), Activity: sortActivity}
	tasks, failed, err := l.planSorts(ctx, &s, &next)
	if len(tasks) == 0 && !failed && err == nil {
		next.Activity = mergeActivity
		tasks, err = l.planMerges(ctx, &s, &next)
	}
	if err != nil {
		return step{}, err
	}
	if next.Tasks = len(tasks); next.Tasks == 0 {
		return next, staging.Save(ctx, l.work, resultName, s)
	}
	err = inParallel(ctx, (len(tasks)+tasksPerPage-1)/tasksPerPage, func(ctx context.Context, page int) error {
		first := page * tasksPerPage
		return staging.Save(ctx, l.work, pageName(next.Name, first), tasks[first:min(first+tasksPerPage, len(tasks))])
	})
	if err != nil {
		return step{}, err
	}
	return next, staging.Save(ctx, l.work, stateName, s)
}

// collect reads the outcomes that the state lacks.
func (l *load) collect(ctx context.Context, s *state) error {
	awaited := map[string]**outcome{}
	for i := range s.Splits {
		awaited[s.Splits[i].name()] = &s.Splits[i].Done
	}
	for _, ranges := range s.Ranges {
		for i := range ranges {
			awaited[ranges[i].Name] = &ranges[i].Done
		}
	}
	folder := l.work.Sub(outcomes)
	names, err := folder.List(ctx)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return awaited[name] == nil || *awaited[name] != nil })
	err = inParallel(ctx, len(names), func(ctx context.Context, i int) (err error) {
		*awaited[names[i]], err = staging.Load[*outcome](ctx, folder, names[i])
		return err
	})
	for i := 0; i < len(names) && err == nil; i++ {
		done := *awaited[names[i]]
		s.Stages, done.Stages = addStages(s.Stages, done.Stages), nil
	}
	return err
}

func addStages(sum, more []pipeline.StageStats) []pipeline.StageStats {
	for _, m := range more {
		i := slices.IndexFunc(sum, func(s pipeline.StageStats) bool { return s.Name == m.Name })
		if i < 0 {
			sum = append(sum, m)
			continue
		}
		s := &sum[i]
		s.RowsIn, s.RowsOut, s.BytesIn, s.BytesOut = s.RowsIn+m.RowsIn, s.RowsOut+m.RowsOut, s.BytesIn+m.BytesIn, s.BytesOut+m.BytesOut
		s.Workers, s.Busy, s.Blocked = max(s.Workers, m.Workers), s.Busy+m.Busy, s.Blocked+m.Blocked
	}
	return sum
}

func (l *load) planSorts(ctx context.Context, s *state, next *step) (tasks []task, failed bool, _ error) {
	pending, count, err := confirm(s.Splits, l.MaxErrors)
	if err != nil {
		return nil, false, err
	}
	for _, split := range s.Splits[:count] {
		if split.Done != nil {
			next.Progress.add(split.tally())
		}
	}
	next.Allowance = max(l.MaxErrors-next.Progress.Rejected, 0)
	if failed, next.Progress.Rejected, next.Progress.Failed = next.Progress.Failed || next.Progress.Rejected > l.MaxErrors, 0, false; len(pending) == 0 {
		s.Splits = s.Splits[:count]
		return nil, failed, nil
	}
	files, err := staging.Load[[]file](ctx, l.work, filesName)
	if err != nil {
		return nil, false, err
	}
	for _, p := range pending {
		tasks = append(tasks, task{p.name(), *p, files[p.File : p.File+p.Files]})
	}
	return tasks, false, nil
}

func (s *split) tally() tally {
	return tally{Bytes: s.Bytes, Sorted: s.Done.Run.Rows, Rejected: s.Done.Rejected, Failed: s.Done.Failure != nil}
}

// planMerges returns the ranges that are left of the latest merge, or else starts the next, if one is needed.
func (l *load) planMerges(ctx context.Context, s *state, next *step) (tasks []task, err error) {
	var runs [][]run
	var counts pipeline.Counts
	for _, ranges := range s.Ranges {
		runs = append(runs, nil)
		for _, r := range ranges {
			if r.Done == nil {
				tasks = append(tasks, task{Name: r.Name})
				continue
			}
			counts.Add(r.Done.Counts)
			runs[len(runs)-1] = append(runs[len(runs)-1], r.Done.Run)
		}
	}
	switch next.Progress.Merged = counts.Read; {
	case len(tasks) > 0:
		return tasks, nil
	case s.Ranges == nil:
		for _, split := range s.Splits {
			if split.Done.Run.Rows > 0 {
				runs = append(runs, []run{split.Done.Run})
			}
		}
	case counts.Read != next.Progress.Sorted:
		return nil, fmt.Errorf("the rows do not add up: %d were sorted, and %d merged", next.Progress.Sorted, counts.Read)
	default:
		s.Merged.Add(pipeline.Counts{Replaced: counts.Replaced, Skipped: counts.Skipped, SpilledBytes: counts.SpilledBytes})
	}
	if s.Last || len(runs) == 0 {
		return nil, nil
	}
	s.Ranges, s.Last, next.Progress.Merged = nil, len(runs) <= l.FanIn, 0
	for batch := range slices.Chunk(runs, l.FanIn) {
		ranges, err := l.cutRanges(ctx, batch, s.Last)
		if err != nil {
			return nil, err
		}
		s.Ranges = append(s.Ranges, ranges)
		for _, r := range ranges {
			tasks = append(tasks, task{Name: r.Name})
		}
	}
	return tasks, nil
}

// requestsAtOnce is how many small objects planning reads or writes at a time.
const requestsAtOnce = 32

func inParallel(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	running, inner := errgroup.WithContext(ctx)
	running.SetLimit(requestsAtOnce)
	for i := 0; i < n && inner.Err() == nil; i++ {
		running.Go(func() error { return f(inner, i) })
	}
	if err := running.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}
