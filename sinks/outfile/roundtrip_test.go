package outfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	jsonlsink "github.com/directload/directload/sinks/jsonl"
	"github.com/directload/directload/sinks/outfile"
	parquetsink "github.com/directload/directload/sinks/parquet"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/stages/jsonl"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var formats = map[string]struct {
	sink func(outfile.Destination, *table.Table) pipeline.Sink
	load func(sources.Source, *table.Table, value.Options) *pipeline.Pipeline
}{
	"parquet": {
		func(to outfile.Destination, t *table.Table) pipeline.Sink { return parquetsink.New(to, t.Schema()) },
		func(from sources.Source, t *table.Table, o value.Options) *pipeline.Pipeline {
			return pipeline.From(parquet.Read(from, t, match.Rules{}, o))
		},
	},
	"jsonl": {
		func(to outfile.Destination, _ *table.Table) pipeline.Sink { return jsonlsink.New(to) },
		func(from sources.Source, t *table.Table, o value.Options) *pipeline.Pipeline {
			return pipeline.Decode(sources.Read(from, nil), jsonl.Decoder(t, match.Rules{}, o))
		},
	},
}

// inBatches cuts a record up, so that the sinks see arrays with offsets.
func inBatches(record arrow.RecordBatch, rows int64, end error) *pipeline.Pipeline {
	return pipeline.From(sources.Records(func(yield func(arrow.RecordBatch, error) bool) {
		for from := int64(0); from < record.NumRows(); from += rows {
			if !yield(record.NewSlice(from, min(from+rows, record.NumRows())), nil) {
				return
			}
		}
		if end != nil {
			yield(nil, end)
		}
	}))
}

func TestExportsLoadBackToTheSameRows(t *testing.T) {
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "rows")
			rapid.Check(t, func(t *rapid.T) {
				rows := rapid.IntRange(0, 12).Draw(t, "rows")
				var columns []table.Column
				var arrays []arrow.Array
				for i, kind := range rowtest.EveryType {
					c := table.Column{Name: fmt.Sprintf(`c"%d`, i), Type: kind.Type, NotNull: rapid.Bool().Draw(t, "not null")}
					data := make([]value.Datum, rows)
					for row := range data {
						if c.NotNull || rapid.IntRange(0, 3).Draw(t, "null") > 0 {
							data[row] = value.Of(kind.Texts.Draw(t, c.Type.String()))
						}
					}
					a, err := c.Type.Array(data...)
					testkit.Check(t, err)
					columns, arrays = append(columns, c), append(arrays, a)
				}
				into := rowtest.Table(t, columns...)
				record := array.NewRecordBatch(into.Schema(), arrays, int64(rows))
				want, err := rowtest.Rows(t, inBatches(record, 99, nil), into, pipeline.Options{})
				testkit.Check(t, err)

				testkit.Check(t, os.RemoveAll(path))
				run := pipeline.Options{Workers: 3, EdgeBytes: rapid.Int64Range(1, 2000).Draw(t, "edge"), Allocator: testkit.Allocator(t)}
				stats, err := inBatches(record, rapid.Int64Range(1, 9).Draw(t, "batch"), nil).To(format.sink(outfile.Local(path), into)).Run(context.Background(), &run)
				if testkit.Check(t, err); stats.Stored != int64(rows) {
					t.Fatalf("%d of %d rows count as stored", stats.Stored, rows)
				}
				got, err := rowtest.Rows(t, format.load(sources.Files(path), into, value.Options{Zone: time.FixedZone("", 8*3600)}), into, run)
				rowtest.Equal(t, got, err, want...)
			})
		})
	}
}

func TestAnExportAppearsWholeOrNotAtAll(t *testing.T) {
	into := rowtest.Table(t, table.Column{Name: "id", Type: value.Int64})
	ids, err := value.Int64.Array(value.Of(1), value.Of(2))
	testkit.Check(t, err)
	record := array.NewRecordBatch(into.Schema(), []arrow.Array{ids}, 2)
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			folder, broken := rowtest.Folder(t, map[string]string{"old": "kept"}), errors.New("the scan broke")
			export := func(to outfile.Destination, end error) error {
				_, err := inBatches(record, 1, end).To(format.sink(to, into)).Run(t.Context(), &pipeline.Options{EdgeBytes: 1})
				return err
			}
			if err := export(outfile.Local(filepath.Join(folder, "new")), broken); !errors.Is(err, broken) {
				t.Errorf("got %v", err)
			}
			rowtest.Fails(t, export(outfile.Local(filepath.Join(folder, "old")), nil), loaderr.FileExists, "old")
			rowtest.Fails(t, export(outfile.Local(filepath.Join(folder, "no", "new")), nil), loaderr.NoSuchFile)
			if left, _ := os.ReadDir(folder); len(left) != 1 {
				t.Errorf("the folder holds %v", left)
			}
			var whole strings.Builder
			testkit.Check(t, export(outfile.Stream(&whole), nil))
			for room := range whole.Len() {
				if err := export(outfile.Stream(&fullDisk{room}), nil); err == nil || !strings.Contains(err.Error(), errFull.Error()) {
					t.Fatalf("with room for %d of %d bytes: %v", room, whole.Len(), err)
				}
			}
		})
	}
}

var errFull = errors.New("no room")

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}
