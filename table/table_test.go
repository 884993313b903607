package table_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// leafFor returns the leaf of one row, in a table with a column a, b, ... of each type.
func leafFor(t *testing.T, mode table.Mode, p table.Partitioning, types []value.Type, row ...value.Datum) int {
	t.Helper()
	def := table.Definition{Name: "t", Partitioning: p, Mode: mode}
	arrays := make([]arrow.Array, len(types))
	for i, typ := range types {
		def.Columns = append(def.Columns, table.Column{Name: string(rune('a' + i)), Type: typ})
		var err error
		arrays[i], err = typ.Array(row[i])
		testkit.Check(t, err)
	}
	tbl, err := table.New(def)
	testkit.Check(t, err)
	return int(tbl.NewRouter().Route(memory.DefaultAllocator, arrays, 1)[0])
}

// The hashes are OceanBase's, recorded in its own tests or computed from its algorithm.
func TestKeyPartitionsAreOceanBases(t *testing.T) {
	folded := value.Type{Kind: value.KindVarchar, Length: 20, Collation: value.GeneralCI}
	for _, c := range []struct {
		types []value.Type
		row   []value.Datum
		hash  uint64
	}{
		{[]value.Type{value.Int32}, []value.Datum{value.Null}, 6960269033020761575},
		{[]value.Type{value.Int32}, []value.Datum{value.Of(1)}, 8089716718896805586},
		{[]value.Type{value.Uint8}, []value.Datum{value.Of(5)}, 208465272938114760},
		{[]value.Type{value.Int16}, []value.Datum{value.Of(-1)}, 4219408603045787357},
		{[]value.Type{folded}, []value.Datum{value.Of("ABC ")}, 925032385642742853},
		{[]value.Type{folded}, []value.Datum{value.Of("hello world")}, 5220473626467848931},
		{[]value.Type{folded}, []value.Datum{value.Of("中文")}, 8847599037220768311},
		{[]value.Type{value.Bytes}, []value.Datum{value.Of("abc")}, 7148968302806999301},
		{[]value.Type{{Kind: value.KindBinary, Length: 10}}, []value.Datum{value.Of("abc")}, 2123410362008674379},
		{[]value.Type{value.Datetime}, []value.Datum{value.Of("2019-12-25 12:34:56")}, 7159864748048126415},
		{[]value.Type{value.Int64, folded}, []value.Datum{value.Of(1), value.Of("abc")}, 1460738650501541959},
	} {
		for _, count := range []int{3, 8, 1021} {
			if got := leafFor(t, table.MySQL, table.ByKey(count, []string{"a", "b"}[:len(c.types)]...), c.types, c.row...); got != int(c.hash%uint64(count)) {
				t.Errorf("%v of %d partitions: got %d, want %d", c.row, count, got, c.hash%uint64(count))
			}
		}
	}
}

func TestRowsLandByTheirBounds(t *testing.T) {
	ranges := table.ByRange("a", table.Below("x", -5), table.Below("y", 1000), table.Below("z", int64(1<<62)))
	long := table.ByRange("a", table.Below("x", "a long prefix 1"), table.Below("y", "a long prefix 2"), table.Rest("z"))
	list := table.ByList("a", table.In("x", 1, 2), table.Partition{Name: "y", In: [][]value.Datum{{value.Null}}})
	for i, c := range []struct {
		mode table.Mode
		p    table.Partitioning
		typ  value.Type
		row  value.Datum
		want int
	}{
		{table.MySQL, ranges, value.Int8, value.Of(-6), 0},
		{table.MySQL, ranges, value.Int8, value.Of(-5), 1},
		{table.MySQL, ranges, value.Int64, value.Of(int64(1<<62 - 1)), 2},
		{table.MySQL, ranges, value.Uint64, value.Of(uint64(1 << 63)), table.NoLeaf},
		{table.MySQL, ranges, value.Int8, value.Null, 0},
		{table.Oracle, ranges, value.Int8, value.Null, table.NoLeaf},
		{table.Oracle, long, value.String, value.Null, 2},
		{table.MySQL, long, value.String, value.Of("a long prefix 1"), 1},
		{table.MySQL, long, value.String, value.Of("a long prefix"), 0},
		{table.MySQL, list, value.Int8, value.Null, 1},
		{table.MySQL, list, value.Int8, value.Of(3), table.NoLeaf},
		{table.MySQL, table.ByHash(5, "a"), value.Int64, value.Of(int64(-1 << 63)), (1<<63 - 1) % 5},
		{table.MySQL, table.ByHash(5, "a"), value.Uint64, value.Of(uint64(1<<64 - 2)), 2},
		{table.MySQL, table.ByHash(5, "a"), value.Int8, value.Null, 0},
	} {
		if got := leafFor(t, c.mode, c.p, []value.Type{c.typ}, c.row); got != c.want {
			t.Errorf("case %d, %v: got leaf %d, want %d", i, c.row, got, c.want)
		}
	}
}

