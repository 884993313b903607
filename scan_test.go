package directload_test

import (
	"maps"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
)

// Arrow's strings point into their batch, so a scan must not reuse what it has yielded.
func TestScannedStringsOutliveTheirBatches(t *testing.T) {
	db := open(t, nil)
	load(t, db, directload.Structs(named("first", 0, 90_000, 2)), nil)
	load(t, db, directload.Structs(named("among", 1, 30_000, 2)), nil)
	load(t, db, directload.Structs(named("after", 90_000, 100_000, 1)), nil)
	var kept []string
	for batch, err := range db.Scan(t.Context(), "items", directload.Query{}) {
		testkit.Check(t, err)
		for row := range int(batch.NumRows()) {
			kept = append(kept, batch.Column(1).(*array.String).Value(row))
		}
	}
	got := map[string]int{}
	for _, name := range kept {
		got[name]++
	}
	if want := map[string]int{"first": 45_000, "among": 15_000, "after": 10_000}; !maps.Equal(got, want) {
		t.Errorf("the kept names are %v, want %v", got, want)
	}
}

// The checked allocator fails the test if a scan that is left early keeps what it has read ahead.
func TestALongScanGivesEachRowOnceAndMayBeLeftAnywhere(t *testing.T) {
	const rows = 90_000
	db := open(t, nil)
	load(t, db, directload.Structs(named("a", 0, rows, 1)), nil)
	for _, stop := range []int64{1, 9_000, 50_000, rows - 3_000, rows} {
		next := int64(0)
		for batch, err := range db.Scan(t.Context(), "items", directload.Query{Allocator: testkit.Allocator(t)}) {
			testkit.Check(t, err)
			for _, id := range batch.Column(0).(*array.Int64).Int64Values() {
				if next++; id != next-1 {
					t.Fatalf("row %d has the id %d", next-1, id)
				}
			}
			if next >= stop && stop < rows {
				break
			}
		}
		if next < stop || next > rows {
			t.Errorf("a scan to row %d gave %d rows", stop, next)
		}
	}
}
