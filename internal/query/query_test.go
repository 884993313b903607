package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

var (
	testColumns = []table.Column{
		{Name: "id", Type: value.Int32, NotNull: true},
		{Name: "word", Type: value.Type{Kind: value.KindVarchar, Length: 400, Collation: value.GeneralCI}},
		{Name: "n", Type: value.Uint64},
	}
	id, word, n = expr.Column("id"), expr.Column("word"), expr.Column("n")
	call        = expr.Call
)

func number(n int) *expr.Node { return expr.Literal(value.Of(n), value.Int64) }

func items(nodes ...*expr.Node) (list []Item) {
	for i, node := range nodes {
		list = append(list, Item{node, fmt.Sprint("item", i+1)})
	}
	return list
}

// recordsOf makes batches of testColumns from rows of text.
func recordsOf(rows [][]string, batchSize int) (records []arrow.RecordBatch) {
	for part := range slices.Chunk(rows, batchSize) {
		var fields []arrow.Field
		var arrays []arrow.Array
		for i, c := range testColumns {
			data := make([]value.Datum, len(part))
			for row := range part {
				if part[row][i] != "NULL" {
					data[row] = value.Of(part[row][i])
				}
			}
			a, _ := c.Type.Array(data...)
			fields, arrays = append(fields, c.Field()), append(arrays, a)
		}
		records = append(records, array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(len(part))))
	}
	return records
}

// run returns each row as its values with spaces between.
func run(ctx context.Context, t rapid.TB, s Select, source Source, area *spill.Area) (rows []string, _ error) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	// The share comes and goes, as it does among other queries.
	var asked int64
	share := func() int64 { asked++; return 8 << 10 << (asked % 3 * 8) }
	plan, err := Prepare(s, source, Settings{Area: area, Allocator: mem, Share: share})
	if err != nil {
		return nil, err
	}
	for record, err := range plan.Rows(ctx) {
		if err != nil {
			return nil, err
		}
		for row := range int(record.NumRows()) {
			var texts []string
			for i, c := range plan.Columns() {
				texts = append(texts, c.Type.Datum(record.Column(i), row).String())
			}
			rows = append(rows, strings.Join(texts, " "))
		}
	}
	return rows, nil
}

var fewRows = recordsOf([][]string{
	{"1", "b", "18446744073709551615"}, {"2", "A", "18446744073709551615"}, {"3", "a", "NULL"}, {"4", "NULL", "2"}, {"5", "B ", "1"},
}, 2)

