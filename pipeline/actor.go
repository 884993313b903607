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
	// resting takes a task for a goroutine that has done one, and whose stack has grown already.
	resting chan func()
	serving sync.WaitGroup
	// rejectedBefore counts the rejections that have come in with batches.
	rejectedBefore atomic.Int64
}

// run is the actor's life, up to but not including Commit and Close.
func (a *actor) run() {
	var pumping sync.WaitGroup
	pumping.Go(a.pump)
	ctx, span := telemetry.Start(a.graph.ctx, a.stage.Name)
	a.ctx, a.resting = ctx, make(chan func())
	cancelStop := context.AfterFunc(ctx, a.edge.stop)
	defer func() {
		a.running.Wait()
		close(a.resting)
		a.serving.Wait()
		a.edge.end()
		pumping.Wait()
		cancelStop()
		a.edge.stop()
		a.meter.update(func(s *StageStats) { s.Done = true })
		span.SetAttributes(a.meter.attributes()...)
		telemetry.End(span, context.Cause(ctx))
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
	for {
		worker, ok := a.takeWorker()
		if !ok {
			a.abandonInput()
			return
		}
		m, ok := a.receive()
		if !ok {
			a.free <- worker
			return
		}
		a.meter.received(a.ctx, m)
		a.rejectedBefore.Add(int64(len(m.rejects)))
		a.fork(worker, m, func(ctx context.Context, out *Output) error { return a.process(ctx, m, out) })
	}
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

// fork runs f as the next task, and then releases its input and its worker.
func (a *actor) fork(worker int, in message, f func(context.Context, *Output) error) {
	out := &Output{actor: a, task: a.edge.begin(), worker: worker, forked: true, rejects: in.rejects}
	a.running.Add(1)
	a.start(func() {
		defer a.running.Done()
		defer func() { a.free <- worker }()
		defer func() {
			if !in.release() {
				a.fail(errReleased)
			}
		}()
		a.call(out, f)
	})
}

func (a *actor) start(task func()) {
	select {
	case a.resting <- task:
	default:
		a.serving.Go(func() {
			for more := true; more; task, more = <-a.resting {
				task()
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
