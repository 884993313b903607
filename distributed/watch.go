package distributed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/loaderr"
)

const (
	pollInterval = time.Second
	// answerTime is how long the owner waits for the workflow to answer, or to stop when it is told to.
	answerTime = 5 * time.Second
)

func workflowID(work staging.Folder) string { return strings.ReplaceAll(work.Path, "/", "-") }

// runWorkflow starts the workflow, or joins the one that an earlier owner has started, and waits for it.
func (o *owner) runWorkflow(ctx context.Context, work staging.Folder, progress func(step)) error {
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	run, err := o.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID(work), TaskQueue: o.Queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, workflowName, job{site: site{o.staging, work.Path, trace[traceHeader]}, InFlight: o.InFlight, Patience: o.Patience})
	if err != nil {
		return o.explain(ctx, work, err)
	}
	var watching sync.WaitGroup
	watched, stop := context.WithCancel(ctx)
	watching.Go(func() { o.watch(watched, work, progress) })
	err = run.Get(ctx, nil)
	stop()
	if watching.Wait(); err == nil || errors.As(err, new(*temporal.WorkflowExecutionError)) {
		o.ended = work.Path
	}
	return o.explain(ctx, work, err)
}

// watch asks for the progress, which only a worker can answer.
func (o *owner) watch(ctx context.Context, work staging.Folder, progress func(step)) {
	for answered, told := false, false; ; {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		asking, cancel := context.WithTimeout(ctx, answerTime)
		answer, err := o.Client.QueryWorkflow(asking, workflowID(work), "", progressQuery)
		cancel()
		if s := (step{}); err == nil && answer.Get(&s) == nil {
			answered = true
			progress(s)
		} else if !answered && !told && ctx.Err() == nil {
			told = true
			o.Notify("Waiting for a worker on task queue " + loaderr.Quote(o.Queue))
		}
	}
}

// stopWorkflow lets running tasks end, if they do so soon. Any that is left clears up after itself, so errors do not matter.
func (o *owner) stopWorkflow(ctx context.Context, work staging.Folder) {
	id := workflowID(work)
	waiting, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if o.Client.CancelWorkflow(waiting, id, "") != nil {
		return
	}
	if _ = o.Client.GetWorkflow(waiting, id, "").Get(waiting, nil); waiting.Err() != nil {
		ending, cancel := context.WithTimeout(ctx, answerTime)
		defer cancel()
		_ = o.Client.TerminateWorkflow(ending, id, "", "the load has ended")
	}
}

// explain turns an error of Temporal's into the one that a worker has staged, or else into one of ours.
func (o *owner) explain(ctx context.Context, work staging.Folder, err error) error {
	var r refusal
	task, _ := errors.AsType[*temporal.ActivityError](err)
	refused, _ := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case task != nil && refused != nil && refused.Type() == workflowName && refused.Details(&r) == nil:
		if r.Failure == "" {
			return &loaderr.Error{Code: r.Code, Message: fmt.Sprintf("Worker %s: %s", loaderr.Quote(task.Identity()), refused.Message())}
		}
		f, err := staging.Load[failure](ctx, work, r.Failure)
		if err != nil {
			return err
		}
		return f.restore()
	case temporal.IsTimeoutError(err):
		return loaderr.New(loaderr.Timeout, "Workers died or fell silent on the same task %d times: look at their logs and their memory (%w)", mostTries, err)
	case temporal.IsCanceledError(err), temporal.IsTerminatedError(err):
		return loaderr.New(loaderr.Interrupted, "The load's workflow was stopped in Temporal, and no row was loaded")
	case errors.As(err, new(*serviceerror.Unavailable)), errors.As(err, new(*serviceerror.DeadlineExceeded)), errors.Is(err, context.DeadlineExceeded):
		return loaderr.New(loaderr.Timeout, "Temporal does not answer: %w", err)
	}
	return loaderr.New(loaderr.Internal, "Temporal: %w", err)
}
