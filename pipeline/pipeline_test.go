package pipeline_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// counting emits n batches of two rows: 0 1, 2 3, and so on.
func counting(n int, emitted *atomic.Int64) pipeline.Source {
	return pipeline.Source{Name: "counting", Produce: func(_ context.Context, out *pipeline.Output) error {
		for i := range int64(n) {
			record := testkit.Numbers(out.Allocator(), 2*i, 2*i+1)
			err := out.EmitRecord(record)
			if record.Release(); err != nil {
				return err
			}
			if emitted != nil {
				emitted.Add(1)
			}
		}
		return nil
	}}
}

// A collector is a sink that notes what happens to it.
type collector struct {
	ids                         []int64
	finished, committed, closed bool
}

func (c *collector) sink() pipeline.Sink {
	s := pipeline.SinkFunc("collect", func(_ context.Context, in *pipeline.Batch) error {
		c.ids = append(c.ids, testkit.NumbersOf(in.Record())...)
		return nil
	})
	s.Finish = func(context.Context, *pipeline.Output) error { c.finished = true; return nil }
	s.Commit = func(context.Context) error { c.committed = true; return nil }
	s.Close = func() error { c.closed = true; return nil }
	return s
}

func upTo(n int64) (ids []int64) {
	for id := range n {
		ids = append(ids, id)
	}
	return ids
}

// at returns a parallel stage that passes batches on, after calling f on each one's first id.
func at(name string, f func(ctx context.Context, id int64, out *pipeline.Output) error) pipeline.Stage {
	return pipeline.Stage{Name: name, Workers: pipeline.AllWorkers, Process: func(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		if err := f(ctx, testkit.NumbersOf(in.Record())[0], out); err != nil {
			return err
		}
		return out.Emit(in)
	}}
}

func jitter(context.Context, int64, *pipeline.Output) error {
	time.Sleep(rand.N(time.Second))
	return nil
}

func options(mem memory.Allocator) *pipeline.Options {
	return &pipeline.Options{Workers: 5, Allocator: mem}
}

func TestParallelStagesKeepOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var turns []int64
		inOrder := at("turns", func(ctx context.Context, id int64, out *pipeline.Output) error {
			if _ = jitter(ctx, id, out); id%3 == 0 {
				return nil
			}
			return out.InOrder(func() error { turns = append(turns, id); return nil })
		})
		var c collector
		stats, err := pipeline.From(counting(200, nil)).Via(at("jitter", jitter), inOrder).To(c.sink()).Run(t.Context(), options(testkit.Allocator(t)))
		testkit.Check(t, err)
		if !slices.Equal(c.ids, upTo(400)) || !slices.IsSorted(turns) || len(turns) != 133 || stats.Read != 400 || !c.committed {
			t.Errorf("ids %v, turns %v, stats %+v", c.ids, turns, stats)
		}
		if serial := 200 * time.Second / 2; stats.Elapsed > serial/2 {
			t.Errorf("took %v of fake time, as if the workers did not overlap", stats.Elapsed)
		}
	})
}

// With no delays, batches race between their two ways into the next stage: by its channel, and with their goroutine.
func TestBusyStagesKeepOrderAndShareNoWorker(t *testing.T) {
	p := pipeline.From(counting(3000, nil))
	for range 4 {
		var busy [5]atomic.Bool
		p.Via(at("busy", func(_ context.Context, id int64, out *pipeline.Output) error {
			if busy[out.Worker()].Swap(true) {
				return errors.New("two calls have one worker")
			}
			defer busy[out.Worker()].Store(false)
			if id%7 == 0 {
				runtime.Gosched()
			}
			return nil
		}))
	}
	var c collector
	_, err := p.To(c.sink()).Run(t.Context(), options(testkit.Allocator(t)))
	if testkit.Check(t, err); !slices.Equal(c.ids, upTo(6000)) {
		t.Errorf("the %d ids are not those of the source, in order", len(c.ids))
	}
}

