package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func TestNullsAndRunsCrossPagesAndBatches(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var objects, want []string
	for len(want) < 4000 {
		// Stretches differ in how many nulls they have, and in how often a value repeats.
		nulls, distinct, size := r.IntN(3), 1+r.IntN(2)*r.IntN(500), r.IntN(70)
		for range r.IntN(150) {
			if n := r.IntN(distinct); r.IntN(2) < nulls {
				objects, want = append(objects, "{}"), append(want, "NULL|NULL|NULL")
			} else {
				text := strings.Repeat(fmt.Sprint(n), size)[:size]
				objects, want = append(objects, fmt.Sprintf(`{"a":%d,"b":%d,"c":%q}`, n, -n, text)), append(want, fmt.Sprintf("%d|%d|%s", n, -n, text))
			}
		}
	}
	fields := []arrow.Field{{Name: "a", Type: arrow.PrimitiveTypes.Int32}, {Name: "b", Type: arrow.PrimitiveTypes.Int64}, {Name: "c", Type: arrow.BinaryTypes.String}}
	columns := []table.Column{{Name: "a", Type: value.Int32}, {Name: "b", Type: value.Int64}, {Name: "c", Type: value.String}}
	for _, version := range []arrowparquet.DataPageVersion{arrowparquet.DataPageV1, arrowparquet.DataPageV2} {
		for _, dictionary := range []int64{1, 600, 1 << 20} {
			content := written(t, fields, "["+strings.Join(objects, ",")+"]", arrowparquet.WithDataPageVersion(version),
				arrowparquet.WithDictionaryPageSizeLimit(dictionary), arrowparquet.WithDataPageSize(100), arrowparquet.WithBatchSize(61))
			for _, batch := range []int{13, 1000} {
				rows, err := load(t, memorySource{content: content}, columns, match.Rules{}, pipeline.Options{BatchRows: batch})
				rowtest.Equal(t, rows, err, want...)
			}
		}
	}
}

// parquet-mr turns to a delta encoding when a dictionary overflows.
func TestAChunkMayTurnToARareEncoding(t *testing.T) {
	const half, magic = 100, 4
	var want []string
	pages := func(options ...arrowparquet.WriterProperty) (content []byte, end int64) {
		var objects []string
		for range half {
			objects, want = append(objects, fmt.Sprintf(`{"id":%d}`, len(want))), append(want, fmt.Sprint(len(want)))
		}
		content = written(t, []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, "["+strings.Join(objects, ",")+"]", options...)
		r, err := file.NewParquetReader(bytes.NewReader(content))
		testkit.Check(t, err)
		return content, magic + r.MetaData().RowGroups[0].Columns[0].MetaData.TotalCompressedSize
	}
	coded, codedEnd := pages()
	delta, deltaEnd := pages(arrowparquet.WithDictionaryDefault(false), arrowparquet.WithEncoding(arrowparquet.Encodings.DeltaBinaryPacked))
	joined := withFooter(t, slices.Concat(coded[:codedEnd], delta[magic:deltaEnd], coded[codedEnd:]), func(m *metadata.FileMetaData) {
		chunk := m.RowGroups[0].Columns[0].MetaData
		m.NumRows, m.RowGroups[0].NumRows, chunk.NumValues = 2*half, 2*half, 2*half
		chunk.TotalCompressedSize += deltaEnd - magic
	})
	rows, err := load(t, joined, idAndName[:1], match.Rules{}, pipeline.Options{BatchRows: 7})
	rowtest.Equal(t, rows, err, want...)
}
