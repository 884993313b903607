package fileload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table/value"
)

// padding makes few rows fill a head.
var padding = strings.Repeat("x", 1000)

// pastHead is more rows with padding than a head holds.
const pastHead = text.HeadSize/1000 + 10

// pairs are two values of a column, its type, and the second value as the table has it.
var pairs = []struct{ first, second, typ, stored string }{
	{"1", "-9223372036854775808", "bigint", ""},
	{"1", "00123", "longtext", ""},
	{"1", "-01", "longtext", ""},
	{"1", "+4155551234", "longtext", ""},
	{"1", "555 123 456", "longtext", ""},
	{"1", "192.168.100.200", "longtext", ""},
	{"1", "(12)", "longtext", ""},
	{"1", "12E4", "longtext", ""},
	{"1", "12345678901234567890", "longtext", ""},
	{"1", "n/a", "longtext", ""},
	{"1", "true", "longtext", ""},
	{"1", "0.5", "decimal(18,1)", ""},
	{"1.5", "007.5", "longtext", ""},
	{"1.5", "1.125", "decimal(18,3)", ""},
	{"1.5", "123456789012345678.25", "decimal(38,2)", ""},
	{"1.5", "0.30000000000000004", "double", ""},
	{"1.5e-7", "0.1234567890123456789", "longtext", ""},
	{"1.5e-7", "1.5e999", "longtext", ""},
	{"true", "No", "tinyint", "0"},
	{"true", "5", "longtext", ""},
	{"F", "T", "longtext", ""},
	{"2024-01-31", "20240131", "longtext", ""},
	{"2024-01-31", "2024-02-30", "longtext", ""},
	{"2024-01-31", "1/2/24", "longtext", ""},
	{"2024-01-31", "2024-01-31 10:00:00", "datetime", ""},
	{"2024-01-31 10:00:00", "2024-01-31 10:00:00.125", "datetime(3)", ""},
	{"2024-01-31 10:00:00", "2024-01-31 10:00:00.123456789", "longtext", ""},
	{"2024-01-31 10:00:00", "2024-01-31 10:00:00Z", "longtext", ""},
	{"2024-01-31T10:00:00Z", "2024-01-31T11:00:00+00:00", "timestamp", "2024-01-31 11:00:00"},
	{"2024-01-31T10:00:00Z", "2024-01-31T10:00:00+02:00", "longtext", ""},
	{"10:00:00", "23:59:59", "time", ""},
	{"10:00:00", "25:00:00", "longtext", ""},
	{"", "1.2.3", "longtext", ""},
}

func TestInferenceLosesNothingEarlyOrLate(t *testing.T) {
	for _, p := range pairs {
		for _, before := range []int{1, pastHead} {
			d := open(t)
			rows, err := d.loadRows(t, fileload.Request{}, "v,pad\n"+strings.Repeat(p.first+","+padding+"\n", before)+p.second+",\n")
			testkit.Check(t, err)
			want := p.second
			if p.stored != "" {
				want = p.stored
			}
			if got := d.types(t); got != "v "+p.typ+", pad longtext" || len(rows) != before+1 || rows[before] != want+"|NULL" {
				t.Errorf("%q after %d of %q: %s, with %d rows that end in %.40q", p.second, before, p.first, got, len(rows), rows[len(rows)-1])
			}
		}
	}
}

func TestInferredKeysTellAllValuesApart(t *testing.T) {
	for _, keys := range [][]string{{"A", "a", "a "}, {"1.1", "1.10"}, {"01", "1"}} {
		rows, err := open(t).loadRows(t, fileload.Request{Key: []string{"ID"}}, "id\n"+strings.Join(keys, "\n"))
		rowtest.Equal(t, rows, err, keys...)
	}
}

func TestTheWholeColumnSettlesAValue(t *testing.T) {
	early := "day\tsize\tpad\n" + strings.Repeat("03/02/2024\t1.250\t"+padding+"\n", pastHead)
	d := open(t)
	rows, err := d.loadRows(t, fileload.Request{}, early+"13/02/2024\t2,5\t\n")
	testkit.Check(t, err)
	rowtest.Equal(t, []string{rows[0], rows[pastHead]}, nil, "2024-02-03|1250.0|"+padding, "2024-02-13|2.5|NULL")

	// A file that says nothing follows the others, unless they disagree.
	files := map[string]string{"a.csv": "day,n\n03/02/2024,1\n", "b.csv": "day,n\n02/13/2024,2\n"}
	d = open(t)
	_, err = d.load(t, fileload.Request{}, files)
	rowtest.Equal(t, d.rows(t, "t"), err, "2024-03-02|1", "2024-02-13|2")
	files["c.csv"] = "day,n\n13/02/2024,3\n"
	_, err = d.load(t, fileload.Request{}, files)
	rowtest.Fails(t, err, loaderr.BadTime, "--date-format", "a.csv")
}

func TestAStreamIsWidenedOnlyWhileItIsKept(t *testing.T) {
	load := func(d directory, rows int, types map[string]value.Type) error {
		stdin := strings.NewReader("v,pad\n" + strings.Repeat("1,"+padding+"\n", rows) + "007,\n")
		r := fileload.Request{Table: "t", Files: []string{fileload.Standard}, Stdin: stdin, Types: types}
		r.Load.MaxErrors = 5
		report, err := fileload.Load(t.Context(), d, r)
		if err == nil && (report.Stats.Stored != int64(rows+1) || d.types(t) != "v longtext, pad longtext") {
			t.Errorf("%d rows were loaded as %s", report.Stats.Stored, d.types(t))
		}
		return err
	}
	testkit.Check(t, load(open(t), 2000, nil))
	d := open(t)
	rowtest.Fails(t, load(d, 9000, nil), loaderr.BadValue, "--type", "line 9002", "'v'", "'007'")
	d.checkHasNoTable(t)
	testkit.Check(t, load(d, 9000, map[string]value.Type{"V": value.String}))
}

func TestJSONLinesAreInferredAndWidened(t *testing.T) {
	first := fmt.Sprintf(`{"id": 1, "n": 2, "zip": "10115", "ok": true, "day": "2024-01-31", "tags": [1], "pad": %q}`+"\n", padding)
	d := open(t)
	_, err := d.load(t, fileload.Request{}, map[string]string{
		"month=01/a.jsonl": strings.Repeat(first, pastHead) + `{"id": 2, "n": 2.25, "day": "soon"}` + "\n" + `{"id": "03", "late": 4}`,
	})
	testkit.Check(t, err)
	rows := d.rows(t, "t")
	rowtest.Equal(t, append(rows[pastHead:], d.types(t)), nil, "2|2.25|NULL|NULL|soon|NULL|NULL|01|NULL", "03|NULL|NULL|NULL|NULL|NULL|NULL|01|4",
		"id longtext, n decimal(18,2), zip longtext, ok tinyint, day longtext, tags json, pad longtext, month longtext, late bigint")
}

func TestUnnamedFieldsGetColumns(t *testing.T) {
	d := open(t)
	for range 2 {
		_, err := d.loadRows(t, fileload.Request{}, ",item\n0,nail\n")
		testkit.Check(t, err)
	}
	rowtest.Equal(t, append(d.rows(t, "t"), d.types(t)), nil, "0|nail", "0|nail", "c1 bigint, item longtext")
}