func TestAFaultStopsTheRunAndNamesItsStage(t *testing.T) {
	broken := errors.New("broken")
	faults := map[string]func(ctx context.Context) error{
		"broken":                    func(context.Context) error { return broken },
		"panic: oh no":              func(context.Context) error { panic("oh no") },
		"its goroutine exited":      func(context.Context) error { runtime.Goexit(); return nil },
		"context deadline exceeded": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	}
	for want, fault := range faults {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			faulty := at("faulty", func(ctx context.Context, id int64, _ *pipeline.Output) error {
				if id == 40 {
					return fault(ctx)
				}
				return nil
			})
			var c, branch collector
			_, err := pipeline.From(counting(1<<30, nil)).Tee(branch.sink()).Via(at("before", jitter), faulty, at("after", jitter)).To(c.sink()).Run(ctx, options(testkit.Allocator(t)))
			var named *pipeline.StageError
			if !errors.As(err, &named) || err.Error() != `stage "faulty": `+want {
				t.Errorf("got %v, want %s", err, want)
			}
			if c.finished || c.committed || branch.finished || branch.committed || !c.closed || len(c.ids) > 40 {
				t.Errorf("%s: the sinks ended as %+v and %+v", want, c, branch)
			}
		})
	}
}

func TestASlowSinkSlowsTheSource(t *testing.T) {
	for _, limit := range []struct{ edgeBytes, ahead int64 }{{0, 32}, {1, 18}} {
		synctest.Test(t, func(t *testing.T) {
			var emitted atomic.Int64
			var taken, mostAhead int64
			slow := pipeline.SinkFunc("slow", func(context.Context, *pipeline.Batch) error {
				time.Sleep(time.Second)
				taken++
				mostAhead = max(mostAhead, emitted.Load()-taken)
				return nil
			})
			pass := func(context.Context, int64, *pipeline.Output) error { return nil }
			o := options(testkit.Allocator(t))
			o.EdgeBytes = limit.edgeBytes
			stats, err := pipeline.From(counting(1000, &emitted)).Via(at("a", pass), at("b", pass)).To(slow).Run(t.Context(), o)
			testkit.Check(t, err)
			if mostAhead > limit.ahead || stats.Bottleneck() != "slow" || stats.Stages[0].Blocked < 900*time.Second {
				t.Errorf("edges of %d bytes: the source got %d batches ahead; %+v", limit.edgeBytes, mostAhead, stats)
			}
		})
	}
}

// rejecting rejects the rows whose ids are multiples of a number.
func rejecting(multiple int64) pipeline.Stage {
	return pipeline.Stage{Name: "reject", Workers: pipeline.AllWorkers, Accounts: true, Process: func(ctx context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		_ = jitter(ctx, 0, out)
		good, err := in.Filter(out.Allocator(), func(row int) bool {
			bad := testkit.NumbersOf(in.Record())[row]%multiple == multiple-1
			if bad {
				out.Reject(in.Ordinal(row), loaderr.New(loaderr.BadValue, "bad"))
			}
			return !bad
		})
		if err != nil {
			return err
		}
		defer good.Release()
		return out.Emit(good)
	}}
}

func TestBadRowsAreJudgedInInputOrder(t *testing.T) {
	var bad []int64
	for line := int64(1); line <= 200; line++ {
		if line%4 == 0 || line%7 == 0 {
			bad = append(bad, line)
		}
	}
	for _, allowance := range []int{0, 1, 2, 30, len(bad) - 1, len(bad)} {
		synctest.Test(t, func(t *testing.T) {
			var tolerated []int64
			o := options(testkit.Allocator(t))
			o.MaxErrors, o.Rejects = int64(allowance), func(e *loaderr.Error) error { tolerated = append(tolerated, e.Line); return nil }
			var c collector
			stats, err := pipeline.From(counting(100, nil)).Via(rejecting(4), rejecting(7)).To(c.sink()).Run(t.Context(), o)
			var failure *loaderr.Error
			switch {
			case !slices.Equal(tolerated, bad[:allowance]):
				t.Errorf("allowance %d tolerated %v", allowance, tolerated)
			case allowance == len(bad):
				if err != nil || stats.Rejected != int64(len(bad)) || len(c.ids) != 200-len(bad) {
					t.Errorf("%v, %+v", err, stats)
				}
			case !errors.As(err, &failure) || failure.Line != bad[allowance] || c.committed:
				t.Errorf("allowance %d: got %v, want row %d", allowance, err, bad[allowance])
			}
		})
	}
}

