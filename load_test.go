package directload_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestABadRowNamesItsPlace(t *testing.T) {
	db := open(t, nil)
	load(t, db, csv("100001,old\n"), nil)
	for content, want := range map[string]loaderr.Error{
		"100002,\"two\nlines\"\nx7,b\n":  {Code: loaderr.BadValue, Line: 3, Column: "id", Value: "x7"},
		"100002,a\n\n5,b\n":              {Code: loaderr.NoPartition, Line: 3, Column: "id", Value: "5", Message: "belongs in 'p0'"},
		"100009,a\n100003,b\n100009,c\n": {Code: loaderr.DuplicateKey, Line: 3, Column: "id", Value: "100009", Message: "first in file 'items.csv', line 1"},
		"100001,new\n":                   {Code: loaderr.DuplicateKey, Line: 1, Column: "id", Value: "100001", Message: "the table has it"},
		"100002;a\n":                     {Code: loaderr.TooFewFields, Line: 1, Value: "100002;a", Message: "seems to use ';'"},
		"id,name\n":                      {Code: loaderr.BadValue, Line: 1, Column: "id", Value: "id", Message: "header"},
	} {
		_, err := db.Load(t.Context(), "items", csv(content), &directload.LoadOptions{Partitions: []string{"p1"}})
		var got *loaderr.Error
		if !errors.Is(err, want.Code) || !errors.As(err, &got) || got.File != "items.csv" || got.Line != want.Line ||
			got.Column != want.Column || got.Value != want.Value || !strings.Contains(got.Message, want.Message) || len(got.Row) == 0 {
			t.Errorf("%q: got %#v, want %#v", content, err, want)
		}
	}
	if got := names(t, db); !maps.Equal(got, map[string]int{"old": 1}) {
		t.Errorf("failed loads left %v", got)
	}
}

func TestALoadIntoOnePartitionTouchesNoOther(t *testing.T) {
	mem := vfs.NewMem()
	tables := func() []string {
		all, _ := mem.List("db/store")
		return slices.DeleteFunc(all, func(name string) bool { return !strings.HasSuffix(name, ".sst") })
	}
	db := open(t, mem)
	load(t, db, directload.Structs(named("other", 0, 100_000, 7)), nil)
	load(t, db, directload.Structs(named("other", 200_000, 300_000, 7)), nil)
	others := tables()
	load(t, db, directload.Structs(named("old", 100_000, 200_000, 2)), nil)
	testkit.Check(t, db.Close())

	// Pebble reads each file's properties once after it opens. Rows are in the rest, from offset 0 on.
	var watching atomic.Bool
	var touched atomic.Int64
	db = open(t, errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if watching.Load() && slices.Contains(others, mem.PathBase(op.Path)) && (op.Kind.ReadOrWrite() == errorfs.OpIsWrite || op.Kind == errorfs.OpFileReadAt && op.Offset == 0) {
			touched.Add(1)
		}
		return nil
	})))
	watching.Store(true)
	load(t, db, directload.Structs(named("new", 100_000, 200_000, 5)), &directload.LoadOptions{Partitions: []string{"p1"}, OnDuplicate: table.Replace})
	if n, now := touched.Load(), tables(); n > 0 || len(others) == 0 || slices.ContainsFunc(others, func(name string) bool { return !slices.Contains(now, name) }) {
		t.Errorf("the load touched %v, the files of other partitions, %d times", others, n)
	}
	if got := names(t, db); !maps.Equal(got, map[string]int{"other": 28572, "old": 40000, "new": 20000}) || touched.Load() == 0 {
		t.Errorf("the table has %v, and reading it touched those files %d times", got, touched.Load())
	}
}

