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
