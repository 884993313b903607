package durability

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
)

// A step is one change, which must happen whole or not at all.
type step struct {
	name string
	run  func(c *client) error
	// labelled steps can be run again.
	labelled bool
}

func statement(name, script string) step {
	return step{name: name, run: func(c *client) error {
		_, err := c.query(script)
		return err
	}}
}

// rows returns CSV for the table t, with ids from one number up to another by a step, out of order.
func rows(note string, from, to, by int) directload.Input {
	var csv strings.Builder
	for id := from; id < to; id += by {
		id := from + (to-1-id)/by*by
		fmt.Fprintf(&csv, "%d,%d,%s %d %x\n", id, id%7, note, id, id*id*2654435761)
	}
	return directload.Text(sources.Reader("rows.csv", strings.NewReader(csv.String())), text.CSV(false))
}

var errAlreadyLoaded = errors.New("the label has been loaded")

// labelled is a load whose name is its label.
func labelled(name string, options directload.LoadOptions, from, to, by int) step {
	return step{name: name, labelled: true, run: func(c *client) error {
		options.Label = name
		result, err := c.Load(context.Background(), "t", rows(name, from, to, by), &options)
		if result.AlreadyLoaded != nil {
			return errAlreadyLoaded
		}
		return err
	}}
}

const columns = "(id INT PRIMARY KEY, kind INT, note LONGTEXT)"

// history has each kind of change, each on what those before it have left.
var history = []step{
	statement("create", "CREATE TABLE t "+columns+" PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (1000), PARTITION p1 VALUES LESS THAN (2000), PARTITION p2 VALUES LESS THAN (9000))"),
	labelled("load", directload.LoadOptions{}, 0, 3000, 30),
	labelled("load that spills", directload.LoadOptions{}, 1, 3000, 2),
	statement("index build", "CREATE INDEX by_kind ON t (kind)"),
	labelled("overwrite", directload.LoadOptions{Overwrite: directload.OverwriteAll}, 0, 3000, 20),
	labelled("small load", directload.LoadOptions{Logged: true}, 1, 3000, 500),
	statement("transaction", "BEGIN;\nREPLACE INTO t VALUES (1, 1, 'one');\nINSERT INTO t VALUES (1002, 2, 'two'), (2002, 3, NULL);\nCOMMIT"),
	labelled("kept overwrite", directload.LoadOptions{Overwrite: directload.OverwriteLoaded, KeepPrevious: time.Hour}, 1000, 2000, 25),
	{name: "revert", run: func(c *client) error {
		_, err := c.Revert(context.Background(), "t")
		return err
	}},
	labelled("third run", directload.LoadOptions{}, 3, 3000, 100),
	labelled("load that folds", directload.LoadOptions{}, 4, 3000, 100),
	statement("insert", "INSERT INTO t VALUES (5, 5, 'five'), (2005, 5, 'five')"),
	statement("fold", "OPTIMIZE TABLE t"),
	statement("create another", "CREATE TABLE x "+columns),
	statement("insert from a query", "INSERT INTO x SELECT id + 5, kind, 'copy' FROM t WHERE id < 900"),
	statement("exchange", "ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE x"),
	statement("add a column", "ALTER TABLE x ADD COLUMN gone INT"),
	statement("drop a column", "ALTER TABLE x DROP COLUMN gone"),
	statement("exchange that rewrites", "ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE x"),
	statement("truncate", "ALTER TABLE t TRUNCATE PARTITION p1"),
	statement("unique index build", "CREATE UNIQUE INDEX once ON t (kind, id)"),
	statement("create a child", "CREATE TABLE child (id INT PRIMARY KEY, parent INT, code INT UNIQUE, FOREIGN KEY (parent) REFERENCES t (id), CHECK (code >= 0))"),
	statement("load a child", "INSERT INTO child SELECT id, id, id FROM t"),
	statement("contested load", "REPLACE INTO child SELECT id + 10000, id, id - id % 40 FROM t WHERE id < 2500"),
	statement("create with rows", "CREATE TABLE copy (serial INT AUTO_INCREMENT UNIQUE) AUTO_INCREMENT = 5 AS SELECT id AS serial, note FROM t WHERE id > 0"),
	statement("drop an index", "DROP INDEX by_kind ON t"),
	statement("large logged load", "REPLACE /*+ no_direct */ INTO x SELECT id, kind, REPEAT(note, 2500) FROM t WHERE id < 1000"),
	statement("drop", "DROP TABLE x"),
}

// A past is the history as it goes with no mishap: the state, and the disk, before each step and after the last.
type past struct {
	states []string
	disks  []*vfs.MemFS
}

var smoothPast *past

func smooth(t testing.TB) *past {
	if smoothPast != nil {
		return smoothPast
	}
	p, mem := &past{}, vfs.NewCrashableMem()
	c := open(t, mem)
	defer c.close(t)
	for i := 0; ; i++ {
		wantNoLeftovers(t, mem)
		p.states, p.disks = append(p.states, c.wantState(t)), append(p.disks, clone(mem))
		if i == len(history) {
			smoothPast = p
			return p
		}
		testkit.Check(trial{t, history[i].name}, history[i].run(c))
	}
}

// finish takes a store that is before or after a step to after it.
func (p *past) finish(t testing.TB, c *client, i int) {
	t.Helper()
	if c.wantState(t, p.states[i], p.states[i+1]) == p.states[i] {
		testkit.Check(t, history[i].run(c))
	} else if history[i].labelled {
		if err := history[i].run(c); !errors.Is(err, errAlreadyLoaded) {
			t.Fatalf("the rows are there, and their label gives %v", err)
		}
	}
	c.wantState(t, p.states[i+1])
}