func sample() table.Definition {
	return table.Definition{
		Name:    "t",
		Columns: []table.Column{{Name: "id", Type: value.Int32}, {Name: "raw", Type: value.Bytes, Default: value.Of([]byte{0xff, 0})}, {Name: "doc", Type: value.JSON}},
		Key:     []string{"id"},
	}
}

func TestBadDefinitionsAreRefused(t *testing.T) {
	for want, spoil := range map[loaderr.Code]func(d *table.Definition){
		loaderr.BadName:             func(d *table.Definition) { d.Name = "a\xff" },
		loaderr.NoColumns:           func(d *table.Definition) { d.Columns = nil },
		loaderr.DuplicateColumn:     func(d *table.Definition) { d.Columns[1].Name = "ID" },
		loaderr.NotSupported:        func(d *table.Definition) { d.Columns[1].Type = value.Type{} },
		loaderr.BadLength:           func(d *table.Definition) { d.Columns[0].Type = value.Decimal(66, 0) },
		loaderr.BadDefault:          func(d *table.Definition) { d.Columns[0].Default = value.Of("x") },
		loaderr.UnknownKeyColumn:    func(d *table.Definition) { d.Key = []string{"nope"} },
		loaderr.BadKeyType:          func(d *table.Definition) { d.Key = []string{"doc"} },
		loaderr.KeyLacksPartition:   func(d *table.Definition) { d.Partitioning = table.ByKey(2, "raw") },
		loaderr.BadPartitionType:    func(d *table.Definition) { d.Key, d.Partitioning = nil, table.ByHash(2, "raw") },
		loaderr.BadPartitioning:     func(d *table.Definition) { d.Partitioning = table.ByHash(0, "id") },
		loaderr.TooManyPartitions:   func(d *table.Definition) { d.Partitioning = table.ByHash(1<<40, "id") },
		loaderr.PartitionRepeated:   func(d *table.Definition) { d.Partitioning = table.ByRange("id", table.Below("p", 1), table.Rest("P")) },
		loaderr.BoundsNotIncreasing: func(d *table.Definition) { d.Partitioning = table.ByRange("id", table.Rest("p"), table.Below("q", 1)) },
		loaderr.ListValueRepeated:   func(d *table.Definition) { d.Partitioning = table.ByList("id", table.In("p", 1), table.In("q", 1)) },
		loaderr.BadArgument:         func(d *table.Definition) { d.Partitioning = table.ByRange("id", table.Below("p", 1.5)) },
		loaderr.TooManyColumns: func(d *table.Definition) {
			for i := range table.MaxColumns {
				d.Columns = append(d.Columns, table.Column{Name: fmt.Sprint(i), Type: value.Int8})
			}
		},
	} {
		def := sample()
		spoil(&def)
		if _, err := table.New(def); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestADefinitionSurvivesJSON(t *testing.T) {
	def := sample()
	def.Partitioning = table.ByList("id", table.Partition{Name: "p", In: [][]value.Datum{{value.Null}, {value.Of(1)}}}, table.Rest("q"))
	before, err := table.New(def)
	testkit.Check(t, err)
	stored, err := json.Marshal(before)
	var loaded table.Definition
	testkit.Check(t, errors.Join(err, json.Unmarshal(stored, &loaded)))
	after, err := table.New(loaded)
	testkit.Check(t, err)
	if !reflect.DeepEqual(loaded.Partitioning, def.Partitioning) || loaded.Columns[1].Default != def.Columns[1].Default || !after.Owns(before.Schema()) {
		t.Errorf("%s came back as %+v", stored, loaded)
	}
}
