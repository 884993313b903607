package parquet_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// inFragments writes Snappy as the C++ library does, starting afresh after each 64 KiB.
type inFragments struct{ compress.Codec }

func (c inFragments) EncodeLevel(dst, src []byte, _ int) []byte {
	dst = binary.AppendUvarint(dst[:0], uint64(len(src)))
	for fragment := range slices.Chunk(src, 64<<10) {
		block := c.Encode(nil, fragment)
		_, n := binary.Uvarint(block)
		dst = append(dst, block[n:]...)
	}
	return dst
}

func writeSnappyInFragments(t *testing.T) {
	usual, err := compress.GetCodec(compress.Codecs.Snappy)
	testkit.Check(t, err)
	compress.RegisterCodec(compress.Codecs.Snappy, inFragments{usual})
	t.Cleanup(func() { compress.RegisterCodec(compress.Codecs.Snappy, usual) })
}

func pagesOf(size int64, codec compress.Compression) []arrowparquet.WriterProperty {
	return []arrowparquet.WriterProperty{
		arrowparquet.WithDataPageSize(size), arrowparquet.WithCompression(codec), arrowparquet.WithDictionaryDefault(false),
		arrowparquet.WithDictionaryFor("code", true), arrowparquet.WithDictionaryPageSizeLimit(1 << 30),
	}
}

func TestLargePagesGiveTheirRowsInEveryCodec(t *testing.T) {
	var objects, want []string
	for i := range 150_000 {
		text := strings.Repeat(fmt.Sprint(i%977), i%9)
		if i%50_000 == 7 {
			text = strings.Repeat("long", 50_000)
		}
		if i%11 == 0 {
			objects, want = append(objects, "{}"), append(want, "NULL|NULL")
		} else {
			objects, want = append(objects, fmt.Sprintf(`{"id":%d,"name":%q}`, i*i, text)), append(want, fmt.Sprint(i*i, "|", text))
		}
	}
	fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "name", Type: arrow.BinaryTypes.String}}
	c := compress.Codecs
	for i, codec := range []compress.Compression{c.Uncompressed, c.Zstd, c.Lz4Raw, c.Snappy, c.Snappy} {
		if i == 4 {
			writeSnappyInFragments(t)
		}
		content := written(t, fields, "["+strings.Join(objects, ",")+"]", pagesOf(1200<<10, codec)...)
		rows, err := load(t, memorySource{content: content}, idAndName, match.Rules{}, pipeline.Options{EdgeBytes: 32 << 10})
		rowtest.Equal(t, rows, err, want...)
		if codec == c.Zstd {
			content[len(content)/2] ^= 0x10
			_, err = load(t, memorySource{content: content}, idAndName, match.Rules{}, pipeline.Options{EdgeBytes: 32 << 10})
			rowtest.Fails(t, err, loaderr.ReadFailed, "damaged")
		}
	}
}

func TestAHugePageIsNotHeld(t *testing.T) {
	const rows, pageSize = 1 << 20, 8 << 20
	writeSnappyInFragments(t)
	fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "code", Type: arrow.PrimitiveTypes.Int64}}
	content := writtenColumns(t, fields, rows, func(row int) int64 { return int64(row * 7919 % 5000) }, pagesOf(pageSize, compress.Codecs.Snappy)...)
	inUse := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC() // Pools keep their buffers for one collection.
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	into, before, seen := rowtest.Table(t, table.Column{Name: "id", Type: value.Int64}, table.Column{Name: "code", Type: value.Int64}), inUse(), 0
	check := pipeline.SinkFunc("check", func(_ context.Context, in *pipeline.Batch) error {
		for i := range in.Record().Columns() {
			for row, n := range in.Record().Column(i).(*array.Int64).Int64Values() {
				if n != int64((seen+row)*7919%5000) {
					return fmt.Errorf("row %d of column %d is %d", seen+row, i, n)
				}
			}
		}
		if seen += in.Len(); seen-in.Len() < rows/2 && seen >= rows/2 && inUse()-before > pageSize/2 {
			return fmt.Errorf("%d bytes are in use", inUse()-before)
		}
		return nil
	})
	_, err := pipeline.From(parquet.Read(memorySource{content: content}, into, match.Rules{}, value.Options{})).To(check).Run(t.Context(), &pipeline.Options{Workers: 2, EdgeBytes: 64 << 10})
	if testkit.Check(t, err); seen != rows {
		t.Errorf("got %d rows", seen)
	}
}

// writtenColumns returns a file of integers, whose columns are all alike.
func writtenColumns(t *testing.T, fields []arrow.Field, rows int, number func(row int) int64, options ...arrowparquet.WriterProperty) []byte {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for _, field := range b.Fields() {
		for row := range rows {
			field.(*array.Int64Builder).Append(number(row))
		}
	}
	return writtenRecord(t, b.NewRecordBatch(), options...)
}
