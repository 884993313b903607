package pipeline

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/reugn/go-streams"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/loaderr"
)

// Options tune a run. The zero value, or nil, gives the defaults.
type Options struct {
	// Workers is the width of each parallel stage; by default, GOMAXPROCS.
	Workers int
	// EdgeBytes bounds what waits between two stages; by default, 4 MiB for each worker.
	EdgeBytes int64
	// BatchRows, if set, is the most rows that a decoder or sort puts in a batch.
	BatchRows int
	// MaxErrors is how many bad rows the run may leave out. One more fails it, with that row's error.
	MaxErrors int64
	// Rejects receives each bad row that is left out, one at a time: those
	// that came before the sort in input order, and then the duplicates.
	Rejects func(*loaderr.Error) error
	// Progress is called five times a second and at the end, one call at a time.
	Progress func(Stats)
	// Allocator makes the stages' arrays; by default, Pool.
	Allocator memory.Allocator
	// Now is the time that defaults take; by default, when the run starts.
	Now time.Time
	// FirstInput is the number of the first input, for a run that does a share of a load.
	FirstInput int
}

// Pool is an Arrow allocator that reuses released buffers. What is never released is garbage collected.
var Pool = column.Pool

const progressInterval = 200 * time.Millisecond

// A Graph is one run, whose stages are wired by go-streams:
//
//	g := pipeline.NewGraph(ctx, nil)
//	source.Via(g.Flow(stage)).Via(flow.NewMap(f, 1)).To(g.Sink(sink))
//	stats, err := g.Wait()
//
// Its actors give *Batch elements, which are garbage collected, so a flow may
// drop them or fan them out. They accept those, and take over one reference of
// any other *Batch or arrow.RecordBatch. To go-streams a failure looks like the
// end of the input, so only Wait tells them apart.
type Graph struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	options Options
	ledger  ledger
	start   time.Time
	running sync.WaitGroup
	// outside counts the rows that went to go-streams flows and did not come back.
	outside  atomic.Int64
	numbered atomic.Int64

	mu        sync.Mutex
	actors    []*actor
	elsewhere []StageStats
	feeders   map[chan<- any]*actor
	closed    map[chan<- any]bool
	failed    bool
	waited    bool
	elapsed   time.Duration
	stalled   string
	stalledBy time.Duration
}

// NewGraph starts a run. The caller must call Wait.
func NewGraph(ctx context.Context, options *Options) *Graph {
	g := &Graph{start: time.Now(), feeders: map[chan<- any]*actor{}, closed: map[chan<- any]bool{}}
	if options != nil {
		g.options = *options
	}
	o := &g.options
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	if o.EdgeBytes <= 0 {
		o.EdgeBytes = int64(o.Workers) * 4 << 20
	}
	if o.Allocator == nil {
		o.Allocator = column.Pool
	}
	if o.Now.IsZero() {
		o.Now = g.start
	}
	g.ledger.firstInput = o.FirstInput
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	return g
}

// Source starts a source.
func (g *Graph) Source(s Source) streams.Source {
	if s.Produce == nil {
		g.Fail(&StageError{s.Name, errors.New("the source has no Produce function")})
	}
	return g.add(&actor{stage: Stage{Name: s.Name, Workers: s.Workers, Finish: s.Produce}})
}

// Decode starts a source of bytes and its decoder.
func (g *Graph) Decode(s SplitSource, d Decoder) streams.Source {
	stage := Stage{Name: d.Name, Workers: AllWorkers, Open: d.Open, Accounts: true, Guard: d.Guard}
	return g.Source(Source(s)).Via(g.add(&actor{link: link{in: make(chan any)}, stage: stage, decode: d.Decode}))
}

// Flow starts a stage.
func (g *Graph) Flow(s Stage) streams.Flow {
	return g.add(&actor{link: link{in: make(chan any)}, stage: s})
}

// Sink starts a sink.
func (g *Graph) Sink(s Sink) streams.Sink {
	return g.add(&actor{link: link{in: make(chan any)}, stage: Stage(s), isSink: true})
}

func (g *Graph) add(a *actor) *actor {
	workers := max(a.stage.Workers, 1)
	if a.stage.Workers == AllWorkers {
		workers = g.options.Workers
	}
	a.stage.Name = cmp.Or(a.stage.Name, "unnamed")
	if guard := a.stage.Guard; guard != nil && guard.taken.Swap(true) {
		g.Fail(&StageError{a.stage.Name, errors.New("it is in use already: make a new one for each place in each run")})
		// Even its Close belongs to the other run.
		a.stage, a.decode = Stage{Name: a.stage.Name}, nil
	}
	a.graph, a.connected, a.out, a.done = g, make(chan struct{}), make(chan any), make(chan struct{})
	a.edge, a.meter, a.free = newEdge(workers, g.options.EdgeBytes), newMeter(a.stage.Name, workers), make(chan int, workers)
	for worker := range workers {
		a.free <- worker
	}
	if a.isSink {
		a.connect(nil, nil)
	}
	g.mu.Lock()
	g.actors = append(g.actors, a)
	g.mu.Unlock()
	g.running.Go(func() {
		defer close(a.done)
		a.run()
	})
	return a
}

