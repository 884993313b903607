package distributed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/sources"
)

// oneStep returns an environment whose planning gives a step, and then no more.
func oneStep(next *step, sort func(context.Context, call) (tally, error)) (*testsuite.TestWorkflowEnvironment, *counter) {
	suite, counter := &testsuite.WorkflowTestSuite{}, &counter{}
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(10 * time.Minute)
	env.SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{counter}, DeadlockDetectionTimeout: time.Minute})
	env.RegisterWorkflowWithOptions(runLoad, workflow.RegisterOptions{Name: workflowName})
	env.RegisterActivityWithOptions(func(context.Context, call) (s step, _ error) { s, *next = *next, step{}; return s, nil }, activity.RegisterOptions{Name: planActivity})
	env.RegisterActivityWithOptions(sort, activity.RegisterOptions{Name: sortActivity})
	return env, counter
}

func TestAFailedSplitCancelsLaterOnesAndAwaitsEarlierOnes(t *testing.T) {
	ended := make(chan struct{})
	defer close(ended)
	env, counter := oneStep(&step{Activity: sortActivity, Tasks: 100}, func(_ context.Context, c call) (tally, error) {
		if c.Task > 1 {
			<-ended
		}
		return tally{Failed: c.Task == 1}, nil
	})
	var cancelled int
	env.SetOnActivityCanceledListener(func(*activity.Info) { cancelled++ })
	env.ExecuteWorkflow(workflowName, job{InFlight: 5})
	// If the first task ends before the second, a sixth starts.
	if sorts := counter.activities - 2; env.GetWorkflowError() != nil || sorts > 6 || cancelled != sorts-2 {
		t.Errorf("of %d tasks, %d were cancelled: %v", sorts, cancelled, env.GetWorkflowError())
	}
}

// The plan is for 100,000 splits. The workflow takes long over them, so it runs all only with DIRECTLOAD_ALL_SPLITS set.
func TestAHundredThousandSplitsStayWithinTemporalsLimits(t *testing.T) {
	const splits, splitSize = 100_000, 512 << 20
	var files []file
	for i := range splits / 50 {
		files = append(files, file{Object: sources.Object{Name: fmt.Sprint("s3://lake/part-", i), Size: 50 * splitSize, Version: "1"}})
	}
	planned, err := planSplits(files, splitSize, true)
	testkit.Check(t, err)
	store, url, err := staging.Open("file://" + t.TempDir())
	testkit.Check(t, err)
	l := &load{work: staging.Folder{Store: store, Path: "directload-" + strings.Repeat("x", 51)}}
	testkit.Check(t, errors.Join(staging.Save(t.Context(), l.work, filesName, files), staging.Save(t.Context(), l.work, stateName, state{Splits: planned})))
	first, err := l.plan(t.Context())
	if err != nil || first.Tasks != splits {
		t.Fatalf("the first step is %+v: %v", first, err)
	}
	if os.Getenv("DIRECTLOAD_ALL_SPLITS") == "" {
		first.Tasks = activitiesPerRun + 100
	}

	j, started, runs := job{site: site{Staging: url, Work: l.work.Path}, InFlight: mostInFlight}, make([]int, first.Tasks), 0
	for next := first; ; runs++ {
		env, counter := oneStep(&next, func(_ context.Context, c call) (tally, error) {
			started[c.Task]++
			return tally{Bytes: splitSize, Sorted: 1 << 22}, nil
		})
		env.ExecuteWorkflow(workflowName, j)
		// An activity makes three events, and at worst a workflow task of three more.
		if 6*counter.activities > 51_200/2 || counter.mostPending > 2000/2 || counter.largest > 1<<10 {
			t.Fatalf("run %d: %+v", runs, counter)
		}
		again, ok := errors.AsType[*workflow.ContinueAsNewError](env.GetWorkflowError())
		if !ok {
			testkit.Check(t, env.GetWorkflowError())
			break
		}
		testkit.Check(t, converter.GetDefaultDataConverter().FromPayloads(again.Input, &j))
	}
	if slices.Min(started) != 1 || slices.Max(started) != 1 || runs != first.Tasks/activitiesPerRun {
		t.Errorf("in %d more runs, tasks were started from %d to %d times", runs, slices.Min(started), slices.Max(started))
	}
}

// A counter measures the activities that one run of a workflow asks for.
type counter struct {
	interceptor.WorkerInterceptorBase
	pending                          []workflow.Future
	activities, mostPending, largest int
}

type countedWorkflow struct {
	interceptor.WorkflowInboundInterceptorBase
	counter *counter
}

type countedCalls struct {
	interceptor.WorkflowOutboundInterceptorBase
	*counter
}

func (c *counter) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &countedWorkflow{interceptor.WorkflowInboundInterceptorBase{Next: next}, c}
}

func (w *countedWorkflow) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return w.Next.Init(&countedCalls{interceptor.WorkflowOutboundInterceptorBase{Next: next}, w.counter})
}

func (c *countedCalls) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	payload, _ := json.Marshal(args)
	future := c.Next.ExecuteActivity(ctx, name, args...)
	c.pending = append(slices.DeleteFunc(c.pending, workflow.Future.IsReady), future)
	c.activities, c.mostPending, c.largest = c.activities+1, max(c.mostPending, len(c.pending)), max(c.largest, len(payload))
	return future
}