func TestReadersSeeAllOfALoadOrNone(t *testing.T) {
	db := open(t, nil)
	load(t, db, directload.Structs(named("0", 0, 300_000, 100)), nil)
	var readers sync.WaitGroup
	var reads atomic.Int64
	ctx, stop := context.WithCancel(t.Context())
	for range 3 {
		readers.Go(func() {
			for ; ctx.Err() == nil; reads.Add(1) {
				if got := names(t, db); len(got) != 1 || slices.Collect(maps.Values(got))[0] != 3000 {
					t.Errorf("a reader saw %v", got)
				}
				s := db.Snapshot()
				first, _, firstErr := directload.Row[item](t.Context(), s, "items", directload.Key(0))
				last, _, err := directload.Row[item](t.Context(), s, "items", directload.Key(299_900))
				if s.Close(); first.Name != last.Name || last.Name == "" {
					t.Errorf("point reads saw %v and %v: %v", first, last, errors.Join(firstErr, err))
				}
			}
		})
	}
	for generation := 1; generation < 16; generation++ {
		o := &directload.LoadOptions{OnDuplicate: table.Replace, Overwrite: directload.Overwrite(generation % 3 / 2 * 3), Fold: generation%5 == 0, Logged: generation%4 < 2}
		// The load holds its locks until a read has come and gone, so readers do not wait for it.
		o.Check = func(context.Context, *directload.Snapshot) error {
			if got := names(t, db); got[fmt.Sprint(generation-1)] != 3000 {
				return fmt.Errorf("before the swap the table has %v", got)
			}
			return nil
		}
		load(t, db, directload.Structs(named(fmt.Sprint(generation), 0, 300_000, 100)), o)
	}
	stop()
	if readers.Wait(); reads.Load() < 3 {
		t.Errorf("only %d reads ran", reads.Load())
	}
}

func TestCheckSeesTheHiddenRowsAndCanRefuseThem(t *testing.T) {
	for _, logged := range []bool{false, true} {
		db, refusal := open(t, nil), errors.New("too few")
		load(t, db, csv("1,old\n2,old\n"), &directload.LoadOptions{Logged: logged})
		for _, verdict := range []error{refusal, nil} {
			_, err := db.Load(t.Context(), "items", csv("2,new\n3,new\n"), &directload.LoadOptions{
				OnDuplicate: table.Replace, Logged: logged,
				Check: func(_ context.Context, after *directload.Snapshot) error {
					if got := names(t, after); !maps.Equal(got, map[string]int{"old": 1, "new": 2}) {
						t.Errorf("Check saw %v", got)
					}
					return verdict
				},
			})
			if got := names(t, db); !errors.Is(err, verdict) || (got["new"] == 2) != (verdict == nil) {
				t.Errorf("verdict %v: error %v, table %v", verdict, err, got)
			}
		}
	}
}

func TestAPanicInCheckIsAnError(t *testing.T) {
	db := open(t, nil)
	_, err := db.Load(t.Context(), "items", csv("1,a\n"), &directload.LoadOptions{Check: func(context.Context, *directload.Snapshot) error { panic("oh no") }})
	if wantError(t, err, "panic: oh no"); len(names(t, db)) > 0 {
		t.Error("the rows were published")
	}
}

func TestPresortedInputIsHeldToItsPromise(t *testing.T) {
	db, o := open(t, nil), &directload.LoadOptions{Presorted: true, MaxErrors: 9}
	_, err := db.Load(t.Context(), "items", csv("5,a\n100001,b\n7,c\n6,d\n"), o)
	if wantError(t, err, "line 4"); !errors.Is(err, loaderr.UnsortedInput) {
		t.Errorf("got %v", err)
	}
	load(t, db, csv("5,a\n100001,b\n7,c\n"), o)
}

