package partitionswap_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var (
	parted = partitionswap.Name{Table: "parted"}
	plain  = partitionswap.Name{Table: "plain"}
)

func reopen(t *testing.T, fs vfs.FS) *partitionswap.Store {
	t.Helper()
	s, err := partitionswap.Open("db", partitionswap.Options{FS: fs})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, s.Close()) })
	return s
}

// create returns a store with two tables of id and text: plain, and parted at 10 and 20.
func create(t *testing.T, fs vfs.FS) *partitionswap.Store {
	t.Helper()
	s := reopen(t, fs)
	def := table.Definition{Name: "plain", Key: []string{"id"}, Columns: []table.Column{{Name: "id", Type: value.Int64}, {Name: "text", Type: value.String}}}
	_, err := s.CreateTable(context.Background(), plain.Database, def)
	testkit.Check(t, err)
	def.Name, def.Partitioning = "parted", table.ByRange("id", table.Below("p0", 10), table.Below("p1", 20))
	_, err = s.CreateTable(context.Background(), parted.Database, def)
	testkit.Check(t, err)
	return s
}

type sinkOf func(*partitionswap.Hidden) pipeline.Sink

var paths = map[string]sinkOf{"direct": sinks.SSTable, "logged": sinks.MemTable}

// fill writes rows such as "1=a 12=b", replacing those with their keys.
func fill(h *partitionswap.Hidden, sink sinkOf, rows string) error {
	t, format := h.Table(), text.Format{FieldTerminator: "=", LineTerminator: " "}
	_, err := pipeline.Decode(sources.Read(sources.Reader("rows", strings.NewReader(rows)), nil), text.Decoder(format, t.Columns(), value.Options{})).
		Via(stages.Validate(t, value.Options{}), stages.Route(t), stages.Sort(t, spill.NewArea(64<<20, vfs.NewMem(), "")), stages.Settle(h, table.Replace)).
		To(sink(h)).Run(context.Background(), nil)
	return err
}

// A writer is a store or a transaction.
type writer interface {
	Begin(context.Context, partitionswap.Name, ...string) (*partitionswap.Hidden, error)
	Snapshot() *partitionswap.Snapshot
}

func write(w writer, name partitionswap.Name, sink sinkOf, rows string) error {
	h, err := w.Begin(context.Background(), name)
	if err != nil {
		return err
	}
	defer h.Abort()
	if err := fill(h, sink, rows); err != nil {
		return err
	}
	return h.Swap(context.Background())
}

// contents spells a table as fill takes it, with each text cut to its first letter.
func contents(s *partitionswap.Snapshot, name partitionswap.Name) string {
	var rows []string
	for batch, err := range s.Scan(context.Background(), name, partitionswap.Query{}) {
		if err != nil {
			return err.Error()
		}
		for row, id := range testkit.NumbersOf(batch) {
			rows = append(rows, fmt.Sprintf("%d=%.1s", id, batch.Column(1).(*array.String).Value(row)))
		}
	}
	info, _ := s.Info(name)
	counted := int64(0)
	for _, leaf := range info.Leaves {
		counted += leaf.Rows
	}
	if counted != int64(len(rows)) {
		return fmt.Sprint(rows, " counted as ", counted)
	}
	return strings.Join(rows, " ")
}

func now(w writer, name partitionswap.Name) string {
	s := w.Snapshot()
	defer s.Close()
	return contents(s, name)
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// sstables counts those of the store and of its temporary folder.
func sstables(fs vfs.FS) (n int) {
	for _, folder := range []string{"db/store", "db/tmp"} {
		names, _ := fs.List(folder)
		for _, name := range names {
			if strings.HasSuffix(name, ".sst") {
				n++
			}
		}
	}
	return n
}

func leafOf(s *partitionswap.Store, name partitionswap.Name) partitionswap.LeafInfo {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	info, _ := snapshot.Info(name)
	return info.Leaves[0]
}
