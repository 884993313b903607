package directload_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/reugn/go-streams/flow"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Each type is sliced, filtered, sent through go-streams and rejected, and must keep its value and its null.
func TestEveryScalarArrowTypeLoads(t *testing.T) {
	const uuid = "00010203-0405-0607-0809-0a0b0c0d0e0f"
	jsonType, err := extensions.NewJSONType(arrow.BinaryTypes.String)
	testkit.Check(t, err)
	for _, c := range []struct {
		from       arrow.DataType
		to         value.Type
		json, want string
	}{
		{arrow.BinaryTypes.Binary, value.Bytes, `"YWJj"`, "abc"},
		{arrow.BinaryTypes.LargeBinary, value.String, `"YWJj"`, "abc"},
		{arrow.BinaryTypes.BinaryView, value.Bytes, `"YWJj"`, "abc"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 3}, value.Bytes, `"YWJj"`, "abc"},
		{arrow.BinaryTypes.LargeString, value.String, `"(null)"`, "(null)"},
		{arrow.BinaryTypes.StringView, value.String, `"too long to lie in the view"`, "too long to lie in the view"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}, value.Date, `"2024-02-29"`, "2024-02-29"},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String), value.String, `"a"`, "a"},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, arrow.BinaryTypes.Binary), value.Bytes, `"YWJj"`, "abc"},
		{extensions.NewOpaqueType(arrow.BinaryTypes.Binary, "type", "vendor"), value.Bytes, `"YWJj"`, "abc"},
		{extensions.NewUUIDType(), value.String, `"` + uuid + `"`, uuid},
		{jsonType, value.JSON, `"[1]"`, "[1]"},
		{arrow.FixedWidthTypes.Boolean, value.Bool, `true`, "1"},
		{arrow.FixedWidthTypes.Float16, value.Float64, `1.5`, "1.5"},
		{arrow.PrimitiveTypes.Uint64, value.Decimal(20, 0), `"18446744073709551615"`, "18446744073709551615"},
		{&arrow.Decimal32Type{Precision: 9, Scale: 2}, value.Decimal(9, 2), `"-1234567.89"`, "-1234567.89"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 3}, value.Decimal(9, 3), `"-0.125"`, "-0.125"},
		{arrow.FixedWidthTypes.Date64, value.Date, `"1969-12-31"`, "1969-12-31"},
		{arrow.FixedWidthTypes.Time32ms, value.Time, `"01:02:03.004"`, "01:02:03.004000"},
		{arrow.FixedWidthTypes.Time64ns, value.Time, `"01:02:03.000004000"`, "01:02:03.000004"},
		{arrow.FixedWidthTypes.Duration_s, value.Time, `-90`, "-00:01:30.000000"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "+08:00"}, value.Timestamp, `1000`, "1970-01-01 00:00:00.000001"},
	} {
		t.Run(c.from.String(), func(t *testing.T) {
			db := open(t, nil)
			columns := []table.Column{{Name: "id", Type: value.Int8}, {Name: "v", Type: c.to}}
			testkit.Check(t, db.CreateTable(table.Definition{Name: "t", Columns: columns, Key: []string{"id"}}))
			rows := strings.ReplaceAll(`[{"id": 0, "v": null}, {"id": 1, "v": V}, {"id": 2, "v": V},
				{"id": 3, "v": null}, {"id": 1000, "v": V}, {"id": 1001, "v": null}]`, "V", c.json)
			whole := recordOf(t, rows, arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "v", Type: c.from, Nullable: true})
			sliced := whole.NewSlice(1, 6)
			defer sliced.Release()
			reader, err := array.NewRecordReader(sliced.Schema(), []arrow.RecordBatch{sliced})
			testkit.Check(t, err)
			defer reader.Release()
			var rejected []loaderr.Field
			_, err = db.Load(t.Context(), "t", func(*table.Table, value.Options) *pipeline.Pipeline {
				notTwo := stages.Filter("not two", func(rows arrow.RecordBatch, row int) bool { return testkit.NumbersOf(rows)[row] != 2 })
				return pipeline.From(sources.RecordReader(reader)).Via(notTwo).ViaFlow(flow.NewPassThrough())
			}, &directload.LoadOptions{MaxErrors: 2, Rejects: func(bad *loaderr.Error) error { rejected = append(rejected, bad.Row[1]); return nil }})
			testkit.Check(t, err)
			var got []string
			for row, err := range directload.Rows[struct{ V *string }](t.Context(), db, "t", directload.Query{}) {
				testkit.Check(t, err)
				if got = append(got, "NULL"); row.V != nil {
					got[len(got)-1] = *row.V
				}
			}
			if !slices.Equal(got, []string{c.want, "NULL"}) {
				t.Errorf("got %q", got)
			}
			again, err := c.to.Array(value.Of(rejected[0].Text))
			if err != nil || c.to.Datum(again, 0).String() != c.want || !rejected[1].Null {
				t.Errorf("rejected %+v, %v", rejected, err)
			}
		})
	}
}
