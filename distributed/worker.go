package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/telemetry"
	"github.com/directload/directload/loaderr"
)

// WorkerOptions tune a Worker. The zero value, or nil, gives the defaults.
type WorkerOptions struct {
	// Options give its memory, cores and logger. TempDir is by default the system's.
	directload.Options
	// Queue is the task queue to serve; by default DefaultQueue.
	Queue string
	// Tasks is how many it runs at once, which share the memory: by default two, so that one computes while the other waits.
	Tasks int
}

// A Worker does the tasks of any load. It reads files and staging with the rights and the AWS settings of its own process.
type Worker struct {
	options WorkerOptions
	dir     string
	// db has no tables. It sizes the work area and the pipelines as a local load's are sized.
	db      *directload.DB
	running sync.RWMutex

	mu      sync.Mutex
	staging string
	store   staging.Store
}

// NewWorker returns a worker, which the caller must Close.
func NewWorker(options *WorkerOptions) (_ *Worker, err error) {
	w := &Worker{}
	if options != nil {
		w.options = *options
	}
	o := &w.options
	if o.Tasks < 0 {
		return nil, loaderr.New(loaderr.BadArgument, "A worker cannot run %d tasks at once", o.Tasks)
	}
	if w.dir, err = os.MkdirTemp(o.TempDir, "directload-worker-"); err != nil {
		return nil, err
	}
	o.Queue, o.Tasks, o.TempDir = cmp.Or(o.Queue, DefaultQueue), cmp.Or(o.Tasks, 2), ""
	if w.db, err = directload.Open(w.dir, &o.Options); err != nil {
		return nil, errors.Join(err, os.RemoveAll(w.dir))
	}
	// It has no readers to leave memory to.
	if err := w.db.SetWorkAreaPercentage(40); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.db.WorkArea().KeepPages(10 * time.Second)
	return w, nil
}

// DB returns the scratch directory, whose options and work area the tasks use.
func (w *Worker) DB() *directload.DB { return w.db }

// Close waits for the tasks that are running, and removes the temporary files.
func (w *Worker) Close() error {
	w.running.Lock()
	defer w.running.Unlock()
	return errors.Join(w.db.Close(), os.RemoveAll(w.dir))
}

// heartbeat is how often a task shows that it lives, and hears whether it is still wanted.
const heartbeat = time.Second

// Run serves the queue until ctx ends. Tasks that it leaves unfinished go to other workers.
func (w *Worker) Run(ctx context.Context, c client.Client) error {
	polling := worker.New(c, w.options.Queue, worker.Options{
		MaxConcurrentActivityExecutionSize: w.options.Tasks, MaxHeartbeatThrottleInterval: heartbeat,
		// Eager tasks would all go to the worker that runs the workflow.
		DisableEagerActivities: true,
	})
	w.Register(polling)
	stop := make(chan any)
	defer context.AfterFunc(ctx, func() { close(stop) })()
	return polling.Run(stop)
}

// A Registry is a worker of Temporal's, or its test environment.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
	RegisterActivityWithOptions(activity any, options activity.RegisterOptions)
}

// Register adds the workflow and its activities to a worker that the caller runs, in place of Run.
func (w *Worker) Register(r Registry) {
	r.RegisterWorkflowWithOptions(runLoad, workflow.RegisterOptions{Name: workflowName})
	register(w, r, planActivity, func(ctx context.Context, l *load, _ call) (step, error) { return l.plan(ctx) })
	register(w, r, sortActivity, func(ctx context.Context, l *load, c call) (tally, error) {
		t, err := l.once(ctx, c, w.sort)
		if err != nil {
			return tally{}, err
		}
		return t.Split.tally(), nil
	})
	register(w, r, mergeActivity, func(ctx context.Context, l *load, c call) (tally, error) {
		t, err := l.once(ctx, c, w.merge)
		if err != nil {
			return tally{}, err
		}
		return tally{Merged: t.Split.Done.Read}, nil
	})
}

