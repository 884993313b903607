package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/telemetry"
	"github.com/directload/directload/loaderr"
)

// An actor runs one stage: a goroutine that hands each input to a worker, and
// another that passes the edge's messages on.
type actor struct {
	link
	stage  Stage
	decode func(ctx context.Context, in *Split, out *Output) error
	isSink bool

	ctx     context.Context
	edge    *edge
	meter   *meter
	free    chan int
	running sync.WaitGroup
	// resting takes a job for a goroutine that has done one, and whose stack has grown already.
	resting chan job
	serving sync.WaitGroup
	// open is set once the stage can take input.
	open atomic.Bool
	// rejectedBefore counts the rejections that have come in with batches.
	rejectedBefore atomic.Int64
}

// run is the actor's life, up to but not including Commit and Close.
func (a *actor) run() {
	var pumping sync.WaitGroup
	pumping.Go(a.pump)
	ctx, span := telemetry.Start(a.graph.ctx, a.stage.Name)
	a.ctx, a.resting = ctx, make(chan job)
	cancelStop := context.AfterFunc(ctx, a.edge.stop)
	defer func() {
		a.running.Wait()
		close(a.resting)
		a.edge.end()
		pumping.Wait()
		cancelStop()
		a.edge.stop()
		a.meter.update(func(s *StageStats) { s.Done = true })
		span.SetAttributes(a.meter.attributes()...)
		telemetry.End(span, context.Cause(ctx))
		a.serving.Wait()
	}()

	a.call(&Output{actor: a}, a.stage.Open)
	if a.in != nil {
		a.receiveAll()
	}
	if !a.join() {
		return
	}
	a.meter.update(func(s *StageStats) { s.InputEnded = true })
	a.call(&Output{actor: a}, a.stage.Finish)
	if a.join() {
		a.balance()
	}
}

func (a *actor) receiveAll() {
	a.open.Store(true)
	for m, ok := a.receive(); ok; m, ok = a.receive() {
		worker, ok := a.takeWorker()
		if !ok {
			m.release()
			a.abandonInput()
			return
		}
		job := a.accept(worker, m)
		if m.from != nil {
			m.from.arrived()
		}
		a.start(job)
	}
}

// A job is a task that has its worker and its place in the order. It returns the job to do next, or nil.
type job func() job

func (a *actor) accept(worker int, m message) job {
	a.meter.received(a.ctx, m)
	a.rejectedBefore.Add(int64(len(m.rejects)))
	return a.newJob(worker, m, func(ctx context.Context, out *Output) error { return a.process(ctx, m, out) })
}

func (a *actor) process(ctx context.Context, m message, out *Output) error {
	switch {
	case m.split != nil && a.decode != nil:
		return a.decode(ctx, m.split, out)
	case m.split != nil:
		return errors.New("it got splits of bytes: start the pipeline with Decode, not From")
	case m.batch == nil || m.batch.Len() == 0:
		return nil
	case a.stage.Process == nil:
		return errors.New("it has no Process function for the batch that it got")
	}
	return a.stage.Process(ctx, m.batch, out)
}

func (a *actor) takeWorker() (worker int, ok bool) {
	select {
	case worker = <-a.free:
		return worker, a.ctx.Err() == nil
	case <-a.ctx.Done():
		return 0, false
	}
}

func (a *actor) join() bool {
	a.running.Wait()
	return a.ctx.Err() == nil
}

// newJob makes f the next task. Its input and its worker are released after it.
func (a *actor) newJob(worker int, in message, f func(context.Context, *Output) error) job {
	out := &Output{actor: a, task: a.edge.begin(), worker: worker, forked: true, rejects: in.rejects}
	a.running.Add(1)
	return func() job {
		defer a.running.Done()
		defer func() { a.free <- worker }()
		defer func() {
			if !in.release() {
				a.fail(errReleased)
			}
		}()
		a.call(out, f)
		return a.follow()
	}
}

// follow takes the edge's first message into the next actor, if that has a worker free.
// A batch thus goes from stage to stage on the core whose cache holds it.
func (a *actor) follow() (next job) {
	to := a.next.Load()
	if to == nil || !to.open.Load() {
		return nil
	}
	a.edge.offer(func(m message) bool {
		select {
		case worker := <-to.free:
			next = to.accept(worker, m)
		default:
		}
		return next != nil
	})
	return next
}

func (a *actor) start(j job) {
	select {
	case a.resting <- j:
	default:
		a.serving.Go(func() {
			for more := true; more; j, more = <-a.resting {
				for j != nil {
					j = j()
				}
			}
		})
	}
}

// call runs one of the stage's functions. If that fails, its task never
// finishes, so no later task gets a turn or has its output passed on.
func (a *actor) call(out *Output, f func(context.Context, *Output) error) {
	if f == nil || a.ctx.Err() != nil {
		return
	}
	err := errors.New("its goroutine exited")
	defer func() {
		working := time.Since(out.resumed)
		a.meter.spent(working, 0)
		if a.ctx.Err() != nil && !errors.Is(err, errStopped) {
			a.graph.suspect(a.stage.Name, working)
		} else if err != nil {
			a.fail(err)
		}
	}()
	out.resumed = time.Now()
	if err = guard.Run(func() error { return f(a.ctx, out) }); err == nil {
		err = out.flush()
	}
}

func (a *actor) fail(err error) { a.graph.Fail(a.named(err)) }

// named adds the stage's name to an error, unless it is a numbered one, which names its own place.
func (a *actor) named(err error) error {
	if _, numbered := err.(*loaderr.Error); numbered || err == nil { //nolint:errorlint // A wrapped one may not.
		return err
	}
	return &StageError{a.stage.Name, err}
}

// balance checks that no row was lost, or counts those that were filtered or added.
func (a *actor) balance() {
	missing := a.meter.missing()
	if a.stage.Accounts && missing != 0 {
		a.fail(fmt.Errorf("its rows do not add up: %d were neither emitted, rejected nor counted", missing))
	} else if a.in != nil && !a.isSink {
		a.meter.count(Counts{Filtered: max(missing, 0), Read: max(-missing, 0)})
	}
}
