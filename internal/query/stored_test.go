package query

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
)

// storedRows returns the same rows in a table, and in memory.
func storedRows(t *testing.T, key []string, indexes ...table.Index) (onDisk, inMemory Source) {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := directload.Open(t.TempDir(), nil)
	check(err)
	t.Cleanup(func() { check(db.Close()) })
	check(db.CreateTable(table.Definition{
		Name: "t", Columns: testColumns, Key: key,
		Indexes:      indexes,
		Partitioning: table.ByRange("id", table.Below("low", 300), table.Rest("high")),
	}))
	rows := manyRows(1, 600, 6)
	var file strings.Builder
	for _, row := range rows {
		file.WriteString(strings.Join(row, "\t") + "\n")
	}
	_, err = db.Load(t.Context(), "t", directload.Text(sources.Reader("rows", strings.NewReader(file.String())), text.TSV()), nil)
	check(err)
	snapshot := db.Store().Snapshot()
	t.Cleanup(snapshot.Close)
	onDisk, err = Stored(snapshot, partitionswap.Name{Table: "t"})
	check(err)
	return onDisk, Virtual(testColumns, recordsOf(rows, 100)...)
}

// A watched source counts what is read from it.
type watched struct {
	Source
	rows, values int
}

func (w *watched) scan(r request) (stream, Access, error) {
	rows, access, err := w.Source.scan(r)
	return func(ctx context.Context, emit consumer) error {
		return rows(ctx, func(b batch) error {
			w.rows, w.values = w.rows+b.rows, w.values+b.rows*len(b.arrays)
			return emit(b)
		})
	}, access, err
}

func TestOnlyWhatIsNeededIsRead(t *testing.T) {
	t.Run("by key", func(t *testing.T) { checkReads(t, wordAndID) })
	t.Run("by index", func(t *testing.T) { checkReads(t, nil, table.Index{Columns: wordAndID}) })
}

var wordAndID = []string{"word", "id"}

func checkReads(t *testing.T, key []string, indexes ...table.Index) {
	onDisk, _ := storedRows(t, key, indexes...)
	count := items(call(expr.OpCount))
	for _, c := range []struct {
		statement Select
		columns   int
	}{
		{Select{Items: count, Partitions: []string{"high"}}, 0},
		{Select{Items: count, Where: call("<", id, number(300))}, 1},
		{Select{Items: count, Where: call("<", word, expr.Text("w000002"))}, 1},
		{Select{Items: count, Where: call("AND", call(expr.OpIn, word, expr.Text("W000001"), expr.Text("w000004")), call(">", id, number(450)))}, 2},
	} {
		source := &watched{Source: onDisk}
		rows, err := run(t.Context(), t, c.statement, source, nil)
		if err != nil || source.rows == 0 || rows[0] != fmt.Sprint(source.rows) || source.values != c.columns*source.rows {
			t.Errorf("%v counted %v, %v, from %d rows with %d values", c.statement.Where, rows, err, source.rows, source.values)
		}
	}
}

func drawCondition(t *rapid.T, depth int) *expr.Node {
	op := rapid.SampledFrom([]string{"AND", "AND", "AND", "OR", "=", "=", "<", "<=", ">", ">=", expr.OpIn}[4*(1-min(depth, 1)):]).Draw(t, "op")
	if op == "AND" || op == "OR" {
		return call(op, drawCondition(t, depth-1), drawCondition(t, depth-1))
	}
	condition, values := call(op, id), rapid.Map(rapid.IntRange(-1, 600), number)
	if rapid.Bool().Draw(t, "on word") {
		condition, values = call(op, word), rapid.Map(rapid.StringMatching(`[wW]00000[0-6]?`), expr.Text)
	}
	if condition.Args = append(condition.Args, values.Draw(t, "value")); op == expr.OpIn {
		condition.Args = append(condition.Args, values.Draw(t, "another"))
	}
	if op == expr.OpIn && condition.Args[0] == id && rapid.Bool().Draw(t, "long list") {
		for i := range mostScans {
			condition.Args = append(condition.Args, number(50+2*i))
		}
	}
	return condition
}

func TestNarrowedScansMissNoRow(t *testing.T) {
	byKey, inMemory := storedRows(t, wordAndID)
	byIndex, _ := storedRows(t, nil, table.Index{Columns: wordAndID}, table.Index{Columns: []string{"id"}, Unique: true})
	rapid.Check(t, func(t *rapid.T) {
		s := Select{Items: []Item{{}}, Where: drawCondition(t, 3), OrderBy: []Order{{Expr: id}}}
		want, _ := run(t.Context(), t, s, inMemory, nil)
		for _, onDisk := range []Source{byKey, byIndex} {
			if got, err := run(t.Context(), t, s, onDisk, nil); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%.300s gave %d rows, %v; want %d", s.Where, len(got), err, len(want))
			}
		}
	})
}
