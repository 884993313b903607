package directload_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func promised(input directload.Input) directload.Input {
	return func(t *table.Table, o value.Options) *pipeline.Pipeline { return input(t, o).PromiseOrder() }
}

func TestAPromisedOrderGivesWhatSortingGives(t *testing.T) {
	db := open(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		var lines strings.Builder
		rows, step := rapid.SampledFrom([]int{1, 30, 2500}).Draw(t, "rows"), rapid.IntRange(1, 130).Draw(t, "step")
		repeatEvery, badEvery := rapid.IntRange(1, 3000).Draw(t, "repeats"), rapid.IntRange(2, 3000).Draw(t, "bad")
		for i := range rows {
			if fmt.Fprintf(&lines, "%d,%d\n", 99_990+(i-i/repeatEvery)*step, i); (i+1)%badEvery == 0 {
				lines.WriteString("x,bad\n")
			}
		}
		o := directload.LoadOptions{
			Overwrite: directload.OverwriteAll, MaxErrors: 9000, BatchRows: rapid.SampledFrom([]int{0, 7, 700}).Draw(t, "batch"),
			OnDuplicate: rapid.SampledFrom([]table.OnDuplicate{table.Fail, table.Replace, table.Ignore}).Draw(t, "mode"),
		}
		var outcomes []string
		for _, input := range []directload.Input{csv(lines.String()), promised(csv(lines.String()))} {
			var rejected []int64
			o.Rejects = func(bad *loaderr.Error) error { rejected = append(rejected, bad.Line); return nil }
			result, err := db.Load(t.Context(), "items", input, &o)
			testkit.Check(t, err)
			outcomes = append(outcomes, fmt.Sprint(result.Counts, rejected, names(t, db)))
		}
		if outcomes[0] != outcomes[1] {
			t.Fatalf("sorted: %.300s\nin order: %.300s", outcomes[0], outcomes[1])
		}
	})
}

func TestABrokenPromiseOfOrderLoadsNothing(t *testing.T) {
	db := open(t, nil)
	for _, content := range []string{"5,a\n7,b\n6,c\n1,d\n", "5,a\n100001,b\n7,c\n"} {
		for _, batchRows := range []int{0, 1, 2} {
			_, err := db.Load(t.Context(), "items", promised(csv(content)), &directload.LoadOptions{MaxErrors: 9, BatchRows: batchRows})
			if wantError(t, err, "line 3"); !errors.Is(err, loaderr.UnsortedInput) || len(names(t, db)) > 0 {
				t.Errorf("got %v", err)
			}
		}
	}
}

func TestPresortedRowsOfOnePartitionTakeNoWorkArea(t *testing.T) {
	db := open(t, nil)
	result, err := db.Load(t.Context(), "items", directload.Structs(named("a", 0, 5000, 1)), &directload.LoadOptions{Presorted: true, Partitions: []string{"p0"}})
	if testkit.Check(t, err); result.Stored != 5000 || db.WorkArea().Usage().Peak > 0 {
		t.Errorf("%+v, %+v", result.Counts, db.WorkArea().Usage())
	}
}
