package pipeline

import (
	"context"
	"errors"

	"github.com/reugn/go-streams"

	"github.com/directload/directload/internal/telemetry"
)

// A Pipeline is a source and the stages after it, in a line. Its methods add to
// it and return it. It runs once.
type Pipeline struct {
	source           func(*Graph) streams.Source
	steps            []func(*Graph) streams.Flow
	sink             *Sink
	started, ordered bool
}

// From starts a pipeline with a source of batches.
func From(s Source) *Pipeline {
	return &Pipeline{source: func(g *Graph) streams.Source { return g.Source(s) }}
}

// Decode starts a pipeline with a source of bytes and their decoder.
func Decode(s SplitSource, d Decoder) *Pipeline {
	return &Pipeline{source: func(g *Graph) streams.Source { return g.Decode(s, d) }}
}

// Failed returns a pipeline whose run fails with err. It serves a function that
// builds pipelines and finds that it cannot.
func Failed(name string, err error) *Pipeline {
	return From(Source{Name: name, Produce: func(context.Context, *Output) error { return err }})
}

// PromiseOrder says that the rows will reach their table partition by partition, and in the
// order of its primary key in each. A load then need not sort them, and may fail if they do not.
func (p *Pipeline) PromiseOrder() *Pipeline {
	p.ordered = true
	return p
}

// PromisesOrder reports whether PromiseOrder was called.
func (p *Pipeline) PromisesOrder() bool { return p.ordered }

// Via adds stages.
func (p *Pipeline) Via(stages ...Stage) *Pipeline {
	for _, s := range stages {
		p.steps = append(p.steps, func(g *Graph) streams.Flow { return g.Flow(s) })
	}
	return p
}

// ViaFlow adds a go-streams flow, such as a Map, Filter or Throttler, whose
// elements are *Batch values that need no release. The rows of batches that it
// drops count as filtered. A flow serves one run. Its callbacks run outside the
// actors: a panic there ends the program.
func (p *Pipeline) ViaFlow(flow streams.Flow) *Pipeline {
	p.steps = append(p.steps, func(g *Graph) streams.Flow {
		if flow == nil {
			g.Fail(errors.New("pipeline: the flow given to ViaFlow is nil"))
			return g.Flow(Stage{})
		}
		return flow
	})
	return p
}

// Tee sends the batches at this point to a further sink as well. The slower of
// the two branches sets the pace, and a failure of either fails the run.
func (p *Pipeline) Tee(s Sink) *Pipeline {
	p.steps = append(p.steps, func(g *Graph) streams.Flow {
		branch := g.Sink(s).In()
		end := func() { g.closeOnce(branch) }
		tee := g.add(&actor{link: link{in: make(chan any)}, stage: Stage{
			Name: "tee",
			Process: func(ctx context.Context, in *Batch, out *Output) error {
				in.Retain()
				if err := out.wait(func() bool { branch <- message{batch: in, size: in.size()}; return ctx.Err() == nil }); err != nil {
					return err
				}
				return out.Emit(in)
			},
		}})
		g.running.Go(func() { <-tee.done; end() })
		return tee
	})
	return p
}

// To ends the pipeline in a sink. Called again, it sends the stream to both.
func (p *Pipeline) To(s Sink) *Pipeline {
	if p.sink != nil {
		p.Tee(*p.sink)
	}
	p.sink = &s
	return p
}

// Start starts the stages and returns their Graph, whose Wait the caller must call.
func (p *Pipeline) Start(ctx context.Context, options *Options) *Graph {
	g := NewGraph(ctx, options)
	switch {
	case p.source == nil:
		g.Fail(errors.New("pipeline: it has no source; start it with From or Decode"))
		return g
	case p.started:
		g.Fail(errors.New("pipeline: it has been run already; build a new one for each run"))
		return g
	case p.sink == nil:
		g.Fail(errors.New("pipeline: it has no sink; end it with To"))
		p.sink = &Sink{}
	}
	p.started = true
	tail := p.source(g)
	for _, step := range p.steps {
		tail = tail.Via(step(g))
	}
	tail.Via(g.Sink(*p.sink).(streams.Flow))
	return g
}

// Run runs the pipeline to its end under a span of its own, with a child span
// for each stage. It returns once every stage has stopped, with the first error.
func (p *Pipeline) Run(ctx context.Context, options *Options) (Stats, error) {
	ctx, span := telemetry.Start(ctx, "pipeline")
	stats, err := p.Start(ctx, options).Wait()
	telemetry.End(span, err)
	return stats, err
}
