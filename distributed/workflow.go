package distributed

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names that Temporal knows. The types in this file are all that it carries.
const (
	workflowName  = "directload"
	progressQuery = "progress"
	planActivity  = "plan"
	sortActivity  = "sort"
	mergeActivity = "merge"
)

// A site says where the work of a load lies.
type site struct {
	// Staging is a URL with no keys, and Trace the W3C context of the owner's span.
	Staging, Work, Trace string
}

// A job is the input of the workflow, which it passes on to its next run.
type job struct {
	site
	InFlight int
	Patience time.Duration
	// Step is the current one, of whose tasks Started have been started.
	Step    step
	Started int
}

// A step is a number of tasks of one activity, which are listed in staging under its name.
type step struct {
	Name, Activity string
	Tasks          int
	// Allowance is how many rows its tasks may reject before it is worth planning again.
	Allowance int64
	Progress  tally
}

// A tally is what tasks have done: the bytes that they read, and the rows.
type tally struct {
	Bytes, Sorted, Merged, Rejected int64
	Failed                          bool
}

func (t *tally) add(more tally) {
	t.Bytes, t.Sorted, t.Merged = t.Bytes+more.Bytes, t.Sorted+more.Sorted, t.Merged+more.Merged
	t.Rejected, t.Failed = t.Rejected+more.Rejected, t.Failed || more.Failed
}

// A call is the input of an activity.
type call struct {
	site
	Step string
	Task int
}

const (
	// activitiesPerRun keeps a history well within 51,200 events, since an activity and the workflow task after it make six.
	activitiesPerRun = 3000
	// mostInFlight is half of the activities that a workflow may have pending.
	mostInFlight = 1000
	mostTries    = 8
)

// runLoad plans a step and runs its tasks, until one has none.
func runLoad(ctx workflow.Context, j job) error {
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (step, error) { return j.Step, nil }); err != nil {
		return err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		// One compressed file can take hours. It is the heartbeat that tells of a dead worker.
		StartToCloseTimeout: 24 * time.Hour, HeartbeatTimeout: j.Patience,
		// The owner must not clear staging while tasks still write to it.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: mostTries, MaximumInterval: 30 * time.Second},
	})
	for budget := activitiesPerRun; budget > 0; {
		if !j.hasTasks() {
			var next step
			if err := workflow.ExecuteActivity(ctx, planActivity, call{site: j.site}).Get(ctx, &next); err != nil || next.Tasks == 0 {
				return err
			}
			j.Step, j.Started, budget = next, 0, budget-1
		}
		if err := j.runTasks(ctx, &budget); err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, workflowName, j)
}

// stopped reports whether the step has met a failure. Planning then decides whether later tasks matter.
func (s *step) stopped() bool { return s.Progress.Failed || s.Progress.Rejected > s.Allowance }

func (j *job) hasTasks() bool { return j.Started < j.Step.Tasks && !j.Step.stopped() }

// runTasks starts tasks in order, and returns when none is running.
func (j *job) runTasks(ctx workflow.Context, budget *int) (err error) {
	// cancels has one for each task that is still wanted, or has ended.
	var cancels []workflow.CancelFunc
	cancelFrom := func(first int) {
		for ; len(cancels) > first; cancels = cancels[:len(cancels)-1] {
			cancels[len(cancels)-1]()
		}
	}
	for running, ended := 0, workflow.NewSelector(ctx); ; running-- {
		for ; err == nil && running < j.InFlight && *budget > 0 && j.hasTasks(); running, j.Started, *budget = running+1, j.Started+1, *budget-1 {
			task, cancel := workflow.WithCancel(ctx)
			cancels = append(cancels, cancel)
			next := len(cancels)
			ended.AddFuture(workflow.ExecuteActivity(task, j.Step.Activity, call{j.site, j.Step.Name, j.Started}), func(f workflow.Future) {
				var done tally
				if taskErr := f.Get(ctx, &done); taskErr != nil && next <= len(cancels) {
					err = taskErr
					cancelFrom(0)
				} else if j.Step.Progress.add(done); j.Step.stopped() && (done.Failed || done.Rejected > 0) {
					cancelFrom(next)
				}
			})
		}
		if running == 0 {
			return err
		}
		ended.Select(ctx)
	}
}
