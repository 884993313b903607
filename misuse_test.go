package directload_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type readerFunc func()

func (f readerFunc) Read([]byte) (int, error) { f(); return 0, nil }

func TestACallbackThatDoesNotReturnFailsTheLoad(t *testing.T) {
	for want, leave := range map[string]func(){"panic: boom": func() { panic("boom") }, "exited": runtime.Goexit} {
		db := open(t, nil)
		_, err := db.Load(t.Context(), "items", directload.Text(sources.Reader("r", readerFunc(leave)), text.TSV()), nil)
		wantError(t, err, want)
		_, err = db.Load(t.Context(), "items", csv("1,a\n1,b\n"), &directload.LoadOptions{
			MaxErrors: 1, Rejects: func(*loaderr.Error) error { leave(); return nil },
		})
		wantError(t, err, want)
		w, err := directload.NewWriter[item](t.Context(), db, "items", &directload.LoadOptions{
			Check: func(context.Context, *directload.Snapshot) error { leave(); return nil },
		})
		testkit.Check(t, err)
		testkit.Check(t, w.Write(item{1, "a"}))
		_, err = w.Commit()
		if wantError(t, err, want); len(names(t, db)) > 0 {
			t.Errorf("got %v", names(t, db))
		}
	}
}

func TestAFlowThatIsUsedAgainFailsTheLoad(t *testing.T) {
	db, used := open(t, nil), flow.NewPassThrough()
	through := func(content string) directload.Input {
		return func(t *table.Table, o value.Options) *pipeline.Pipeline { return csv(content)(t, o).ViaFlow(used) }
	}
	load(t, db, through("1,a\n"), nil)
	for _, content := range []string{"2,b\n", ""} {
		_, err := db.Load(t.Context(), "items", through(content), &directload.LoadOptions{Overwrite: directload.OverwriteAll})
		if wantError(t, err, "make a new one"); names(t, db)["a"] != 1 {
			t.Errorf("got %v", names(t, db))
		}
	}
}

func TestASinkOfAHiddenTableRunsOnce(t *testing.T) {
	db := open(t, nil)
	hidden, err := db.Begin(t.Context(), "items")
	testkit.Check(t, err)
	defer hidden.Abort()
	sink, tab := sinks.MemTable(hidden), hidden.Table()
	run := func(content string, finish error) error {
		_, err := csv(content)(tab, value.Options{}).
			Via(stages.Validate(tab, value.Options{}), stages.Route(tab), stages.Sort(tab, db.WorkArea()), stages.Settle(hidden, table.Fail)).
			To(pipeline.Sink{Process: func(context.Context, *pipeline.Batch, *pipeline.Output) error { return nil }, Commit: func(context.Context) error { return finish }}).
			To(sink).Run(t.Context(), db.PipelineOptions())
		return err
	}
	wantError(t, run("1,a\n", errors.New("broken")), "broken")
	wantError(t, run("2,b\n", nil), "make a new sink")
	wantError(t, hidden.Swap(t.Context()), "incomplete")
}
