package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/xitongsys/parquet-go/reader"
	"github.com/xitongsys/parquet-go/source"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/sinks/parquet"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A memoryFile is a file as parquet-go reads it.
type memoryFile struct {
	io.ReadSeeker
	io.WriteCloser
	content []byte
}

func (f memoryFile) Open(string) (source.ParquetFile, error) {
	return memoryFile{ReadSeeker: bytes.NewReader(f.content), content: f.content}, nil
}

func (memoryFile) Create(string) (source.ParquetFile, error) { return nil, errors.ErrUnsupported }

func TestAnotherLibraryReadsTheExport(t *testing.T) {
	const rows, batches = 1000, 30
	text := func(format string) func(int) string { return func(i int) string { return fmt.Sprintf(format, i) } }
	constant := func(text string) func(int) string { return func(int) string { return text } }
	cases := []struct {
		typ            value.Type
		annotation     string
		given, written func(i int) string
	}{
		{value.Int64, "INT_64", text("-%d1"), func(i int) string { return fmt.Sprint(-i*10 - 1) }},
		{value.Uint8, "UINT_8", constant("200"), constant("200")},
		{value.Float64, "", text("%d.5"), text("%d.5")},
		{value.Float32, "", text("%d.25"), text("%d.25")},
		{value.Decimal(15, 2), "DECIMAL", text("1%d.25"), text("1%d25")},
		{value.Decimal(30, 1), "DECIMAL", constant("25.8"), constant(string(make([]byte, 14)) + "\x01\x02")},
		// These outgrow the dictionary.
		{value.String, "UTF8", text("é%0200d"), text("é%0200d")},
		{value.Bytes, "", text("\xff%d"), text("\xff%d")},
		{value.JSON, "JSON", text("[%d]"), text("[%d]")},
		{value.Date, "DATE", constant("1970-02-01"), constant("31")},
		{value.Timestamp, "TIMESTAMP_MICROS", constant("1970-01-01 00:00:01.5"), constant("1500000")},
		{value.Time, "UTF8", constant("-100:00:00"), constant("-100:00:00.000000")},
	}
	isNull := func(column, row int) bool { return column > 0 && row%7 == column%7 }
	var columns []table.Column
	var arrays []arrow.Array
	for i, c := range cases {
		data := make([]value.Datum, rows)
		for row := range data {
			if !isNull(i, row) {
				data[row] = value.Of(c.given(row))
			}
		}
		a, err := c.typ.Array(data...)
		testkit.Check(t, err)
		columns, arrays = append(columns, table.Column{Name: fmt.Sprint("c", i), Type: c.typ, NotNull: i == 0}), append(arrays, a)
	}
	schema := rowtest.Table(t, columns...).Schema()
	repeated := sources.Records(func(yield func(arrow.RecordBatch, error) bool) {
		for range batches {
			if !yield(array.NewRecordBatch(schema, arrays, rows), nil) {
				return
			}
		}
	})
	var exported bytes.Buffer
	_, err := pipeline.From(repeated).To(parquet.New(outfile.Stream(&exported), schema)).Run(t.Context(), &pipeline.Options{Workers: 4, EdgeBytes: 512 << 10})
	testkit.Check(t, err)

	file, _ := memoryFile{content: exported.Bytes()}.Open("")
	second, err := reader.NewParquetColumnReader(file, 1)
	testkit.Check(t, err)
	if groups := len(second.Footer.RowGroups); second.GetNumRows() != rows*batches || groups < 3 {
		t.Fatalf("the file has %d rows in %d groups", second.GetNumRows(), groups)
	}
	for i, c := range cases {
		if got := second.Footer.Schema[i+1].ConvertedType; (got == nil) != (c.annotation == "") || got != nil && got.String() != c.annotation {
			t.Errorf("%s is annotated as %v, want %s", c.typ, got, c.annotation)
		}
		values, _, _, err := second.ReadColumnByIndex(int64(i), rows*batches)
		if testkit.Check(t, err); len(values) != rows*batches {
			t.Fatalf("%s has %d values", c.typ, len(values))
		}
		for n, got := range values {
			if null := isNull(i, n%rows); null != (got == nil) || !null && fmt.Sprint(got) != c.written(n%rows) {
				t.Fatalf("value %d of %s is %q, want %q", n, c.typ, fmt.Sprint(got), c.written(n%rows))
			}
		}
	}
}