func TestManyDuplicatesWithinALargeAllowance(t *testing.T) {
	for allowance, fails := range map[int64]bool{29_999: false, 29_998: true} {
		db, rejected := open(t, nil), 0
		same := func(yield func(item) bool) {
			named("", 0, 30_000, 1)(func(row item) bool { return yield(item{7, fmt.Sprint(row.ID)}) })
		}
		_, err := db.Load(t.Context(), "items", directload.Structs(same), &directload.LoadOptions{
			MaxErrors: allowance, Rejects: func(*loaderr.Error) error { rejected++; return nil },
		})
		if fails {
			wantError(t, err, "row 30000")
		} else if got := names(t, db); err != nil || !maps.Equal(got, map[string]int{"0": 1}) {
			t.Errorf("%v, %v", err, got)
		}
		if rejected != int(allowance) {
			t.Errorf("%d rows were rejected under an allowance of %d", rejected, allowance)
		}
	}
}

func TestRowsAndKeysUpToTheirLimits(t *testing.T) {
	db := open(t, nil)
	db.WorkArea().Resize(4 << 20)
	large := strings.Repeat("0123456789", 900_000)
	load(t, db, csv("3,"+large+"\n1,small\n2,"+large+"!\n"), nil)
	if got := names(t, db); len(got) != 3 || got[large] != 1 || got[large+"!"] != 1 {
		t.Errorf("%d distinct rows came back", len(got))
	}
	_, err := db.Load(t.Context(), "items", directload.Structs(named(strings.Repeat("x", value.MaxRowSize+1), 9, 10, 1)), nil)
	wantError(t, err, "too long")

	testkit.Check(t, db.CreateTable(table.Definition{Name: "by name", Columns: items.Columns, Key: []string{"name"}}))
	_, err = db.Load(t.Context(), "by name", directload.Structs(named(large[:table.MaxKeySize], 1, 2, 1)), nil)
	wantError(t, err, "the limit is 16 KiB")
}

func TestJobsFollowALoad(t *testing.T) {
	db := open(t, nil)
	last := func() directload.Job { return db.Jobs()[len(db.Jobs())-1] }
	var states []directload.JobState
	var progress pipeline.Stats
	_, err := db.Load(t.Context(), "items", csv("1,a\n1,b\n"), &directload.LoadOptions{
		MaxErrors: 1,
		Rejects:   func(*loaderr.Error) error { states = append(states, last().State); return nil },
		Check:     func(context.Context, *directload.Snapshot) error { states = append(states, last().State); return nil },
		Progress:  func(s pipeline.Stats) { progress = s },
	})
	testkit.Check(t, err)
	states = append(states, last().State)
	_, _ = db.Load(t.Context(), "items", csv("1,c\n"), nil)
	if want := []directload.JobState{directload.Merging, directload.Merged, directload.Committed, directload.Aborted}; !slices.Equal(append(states, last().State), want) {
		t.Errorf("got %v and %v", states, last().State)
	}
	if progress.Read != 2 || progress.Stored != 1 || !errors.Is(last().Err, loaderr.DuplicateKey) {
		t.Errorf("progress %+v, last job %+v", progress.Counts, last())
	}
}

func TestTheWorkAreaLastsAndTempDirIsLeftClean(t *testing.T) {
	o := &directload.Options{FS: vfs.NewMem(), MemoryLimit: 1000 << 20, Workers: 2, TempDir: "scratch"}
	db, err := directload.Open("db", o)
	testkit.Check(t, err)
	if size := db.WorkArea().Usage().Size; size != 50<<20 {
		t.Errorf("5%% of 1000 MiB is %d", size)
	}
	testkit.Check(t, errors.Join(db.SetWorkAreaPercentage(0), db.CreateTable(items), db.Close()))
	db, err = directload.Open("db", o)
	testkit.Check(t, err)
	stats, err := db.Load(t.Context(), "items", directload.Structs(named("a", 0, 300_000, 1)), nil)
	testkit.Check(t, errors.Join(err, db.Close()))
	if left, _ := o.FS.List("scratch"); stats.SpilledBytes == 0 || len(left) > 0 || db.WorkArea().Usage().Peak > 4<<20 {
		t.Errorf("spilled %d bytes, left %v, used %+v", stats.SpilledBytes, left, db.WorkArea().Usage())
	}
}
