package parquet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/sinks/parquet"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// The columns fill several pages, with codes of many widths, with nulls from some row on, and with dictionaries that overflow.
func TestLongChunksKeepTheirValuesAndStatistics(t *testing.T) {
	const rows = 70_001
	r := rand.New(rand.NewPCG(1, 2))
	var columns []table.Column
	var arrays []arrow.Array
	var extremes [][2][]byte
	for i, c := range []struct{ distinct, nullsFrom, nullEvery int }{
		{1, rows, 1}, {2, 40_003, 1}, {300, 5_001, 3}, {5_000, rows, 1}, {1 << 40, 33_000, 9}, {7, 0, 1},
	} {
		numbers, texts := array.NewUint64Builder(memory.DefaultAllocator), array.NewStringBuilder(memory.DefaultAllocator)
		var seenNumbers []uint64
		var seenTexts []string
		for row := range rows {
			if row >= c.nullsFrom && row%c.nullEvery == 0 {
				numbers.AppendNull()
				texts.AppendNull()
				continue
			}
			n := r.IntN(c.distinct)
			number, text := uint64(n)*0x9e3779b97f4a7c15, fmt.Sprintf("%0*d", n%12, n)[1:]
			numbers.Append(number)
			texts.Append(text)
			seenNumbers, seenTexts = append(seenNumbers, number), append(seenTexts, text)
		}
		columns = append(columns, table.Column{Name: fmt.Sprint("n", i), Type: value.Uint64}, table.Column{Name: fmt.Sprint("t", i), Type: value.String})
		arrays, extremes = append(arrays, numbers.NewArray(), texts.NewArray()), append(extremes, [2][]byte{}, [2][]byte{})
		if seenTexts != nil {
			extremes[2*i] = [2][]byte{binary.LittleEndian.AppendUint64(nil, slices.Min(seenNumbers)), binary.LittleEndian.AppendUint64(nil, slices.Max(seenNumbers))}
			extremes[2*i+1] = [2][]byte{[]byte(slices.Min(seenTexts)), []byte(slices.Max(seenTexts))}
		}
	}
	schema := rowtest.Table(t, columns...).Schema()
	all := sources.Records(func(yield func(arrow.RecordBatch, error) bool) {
		yield(array.NewRecordBatch(schema, arrays, rows), nil)
	})
	var exported bytes.Buffer
	_, err := pipeline.From(all).To(parquet.New(outfile.Stream(&exported), schema)).Run(t.Context(), nil)
	testkit.Check(t, err)

	read, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(exported.Bytes()), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	testkit.Check(t, err)
	footer, err := file.NewParquetReader(bytes.NewReader(exported.Bytes()))
	testkit.Check(t, err)
	for i, want := range arrays {
		if !array.ChunkedEqual(read.Column(i).Data(), arrow.NewChunked(want.DataType(), []arrow.Array{want})) {
			t.Errorf("column %s has other values", columns[i].Name)
		}
		chunk, err := footer.MetaData().RowGroup(0).ColumnChunk(i)
		testkit.Check(t, err)
		statistics, err := chunk.Statistics()
		testkit.Check(t, err)
		var got [2][]byte
		if statistics.HasMinMax() {
			got = [2][]byte{statistics.EncodeMin(), statistics.EncodeMax()}
		}
		if statistics.NullCount() != int64(want.NullN()) || !slices.EqualFunc(got[:], extremes[i][:], bytes.Equal) {
			t.Errorf("column %s is said to have %d nulls and the extremes %q, want %d and %q", columns[i].Name, statistics.NullCount(), got, want.NullN(), extremes[i])
		}
	}
}
