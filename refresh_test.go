package directload_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
)

func TestAnOverwriteNeedsItsScopeAndEnoughRows(t *testing.T) {
	db := open(t, nil)
	load(t, db, directload.Structs(named("old", 0, 300_000, 10_000)), nil)
	type options = directload.LoadOptions
	p0 := []string{"p0"}
	for _, c := range []struct {
		rows string
		options
		want string
	}{
		{"1,a\n", options{Overwrite: directload.OverwriteNamed}, "Say which partitions"},
		{"1,a\n", options{Overwrite: directload.OverwriteAll, Partitions: p0}, "Say which partitions"},
		{"", options{Overwrite: directload.OverwriteAll}, "the 30 rows that it would overwrite were kept"},
		{"x,a\n", options{Overwrite: directload.OverwriteNamed, Partitions: p0, MaxErrors: 1}, "no good row"},
		{"1,a\n", options{MinRows: 2}, "fewer than the 2 required"},
		{"1,a\n2,a\n", options{Overwrite: directload.OverwriteLoaded, MaxShrink: new(0.79)}, "shrink 10 rows to 2"},
	} {
		_, err := db.Load(t.Context(), "items", csv(c.rows), &c.options)
		wantError(t, err, c.want)
	}
	load(t, db, csv("1,a\n2,a\n"), &options{Overwrite: directload.OverwriteLoaded, MaxShrink: new(0.8), MinRows: 2})
	load(t, db, csv(""), &options{Overwrite: directload.OverwriteNamed, Partitions: []string{"p2"}, AllowEmpty: true})
	if got := names(t, db); !maps.Equal(got, map[string]int{"a": 2, "old": 10}) {
		t.Errorf("got %v", got)
	}
}

func TestALabelKnowsItsInput(t *testing.T) {
	db, path := open(t, nil), filepath.Join(t.TempDir(), "day.csv")
	testkit.Check(t, os.WriteFile(path, []byte("1,a\n"), 0o600))
	file := directload.Text(sources.Files(path), text.CSV(false))
	for label, input := range map[string]directload.Input{"file": file, "structs": directload.Structs(named("b", 10, 20_000, 1))} {
		first, err := db.Load(t.Context(), "items", input, &directload.LoadOptions{Label: label})
		testkit.Check(t, err)
		again, err := db.Load(t.Context(), "items", input, &directload.LoadOptions{Label: label})
		if err != nil || first.AlreadyLoaded != nil || again.AlreadyLoaded == nil || again.AlreadyLoaded.Rows != first.Stored || again.Stored != 0 {
			t.Errorf("%s: %+v, then %+v and %v", label, first, again, err)
		}
	}
	testkit.Check(t, os.WriteFile(path, []byte("2,ab\n"), 0o600))
	_, err := db.Load(t.Context(), "items", file, &directload.LoadOptions{Label: "file"})
	wantError(t, err, "day.csv' has another size or version")
	_, err = db.Load(t.Context(), "items", directload.Structs(named("b", 11, 20_001, 1)), &directload.LoadOptions{Label: "structs"})
	wantError(t, err, "the rows differ")

	// Two loads of different partitions can both find a label free.
	w, err := directload.NewWriter[item](t.Context(), db, "items", &directload.LoadOptions{Label: "race", Partitions: []string{"p1"}})
	testkit.Check(t, errors.Join(err, w.Write(item{100_001, "loser"})))
	load(t, db, csv("200001,winner\n"), &directload.LoadOptions{Label: "race", Partitions: []string{"p2"}})
	if _, err := w.Commit(); !errors.Is(err, loaderr.LabelTaken) || names(t, db)["loser"] > 0 {
		t.Errorf("got %v", err)
	}
	testkit.Check(t, errors.Join(db.DropTable(t.Context(), "items"), db.CreateTable(items)))
	load(t, db, file, &directload.LoadOptions{Label: "file"})
}

func TestPreviousRowsAreKeptForTheirTime(t *testing.T) {
	testkit.Bubble(t, func(t *testing.T) {
		fs := vfs.NewMem()
		size := func() (total int64) {
			files, _ := fs.List("db/store")
			for _, name := range files {
				if info, err := fs.Stat("db/store/" + name); err == nil && strings.HasSuffix(name, ".sst") {
					total += info.Size()
				}
			}
			return total
		}
		db, keep := open(t, fs), &directload.LoadOptions{Overwrite: directload.OverwriteAll, KeepPrevious: time.Hour}
		load(t, db, directload.Structs(named("old", 0, 300_000, 3)), nil)
		load(t, db, csv("1,new\n"), keep)
		time.Sleep(59 * time.Minute)
		done, err := db.Revert(t.Context(), "items")
		if err != nil || done.Rows != 100_000 || names(t, db)["old"] != 100_000 {
			t.Errorf("%+v, %v", done, err)
		}
		load(t, db, csv("1,new\n"), keep)
		load(t, db, csv("2,later\n"), &directload.LoadOptions{Logged: true})
		_, err = db.Revert(t.Context(), "items")
		wantError(t, err, "partition 'p0' has been written since")
		time.Sleep(time.Hour)
		_, err = db.Revert(t.Context(), "items", "p1")
		wantError(t, err, "their time is up")
		kept := size()
		testkit.Check(t, errors.Join(db.Close(), open(t, fs).Close()))
		if kept < 100_000 || size() > kept/4 {
			t.Errorf("%d bytes became %d", kept, size())
		}
	})
}

func TestManySmallLoadsLeaveFewRunsAndLittleWaste(t *testing.T) {
	db := open(t, nil)
	leaf := func() partitionswap.LeafInfo {
		s := db.Store().Snapshot()
		defer s.Close()
		info, err := s.Info(partitionswap.Name{Table: "items"})
		testkit.Check(t, err)
		return info.Leaves[0]
	}
	wordy := func(generation int, from, to, step int64) directload.Input {
		return directload.Structs(func(yield func(item) bool) {
			noise := rand.New(rand.NewPCG(uint64(generation), 0))
			named("", from, to, step)(func(row item) bool {
				return yield(item{row.ID, fmt.Sprintf("%x", [6]uint64{noise.Uint64(), noise.Uint64(), noise.Uint64(), noise.Uint64(), noise.Uint64(), noise.Uint64()})})
			})
		})
	}
	load(t, db, wordy(0, 0, 50_000, 1), nil)
	fresh := leaf().Bytes
	for generation := range 120 {
		load(t, db, wordy(generation, int64(generation%50), 50_000, 50), &directload.LoadOptions{OnDuplicate: table.Replace})
		if now := leaf(); now.Runs > 10 || now.Bytes > fresh*3/2 || now.Rows != 50_000 {
			t.Fatalf("after %d loads: %+v; at first, %d bytes", generation, now, fresh)
		}
	}
	testkit.Check(t, db.Store().Alter(t.Context(), partitionswap.Name{Table: "items"}, func(d *table.Definition) error { return d.DropColumn("name") }))
	if testkit.Check(t, db.Fold(t.Context(), "items")); leaf().Runs != 1 || leaf().Bytes > fresh/10 {
		t.Errorf("without its text, and folded: %+v", leaf())
	}
}
