package durability

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

const dir = "data"

var (
	sweepsAll = os.Getenv("DIRECTLOAD_SWEEP") == "all"
	seed, _   = strconv.ParseUint(os.Getenv("DIRECTLOAD_SWEEP"), 10, 64)
	// source is the package's folder. The tests run in another, where engines leave their logs.
	source string
)

// TestMain fails the tests if anything is printed to standard error, whatever they do to the disk.
func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "durability")
	if source, _ = os.Getwd(); err != nil || os.Chdir(scratch) != nil {
		log.Fatal("no scratch folder")
	}
	if os.Stderr, err = os.Create("stderr"); err != nil {
		log.Fatal(err)
	}
	log.SetOutput(os.Stderr)
	status := m.Run()
	if printed, _ := os.ReadFile("stderr"); len(printed) > 0 {
		fmt.Printf("FAIL: printed to standard error:\n%s", printed)
		status = 1
	}
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

// sample returns some of the numbers below n, or all of them in a whole sweep.
func sample(t testing.TB, n, some int) []int {
	picked := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))).Perm(n)
	if !sweepsAll {
		picked = picked[:min(n, some)]
	}
	slices.Sort(picked)
	return picked
}

// A client is a SQL session, and the database beneath it.
type client struct {
	*directload.DB
	engine  *sql.Engine
	session *sql.Session
	// disk is let go at the end, since the goroutine of an engine's log keeps the engine for ever.
	disk *struct{ vfs.FS }
}

func tryOpen(fs vfs.FS, dir string) (*client, error) {
	disk := &struct{ vfs.FS }{fs}
	engine, err := sql.Open(sql.Config{Dir: dir, Options: directload.Options{FS: disk, Workers: 2, MemoryLimit: 256 << 20, CacheSize: 1 << 20}})
	if err != nil {
		return nil, err
	}
	c := &client{engine: engine, disk: disk}
	if c.DB, err = engine.Writer(); err == nil {
		c.session, err = engine.NewSession(table.MySQL)
	}
	if err != nil {
		_ = engine.Close()
		return nil, err
	}
	c.WorkArea().Resize(96 << 10) // A few thousand rows spill.
	return c, nil
}

func open(t testing.TB, fs vfs.FS) *client {
	t.Helper()
	c, err := tryOpen(fs, dir)
	testkit.Check(t, err)
	return c
}

func (c *client) close(t testing.TB) {
	t.Helper()
	c.session.Close()
	testkit.Check(t, c.engine.Close())
	c.disk.FS = nil
}

// query runs statements, each ended by a semicolon and a new line, and returns their rows.
func (c *client) query(script string) (string, error) {
	var rows printer
	for statement := range strings.SplitSeq(strings.TrimSpace(script), ";\n") {
		if _, err := c.session.Execute(context.Background(), statement, &rows); err != nil {
			_, _ = c.session.Execute(context.Background(), "ROLLBACK", &rows)
			return "", err
		}
	}
	return rows.String(), nil
}

func (c *client) must(t testing.TB, script string) string {
	t.Helper()
	rows, err := c.query(script)
	testkit.Check(t, err)
	return rows
}

// A printer spells rows as Arrow does, which owes nothing to the code under test.
type printer struct{ bytes.Buffer }

func (*printer) Start([]table.Column, value.Options) error { return nil }

func (p *printer) Write(batch arrow.RecordBatch) error {
	for row := range int(batch.NumRows()) {
		for _, a := range batch.Columns() {
			p.WriteString(a.ValueStr(row) + "\t")
		}
		p.Bytes()[p.Len()-1] = '\n'
	}
	return nil
}

// state has a line for each table: its name, its count, and checksums of its definition and rows.
func (c *client) state() (string, error) {
	snapshot := c.Store().Snapshot()
	defer snapshot.Close()
	tables, err := snapshot.Tables(partitionswap.Database{})
	var lines strings.Builder
	for _, info := range tables {
		var rows printer
		var counted int64
		for batch, err := range snapshot.Scan(context.Background(), info.Database.Table(info.Table.Name()), directload.Query{}) {
			if err != nil {
				return "", err
			}
			_ = rows.Write(batch)
		}
		for _, leaf := range info.Leaves {
			counted += leaf.Rows
		}
		definition, _ := info.Table.MarshalJSON()
		fmt.Fprintf(&lines, "%s: %d rows, %08x %08x\n", info.Table.Name(), counted, crc32.ChecksumIEEE(definition), crc32.ChecksumIEEE(rows.Bytes()))
	}
	return lines.String(), err
}

// wantState returns the state of a sound store, which must be one of those given, if any are.
func (c *client) wantState(t testing.TB, allowed ...string) string {
	t.Helper()
	got, err := c.state()
	testkit.Check(t, err)
	if len(allowed) > 0 && !slices.Contains(allowed, got) {
		t.Fatalf("the tables are\n%swant\n%s", got, strings.Join(allowed, "or\n"))
	}
	_, err = c.Check(context.Background())
	testkit.Check(t, err)
	return got
}

// A trial names its case in each failure, since a sweep has too many for subtests.
type trial struct {
	testing.TB
	name string
}

func (t trial) Fatal(args ...any) {
	t.Helper()
	t.TB.Fatal(t.name + ": " + fmt.Sprint(args...))
}

func (t trial) Fatalf(format string, args ...any) {
	t.Helper()
	t.Fatal(fmt.Sprintf(format, args...))
}