// Context ends when the run stops. A go-streams source should then close its output.
func (g *Graph) Context() context.Context { return g.ctx }

// Fail stops the run with an error, unless it has stopped already. A go-streams
// source or flow that cannot go on calls it before it closes its output.
func (g *Graph) Fail(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() == nil {
		g.failed = true
		g.cancel(cmp.Or(err, errors.New("the run was failed with a nil error")))
	}
}

// suspect notes a stage that was at work when the run stopped, and for how long.
func (g *Graph) suspect(stage string, working time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if working >= g.stalledBy {
		g.stalled, g.stalledBy = stage, working
	}
}

// feeds makes an actor the one that sends to an inlet, or fails the run if another does.
func (g *Graph) feeds(a *actor, inlet chan<- any) bool {
	g.mu.Lock()
	if g.feeders[inlet] == nil {
		g.feeders[inlet] = a
	}
	ok := inlet == nil || g.feeders[inlet] == a
	g.mu.Unlock()
	if !ok {
		a.fail(errors.New("another stage feeds the same input: join them with go-streams' Merge"))
	}
	return ok
}

func (g *Graph) closeOnce(inlet chan<- any) {
	g.mu.Lock()
	first := inlet != nil && !g.closed[inlet]
	g.closed[inlet] = true
	g.mu.Unlock()
	if first && guard.Run(func() error { close(inlet); return nil }) != nil {
		g.Fail(errInletClosed)
	}
}

// number takes over a batch of new rows and returns it with ordinals from *next on.
func (g *Graph) number(b *Batch, next *Ordinal) *Batch {
	defer b.Release()
	if *next == 0 {
		input, err := g.ledger.addInput(Input{})
		if err != nil {
			g.Fail(err)
		}
		*next = OrdinalOf(input, 1)
	}
	first := *next
	*next += Ordinal(b.Len())
	g.numbered.Add(int64(b.Len()))
	return b.numbered(g.options.Allocator, first)
}

// Stats returns the figures so far. Any goroutine may call it.
func (g *Graph) Stats() Stats {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := Stats{InputBytes: g.ledger.totalBytes(), Elapsed: cmp.Or(g.elapsed, time.Since(g.start))}
	s.Read, s.Stages = g.numbered.Load(), slices.Clone(g.elsewhere)
	for _, a := range g.actors {
		a.meter.update(func(stage *StageStats) {
			s.Stages = append(s.Stages, *stage)
			s.Add(a.meter.counts)
		})
	}
	if g.elapsed > 0 {
		s.Filtered += max(g.outside.Load(), 0)
	}
	return s
}

// Elsewhere reports stages that feed this run from other processes. They come first in its Stats.
func (o *Output) Elsewhere(stages []StageStats) {
	g := o.actor.graph
	g.mu.Lock()
	defer g.mu.Unlock()
	g.elsewhere = stages
}

// Wait waits until every actor has stopped, commits the stages in order if
// nothing failed, and closes them. It returns the first error.
func (g *Graph) Wait() (Stats, error) {
	g.mu.Lock()
	again := g.waited
	g.waited = true
	g.mu.Unlock()
	if again {
		return Stats{}, errors.New("pipeline: Wait was called twice")
	}
	defer g.cancel(nil)
	g.awaitActors()
	err := g.outcome()
	for _, a := range g.actors {
		if a.stage.Commit != nil && err == nil {
			err = a.named(guard.Run(func() error { return a.stage.Commit(g.ctx) }))
		}
	}
	for _, a := range g.actors {
		if a.stage.Close != nil {
			err = cmp.Or(err, a.named(guard.Run(a.stage.Close)))
		}
		if a.stage.Guard != nil {
			a.stage.Guard.taken.Store(false)
		}
	}
	return g.Stats(), err
}

func (g *Graph) awaitActors() {
	stopped := make(chan struct{})
	go func() {
		g.running.Wait()
		g.mu.Lock()
		g.elapsed = max(time.Since(g.start), 1)
		g.mu.Unlock()
		close(stopped)
	}()
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for running := true; running; {
		select {
		case <-ticker.C:
		case <-stopped:
			running = false
		}
		if g.options.Progress != nil {
			if err := guard.Run(func() error { g.options.Progress(g.Stats()); return nil }); err != nil {
				g.Fail(&StageError{"progress", err})
			}
		}
	}
}

func (g *Graph) outcome() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := context.Cause(g.ctx)
	if err != nil && !g.failed && g.stalled != "" {
		return &StageError{g.stalled, err}
	}
	return err
}