func TestStatements(t *testing.T) {
	count, none := call(expr.OpCount), call("<", id, number(0))
	for want, s := range map[string]Select{
		"4 NULL 2|5 B  1":                  {Items: []Item{{}}, Where: call("<", n, number(3))},
		"2|3":                              {Items: items(id), Offset: 1, Limit: new(uint64(2))},
		"5|1|3|2|4":                        {Items: items(id), OrderBy: []Order{{word, true}, {call("-", number(0), id), false}}},
		"-5|-4":                            {Items: []Item{{call("-", number(0), id), "ID"}}, OrderBy: []Order{{Expr: id}}, Limit: new(uint64(2))},
		"NULL|A|b":                         {Distinct: true, Items: items(word), OrderBy: []Order{{Expr: number(1)}}},
		"5 4 2 36893488147419103233 1 b":   {Items: items(count, call(expr.OpCount, n), call(expr.OpCountDistinct, word), call(expr.OpSum, n), call(expr.OpMin, n), call(expr.OpMax, word))},
		"0 NULL NULL NULL":                 {Items: items(count, call(expr.OpSum, id), call(expr.OpMax, word), id), Where: none},
		"":                                 {Items: items(count), Where: none, GroupBy: []*expr.Node{word}},
		"A 2.5000 2|B 3.0000 2":            {Items: items(call("UPPER", word), call(expr.OpAvg, id), count), GroupBy: []*expr.Node{number(1)}, Having: call(">", expr.Column("item3"), number(1)), OrderBy: []Order{{Expr: call(expr.OpMax, id)}}},
		"18446744073709551615|2|1|NULL":    {Items: items(n), GroupBy: []*expr.Node{expr.Column("item1")}, OrderBy: []Order{{n, true}}},
		"error 1054: column 'nope'":        {Items: items(call(expr.OpSum, expr.Column("nope")))},
		"error 1054: column 2 in ORDER BY": {Items: items(id), OrderBy: []Order{{Expr: number(2)}}},
		"error 1111: use of COUNT":         {Items: items(id), Where: call(">", count, number(1))},
		"error 1111: use of SUM":           {Items: items(call(expr.OpMax, call(expr.OpSum, id)))},
		"error 1690: Out of range":         {Items: items(id, call("+", n, id)), OrderBy: []Order{{Expr: id}}},
		"error 1735: 'p0'":                 {Items: items(id), Partitions: []string{"p0"}},
	} {
		rows, err := run(t.Context(), t, s, Virtual(testColumns, fewRows...), nil)
		got := strings.Join(rows, "|")
		if code, message, _ := strings.Cut(want, ": "); err != nil && loaderr.CodeOf(err).Error() == code && strings.Contains(err.Error(), message) {
			continue
		}
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestPlainColumnsAreNotCopied(t *testing.T) {
	plan, err := Prepare(Select{Items: []Item{{}}, Where: call(">", id, number(0))}, Virtual(testColumns, fewRows[0]), Settings{})
	if err != nil || !plan.Columns()[0].NotNull {
		t.Fatal(plan, err)
	}
	for record := range plan.Rows(t.Context()) {
		if record.Column(1).Data().Buffers()[2] != fewRows[0].Column(1).Data().Buffers()[2] {
			t.Error("the text was copied")
		}
	}
}

func newArea(t rapid.TB, size int64) (*spill.Area, func()) {
	fs := vfs.NewMem()
	area := spill.NewArea(size, fs, "")
	return area, func() {
		if left, _ := fs.List(""); len(left) > 0 || area.Usage().InUse > 0 {
			t.Errorf("%v and %d bytes are left in the work area", left, area.Usage().InUse)
		}
	}
}

func manyRows(seed uint64, count, kinds int) [][]string {
	random, rows := rand.New(rand.NewPCG(seed, 0)), make([][]string, count)
	for i := range rows {
		kind := random.IntN(kinds)
		text := fmt.Sprintf("%c%06d%s", "wW"[random.IntN(2)], kind, strings.Repeat("x", kind%50/49*300))
		rows[i] = []string{fmt.Sprint(i), text, fmt.Sprint(random.IntN(kinds))}
	}
	return rows
}

func TestResultsDoNotDependOnMemory(t *testing.T) {
	spilled := false
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.SampledFrom([]int{0, 1, 70, 70, 900, 900, 900, 6000}).Draw(t, "rows")
		rows := manyRows(rapid.Uint64().Draw(t, "seed"), count, 1+count/rapid.IntRange(1, 5).Draw(t, "rows of a kind"))
		source := Virtual(testColumns, recordsOf(rows, rapid.IntRange(30, 700).Draw(t, "batch"))...)
		area, checkEmpty := newArea(t, rapid.SampledFrom([]int64{64 << 10, 256 << 10, 64 << 20}).Draw(t, "area"))
		check := func(s Select, want []string) {
			if got, err := run(t.Context(), t, s, source, area); err != nil || !slices.Equal(got, want) {
				t.Fatalf("got %.5q (%d rows), %v; want %.5q (%d rows)", got, len(got), err, want, len(want))
			}
			checkEmpty()
		}

		groups, numbers := map[string][][]string{}, map[string]bool{}
		for _, row := range rows {
			groups[row[1][1:]], numbers[row[2]] = append(groups[row[1][1:]], row), true
		}
		var grouped, distinct, ordered []string
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			group, seen := groups[key], map[string]bool{}
			for _, row := range group {
				seen[row[2]], ordered = true, append(ordered, row[0])
			}
			distinct = append(distinct, group[0][1])
			grouped = append(grouped, fmt.Sprint(group[0][1], " ", len(group), len(seen), " ", group[len(group)-1][0]))
		}
		byWord := []Order{{Expr: word}}
		check(Select{Items: items(word, call(expr.OpCount), call(expr.OpCountDistinct, n), call(expr.OpMax, id)), GroupBy: []*expr.Node{word}, OrderBy: byWord}, grouped)
		check(Select{Items: items(word), Distinct: true, OrderBy: byWord}, distinct)
		check(Select{Items: items(call(expr.OpCountDistinct, word), call(expr.OpCountDistinct, n))}, []string{fmt.Sprint(len(groups), len(numbers))})
		offset, limit := rapid.IntRange(0, count).Draw(t, "offset"), rapid.IntRange(0, count+1).Draw(t, "limit")
		check(Select{Items: items(id), OrderBy: byWord, Offset: uint64(offset), Limit: new(uint64(limit))}, ordered[offset:min(offset+limit, count)])
		spilled = spilled || area.Usage().Spilled > 0
	})
	if !spilled {
		t.Error("nothing spilled")
	}
}

func TestFirstRowsNeedNoWorkArea(t *testing.T) {
	area, _ := newArea(t, 256<<10)
	s := Select{Items: []Item{{}}, OrderBy: []Order{{id, true}}, Limit: new(uint64(3))}
	rows, err := run(t.Context(), t, s, Virtual(testColumns, recordsOf(manyRows(1, 20000, 9), 500)...), area)
	if err != nil || !strings.HasPrefix(rows[2], "19997 ") || area.Usage().Peak > 0 {
		t.Errorf("got %q, %v, with %d bytes of the work area", rows, err, area.Usage().Peak)
	}
}

func TestStoppingEarlyLeavesNothing(t *testing.T) {
	area, checkEmpty := newArea(t, 256<<10)
	defer checkEmpty()
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	s := Select{Items: []Item{{}}, Distinct: true, OrderBy: []Order{{Expr: word}}}
	plan, _ := Prepare(s, Virtual(testColumns, recordsOf(manyRows(1, 40000, 40000), 500)...), Settings{Area: area, Allocator: mem})
	for range plan.Rows(t.Context()) {
		break
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, err := range plan.Rows(ctx) {
		cancel()
		last = cmp.Or(err, last)
	}
	if !errors.Is(last, context.Canceled) {
		t.Errorf("a cancelled query ended with %v", last)
	}
}
