package parquet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/xitongsys/parquet-go/types"
	"github.com/xitongsys/parquet-go/writer"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// written has arrow-go write rows that are given as JSON.
func written(t *testing.T, fields []arrow.Field, rows string, options ...arrowparquet.WriterProperty) []byte {
	t.Helper()
	for i := range fields {
		fields[i].Nullable = true
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	testkit.Check(t, err)
	return writtenRecord(t, record, options...)
}

func writtenRecord(t *testing.T, record arrow.RecordBatch, options ...arrowparquet.WriterProperty) []byte {
	var content bytes.Buffer
	w, err := pqarrow.NewFileWriter(record.Schema(), &content, arrowparquet.NewWriterProperties(options...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	testkit.Check(t, err)
	testkit.Check(t, errors.Join(w.Write(record), w.Close()))
	return content.Bytes()
}

// numbered returns a file of the columns id and name, and its rows.
func numbered(t *testing.T, count int, options ...arrowparquet.WriterProperty) (content []byte, rows []string) {
	var objects []string
	for i := range count {
		name := fmt.Sprintf("%040x", i*i*7919)
		objects, rows = append(objects, fmt.Sprintf(`{"id":%d,"name":%q}`, i, name)), append(rows, fmt.Sprint(i, "|", name))
	}
	fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "name", Type: arrow.BinaryTypes.String}}
	return written(t, fields, "["+strings.Join(objects, ",")+"]", options...), rows
}

var idAndName = []table.Column{{Name: "id", Type: value.Int64}, {Name: "name", Type: value.String}}

// A memorySource is one file, whose reads go through wrap if that is set.
type memorySource struct {
	content []byte
	wrap    func(body io.Reader, length int64) io.Reader
}

func (s memorySource) List(context.Context) ([]sources.Object, error) {
	return []sources.Object{{Name: "in.parquet", Size: int64(len(s.content))}}, nil
}

func (s memorySource) Open(_ context.Context, _ sources.Object, offset, length int64) (io.ReadCloser, error) {
	var body io.Reader = bytes.NewReader(s.content[offset:][:length])
	if s.wrap != nil {
		body = s.wrap(body, length)
	}
	return io.NopCloser(body), nil
}

func load(t *testing.T, source sources.Source, columns []table.Column, rules match.Rules, run pipeline.Options) ([]string, error) {
	t.Helper()
	into := rowtest.Table(t, columns...)
	return rowtest.Rows(t, pipeline.From(parquet.Read(source, into, rules, value.Options{})), into, run)
}

func columnsOf(t *testing.T, source sources.Source) ([]table.Column, error) {
	objects, err := source.List(t.Context())
	testkit.Check(t, err)
	return parquet.Columns(t.Context(), source, objects[0])
}

func TestEachTypeLoadsIntoTheColumnChosenForIt(t *testing.T) {
	day, price := arrow.FixedWidthTypes.Date32, &arrow.Decimal128Type{Precision: 9, Scale: 2}
	for _, c := range []struct {
		from             arrow.DataType
		given, typ, want string
	}{
		{arrow.FixedWidthTypes.Boolean, `true`, "tinyint", "1"},
		{arrow.PrimitiveTypes.Int16, `-5`, "smallint", "-5"},
		{arrow.PrimitiveTypes.Uint32, `4294967295`, "int unsigned", "4294967295"},
		{arrow.FixedWidthTypes.Float16, `1.5`, "float", "1.5"},
		{price, `"-1.25"`, "decimal(9,2)", "-1.25"},
		{&arrow.Decimal128Type{Precision: 18}, `"-123456789012345678"`, "decimal(18,0)", "-123456789012345678"},
		{&arrow.Decimal256Type{Precision: 70, Scale: 1}, `"-1.5"`, "longtext", "-1.5"},
		{arrow.BinaryTypes.LargeString, `"é"`, "longtext", "é"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, `"a"`, "longtext", "a"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `"/w=="`, "longblob", "\xff"},
		{extensions.NewUUIDType(), `"00112233-4455-6677-8899-aabbccddeeff"`, "varchar(36)", "00112233-4455-6677-8899-aabbccddeeff"},
		{day, `"9999-12-31"`, "date", "9999-12-31"},
		{arrow.FixedWidthTypes.Time32ms, `"23:59:59.5"`, "time(6)", "23:59:59.500000"},
		{arrow.FixedWidthTypes.Timestamp_ms, `"2024-01-31T10:00:00.5Z"`, "timestamp(6)", "2024-01-31 10:00:00.500000"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, `"1969-01-31 10:00:00.000001"`, "datetime(6)", "1969-01-31 10:00:00.000001"},
		{arrow.Null, `null`, "longtext", "NULL"},
		{arrow.ListOf(arrow.ListOf(arrow.FixedWidthTypes.Boolean)), `[[true,null],[],null]`, "json", `[[true, null], [], null]`},
		{arrow.MapOf(arrow.PrimitiveTypes.Int32, price), `[{"key":7,"value":"1.25"}]`, "json", `{"7": 1.25}`},
		{
			arrow.StructOf(arrow.Field{Name: `"`, Type: arrow.ListOf(day)}, arrow.Field{Name: "b", Type: arrow.BinaryTypes.Binary}, arrow.Field{Name: "c", Type: price}),
			`{"\"":["2024-01-31"],"b":"/w==","c":"0.5"}`, "json", `{"\"": ["2024-01-31"], "b": "/w==", "c": 0.5}`,
		},
	} {
		for _, asInteger := range []bool{false, true} {
			t.Run(c.from.String(), func(t *testing.T) {
				source := memorySource{content: written(t, []arrow.Field{{Name: "v", Type: c.from}}, `[{"v":null},{"v":`+c.given+`}]`, arrowparquet.WithStoreDecimalAsInteger(asInteger))}
				columns, err := columnsOf(t, source)
				if testkit.Check(t, err); columns[0].Type.String() != c.typ {
					t.Errorf("the column is %s, want %s", columns[0].Type, c.typ)
				}
				rows, err := load(t, source, columns, match.Rules{}, pipeline.Options{})
				rowtest.Equal(t, rows, err, "NULL", c.want)
			})
		}
	}
}

func TestFarInt96DatesFromAnotherLibrary(t *testing.T) {
	type row struct {
		At   string   `parquet:"name=at, type=INT96"`
		Also []string `parquet:"name=also, type=INT96, repetitiontype=REPEATED"`
	}
	near := types.TimeToINT96(time.Date(2024, 1, 31, 10, 0, 0, 123456000, time.UTC))
	// The nanoseconds of the day come first, and then the Julian day.
	const lastDay, dayAfter = "\x00\x00\x00\x00\x00\x00\x00\x00\x2c\xfe\x51\x00", "\x00\x00\x00\x00\x00\x00\x00\x00\x2d\xfe\x51\x00"
	var content bytes.Buffer
	w, err := writer.NewParquetWriterFromWriter(&content, new(row), 1)
	testkit.Check(t, err)
	testkit.Check(t, errors.Join(w.Write(row{near, []string{lastDay}}), w.Write(row{At: lastDay}), w.Write(row{At: dayAfter}), w.WriteStop()))
	source := memorySource{content: content.Bytes()}
	columns, err := columnsOf(t, source)
	testkit.Check(t, err)
	rows, err := load(t, source, columns, match.Rules{}, pipeline.Options{MaxErrors: 1})
	rowtest.Equal(t, rows, err, `2024-01-31 10:00:00.123456|["9999-12-31 00:00:00"]`, "9999-12-31 00:00:00.000000|[]")
	_, err = load(t, source, columns, match.Rules{}, pipeline.Options{})
	rowtest.Fails(t, err, loaderr.BadTime, "to 9999", "file 'in.parquet', line 3, column 'at'")
}

func TestANaNIsRejectedByName(t *testing.T) {
	source := memorySource{content: written(t, []arrow.Field{{Name: "v", Type: arrow.PrimitiveTypes.Float64}}, `[{"v":1},{"v":"NaN"}]`)}
	_, err := load(t, source, []table.Column{{Name: "v", Type: value.Float64}}, match.Rules{}, pipeline.Options{})
	rowtest.Fails(t, err, loaderr.CodeOf(err), "finite", "line 2, column 'v', value 'NaN'")
}

func TestRowsDoNotDependOnGroupsWorkersOrMemory(t *testing.T) {
	for _, groupRows := range []int64{70, 3000, 1 << 20} {
		content, want := numbered(t, 10_000, arrowparquet.WithMaxRowGroupLength(groupRows), arrowparquet.WithDataPageSize(5000), arrowparquet.WithDictionaryPageSizeLimit(1000))
		for _, run := range []pipeline.Options{{Workers: 1}, {Workers: 8, BatchRows: 37}, {Workers: 4, EdgeBytes: 1}, {Workers: 3, EdgeBytes: 50_000}} {
			rows, err := load(t, memorySource{content: content}, idAndName, match.Rules{}, run)
			rowtest.Equal(t, rows, err, want...)
		}
		narrow := []table.Column{{Name: "id", Type: value.Int8}}
		_, err := load(t, memorySource{content: content}, narrow, match.Rules{DropUnknown: true}, pipeline.Options{Workers: 8})
		rowtest.Fails(t, err, loaderr.OutOfRange, "line 129, column 'id', value '128'")
	}
}

func TestAHugeRowGroupIsNotFetchedAtOnce(t *testing.T) {
	const edge = 32 << 10
	content, want := numbered(t, 60_000, arrowparquet.WithDataPageSize(8<<10), arrowparquet.WithDictionaryDefault(false))
	var fetched atomic.Int64
	source := memorySource{content, func(body io.Reader, length int64) io.Reader { fetched.Add(length); return body }}
	into, seen := rowtest.Table(t, idAndName...), 0
	_, err := pipeline.From(parquet.Read(source, into, match.Rules{}, value.Options{})).To(pipeline.SinkFunc("count", func(_ context.Context, in *pipeline.Batch) error {
		if seen += in.Len(); fetched.Load()-int64(seen*len(content)/len(want)) > 12*edge {
			return fmt.Errorf("%d of %d bytes are fetched after %d rows", fetched.Load(), len(content), seen)
		}
		return nil
	})).Run(t.Context(), &pipeline.Options{Workers: 2, EdgeBytes: edge, BatchRows: 100})
	if testkit.Check(t, err); seen != len(want) {
		t.Errorf("got %d rows", seen)
	}
}

func TestBrokenReadsAreResumedOrReported(t *testing.T) {
	content, want := numbered(t, 5000, arrowparquet.WithMaxRowGroupLength(2000))
	breaking := memorySource{content, func(body io.Reader, _ int64) io.Reader {
		return io.MultiReader(io.LimitReader(body, 9000), iotest.ErrReader(errors.New("connection reset")))
	}}
	rows, err := load(t, breaking, idAndName, match.Rules{}, pipeline.Options{})
	rowtest.Equal(t, rows, err, want...)

	for healthy := range int64(3) {
		var opened atomic.Int64
		failing := memorySource{content, func(body io.Reader, _ int64) io.Reader {
			if opened.Add(1) > healthy {
				return iotest.ErrReader(loaderr.New(loaderr.AccessDenied, "The key has expired"))
			}
			return body
		}}
		_, err = load(t, failing, idAndName, match.Rules{}, pipeline.Options{})
		rowtest.Fails(t, err, loaderr.AccessDenied, "expired")
	}
}

func TestNamesAreMatchedFileByFile(t *testing.T) {
	id, text := arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String
	folder := rowtest.Folder(t, map[string][]byte{
		"a.parquet":            written(t, []arrow.Field{{Name: " NAME ", Type: text}, {Name: "Id", Type: id}}, `[{"Id":1," NAME ":"a"}]`),
		"empty.parquet":        written(t, []arrow.Field{{Name: "name", Type: text}, {Name: "id", Type: id}}, `[]`),
		"name=b%20c/b.parquet": written(t, []arrow.Field{{Name: "id", Type: text}}, `[{"id":"2"}]`),
		"_SUCCESS":             nil,
		"_odd/c.parquet":       written(t, []arrow.Field{{Name: "id", Type: id}, {Name: "extra", Type: id}}, `[{"id":3}]`),
	})
	rows, err := load(t, sources.Files(folder), idAndName, match.Rules{}, pipeline.Options{})
	rowtest.Equal(t, rows, err, "1|a", "2|b c")
	odd := sources.Files(filepath.Join(folder, "_odd"))
	_, err = load(t, odd, idAndName, match.Rules{AllowMissing: true}, pipeline.Options{})
	rowtest.Fails(t, err, loaderr.UnknownColumn, "'extra'", "c.parquet")
	_, err = load(t, odd, idAndName, match.Rules{DropUnknown: true}, pipeline.Options{})
	rowtest.Fails(t, err, loaderr.NoDefault, "'name'", "c.parquet")
	rows, err = load(t, odd, idAndName[1:], match.Rules{DropUnknown: true, AllowMissing: true}, pipeline.Options{})
	rowtest.Equal(t, rows, err, "NULL")
}

// withFooter returns a file whose footer has been changed.
func withFooter(t *testing.T, content []byte, change func(*metadata.FileMetaData)) memorySource {
	r, err := file.NewParquetReader(bytes.NewReader(content))
	testkit.Check(t, err)
	change(r.MetaData())
	footer, err := r.MetaData().Serialize(t.Context())
	testkit.Check(t, err)
	return memorySource{content: fmt.Appendf(bytes.Clone(content), "%s%s\x00\x00PAR1", footer, []byte{byte(len(footer)), byte(len(footer) >> 8)})}
}

func TestDamagedFilesAreRefused(t *testing.T) {
	content, _ := numbered(t, 40)
	promise := func(rows int64) memorySource {
		return withFooter(t, content, func(m *metadata.FileMetaData) { m.NumRows, m.RowGroups[0].NumRows = rows, rows })
	}
	for _, c := range []struct {
		source sources.Source
		code   loaderr.Code
		reason string
	}{
		{memorySource{}, loaderr.ReadFailed, "cut short"},
		{memorySource{content: content[:len(content)-1]}, loaderr.ReadFailed, "cut short"},
		{memorySource{content: content[len(content)-20:]}, loaderr.ReadFailed, "longer than the file"},
		{memorySource{content: []byte("12345678PARE")}, loaderr.NotSupported, "Encrypted"},
		{sources.Reader("in.parquet", bytes.NewReader(content)), loaderr.NotSupported, "stream"},
		{promise(39), loaderr.ReadFailed, "39 rows"},
		{promise(41), loaderr.ReadFailed, "41 rows"},
		{withFooter(t, content, func(m *metadata.FileMetaData) { m.NumRows++ }), loaderr.ReadFailed, "counts 41 rows"},
		{withFooter(t, content, func(m *metadata.FileMetaData) { m.RowGroups[0].Columns[1].MetaData.Codec = 5 }), loaderr.NotSupported, "old LZ4"},
	} {
		_, err := load(t, c.source, idAndName, match.Rules{}, pipeline.Options{})
		rowtest.Fails(t, err, c.code, c.reason, "in.parquet")
	}
}

func TestNoChangedBytePanicsOrLosesRows(t *testing.T) {
	content, want := numbered(t, 20, arrowparquet.WithStats(false))
	into := rowtest.Table(t, idAndName...)
	for at := range content {
		damaged := bytes.Clone(content)
		damaged[at] ^= 1 << (at % 8)
		rows := 0
		count := pipeline.SinkFunc("count", func(_ context.Context, in *pipeline.Batch) error { rows += in.Len(); return nil })
		_, err := pipeline.From(parquet.Read(memorySource{content: damaged}, into, match.Rules{}, value.Options{})).To(count).Run(t.Context(), nil)
		if numbered, _ := errors.AsType[*loaderr.Error](err); err == nil && rows != len(want) || err != nil && (numbered == nil || numbered.File == "") {
			t.Errorf("with byte %d changed there are %d rows and the error %v", at, rows, err)
		}
	}
}
