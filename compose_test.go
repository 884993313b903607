package directload_test

import (
	"context"
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/reugn/go-streams"
	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestAMiswiredLoadSaysWhatToDoAndCannotSwap(t *testing.T) {
	db := open(t, nil)
	load(t, db, csv("1,old\n"), nil)
	other, err := table.New(table.Definition{Name: "other", Columns: items.Columns})
	testkit.Check(t, err)
	own, err := db.Table("items")
	testkit.Check(t, err)
	validate := func(t *table.Table) pipeline.Stage { return stages.Validate(t, value.Options{}) }
	sort := func() pipeline.Stage { return stages.Sort(own, db.WorkArea()) }
	// backwards emits the batches last first.
	backwards := func() pipeline.Stage {
		var held []*pipeline.Batch
		return pipeline.Stage{
			Name: "backwards",
			Process: func(_ context.Context, in *pipeline.Batch, _ *pipeline.Output) error {
				in.Retain()
				held = append(held, in)
				return nil
			},
			Finish: func(_ context.Context, out *pipeline.Output) error {
				return errors.Join(out.Emit(held[len(held)-1]), out.Emit(held[0]))
			},
			Close: func() error {
				for _, b := range held {
					b.Release()
				}
				return nil
			},
		}
	}
	copying := stages.Map("copy", func(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		return rows.NewSlice(0, rows.NumRows()), nil
	})
	type line = []pipeline.Stage
	for i, c := range []struct {
		want string
		line func(settle pipeline.Stage) line
	}{
		{"put stages.Validate, stages.Route, stages.Sort, stages.Settle before it", func(pipeline.Stage) line { return nil }},
		{"put stages.Sort, stages.Settle before it", func(pipeline.Stage) line { return line{validate(own), stages.Route(own)} }},
		{"put stages.Settle before it", func(pipeline.Stage) line { return line{validate(own), stages.Route(own), sort()} }},
		{`stage "sort": it needs routed rows`, func(settle pipeline.Stage) line { return line{validate(own), sort(), settle} }},
		{"validated for another table", func(settle pipeline.Stage) line { return line{validate(other), stages.Route(own), sort(), settle} }},
		{"any stage that changes or drops rows before that", func(settle pipeline.Stage) line {
			return line{validate(own), stages.Route(own), sort(), settle, copying}
		}},
		{`stage "settle": its batches are out of order`, func(settle pipeline.Stage) line {
			return line{validate(own), stages.Route(own), sort(), backwards(), settle}
		}},
		{`stage "sstable": its batches are out of order`, func(settle pipeline.Stage) line {
			return line{validate(own), stages.Route(own), sort(), settle, backwards()}
		}},
		{"name the same partitions to Begin", func(settle pipeline.Stage) line { return line{validate(own), stages.Route(own), sort(), settle} }},
	} {
		partitions := []string{"p0", "p1"}
		if i == 8 {
			partitions = partitions[:1]
		}
		hidden, err := db.Begin(t.Context(), "items", partitions...)
		testkit.Check(t, err)
		_, err = csv("100001,new\n2,new\n")(own, value.Options{}).Via(c.line(stages.Settle(hidden, table.Fail))...).To(sinks.SSTable(hidden)).Run(t.Context(), db.PipelineOptions())
		wantError(t, err, c.want)
		wantError(t, hidden.Swap(t.Context()), "has not run to its end")
		hidden.Abort()
	}
	if got := names(t, db); !maps.Equal(got, map[string]int{"old": 1}) {
		t.Errorf("the table has %v", got)
	}
}

func compose(db *directload.DB, hidden *partitionswap.Hidden, input directload.Input) *pipeline.Pipeline {
	t := hidden.Table()
	return input(t, value.Options{}).
		Via(stages.Validate(t, value.Options{}), stages.Route(t), stages.Sort(t, db.WorkArea()), stages.Settle(hidden, table.Fail)).
		To(sinks.SSTable(hidden))
}

func TestEachStepHappensOnce(t *testing.T) {
	db := open(t, nil)
	hidden, err := db.Begin(t.Context(), "items")
	testkit.Check(t, err)
	p := compose(db, hidden, csv("1,a\n"))
	wantError(t, hidden.Swap(t.Context()), "has not run")
	_, err = p.Run(t.Context(), nil)
	testkit.Check(t, err)
	_, err = p.Run(t.Context(), nil)
	wantError(t, err, "run already")
	_, err = compose(db, hidden, csv("2,b\n")).Run(t.Context(), nil)
	wantError(t, err, "has a sink already")
	testkit.Check(t, hidden.Swap(t.Context()))
	wantError(t, hidden.Swap(t.Context()), "call Begin again")
	if hidden.Abort(); !maps.Equal(names(t, db), map[string]int{"a": 1}) {
		t.Errorf("the table has %v", names(t, db))
	}
}

func TestUseAfterCloseIsAnError(t *testing.T) {
	db := open(t, nil)
	load(t, db, csv("1,a\n"), nil)
	snapshot := db.Snapshot()
	hidden, err := db.Begin(t.Context(), "items", "p0")
	testkit.Check(t, err)
	writer, err := directload.NewWriter[item](t.Context(), db, "items", &directload.LoadOptions{Partitions: []string{"p1"}})
	testkit.Check(t, err)
	p := compose(db, hidden, csv("2,b\n"))
	testkit.Check(t, db.Close())

	_, loadErr := db.Load(t.Context(), "items", csv(""), nil)
	_, runErr := p.Run(t.Context(), nil)
	_, getErr := snapshot.Get(t.Context(), "items", directload.Key(1))
	_, _, rowErr := directload.Row[item](t.Context(), db, "items", directload.Key(1))
	_, beginErr := db.Begin(t.Context(), "items")
	_, commitErr := writer.Commit()
	for i, err := range []error{loadErr, runErr, getErr, rowErr, beginErr, commitErr, db.CreateTable(items), db.DropTable(t.Context(), "items"), db.SetWorkAreaPercentage(9)} {
		if !errors.Is(err, directload.ErrClosed) {
			t.Errorf("use %d gave %v", i, err)
		}
	}
	snapshot.Close()
	hidden.Abort()
}

func TestAFaultyStageLeavesTheTableAlone(t *testing.T) {
	for want, fault := range map[string]func(ctx context.Context, cancel func()) error{
		`stage "mine": no good`:        func(context.Context, func()) error { return errors.New("no good") },
		`stage "mine": panic: no good`: func(context.Context, func()) error { panic("no good") },
		`stage "mine": context canceled`: func(ctx context.Context, cancel func()) error {
			if time.Sleep(time.Minute); ctx.Err() != nil {
				return errors.New("the run stopped too soon")
			}
			cancel()
			<-ctx.Done()
			return nil // A stage that ignores the cause is named all the same.
		},
	} {
		testkit.Bubble(t, func(t *testing.T) {
			db := open(t, nil)
			db.WorkArea().Resize(64 << 10)
			ctx, cancel := context.WithCancel(t.Context())
			mine := stages.Map("mine", func(ctx context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
				if testkit.NumbersOf(rows)[0] == 0 {
					return rows, fault(ctx, cancel)
				}
				return rows, nil
			})
			_, err := db.Load(ctx, "items", directload.Structs(named("a", -40960, 1<<40, 1)).Via(mine), nil)
			cancel()
			if wantError(t, err, want); len(names(t, db)) > 0 {
				t.Errorf("%s: the table has rows", want)
			}
		})
	}
}

func TestAGoStreamsSourceFeedsALoadUnlessItFails(t *testing.T) {
	db, lost := open(t, nil), errors.New("lost the connection")
	for _, outcome := range []error{lost, nil} {
		stream := func(_ context.Context, fail func(error)) streams.Source {
			source := flow.NewPassThrough()
			go func() {
				defer close(source.In())
				for id := range int64(100) {
					source.In() <- id
				}
				if outcome != nil {
					fail(outcome)
				}
			}()
			return source.Via(flow.NewMap(func(id int64) item { return item{id, "streamed"} }, 1))
		}
		odd := stages.Filter("odd", func(rows arrow.RecordBatch, row int) bool { return testkit.NumbersOf(rows)[row]%2 == 1 })
		input := directload.Input(func(t *table.Table, _ value.Options) *pipeline.Pipeline {
			return pipeline.From(sources.StreamStructs[item](t, stream))
		})
		stats, err := db.Load(t.Context(), "items", input.Via(odd), nil)
		if got := names(t, db)["streamed"]; !errors.Is(err, outcome) || outcome != nil && got > 0 || outcome == nil && (got != 50 || stats.Filtered != 50) {
			t.Errorf("outcome %v: error %v, %d rows, %+v", outcome, err, got, stats.Counts)
		}
	}
}