func TestRowsMustAddUp(t *testing.T) {
	for _, accounts := range []bool{false, true} {
		lossy := pipeline.Stage{Name: "lossy", Accounts: accounts, Process: func(context.Context, *pipeline.Batch, *pipeline.Output) error { return nil }}
		var c collector
		stats, err := pipeline.From(counting(3, nil)).Via(lossy).To(c.sink()).Run(t.Context(), nil)
		if accounts && (err == nil || !strings.Contains(err.Error(), "6 were neither") || c.committed) || !accounts && (err != nil || stats.Filtered != 6) {
			t.Errorf("Accounts %v: %v, %+v", accounts, err, stats.Counts)
		}
	}
}

func TestRowsThatAStageAddsCountAsRead(t *testing.T) {
	twice := pipeline.Stage{Name: "twice", Process: func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		return errors.Join(out.Emit(in), out.Emit(in))
	}}
	var c collector
	stats, err := pipeline.From(counting(3, nil)).Via(twice).To(c.sink()).Run(t.Context(), nil)
	if err != nil || len(c.ids) != 12 || stats.Counts != (pipeline.Counts{Read: 12}) {
		t.Errorf("%v, %d rows, %+v", err, len(c.ids), stats.Counts)
	}
}

func TestAGuardedStageServesOneRunAtATime(t *testing.T) {
	var closes int
	stage := at("guarded", func(context.Context, int64, *pipeline.Output) error { return nil })
	stage.Guard, stage.Close = new(pipeline.Guard), func() error { closes++; return nil }
	start := func() *pipeline.Graph {
		return pipeline.From(counting(3, nil)).Via(stage).To(new(collector).sink()).Start(t.Context(), nil)
	}
	first := start()
	if _, err := start().Wait(); err == nil || !strings.Contains(err.Error(), "in use already") || closes > 0 {
		t.Errorf("the second run gave %v, and closed the stage %d times", err, closes)
	}
	_, err := first.Wait()
	testkit.Check(t, err)
	_, err = start().Wait()
	testkit.Check(t, err)
}

func TestTwoSinksGetTheStreamAndCommitTogether(t *testing.T) {
	var a, b collector
	_, err := pipeline.From(counting(50, nil)).To(a.sink()).To(b.sink()).Run(t.Context(), options(testkit.Allocator(t)))
	if err != nil || !slices.Equal(a.ids, upTo(100)) || !slices.Equal(b.ids, a.ids) || !a.committed || !b.committed {
		t.Errorf("%v: %+v and %+v", err, a, b)
	}
	var c collector
	late := pipeline.Sink{Name: "late", Process: c.sink().Process, Finish: func(context.Context, *pipeline.Output) error { return errors.New("full") }}
	a = collector{}
	if _, err := pipeline.From(counting(50, nil)).Tee(late).To(a.sink()).Run(t.Context(), nil); err == nil || a.committed {
		t.Errorf("the other sink failed at its end, yet: %v, committed %v", err, a.committed)
	}
}

func TestMisuseSaysWhatToDo(t *testing.T) {
	var c collector
	once := pipeline.From(counting(1, nil)).To(c.sink())
	_, err := once.Run(t.Context(), nil)
	testkit.Check(t, err)
	fork := at("forks", func(_ context.Context, _ int64, out *pipeline.Output) error { return out.Fork(nil) })
	for want, p := range map[string]*pipeline.Pipeline{
		"build a new one":         once,
		"end it with To":          pipeline.From(counting(1, nil)),
		"start it with From":      new(pipeline.Pipeline),
		"no Produce function":     pipeline.From(pipeline.Source{}).To(c.sink()),
		"ViaFlow is nil":          pipeline.From(counting(1, nil)).ViaFlow(nil).To(c.sink()),
		"no Process function":     pipeline.From(counting(1, nil)).To(pipeline.Sink{}),
		"only Produce and Finish": pipeline.From(counting(1, nil)).Via(fork).To(c.sink()),
	} {
		if _, err := p.Run(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMarksDoNotCarryOverToAnotherRecord(t *testing.T) {
	mem := memory.DefaultAllocator
	settled := pipeline.NewBatch(testkit.Numbers(mem, 1, 2), pipeline.Marks{Phase: pipeline.Settled})
	if got := pipeline.NewBatch(testkit.Numbers(mem, 2, 1), settled.Marks()).Marks().Phase; got != pipeline.Raw {
		t.Errorf("other rows are %v", got)
	}
	if _, err := settled.WithRecord(testkit.Numbers(mem, 1)); err == nil {
		t.Error("WithRecord took fewer rows")
	}
}