// once does a task unless it is done, and returns it with its outcome.
func (l *load) once(ctx context.Context, c call, do func(context.Context, *load, task) (*outcome, error)) (t task, _ error) {
	page, err := staging.Load[[]task](ctx, l.work, pageName(c.Step, c.Task))
	if err != nil {
		return t, err
	}
	t, folder := page[c.Task%tasksPerPage], l.work.Sub(outcomes)
	if t.Split.Done, err = staging.Load[*outcome](ctx, folder, t.Name); !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	if t.Split.Done, err = do(ctx, l, t); err != nil {
		return t, err
	}
	return t, staging.Save(ctx, folder, t.Name, t.Split.Done)
}

// register gives an activity its heartbeat, its span and its load, and keeps its errors from Temporal.
func register[Result any](w *Worker, r Registry, name string, do func(context.Context, *load, call) (Result, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, c call) (result Result, err error) {
		w.running.RLock()
		defer w.running.RUnlock()
		defer beat(ctx)()
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceHeader: c.Trace})
		ctx, span := telemetry.Start(ctx, name+" task", attribute.Int("directload.task", c.Task), attribute.Int("directload.try", int(activity.GetInfo(ctx).Attempt)))
		defer func() { telemetry.End(span, err) }()
		started := time.Now()
		l, err := w.open(ctx, c.site)
		if err != nil {
			// This error has seen no row.
			return result, w.refuse(ctx, err, err.Error(), "")
		}
		defer l.sweep(ctx)
		if err = guard.Run(func() (err error) { result, err = do(ctx, l, c); return err }); err != nil {
			return result, w.hide(ctx, l, err)
		}
		w.logger().InfoContext(ctx, "task done", "table", l.table.Name(), "activity", name, "task", c.Task, "elapsed", time.Since(started))
		return result, nil
	}, activity.RegisterOptions{Name: name})
}

const traceHeader = "traceparent"

func (w *Worker) logger() *slog.Logger { return w.db.Options().Logger }

func beat(ctx context.Context) (stop func()) {
	var beating sync.WaitGroup
	stopped := make(chan struct{})
	beating.Go(func() {
		for ticks := time.Tick(heartbeat / 2); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-stopped:
				return
			}
		}
	})
	return func() { close(stopped); beating.Wait() }
}

// open keeps the connections of the latest staging for the next task.
func (w *Worker) open(ctx context.Context, s site) (*load, error) {
	w.mu.Lock()
	store, err := w.store, error(nil)
	if w.staging != s.Staging {
		if store, _, err = staging.Open(s.Staging); err == nil {
			w.staging, w.store = s.Staging, store
		}
	}
	w.mu.Unlock()
	if err != nil {
		return nil, err
	}
	return openLoad(ctx, staging.Folder{Store: store, Path: s.Work})
}

// sweep removes what a task has staged after its load ended, as one may that Temporal has given up on.
func (l *load) sweep(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if errors.Is(l.work.ReadAt(ctx, specName, make([]byte, 1), 0), fs.ErrNotExist) {
		_ = l.work.RemoveAll(ctx) // Nobody is left to tell.
	}
}

// hide stages an error for the owner, and returns one that says only where it is.
func (w *Worker) hide(ctx context.Context, l *load, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	name := "failures/" + rand.Text()
	if saveErr := staging.Save(ctx, l.work, name, failureOf(err)); saveErr != nil {
		return w.refuse(ctx, saveErr, saveErr.Error(), "")
	}
	return w.refuse(ctx, err, fmt.Sprintf("%v; the rest is in staging", loaderr.CodeOf(err)), name)
}

// A refusal is what Temporal carries of an error, beside a message that quotes nothing.
type refusal struct {
	Code    loaderr.Code
	Failure string
}

func (w *Worker) refuse(ctx context.Context, err error, message, staged string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	w.logger().WarnContext(ctx, "task failed", "error", message)
	return temporal.NewApplicationErrorWithOptions(message, workflowName, temporal.ApplicationErrorOptions{
		NonRetryable: isPermanent(err), Details: []any{refusal{loaderr.CodeOf(err), staged}},
	})
}
