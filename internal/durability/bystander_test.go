package durability

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
)

// breakTheLog fails one write of another session, which makes the store reopen itself.
func breakTheLog(t *testing.T, d *disk, c *client) {
	f := fault{errno: syscall.EIO, hits: func(op errorfs.Op) bool { return op.Kind == errorfs.OpFileWrite && strings.HasSuffix(op.Path, ".log") }}
	f.during(d, 0, func() {
		if err := c.Store().SetSetting("name", "value"); !errors.Is(err, loaderr.WriteFailed) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWritersThatSpanAFailureOfTheLogChangeNothing(t *testing.T) {
	p, i := smooth(t), before("transaction")
	for name, script := range map[string]string{
		"in memory": "INSERT INTO t VALUES (7, 7, 'seven')",
		"logged":    "REPLACE INTO t SELECT id, kind, REPEAT(note, 2500) FROM t WHERE id < 1000",
		"loaded":    "",
	} {
		t.Run(name, func(t *testing.T) {
			d := newDisk(clone(p.disks[i]))
			c := open(t, d)
			defer c.close(t)
			var err error
			if script != "" {
				c.must(t, "BEGIN;\n"+script)
				breakTheLog(t, d, c)
				_, err = c.query("COMMIT")
			} else {
				_, err = c.Load(t.Context(), "t", rows("new", 0, 3000, 10), &directload.LoadOptions{Overwrite: directload.OverwriteAll, Check: func(context.Context, *directload.Snapshot) error {
					breakTheLog(t, d, c)
					return nil
				}})
			}
			if !errors.Is(err, loaderr.WriteFailed) {
				t.Errorf("got %v", err)
			}
			wantNoLeftovers(t, d.mem)
			c.wantState(t, p.states[i])
			p.finish(t, c, i)
		})
	}
}

func TestReadersThatSpanAFailureOfTheLogKeepTheirLoadedRows(t *testing.T) {
	p, i := smooth(t), before("overwrite")
	d := newDisk(clone(p.disks[i]))
	c := open(t, d)
	defer c.close(t)
	c.must(t, "INSERT INTO t VALUES (2002, 2, 'logged')")
	snapshot := c.Snapshot()
	defer snapshot.Close()
	testkit.Check(t, history[i].run(c))
	breakTheLog(t, d, c)
	d.rest()
	count := func(partition string) (rows int64, _ error) {
		for batch, err := range snapshot.Scan(t.Context(), "t", directload.Query{Partitions: []string{partition}}) {
			if err != nil {
				return 0, err
			}
			rows += batch.NumRows()
		}
		return rows, nil
	}
	if rows, err := count("p0"); rows != 534 || err != nil {
		t.Errorf("got %d rows and %v", rows, err)
	}
	if _, err := count("p2"); !errors.Is(err, loaderr.WriteFailed) {
		t.Errorf("logged rows as they were cannot be read any more, yet got %v", err)
	}
}
