package rowgroup_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/rowpack"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// wide has a key, and a column of each width.
var wide = func() *table.Table {
	def := table.Definition{Name: "t", Key: []string{"0"}}
	for i, typ := range []value.Type{value.Int64, value.Int8, value.Uint16, value.Int32, value.Uint64, value.Decimal(38, 0), value.Decimal(65, 0), value.Bytes, value.Bytes} {
		def.Columns = append(def.Columns, table.Column{Name: fmt.Sprint(i), Type: typ})
	}
	t, _ := table.New(def)
	return t
}()

// randomRows fills each column with its own spread of values, and share of nulls.
func randomRows(seed uint64, rows int) (arrays []arrow.Array) {
	r := rand.New(rand.NewPCG(seed, 0))
	for _, field := range wide.Schema().Fields() {
		b := column.New(memory.DefaultAllocator, field.Type, rows+3)
		base, bits, nulls := uint64(r.Int64()>>r.IntN(200)*int64(r.IntN(3)-1)), r.IntN(65), []int{0, 0, 5, 10}[r.IntN(4)]
		distinct, length := []int{1, 7, 255, 256, 1 << 30}[r.IntN(5)], []int{0, 5, 22, 30, 300}[r.IntN(5)]
		for row := range b.Len {
			var raw []byte
			for len(raw) < b.Width {
				word := []uint64{base + r.Uint64()>>(64-min(bits, row))}
				raw = append(raw, arrow.Uint64Traits.CastToBytes(word)...)
			}
			if n := r.IntN(distinct); b.Width == 0 {
				raw = fmt.Append(nil, strings.Repeat("\x00", length+n%3), n)[n%2:]
			}
			if b.Put(row, raw); field.Nullable && r.IntN(10) < nulls {
				b.MarkNull(row)
			}
		}
		arrays = append(arrays, array.NewSlice(b.Finish(), 3, int64(rows+3)))
	}
	return arrays
}

func checkEqual(t *rapid.T, what string, got, all arrow.Array, from, to int) {
	defer got.Release()
	if !array.SliceEqual(got, 0, int64(got.Len()), all, int64(from), int64(to)) {
		t.Fatalf("%s: rows %d to %d of %v differ", what, from, to, all.DataType())
	}
}

func TestEveryEncodingRoundTrips(t *testing.T) {
	shape := rowgroup.ShapeOf(wide)
	rapid.Check(t, func(t *rapid.T) {
		mem, rows := testkit.Allocator(t), rapid.SampledFrom([]int{1, 2, 9, 130, 2049, 5000}).Draw(t, "rows")
		arrays := randomRows(rapid.Uint64().Draw(t, "seed"), rows)
		start := 0
		for _, g := range shape.NewEncoder().Encode(arrays) {
			from := rapid.IntRange(0, g.Rows-1).Draw(t, "from")
			for i, f := range shape.Fields {
				section, err := rowgroup.Parse([][]byte{g.Keys, g.Columns}[min(i, 1)])
				testkit.Check(t, err)
				for _, part := range [][2]int{{0, section.Rows}, {from, from + 1}, {from, section.Rows}} {
					a, err := section.Decode(mem, f.ID, f.Arrow, part[0], part[1])
					testkit.Check(t, err)
					checkEqual(t, "group", a, arrays[i], start+part[0], start+part[1])
				}
			}
			if g.Rows > rowgroup.MaxRows {
				t.Fatalf("a group has %d rows", g.Rows)
			}
			start += g.Rows
		}

		// Rows are packed a few at a time, so that the layout widens on the way.
		layout, views := rowpack.NewLayout(wide.Schema()), column.OfAll(arrays)
		logged, packed, packer := make([][]byte, start), make([]*byte, start), layout.NewPacker()
		for from := 0; from < rows; from = 2*from + 1 {
			to, part := min(2*from+1, rows), slices.Clone(arrays)
			for i, a := range part {
				part[i] = array.NewSlice(a, int64(from), int64(to))
			}
			for i, size := range packer.Reset(part, to-from) {
				row := make([]byte, size, size+column.Slack)
				packer.Pack(row, i)
				logged[from+i], packed[from+i] = rowgroup.AppendRow(nil, shape.Fields, views, from+i), &row[0]
			}
		}
		decoded, err := rowgroup.DecodeRows(mem, shape.Fields, logged)
		testkit.Check(t, err)
		for i, unpacked := range layout.Unpack(mem, packed) {
			checkEqual(t, "logged", decoded[i], arrays[i], 0, rows)
			checkEqual(t, "packed", unpacked, arrays[i], 0, rows)
		}
	})
}

func FuzzDamageIsAnErrorOrWellFormed(f *testing.F) {
	shape, r := rowgroup.ShapeOf(wide), rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(10) {
		arrays := randomRows(seed, 12)
		stored := shape.NewEncoder().Encode(arrays)[0].Columns
		for range 60 {
			damaged := slices.Clone(stored)
			damaged[r.IntN(len(damaged))] ^= 1 << r.IntN(8)
			f.Add(damaged)
		}
		f.Add(stored[:r.IntN(len(stored))])
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		mem := testkit.Allocator(t)
		arrays, _ := rowgroup.DecodeRows(mem, shape.Fields, [][]byte{stored})
		if section, err := rowgroup.Parse(stored); err == nil {
			for _, field := range shape.Fields {
				if a, err := section.Decode(mem, field.ID, field.Arrow, section.Rows/2, section.Rows); err == nil {
					arrays = append(arrays, a)
				}
			}
		}
		for _, a := range arrays {
			testkit.Check(t, array.ValidateFull(a))
		}
		column.Release(arrays)
	})
}
