package fileload_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/table"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A directory is held in memory.
type directory struct{ *directload.DB }

func (d directory) Reader() *directload.DB { return d.DB }

func (d directory) Writer() (*directload.DB, error) { return d.DB, nil }

// open makes table t if there are columns for it.
func open(t testkit.T, columns ...table.Column) directory {
	db, err := directload.Open("data", &directload.Options{FS: vfs.NewMem(), Workers: 3})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, db.Close()) })
	if len(columns) > 0 {
		testkit.Check(t, db.CreateTable(table.Definition{Name: "t", Columns: columns}))
	}
	return directory{db}
}

// load loads the files of a folder, by name and content, into table t.
func (d directory) load(t *testing.T, r fileload.Request, files map[string]string) (fileload.Report, error) {
	r.Table, r.Files = "t", []string{rowtest.Folder(t, files)}
	return fileload.Load(t.Context(), d, r)
}

// loadRows loads one file, and returns the rows of the table.
func (d directory) loadRows(t *testing.T, r fileload.Request, content string) ([]string, error) {
	if _, err := d.load(t, r, map[string]string{"in.csv": content}); err != nil {
		return nil, err
	}
	return d.rows(t, "t"), nil
}

// rows puts bars between values.
func (d directory) rows(t testkit.T, name string) (rows []string) {
	stored, err := d.Table(name)
	testkit.Check(t, err)
	for batch, err := range d.Scan(context.Background(), name, directload.Query{}) {
		testkit.Check(t, err)
		for row := range int(batch.NumRows()) {
			var values []string
			for i, c := range stored.Columns() {
				text := c.Type.Datum(batch.Column(i), row).String()
				if text == "NULL" && !batch.Column(i).IsNull(row) {
					text = "'NULL'"
				}
				values = append(values, text)
			}
			rows = append(rows, strings.Clone(strings.Join(values, "|")))
		}
	}
	return rows
}

func (d directory) types(t *testing.T) string {
	stored, err := d.Table("t")
	testkit.Check(t, err)
	var types []string
	for _, c := range stored.Columns() {
		types = append(types, c.Name+" "+c.Type.String())
	}
	return strings.Join(types, ", ")
}

func (d directory) checkHasNoTable(t *testing.T) {
	t.Helper()
	if _, err := d.Table("t"); err == nil {
		t.Error("a table was left")
	}
}

func rejectsFile(t *testing.T) string { return filepath.Join(t.TempDir(), "rejects.csv") }
