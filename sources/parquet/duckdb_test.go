package parquet_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// The files are those of data/ in apache/parquet-testing, which other programs wrote.
func TestForeignFilesHaveTheValuesThatDuckDBReads(t *testing.T) {
	folder := os.Getenv("DIRECTLOAD_PARQUET_FILES")
	if _, err := exec.LookPath("duckdb"); err != nil || folder == "" {
		t.Skip("it needs duckdb on PATH, and a folder of Parquet files in $DIRECTLOAD_PARQUET_FILES")
	}
	refusedFiles := map[string]string{"hadoop_lz4_compressed.parquet": "old LZ4", "unknown-logical-type.parquet": "unknown logical type"}
	refusedValues := map[string]string{"int96_from_spark.parquet": "290000-12-30 23:00:00"}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.parquet"))
	if len(paths) == 0 {
		t.Fatalf("%s holds no Parquet file", folder)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			var rows, rejected []string
			columns, err := columnsOf(t, sources.Files(path))
			if err == nil {
				rows, err = load(t, sources.Files(path), columns, match.Rules{}, pipeline.Options{MaxErrors: 9, Rejects: func(e *loaderr.Error) error {
					rejected = append(rejected, e.Value)
					return nil
				}})
			}
			if reason, ok := refusedFiles[name]; ok {
				rowtest.Fails(t, err, loaderr.NotSupported, reason, name)
				return
			}
			testkit.Check(t, err)
			want, unfit := readWithDuckDB(t, path, columns)
			rowtest.Equal(t, rows, nil, want...)
			if got := strings.Join(rejected, ", "); got != refusedValues[name] || unfit != len(rejected) {
				t.Errorf("%q are rejected, and %d of DuckDB's rows do not fit", rejected, unfit)
			}
		})
	}
}

// readWithDuckDB returns the rows that fit the columns, as rowtest spells them, and counts the others.
func readWithDuckDB(t *testing.T, path string, columns []table.Column) (rows []string, unfit int) {
	var selected []string
	for i, c := range columns {
		spelling := "#%d::VARCHAR"
		switch {
		case c.Type.Class() == value.ClassBytes:
			spelling = "hex(#%d)"
		case c.Type.Kind == value.KindJSON:
			spelling = "to_json(#%d)::VARCHAR"
		case c.Type.Kind == value.KindTinyInt:
			spelling = "#%d::INTEGER::VARCHAR"
		}
		selected = append(selected, fmt.Sprintf(spelling, i+1))
	}
	query := fmt.Sprintf("SET autoinstall_known_extensions = false; SELECT to_json([%s]) FROM read_parquet('%s')", strings.Join(selected, ", "), path)
	output, err := exec.Command("duckdb", "-list", "-noheader", "-c", query).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for line := range strings.Lines(string(output)) {
		var texts []*string
		testkit.Check(t, json.Unmarshal([]byte(line), &texts))
		var values []string
		for i, text := range texts {
			datum, typ := value.Null, columns[i].Type
			if text != nil {
				datum = value.Of(*text)
			}
			if text != nil && typ.Class() == value.ClassBytes {
				raw, _ := hex.DecodeString(*text)
				datum = value.Of(raw)
			}
			if a, err := typ.Array(datum); err == nil {
				values = append(values, typ.Datum(a, 0).String())
			}
		}
		if len(values) < len(columns) {
			unfit++
		} else {
			rows = append(rows, strings.Join(values, "|"))
		}
	}
	return rows, unfit
}
