package directload_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A ticket's Line tells it from the others, and its Desk chooses its partition.
type ticket struct{ ID, Line, Desk int64 }

func ticketsWith(id table.Column) table.Definition {
	id.Name, id.Type = "id", value.Int32
	return table.Definition{
		Name: "tickets", Columns: []table.Column{id, {Name: "line", Type: value.Int64}, {Name: "desk", Type: value.Int64}},
		Partitioning: table.ByList("desk", table.In("d0", 0), table.In("d1", 1), table.In("d2", 2)),
		Checks:       []table.Check{{Name: "open_desk", Condition: expr.Call("<", expr.Column("desk"), expr.Literal(value.Of(3), value.Int64))}},
	}
}

var (
	autoIncrement = table.Column{AutoIncrement: true}
	ticketsName   = partitionswap.Name{Table: "tickets"}
)

// atDesk is the input of so many tickets without ids.
func atDesk(desk, count int) directload.Input {
	var lines strings.Builder
	for line := range count {
		fmt.Fprintf(&lines, ",%d,%d\n", line, desk)
	}
	return csv(lines.String())
}

// idsByLine reads the tickets of some partitions, or of all.
func idsByLine(t *testing.T, db *directload.DB, partitions ...string) map[int64]int64 {
	ids := map[int64]int64{}
	for row, err := range directload.Rows[ticket](t.Context(), db, "tickets", directload.Query{Partitions: partitions}) {
		testkit.Check(t, err)
		ids[row.Line] = row.ID
	}
	return ids
}

func TestIDsFollowTheInputHoweverItIsLoaded(outer *testing.T) {
	db := open(outer, nil)
	rapid.Check(outer, func(t *rapid.T) {
		def, options := ticketsWith(autoIncrement), directload.LoadOptions{
			MaxErrors: 1000, KeepZeroID: rapid.Bool().Draw(t, "keep zero"), Logged: rapid.Bool().Draw(t, "logged"),
			Workers: rapid.IntRange(1, 3).Draw(t, "workers"), BatchRows: rapid.IntRange(1, 20).Draw(t, "batch"),
		}
		def.FirstID = rapid.Uint64Range(1, 50).Draw(t, "first id")
		testkit.Check(t, db.CreateTable(def))
		defer func() { testkit.Check(t, db.DropTable(t.Context(), "tickets")) }()

		var lines strings.Builder
		var report stages.IDReport
		want, next := map[int64]int64{}, int64(def.FirstID)
		for line := range rapid.Int64Range(1, 150).Draw(t, "rows") {
			id, desk := rapid.SampledFrom([]int64{0, 0, 0, -4, 7, next + 5}).Draw(t, "id"), rapid.IntRange(0, 3).Draw(t, "desk")
			field := fmt.Sprint(id)
			if id == 0 && rapid.Bool().Draw(t, "null") {
				field = ""
			}
			switch fmt.Fprintf(&lines, "%s,%d,%d\n", field, line, desk); {
			case desk == 3:
				continue
			case field == "", id == 0 && !options.KeepZeroID:
				if id, report.Last = next, uint64(next); report.First == 0 {
					report.First = uint64(next)
				}
			default:
				report.Given = uint64(id)
			}
			want[line], next = id, max(next, id+1)
		}
		result, err := db.Load(t.Context(), "tickets", csv(lines.String()), &options)
		if got := idsByLine(outer, db); err != nil || !maps.Equal(got, want) || result.IDs != report {
			t.Fatalf("got %v, %+v, %v\nwant %v, %+v", got, result.IDs, err, want, report)
		}
	})
}

func TestLoadsIntoDifferentPartitionsShareNoID(t *testing.T) {
	const rows = 3000
	db := open(t, nil)
	testkit.Check(t, db.CreateTable(ticketsWith(autoIncrement)))
	var loads sync.WaitGroup
	for desk := range 3 {
		loads.Go(func() {
			if _, err := db.Load(t.Context(), "tickets", atDesk(desk, rows), &directload.LoadOptions{Partitions: []string{fmt.Sprint("d", desk)}, BatchRows: 16}); err != nil {
				t.Error(err)
			}
		})
	}
	loads.Wait()
	var all []int64
	for desk := range 3 {
		ids := idsByLine(t, db, fmt.Sprint("d", desk))
		for line := range int64(rows) {
			if all = append(all, ids[line]); ids[line] <= ids[line-1] {
				t.Fatalf("line %d of desk %d has id %d, after %d", line, desk, ids[line], ids[line-1])
			}
		}
	}
	if slices.Sort(all); len(slices.Compact(all)) != 3*rows || all[3*rows-1] != 3*rows {
		t.Errorf("the ids are not those from 1 to %d", 3*rows)
	}
}

