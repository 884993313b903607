package fileload_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

var awkward = rapid.SampledFrom([]string{"", " ", " a", "a;b", "a\tb", "a|b", "a, b", "=1+1", "'=1", "'", "-5", "a\r", "\r\n", "sep=;", "1,234"})

// filled returns a directory whose table t has random columns and rows.
func filled(t *rapid.T) (directory, []table.Column) {
	rows := rapid.IntRange(0, 8).Draw(t, "rows")
	kinds := rowtest.EveryType
	if rapid.Bool().Draw(t, "narrow") {
		kinds = rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 3).Draw(t, "types")
	}
	var columns []table.Column
	var arrays []arrow.Array
	for i, kind := range kinds {
		c := table.Column{Name: fmt.Sprint(rapid.SampledFrom([]string{"c", `"`, "a, ", "=", ";"}).Draw(t, "name"), i), Type: kind.Type}
		if c.Type.Equal(value.String) {
			kind.Texts = rapid.OneOf(kind.Texts, awkward)
		}
		data := make([]value.Datum, rows)
		for row := range data {
			if rapid.IntRange(0, 2).Draw(t, "null") > 0 {
				data[row] = value.Of(kind.Texts.Draw(t, c.Type.String()))
			}
		}
		a, err := c.Type.Array(data...)
		testkit.Check(t, err)
		columns, arrays = append(columns, c), append(arrays, a)
	}
	d := open(t, columns...)
	schema := rowtest.Table(t, columns...).Schema()
	batches, err := array.NewRecordReader(schema, []arrow.RecordBatch{array.NewRecordBatch(schema, arrays, int64(rows))})
	testkit.Check(t, err)
	_, err = d.Load(context.Background(), "t", directload.Records(batches), nil)
	testkit.Check(t, err)
	return d, columns
}

func TestExportsLoadBack(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		d, _ := filled(t)
		want := d.rows(t, "t")
		for _, name := range []string{"t.csv", "t.parquet", rapid.SampledFrom([]string{"t.tsv", "t.jsonl", "t.csv.zst", "t.jsonl.gz", "t.csv.deflate"}).Draw(t, "file")} {
			path := filepath.Join(folder, name)
			testkit.Check(t, os.RemoveAll(path))
			_, err := fileload.Export(context.Background(), d.DB, fileload.ExportRequest{Table: "t", File: path})
			testkit.Check(t, err)
			_, err = fileload.Load(context.Background(), d, fileload.Request{Files: []string{path}, Load: directload.LoadOptions{Overwrite: directload.OverwriteAll, AllowEmpty: true}})
			rowtest.Equal(t, d.rows(t, "t"), err, want...)
		}
	})
}

// Rows that are rejected for one column, and mended there, load as they were.
func TestMendedRejectsLoadBack(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		d, columns := filled(t)
		name := rapid.SampledFrom([]string{"t.csv", "t.jsonl", "t.parquet"}).Draw(t, "file")
		path, report := filepath.Join(folder, name), filepath.Join(folder, "rejects.csv")
		testkit.Check(t, os.RemoveAll(path))
		_, err := fileload.Export(context.Background(), d.DB, fileload.ExportRequest{Table: "t", File: path})
		testkit.Check(t, err)

		// The folder's name fills a column that no partition holds.
		placed := filepath.Join(folder, "zone=9")
		testkit.Check(t, errors.Join(os.MkdirAll(placed, 0o700), os.Rename(path, filepath.Join(placed, name))))
		into := table.Definition{Name: "u", Columns: append(columns, table.Column{Name: "zone", Type: value.Int8}), Partitioning: table.ByList("zone", table.In("p", 1))}
		testkit.Check(t, d.CreateTable(into))
		r := fileload.Request{Table: "u", Files: []string{filepath.Join(placed, name)}, Rejects: report, Load: directload.LoadOptions{MaxErrors: math.MaxInt64}}
		_, err = fileload.Load(context.Background(), d, r)
		rowtest.Equal(t, d.rows(t, "u"), err)

		content, err := os.ReadFile(report)
		testkit.Check(t, err)
		checkNoFormula(t, string(content))
		mended := strings.ReplaceAll(string(content), ",\"9\"\n", ",1\n")
		_, err = fileload.Load(context.Background(), d, fileload.Request{Table: "u", Files: []string{fileload.Standard}, Stdin: strings.NewReader(mended)})
		var want []string
		for _, row := range d.rows(t, "t") {
			want = append(want, row+"|1")
		}
		rowtest.Equal(t, d.rows(t, "u"), err, want...)
	})
}

var formula = regexp.MustCompile(`^[\s\x00"]*([=+@＝]|-.*[^0-9.])`)

// checkNoFormula reads a report as spreadsheets do, which may expect another delimiter than the comma.
func checkNoFormula(t testkit.T, report string) {
	reader := csv.NewReader(strings.NewReader(report))
	rows, err := reader.ReadAll()
	testkit.Check(t, err)
	for _, others := range []string{";\r\n", "\t\r\n"} {
		cells := strings.FieldsFunc(report, func(r rune) bool { return strings.ContainsRune(others, r) })
		rows = append(rows, cells)
	}
	for _, cell := range slices.Concat(rows...) {
		if formula.MatchString(cell) {
			t.Errorf("a spreadsheet would evaluate %q", cell)
		}
	}
}

