package rowpack_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowpack"
	"github.com/directload/directload/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var types = []arrow.DataType{
	arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Int64,
	&arrow.Decimal128Type{Precision: 38}, arrow.BinaryTypes.Binary, arrow.BinaryTypes.Binary,
}

// randomColumn has its own shares of nulls and of empty strings, and its own sizes of values.
func randomColumn(r *rand.Rand, f arrow.Field, rows int) arrow.Array {
	b := column.New(memory.DefaultAllocator, f.Type, rows)
	nulls, empties := []int{0, 3, 50, 95, 100}[r.IntN(5)], []int{0, 95}[r.IntN(2)]
	bits, longest := 1+r.IntN(64), []int{3, 70, 270}[r.IntN(3)]
	for row := range rows {
		size := b.Width
		if size == 0 && r.IntN(100) >= empties {
			size = r.IntN(longest)
		}
		var raw []byte
		for len(raw) < size {
			raw = append(raw, arrow.Int64Traits.CastToBytes([]int64{int64(r.Uint64()) >> (64 - min(bits, 1+row/4))})...)
		}
		if b.Put(row, raw[:size]); f.Nullable && r.IntN(100) < nulls {
			b.MarkNull(row)
		}
	}
	return b.Finish()
}

func TestRowsComeBackAndTheirNeighboursAreUntouched(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		rows := rapid.SampledFrom([]int{1, 17, 300, 700}).Draw(t, "rows")
		fields := make([]arrow.Field, rapid.SampledFrom([]int{0, 1, 2, 5, 40}).Draw(t, "columns"))
		arrays := make([]arrow.Array, len(fields))
		for i := range fields {
			fields[i] = arrow.Field{Type: types[r.IntN(len(types))], Nullable: r.IntN(4) > 0}
			arrays[i] = randomColumn(r, fields[i], rows)
		}
		layout := rowpack.NewLayout(arrow.NewSchema(fields, nil))
		packer, packed := layout.NewPacker(), []*byte{}
		for from := 0; from < rows; from = len(packed) {
			n, part := min(1+r.IntN(rowpack.BlockRows), rows-from), make([]arrow.Array, len(arrays))
			for i, a := range arrays {
				part[i] = array.NewSlice(a, int64(from), int64(from+n))
			}
			// One byte of 0xaa lies before each row, and more after the last.
			places, end := make([]uint32, n), 1
			for i, size := range packer.Reset(part, n) {
				places[i], end = uint32(end), end+int(size)+1
			}
			page := bytes.Repeat([]byte{0xaa}, end+column.Slack)
			packer.PackBlock(page, places, 0)
			for _, at := range places {
				if packed = append(packed, &page[at]); page[at-1] != 0xaa || bytes.Count(page[end-1:], []byte{0xaa}) != column.Slack+1 {
					t.Fatal("a byte outside the rows was changed")
				}
			}
		}
		for i, got := range layout.Unpack(testkit.Allocator(t), packed) {
			if !array.Equal(got, arrays[i]) {
				t.Fatalf("column %d is %v, want %v", i, got, arrays[i])
			}
			got.Release()
		}
	})
}
