package pipeline_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/pipeline"
)

func TestGoStreamsFlowsStandBetweenStages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mem := testkit.Allocator(t)
		double := flow.NewMap(func(b *pipeline.Batch) *pipeline.Batch {
			defer b.Release()
			ids := testkit.NumbersOf(b.Record())
			record := testkit.Numbers(mem, 2*ids[0], 2*ids[1])
			defer record.Release()
			doubled, _ := b.WithRecord(record)
			return doubled
		}, 1)
		low := flow.NewFilter(func(b *pipeline.Batch) bool {
			keep := testkit.NumbersOf(b.Record())[0] < 8
			if !keep {
				b.Release()
			}
			return keep
		}, 1)
		var c collector
		stats, err := pipeline.From(counting(10, nil)).ViaFlow(flow.NewThrottler(1, time.Minute, 1, flow.Backpressure)).
			Via(at("ours", jitter)).ViaFlow(double).ViaFlow(low).To(c.sink()).Run(t.Context(), options(mem))
		testkit.Check(t, err)
		if !slices.Equal(c.ids, []int64{0, 2, 4, 6}) || stats.Read != 20 || stats.Filtered != 16 || stats.Elapsed < 8*time.Minute {
			t.Errorf("ids %v, stats %+v", c.ids, stats)
		}
	})
}

func TestAFailureDrainsGoStreamsFlows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := errors.New("broken")
		sink := pipeline.SinkFunc("sink", func(context.Context, *pipeline.Batch) error { time.Sleep(time.Second); return broken })
		_, err := pipeline.From(counting(1<<30, nil)).ViaFlow(flow.NewPassThrough()).Via(at("ours", jitter)).ViaFlow(flow.NewPassThrough()).
			To(sink).Run(t.Context(), options(testkit.Allocator(t)))
		if synctest.Wait(); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	})
}

// feed returns a go-streams source of elements, which calls last before it closes.
func feed(last func(), elements ...any) streams.Source {
	source := flow.NewPassThrough()
	go func() {
		for _, e := range elements {
			source.In() <- e
		}
		last()
		close(source.In())
	}()
	return source
}

func TestStagesRunInsideAGoStreamsGraph(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mem := testkit.Allocator(t)
		g := pipeline.NewGraph(t.Context(), options(mem))
		left := feed(func() {}, testkit.Numbers(mem, 0, 1), testkit.Numbers(mem, 2)).Via(g.Flow(at("left", jitter)))
		right := feed(func() {}, testkit.Numbers(mem, 3, 4)).Via(g.Flow(at("right", jitter)))
		var c collector
		flow.Merge(left, right).To(g.Sink(c.sink()))
		stats, err := g.Wait()
		if slices.Sort(c.ids); err != nil || !slices.Equal(c.ids, upTo(5)) || stats.Read != 5 || stats.Filtered != 0 || !c.committed {
			t.Errorf("%v: %+v, %+v", err, c, stats.Counts)
		}
	})
}

func TestAGraphDoesNotCommitAfterAForeignFault(t *testing.T) {
	for want, start := range map[string]func(*pipeline.Graph) streams.Source{
		"lost the connection": func(g *pipeline.Graph) streams.Source {
			return feed(func() { g.Fail(errors.New("lost the connection")) })
		},
		"it got a string": func(*pipeline.Graph) streams.Source { return feed(func() {}, "text") },
	} {
		synctest.Test(t, func(t *testing.T) {
			g := pipeline.NewGraph(t.Context(), nil)
			var c collector
			start(g).Via(g.Flow(at("ours", jitter))).To(g.Sink(c.sink()))
			if _, err := g.Wait(); err == nil || !strings.Contains(err.Error(), want) || c.finished || c.committed {
				t.Errorf("got %v and %+v, want %q", err, c, want)
			}
		})
	}
}

func TestFanOutAndFilterNeedNoRetainOrRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := pipeline.NewGraph(t.Context(), options(testkit.Allocator(t)))
		branches := flow.FanOut(g.Source(counting(50, nil)), 2)
		low := flow.NewFilter(func(b *pipeline.Batch) bool { return testkit.NumbersOf(b.Record())[0] < 10 }, 1)
		var all, some collector
		allSink, someSink := g.Sink(all.sink()), g.Sink(some.sink())
		go branches[0].Via(g.Flow(at("ours", jitter))).To(allSink)
		branches[1].Via(low).To(someSink)
		if _, err := g.Wait(); err != nil || !slices.Equal(all.ids, upTo(100)) || !slices.Equal(some.ids, upTo(10)) {
			t.Errorf("%v: %v and %v", err, all.ids, some.ids)
		}
	})
}

func TestTwoStagesCannotFeedOneInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := pipeline.NewGraph(t.Context(), options(testkit.Allocator(t)))
		var c collector
		shared := g.Flow(at("shared", jitter))
		g.Source(counting(5, nil)).Via(shared)
		g.Source(counting(50, nil)).Via(shared).To(g.Sink(c.sink()))
		if _, err := g.Wait(); err == nil || !strings.Contains(err.Error(), "Merge") || c.committed {
			t.Errorf("got %v and %+v", err, c)
		}
	})
}

func TestReleasingABorrowedBatchFailsTheRun(t *testing.T) {
	for _, process := range []func(context.Context, *pipeline.Batch, *pipeline.Output) error{
		func(_ context.Context, in *pipeline.Batch, _ *pipeline.Output) error { in.Release(); return nil },
		func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
			defer in.Release()
			return out.Emit(in)
		},
	} {
		sink := pipeline.SinkFunc("sink", func(context.Context, *pipeline.Batch) error { time.Sleep(time.Second); return nil })
		synctest.Test(t, func(t *testing.T) {
			_, err := pipeline.From(counting(1, nil)).Via(pipeline.Stage{Process: process}).To(sink).Run(t.Context(), nil)
			if err == nil || !strings.Contains(err.Error(), "only borrows its input") {
				t.Errorf("got %v", err)
			}
		})
	}
}
