package directload_test

import (
	"context"
	"iter"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type item struct {
	ID   int64
	Name string
}

// items has partitions p0 below 100,000, p1 below 200,000 and p2 below 300,000.
var items = table.Definition{
	Name:         "items",
	Columns:      []table.Column{{Name: "id", Type: value.Int64}, {Name: "name", Type: value.String, NotNull: true}},
	Key:          []string{"id"},
	Partitioning: table.ByRange("id", table.Below("p0", 100_000), table.Below("p1", 200_000), table.Below("p2", 300_000)),
}

// open returns a database with the table items, in memory unless fs is another.
func open(t *testing.T, fs vfs.FS) *directload.DB {
	t.Helper()
	if fs == nil {
		fs = vfs.NewMem()
	}
	db, err := directload.Open("db", &directload.Options{FS: fs, Workers: 3, MemoryLimit: 1 << 30, Allocator: testkit.Allocator(t)})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	if _, err := db.Table("items"); err != nil {
		testkit.Check(t, db.CreateTable(items))
	}
	return db
}

// named yields items with one name, and ids from one number up to another by a step.
func named(name string, from, to, step int64) iter.Seq[item] {
	return func(yield func(item) bool) {
		for id := from; id < to && yield(item{id, name}); {
			id += step
		}
	}
}

func csv(content string) directload.Input {
	return directload.Text(sources.Reader("items.csv", strings.NewReader(content)), text.CSV(false))
}

func load(t *testing.T, db *directload.DB, input directload.Input, o *directload.LoadOptions) {
	t.Helper()
	_, err := db.Load(t.Context(), "items", input, o)
	testkit.Check(t, err)
}

// names counts the items by name.
func names(t testkit.T, from directload.Reader) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for row, err := range directload.Rows[item](context.Background(), from, "items", directload.Query{}) {
		testkit.Check(t, err)
		counts[row.Name]++
	}
	return counts
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}
