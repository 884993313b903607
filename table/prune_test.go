package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

var (
	prunedColumns = []Column{
		{Name: "n", Type: value.Int8},
		{Name: "day", Type: value.Date},
		{Name: "zone", Type: value.Type{Kind: value.KindVarchar, Length: 2, Collation: value.GeneralCI}},
	}
	prunedValues = [][]string{
		{"-128", "-1", "0", "4", "5", "9", "10", "127"},
		{"2022-12-31", "2023-01-01", "2023-12-31", "2024-01-01", "2025-06-01"},
		{"", "a", "A", "m", "M ", "mm", "z"},
	}
	yearOfDay     = expr.Call("YEAR", expr.Column("day"))
	partitionings = map[string]Partitioning{
		"range": ByRange("n", Below("a", 0), Below("b", 10), Rest("c")),
		"list":  ByList("zone", In("a", "a"), In("b", "m", "z"), Rest("c")),
		"hash":  ByHash(4, "n"),
		"key":   ByKey(5, "zone", "n"),
		"year":  {By: Scheme{Method: Range, Expr: yearOfDay}, Partitions: []Partition{Below("a", 2023), Below("b", 2024), Rest("c")}},
		"tuple": {By: Scheme{Method: Range, Columns: []string{"zone", "n"}}, Partitions: []Partition{
			{Name: "a", Below: []value.Datum{value.Of("m"), value.Of(5)}}, Below("b", "m"), Rest("c"),
		}},
		"levels": {By: Scheme{Method: Hash, Columns: []string{"n"}}, Sub: Scheme{Method: List, Expr: yearOfDay}, Partitions: []Partition{
			{Name: "even", Subpartitions: []Partition{In("a", 2023), In("b", 2024, 2025)}},
			{Name: "odd", Subpartitions: []Partition{In("c", 2022), In("d", 2024), Rest("e")}},
		}},
	}
)

func prunedTable(t rapid.TB, partitioning string) (*Table, expr.Scope, []int) {
	table, err := New(Definition{Name: "t", Columns: prunedColumns, Partitioning: partitionings[partitioning]})
	if err != nil {
		t.Fatal(err)
	}
	var scope expr.Scope
	for _, c := range prunedColumns {
		scope.Inputs = append(scope.Inputs, expr.Input{Name: c.Name, Type: c.Type})
	}
	leaves, _ := table.LeavesOf()
	return table, scope, leaves
}

func compared(column, op string, texts ...string) *expr.Node {
	n := expr.Call(op, expr.Column(column))
	for _, text := range texts {
		n.Args = append(n.Args, expr.Text(text))
	}
	return n
}

func TestPruneDropsLeaves(t *testing.T) {
	for _, c := range []struct {
		partitioning string
		condition    *expr.Node
		want         string
	}{
		{"range", compared("n", "<", "10"), "a b"},
		{"range", compared("n", ">", "9"), "c"},
		{"list", compared("zone", "=", "Z"), "b"},
		{"list", compared("zone", "<", "m"), "a c"},
		{"hash", compared("n", expr.OpBetween, "5", "6"), "p1 p2"},
		{"year", compared("day", "<", "2024-01-01"), "a b"},
		{"year", expr.Call("=", yearOfDay, expr.Text("2023")), "b"},
		{"tuple", compared("zone", ">=", "n"), "c"},
		{"levels", expr.Call("AND", compared("n", "=", "3"), compared("day", ">", "2023-01-01")), "d e"},
		{"range", compared("n", "<>", "3"), "a b c"},
	} {
		table, scope, leaves := prunedTable(t, c.partitioning)
		var names []string
		for _, leaf := range table.Prune(leaves, c.condition, scope) {
			names = append(names, table.Leaves()[leaf].Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s where %s: got %q, want %q", c.partitioning, c.condition, got, c.want)
		}
	}
}

func drawCondition(t *rapid.T, depth int) *expr.Node {
	op := rapid.SampledFrom([]string{"=", "=", "<", "<=", ">", ">=", "<>", expr.OpIn, expr.OpBetween, expr.OpIsNull, "AND", "AND", "AND", "OR"}).Draw(t, "op")
	column := rapid.IntRange(0, 2).Draw(t, "column")
	texts := rapid.SliceOfN(rapid.SampledFrom(append([][]string{{"4.5", "300"}, {"2023-12-31 10:00"}, {"mmm"}}[column], prunedValues[column]...)), 2, 2).Draw(t, "values")
	switch op {
	case "AND", "OR":
		if depth > 0 {
			return expr.Call(op, drawCondition(t, depth-1), drawCondition(t, depth-1))
		}
		return expr.Call(">=", expr.Text("2023"), yearOfDay)
	case expr.OpIsNull:
		texts = nil
	case expr.OpIn, expr.OpBetween:
	default:
		texts = texts[:1]
	}
	return compared(prunedColumns[column].Name, op, texts...)
}

func TestPruneKeepsEveryMatchingRow(t *testing.T) {
	const rows = 9 * 6 * 8
	arrays, stride := make([]arrow.Array, len(prunedColumns)), 1
	for c, texts := range prunedValues {
		data := make([]value.Datum, rows)
		for row := range data {
			if i := row / stride % (len(texts) + 1); i < len(texts) {
				data[row] = value.Of(texts[i])
			}
		}
		arrays[c], _ = prunedColumns[c].Type.Array(data...)
		stride *= len(texts) + 1
	}
	for name := range partitionings {
		table, scope, leaves := prunedTable(t, name)
		routes := table.NewRouter().Route(memory.DefaultAllocator, arrays, rows)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			condition := drawCondition(t, 2)
			program, err := expr.CompileCondition(condition, scope)
			if err != nil {
				t.Fatal(err)
			}
			met, _ := program.Eval(memory.DefaultAllocator, arrays, rows)
			kept := table.Prune(leaves, condition, scope)
			for row, leaf := range routes {
				if met.(*array.Int64).Value(row) == 1 && leaf != NoLeaf && !slices.Contains(kept, int(leaf)) {
					t.Fatalf("%s dropped leaf %d, which holds %s", condition, leaf, fmt.Sprint(table.Describe(arrays, []int{0, 1, 2}, row)))
				}
			}
		}))
	}
}
