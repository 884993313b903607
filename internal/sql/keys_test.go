package sql_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
)

func TestInsertIDIsThatOfTheFirstRowStored(t *testing.T) {
	c := newClient(t, sql.Config{}, table.MySQL)
	c.rows("CREATE TABLE t (id INT AUTO_INCREMENT, v INT PRIMARY KEY)")
	for _, step := range []struct {
		statement            string
		insertID, lastInsert uint64
	}{
		{"INSERT INTO t (v) VALUES (1), (2)", 1, 1},
		{"INSERT INTO t VALUES (8, 3), (7, 4)", 7, 1},
		{"INSERT IGNORE INTO t (v) VALUES (1)", 0, 1},
		{"INSERT IGNORE INTO t (v) VALUES (1), (5)", 11, 11},
		{"REPLACE INTO t (v) SELECT 5", 12, 12},
	} {
		outcome, err := c.session.Execute(t.Context(), step.statement, nil)
		if last := c.rows("SELECT LAST_INSERT_ID()"); err != nil || outcome.InsertID != step.insertID || last != fmt.Sprintln(step.lastInsert) {
			t.Errorf("%v: got %d, then %s, %v", step, outcome.InsertID, last, err)
		}
	}
}

// OceanBase refuses a partition-level direct load into each of these tables.
func TestPartitionLevelLoadsGoDirectIntoAnyTable(t *testing.T) {
	const byRange = " PARTITION BY RANGE (k) (PARTITION p0 VALUES LESS THAN (10), PARTITION p1 VALUES LESS THAN (20))"
	for name, c := range map[string]struct {
		mode   table.Mode
		create string
	}{
		"auto-increment":      {table.MySQL, "CREATE TABLE t (id INT AUTO_INCREMENT, k INT, v INT, PRIMARY KEY (id, k))" + byRange},
		"sequence":            {table.Oracle, "CREATE SEQUENCE s; CREATE TABLE t (id NUMBER DEFAULT s.NEXTVAL, k INT, v INT)" + byRange},
		"identity":            {table.Oracle, "CREATE TABLE t (id NUMBER GENERATED ALWAYS AS IDENTITY, k INT, v INT)" + byRange},
		"global index":        {table.MySQL, "CREATE TABLE t (k INT PRIMARY KEY, v INT, KEY (v) GLOBAL)" + byRange},
		"global unique index": {table.Oracle, "CREATE TABLE t (k INT PRIMARY KEY, v INT)" + byRange + "; CREATE UNIQUE INDEX i ON t (v)"},
		"duplicate table":     {table.MySQL, "CREATE TABLE t (k INT, v INT) DUPLICATE_SCOPE = 'cluster'" + byRange},
		"constraints":         {table.MySQL, "CREATE TABLE u (k INT PRIMARY KEY); INSERT INTO u VALUES (1), (2), (3), (11); CREATE TABLE t (k INT REFERENCES u, v INT CHECK (v > 0))" + byRange},
		"hash subpartitions":  {table.MySQL, "CREATE TABLE t (k INT, v INT)" + strings.Replace(byRange, "(k)", "(k) SUBPARTITION BY HASH (v) SUBPARTITIONS 2", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			testkit.Check(t, os.WriteFile("rows.tsv", []byte("2\t20\n"), 0o600))
			client := newClient(t, sql.Config{}, c.mode)
			client.rows(c.create + "; ALTER SYSTEM SET direct_load_allow_fallback = FALSE; INSERT INTO t (k, v) VALUES (1, 10), (11, 110)")
			before := leavesUnder(client, "p1")
			for _, statement := range []string{
				"LOAD DATA /*+ direct(true, 0, 'full') */ INFILE 'rows.tsv' INTO TABLE t PARTITION (p0) (k, v)",
				"INSERT /*+ append */ INTO t PARTITION (p0) (k, v) SELECT 3, 30 FROM dual",
				"INSERT OVERWRITE t PARTITION (p0) (k, v) SELECT k, v + 1 FROM t PARTITION (p0)",
			} {
				outcome, err := client.session.Execute(t.Context(), statement, nil)
				testkit.Check(t, err)
				if sink := outcome.Load.Stages[len(outcome.Load.Stages)-1].Name; sink != "sstable" || outcome.Warnings > 0 {
					t.Errorf("%s ended in the sink %s, with %d warnings", statement, sink, outcome.Warnings)
				}
			}
			// A rewrite would have turned the logged run into row groups, of another size.
			if after := leavesUnder(client, "p1"); !reflect.DeepEqual(after, before) {
				t.Errorf("partition p1 was %v, and is %v", before, after)
			}
			if got := client.rows("SELECT k FROM t WHERE v IN (11, 21, 31, 110) ORDER BY v"); got != "1\n2\n3\n11\n" {
				t.Errorf("got %q", got)
			}
			if client.rows("OPTIMIZE TABLE t"); reflect.DeepEqual(leavesUnder(client, "p1"), before) {
				t.Error("a rewrite of p1 does not show")
			}
		})
	}
}

func leavesUnder(c *client, partition string) (leaves []partitionswap.LeafInfo) {
	snapshot := c.engine.Reader().Store().Snapshot()
	defer snapshot.Close()
	name := partitionswap.Name{Table: "t"}
	if c.session.Dialect().Oracle {
		name, partition = partitionswap.Database{Mode: table.Oracle}.Table("T"), strings.ToUpper(partition)
	}
	info, err := snapshot.Info(name)
	testkit.Check(c.t, err)
	indexes, err := info.Table.LeavesOf(partition)
	testkit.Check(c.t, err)
	for _, i := range indexes {
		leaves = append(leaves, info.Leaves[i])
	}
	return leaves
}