func TestNoValueOrNameBecomesAFormula(t *testing.T) {
	piece := rapid.SampledFrom([]string{"=", "+", "-", "@", "＝", "'", `"`, " ", ";", ",", "\t", "\r", "\n", "1", "A1"})
	texts := rapid.Map(rapid.SliceOfN(piece, 1, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	report := rejectsFile(t)
	rapid.Check(t, func(t *rapid.T) {
		name, values := texts.Draw(t, "name")+"x", rapid.SliceOfN(texts, 20, 20).Draw(t, "values")
		d := open(t, table.Column{Name: name, Type: value.String}, table.Column{Name: "n", Type: value.Int8})
		var lines, want []string
		for _, v := range values {
			line, err := json.Marshal(map[string]string{name: v, "n": v + "bad"})
			testkit.Check(t, err)
			lines, want = append(lines, string(line)), append(want, v+"|NULL")
		}
		r := fileload.Request{Table: "t", Files: []string{fileload.Standard}, Stdin: strings.NewReader(strings.Join(lines, "\n")), Format: fileload.JSONLines, Rejects: report}
		r.Load.MaxErrors = math.MaxInt64
		_, err := fileload.Load(context.Background(), d, r)
		testkit.Check(t, err)
		content, err := os.ReadFile(report)
		testkit.Check(t, err)
		checkNoFormula(t, string(content))

		// With the bad column left out, the report gives back each value.
		mended := strings.Replace(string(content), `,"n"`+"\n", `,"other"`+"\n", 1)
		_, err = fileload.Load(context.Background(), d, fileload.Request{
			Table: "t", Files: r.Files, Stdin: strings.NewReader(mended), Rules: match.Rules{DropUnknown: true, AllowMissing: true},
		})
		rowtest.Equal(t, d.rows(t, "t"), err, want...)
	})
}

func TestRejectsOfBadValuesKeepWhatWasWritten(t *testing.T) {
	for name, c := range map[string]struct{ content, unread string }{
		"in.csv":   {"day;amount;name;id\n31.01.2024;1.234,5;=Zoë;one\n03.02.2024;7\n", `"03.02.2024;7",,,,`},
		"in.jsonl": {`{"id": "one", "name": "=Zoë", "amount": 1234.5, "day": "2024-01-31"}` + "\n{broken\n", `"{broken",,,,`},
	} {
		d, report := open(t, cleanColumns...), rejectsFile(t)
		_, err := d.load(t, fileload.Request{Rejects: report, Load: directload.LoadOptions{MaxErrors: 2}}, map[string]string{name: c.content})
		testkit.Check(t, err)
		content, err := os.ReadFile(report)
		testkit.Check(t, err)
		checkNoFormula(t, string(content))

		mended := strings.Replace(string(content), `"one"`, "1", 1)
		_, err = d.loadRows(t, fileload.Request{}, mended)
		rowtest.Fails(t, err, loaderr.TooManyFields, "_unread", "line 3")
		rows, err := d.loadRows(t, fileload.Request{}, strings.Replace(mended, c.unread, ",2,,7,", 1))
		rowtest.Equal(t, rows, err, "1|=Zoë|1234.50|2024-01-31", "2|NULL|7.00|NULL")
	}
}

// A flag straight after a semicolon would be marked as a formula.
func TestAReportSpellsItsAdviceWithoutMarks(t *testing.T) {
	d, report := open(t), rejectsFile(t)
	_, err := d.loadRows(t, fileload.Request{Key: []string{"id"}, Rejects: report, Load: directload.LoadOptions{MaxErrors: 1}}, "id\n1\n1\n")
	testkit.Check(t, err)
	content, err := os.ReadFile(report)
	testkit.Check(t, err)
	if text := string(content); !strings.Contains(text, "--on-duplicate replace") || strings.Contains(text, ";'") {
		t.Errorf("the report is %s", text)
	}
}

// stalled cancels a load once it has read all that there is.
type stalled struct {
	cancel func()
	done   <-chan struct{}
}

func (s stalled) Read([]byte) (int, error) {
	s.cancel()
	<-s.done
	return 0, io.EOF
}

func TestAnInterruptedLoadLeavesNoTable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	d, rows := open(t), strings.NewReader("v,pad\n"+strings.Repeat("1,"+padding+"\n", 5000))
	report, err := fileload.Load(ctx, d, fileload.Request{Table: "t", Files: []string{fileload.Standard}, Stdin: io.MultiReader(rows, stalled{cancel, t.Context().Done()})})
	if loaderr.CodeOf(err) != loaderr.Interrupted || report.Table == nil {
		t.Errorf("got %v, with table %v", err, report.Table)
	}
	d.checkHasNoTable(t)
}
