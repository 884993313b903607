package directload

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
)

// A JobState is how far a load has come, in OceanBase's words.
type JobState string

// The states. A load is Waiting for its locks, Loading until the sort has all
// its input, Merging until all is written, and Merged until it is swapped.
const (
	Waiting   JobState = "none"
	Loading   JobState = "loading"
	Merging   JobState = "merging"
	Merged    JobState = "merged"
	Committed JobState = "commit"
	Aborted   JobState = "abort"
)

// A Job describes a load that is running or has lately ended.
type Job struct {
	Table   partitionswap.Name
	Options LoadOptions
	State   JobState
	// Ended is zero while the load runs.
	Started, Ended time.Time
	TraceID        trace.TraceID
	Stats          pipeline.Stats
	// Err is why the load was Aborted.
	Err error
}

// endedJobs is how many ended loads of each path Jobs remembers.
const endedJobs = 32

// Jobs returns the running loads and the latest ended ones, oldest first.
func (db *DB) Jobs() (jobs []Job) {
	db.jobs.mu.Lock()
	defer db.jobs.mu.Unlock()
	for _, j := range db.jobs.all {
		jobs = append(jobs, j.describe())
	}
	return jobs
}

type job struct {
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	info  Job
	graph *pipeline.Graph
}

func (j *job) enter(state JobState, graph *pipeline.Graph) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.State, j.graph = state, graph
}

// finish keeps the figures of all the load's pipelines.
func (j *job) finish(stats pipeline.Stats) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.info.State, j.info.Stats, j.graph = Merged, stats, nil
}

func (j *job) describe() Job {
	j.mu.Lock()
	defer j.mu.Unlock()
	info := j.info
	if j.graph != nil {
		info.Stats = j.graph.Stats()
	}
	if info.State == Loading && slices.ContainsFunc(info.Stats.Stages, func(s pipeline.StageStats) bool { return s.Name == stages.SortName && s.InputEnded }) {
		info.State = Merging
	}
	return info
}

type jobList struct {
	mu      sync.Mutex
	all     []*job
	closed  bool
	running sync.WaitGroup
}

// add returns the context of a new load, which ends when the list is closed.
func (l *jobList) add(ctx context.Context, name partitionswap.Name, options LoadOptions) (context.Context, *job, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, nil, ErrClosed
	}
	// An ended job must not keep alive what these hold.
	options.Rejects, options.Check, options.Progress, options.Tx, options.Spread = nil, nil, nil, nil, nil
	j := &job{info: Job{Table: name, Options: options, State: Waiting, Started: time.Now(), TraceID: trace.SpanContextFromContext(ctx).TraceID()}}
	ctx, j.cancel = context.WithCancelCause(ctx)
	l.all = append(l.all, j)
	l.running.Add(1)
	return ctx, j, nil
}

func (l *jobList) end(j *job, err error) {
	defer l.running.Done()
	j.cancel(nil)
	l.mu.Lock()
	defer l.mu.Unlock()
	info := j.describe()
	if info.State, info.Ended, info.Err = Committed, time.Now(), err; err != nil {
		info.State = Aborted
	}
	j.mu.Lock()
	j.info, j.graph = info, nil
	j.mu.Unlock()
	// Many small inserts must not push out the direct loads.
	ended := 0
	for i, other := range slices.Backward(l.all) {
		if other.hasEndedOn(info.Options.Logged) {
			if ended++; ended > endedJobs {
				l.all = slices.Delete(l.all, i, i+1)
				break
			}
		}
	}
}

func (j *job) hasEndedOn(logged bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return !j.info.Ended.IsZero() && j.info.Options.Logged == logged
}

func (l *jobList) close() {
	l.mu.Lock()
	l.closed = true
	for _, j := range l.all {
		j.cancel(ErrClosed)
	}
	l.mu.Unlock()
	l.running.Wait()
}
