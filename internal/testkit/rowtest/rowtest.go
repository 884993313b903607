// Package rowtest runs the starts of pipelines, for tests of sources, decoders and exports.
package rowtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Table returns a table named t, without a key.
func Table(t testkit.T, columns ...table.Column) *table.Table {
	t.Helper()
	made, err := table.New(table.Definition{Name: "t", Columns: columns})
	testkit.Check(t, err)
	return made
}

// Folder returns a new folder that holds files, whose names may have slashes.
func Folder[T string | []byte](t *testing.T, files map[string]T) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return folder
}

// Rows validates what p gives for a table, and returns each row's values with bars
// between them. It fails the test if a buffer is not released or the rows do not add up.
func Rows(t testkit.T, p *pipeline.Pipeline, into *table.Table, options pipeline.Options) (rows []string, _ error) {
	t.Helper()
	options.Allocator = testkit.Allocator(t)
	stats, err := p.Via(stages.Validate(into, value.Options{})).To(pipeline.SinkFunc("rows", func(_ context.Context, in *pipeline.Batch) error {
		values := make([]string, len(into.Columns()))
		for row := range in.Len() {
			for i, c := range into.Columns() {
				values[i] = c.Type.Datum(in.Record().Column(i), row).String()
			}
			rows = append(rows, strings.Clone(strings.Join(values, "|")))
		}
		return nil
	})).Run(context.Background(), &options)
	if err == nil && stats.Read != int64(len(rows))+stats.Rejected {
		t.Errorf("%d rows were read, but %d arrived and %d were rejected", stats.Read, len(rows), stats.Rejected)
	}
	return rows, err
}

// Fails ends the test unless err has the code, and each of the texts in its message.
func Fails(t testkit.T, err error, code loaderr.Code, texts ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatal("want ", code, ", got: ", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatal("want ", text, " in: ", err)
		}
	}
}

// Equal fails the test unless there is no error and the rows are those wanted.
func Equal(t testkit.T, got []string, err error, want ...string) {
	t.Helper()
	testkit.Check(t, err)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("row %d is %.300q, want %.300q", i+1, got[i], want[i])
			return
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d rows, want %d", len(got), len(want))
	}
}
