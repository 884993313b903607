package directload_test

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type audit struct {
	At     time.Time `directload:"seen"`
	hidden int
}

type everything struct {
	audit
	OrderID uint16
	Small   int8
	Done    bool
	Price   string
	Share   float64
	Ratio   *float32
	Day     time.Time
	Took    time.Duration
	Note    *string
	Raw     []byte
	Scratch chan int `directload:"-"`
}

func TestStructsComeBackAsTheyWent(t *testing.T) {
	db := open(t, nil)
	def := table.Definition{Name: "all", Key: []string{"order_id"}}
	for name, typ := range map[string]value.Type{
		"seen": value.Timestamp, "order_id": value.Int64, "small": value.Int16, "done": value.Bool, "price": value.Decimal(30, 2), "share": value.Decimal(5, 3),
		"ratio": value.Float32, "day": value.Date, "took": value.Time, "note": value.Varchar(5), "raw": value.Bytes, "untouched": value.Int8,
	} {
		def.Columns = append(def.Columns, table.Column{Name: name, Type: typ})
	}
	testkit.Check(t, db.CreateTable(def))
	at := time.Date(2024, 2, 29, 1, 2, 3, 456789000, time.UTC)
	want := []everything{
		{audit{at, 0}, 1, -7, true, "1234567890123456789012345678.90", 0.125, new(float32(0.1)), at.Truncate(24 * time.Hour), -90 * time.Minute, new("héé  "), []byte{0, 255}, nil},
		{OrderID: 65535, Price: "-0.01", Raw: []byte{}},
	}
	given := slices.Clone(want)
	given[0].hidden, given[0].At, given[0].Day = 9, at.In(time.FixedZone("", -3600)), time.Date(2024, 2, 29, 0, 0, 0, 0, time.FixedZone("", 8*3600))
	_, err := db.Load(t.Context(), "all", directload.Structs(slices.Values(given)), nil)
	testkit.Check(t, err)
	for _, row := range want {
		if got, found, err := directload.Row[everything](t.Context(), db, "all", directload.Key(row.OrderID)); !found || !reflect.DeepEqual(got, row) {
			t.Errorf("got  %+v, %v\nwant %+v", got, err, row)
		}
	}
	for _, key := range [][]value.Datum{directload.Key(2), directload.Key(1.4), directload.Key("99999999999999999999")} {
		if _, found, err := directload.Row[everything](t.Context(), db, "all", key); found || err != nil {
			t.Errorf("key %v: found %v, %v", key, found, err)
		}
	}

	read := func(err error, want string) { t.Helper(); wantError(t, err, want) }
	_, _, err = directload.Row[struct{ Note string }](t.Context(), db, "all", directload.Key(65535))
	read(err, "make it a pointer")
	_, _, err = directload.Row[struct{ OrderID int8 }](t.Context(), db, "all", directload.Key(65535))
	read(err, "cannot hold '65535'")
	_, _, err = directload.Row[struct{ Share int }](t.Context(), db, "all", directload.Key(1))
	read(err, "would lose the fractions")
	_, _, err = directload.Row[struct{ Misspelt int }](t.Context(), db, "all", directload.Key(1))
	read(err, "no column for field")
	_, _, err = directload.Row[everything](t.Context(), db, "all", directload.Key(1, 2))
	read(err, "has the key (order_id)")
	_, err = db.Load(t.Context(), "all", directload.Structs(slices.Values([]everything{{Price: "1"}, {OrderID: 5, Price: "1", Note: new("five  ")}})), nil)
	read(err, "row 2, column 'note'")
}

func TestASequenceMayReuseItsMemory(t *testing.T) {
	type row struct {
		ID   *int
		Name []byte
	}
	db := open(t, nil)
	load(t, db, directload.Structs(func(yield func(row) bool) {
		r := row{new(int), make([]byte, 1)}
		for ; *r.ID < 3; *r.ID++ {
			r.Name[0] = byte('a' + *r.ID)
			yield(r)
		}
	}), nil)
	if got := names(t, db); !maps.Equal(got, map[string]int{"a": 1, "b": 1, "c": 1}) {
		t.Errorf("got %v", got)
	}
}

func recordOf(t *testing.T, rows string, fields ...arrow.Field) arrow.RecordBatch {
	record, _, err := array.RecordFromJSON(testkit.Allocator(t), arrow.NewSchema(fields, nil), strings.NewReader(rows))
	testkit.Check(t, err)
	t.Cleanup(record.Release)
	return record
}

func TestArrowBatchesAreMatchedByNameAndChecked(t *testing.T) {
	db := open(t, nil)
	from := func(record arrow.RecordBatch) error {
		reader, err := array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
		testkit.Check(t, err)
		defer reader.Release()
		_, err = db.Load(t.Context(), "items", directload.Records(reader), nil)
		return err
	}
	id := arrow.Field{Name: "ID", Type: arrow.PrimitiveTypes.Uint8, Nullable: true}
	name := arrow.Field{Name: "Name", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}}
	list := arrow.Field{Name: "name", Type: arrow.ListOf(arrow.PrimitiveTypes.Int8)}
	wantError(t, from(recordOf(t, `[{"Name": "a", "ID": 1}, {"Name": "b"}]`, name, id)), "row 2, column 'id'")
	wantError(t, from(recordOf(t, `[{"ID": 1}]`, id)), "'name' has no default")
	wantError(t, from(recordOf(t, `[{"ID": 1, "extra": 1}]`, id, arrow.Field{Name: "extra", Type: id.Type})), "Unknown column 'extra'")
	wantError(t, from(recordOf(t, `[{"ID": 1, "name": [1]}]`, id, list)), "columns hold scalars")
	testkit.Check(t, from(recordOf(t, `[{"Name": "a", "ID": 200}, {"Name": "a ", "ID": 1}]`, name, id)))
	if got := names(t, db); !maps.Equal(got, map[string]int{"a": 1, "a ": 1}) {
		t.Errorf("got %v", got)
	}
}

func TestAWriterCommitsOrAborts(t *testing.T) {
	db := open(t, nil)
	write := func(name string) *directload.Writer[item] {
		w, err := directload.NewWriter[item](t.Context(), db, "items", nil)
		testkit.Check(t, err)
		t.Cleanup(w.Abort)
		testkit.Check(t, w.Write(slices.Collect(named(name, 0, 10_000, 1))...))
		return w
	}
	aborted := write("aborted")
	aborted.Abort()
	wantError(t, aborted.Write(item{}), "make another")
	w := write("kept")
	if got := names(t, db); len(got) > 0 {
		t.Errorf("before the commit: %v", got)
	}
	stats, err := w.Commit()
	if got := names(t, db); err != nil || stats.Stored != 10_000 || !maps.Equal(got, map[string]int{"kept": 10_000}) {
		t.Errorf("%v, %v", err, got)
	}
	_, err = w.Commit()
	wantError(t, err, "make another")
	if _, err := write("again").Commit(); !errors.Is(err, loaderr.DuplicateKey) {
		t.Errorf("got %v", err)
	}

	batches, err := directload.NewWriter[arrow.RecordBatch](t.Context(), db, "items", nil)
	testkit.Check(t, err)
	testkit.Check(t, batches.Write(recordOf(t, `[{"id": 20000, "name": "arrow"}]`, items.Columns[0].Field(), items.Columns[1].Field())))
	if _, err := batches.Commit(); err != nil || names(t, db)["arrow"] != 1 {
		t.Errorf("%v, %v", err, names(t, db))
	}
}