// A crashWatch notes, at each sync, the disk that a crash would leave and the highest id that anyone could have seen.
type crashWatch struct {
	mu      sync.Mutex
	on      bool
	seen    int64
	crashes map[*vfs.MemFS]int64
	disk    *vfs.MemFS
}

func (w *crashWatch) crash() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.on {
		w.crashes[w.disk.CrashClone(vfs.CrashCloneCfg{})] = w.seen
	}
}

func (w *crashWatch) see(id int64, on bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen, w.on = max(w.seen, id), on
}

func TestNoIDIsGivenAgainAfterACrash(t *testing.T) {
	for name, id := range map[string]table.Column{"counter": autoIncrement, "identity": {Identity: &table.Identity{}}, "sequence": {Sequence: table.SequenceName{Name: "s"}}} {
		w := &crashWatch{disk: vfs.NewCrashableMem(), crashes: map[*vfs.MemFS]int64{}}
		db := open(t, errorfs.Wrap(w.disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
				w.crash()
			}
			return nil
		})))
		testkit.Check(t, errors.Join(db.Store().CreateSequence(partitionswap.Name{Table: "s"}, table.Series{}), db.CreateTable(ticketsWith(id))))
		w.see(0, true)
		watch := stages.Filter("watch", func(rows arrow.RecordBatch, row int) bool {
			w.see(int64(rows.Column(0).(*array.Int32).Value(row)), true)
			return true
		})
		_, err := db.Load(t.Context(), "tickets", atDesk(0, 1000), &directload.LoadOptions{Watch: &watch, BatchRows: 5})
		testkit.Check(t, err)
		if w.crash(); id.AutoIncrement {
			_, err = db.Load(t.Context(), "tickets", csv("5000,0,0\n"), nil)
			testkit.Check(t, err)
			w.see(5000, true)
			w.crash()
		}
		w.see(0, false)
		for disk, seen := range w.crashes {
			recovered := open(t, disk)
			_, err := recovered.Load(t.Context(), "tickets", atDesk(1, 1), nil)
			if next := idsByLine(t, recovered, "d1")[0]; err != nil || next <= seen {
				t.Errorf("%s: after ids up to %d and a crash comes %d, %v", name, seen, next, err)
			}
		}
	}
}

func TestRevertRespectsWhatChangedSinceTheLoad(t *testing.T) {
	db, ctx := open(t, nil), t.Context()
	testkit.Check(t, db.CreateTable(ticketsWith(autoIncrement)))
	_, err := db.Load(ctx, "tickets", csv("70,9,0\n"), nil)
	testkit.Check(t, err)
	_, err = db.Load(ctx, "tickets", csv("1,1,0\n"), &directload.LoadOptions{Overwrite: directload.OverwriteAll, KeepPrevious: time.Hour})
	testkit.Check(t, errors.Join(err, db.Store().SetNextID(ctx, ticketsName, 1), db.Store().Alter(ctx, ticketsName, func(def *table.Definition) error {
		def.Checks = append(def.Checks, table.Check{Name: "early", Condition: expr.Call("<", expr.Column("line"), expr.Literal(value.Of(5), value.Int64))})
		return nil
	})))
	if _, err := db.Revert(ctx, "tickets"); !errors.Is(err, loaderr.CheckViolated) {
		t.Fatalf("reverting to a row that breaks a later check: %v", err)
	}
	testkit.Check(t, db.Store().Alter(ctx, ticketsName, func(def *table.Definition) error { return def.DropCheck("early") }))
	_, err = db.Revert(ctx, "tickets")
	testkit.Check(t, err)
	if result, err := db.Load(ctx, "tickets", atDesk(1, 1), nil); err != nil || result.IDs.First != 71 {
		t.Errorf("after the revert comes id %d, %v; want 71", result.IDs.First, err)
	}
}

func TestStructsWithoutTheIDAreNumbered(t *testing.T) {
	type visit struct{ Line, Desk int64 }
	db := open(t, nil)
	testkit.Check(t, db.CreateTable(ticketsWith(autoIncrement)))
	visits := slices.Values([]visit{{7, 2}, {8, 0}})
	_, err := db.Load(t.Context(), "tickets", directload.Structs(visits), nil)
	if got := idsByLine(t, db); err != nil || !maps.Equal(got, map[int64]int64{7: 1, 8: 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	tickets, err := db.Table("tickets")
	testkit.Check(t, err)
	_, err = directload.Structs(visits)(tickets, value.Options{}).Via(stages.Validate(tickets, value.Options{})).
		To(pipeline.SinkFunc("none", func(context.Context, *pipeline.Batch) error { return nil })).Run(t.Context(), nil)
	wantError(t, err, "use stages.Number")
}
