package sql_test

import (
	"testing"

	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/table"
)

func TestInsertSelectSkipsTheSortOnlyWhereTheOrderHolds(t *testing.T) {
	const columns, hashed = "(a INT, b VARCHAR(5), c INT, PRIMARY KEY (a, b))", " PARTITION BY HASH (a) PARTITIONS 2"
	for _, step := range []struct {
		source, target, query string
		sorts                 bool
	}{
		{columns + hashed, columns + hashed, "SELECT * FROM s", false},
		{columns + hashed, columns + hashed, "SELECT a, b, c + 1 FROM s PARTITION (p1, p0) WHERE c > 1 LIMIT 9", false},
		{columns, "(c INT, x INT, y VARCHAR(5), PRIMARY KEY (x, y))", "SELECT c, a, b FROM s", false},
		{"(a INT, b VARCHAR(5), c INT, PRIMARY KEY (a, b), KEY (c))", columns, "SELECT * FROM s WHERE c IN (4, 1, 3)", false},
		{columns + hashed, columns, "SELECT * FROM s", true},
		{columns, columns + hashed, "SELECT * FROM s", true},
		{columns, columns, "SELECT c, b, a FROM s", true},
		{columns, columns, "SELECT -a AS a, b, c FROM s", true},
		{columns, columns, "SELECT * FROM s ORDER BY c", true},
		{columns, columns, "SELECT a, b, MAX(c) FROM s GROUP BY a, b", true},
		{columns, "(a INT, b VARCHAR(5), c INT, PRIMARY KEY (b, a))", "SELECT * FROM s", true},
		{columns, "(a INT, b VARCHAR(5) COLLATE utf8mb4_bin, c INT, PRIMARY KEY (a, b))", "SELECT * FROM s", true},
	} {
		c := newClient(t, sql.Config{}, table.MySQL)
		c.rows("CREATE TABLE s " + step.source + "; CREATE TABLE t " + step.target + "; INSERT INTO s VALUES (1, 'a', 4), (1, 'B', 3), (2, 'a', 2), (3, 'c', 1)")
		c.stop()
		c.start(table.MySQL)
		c.rows("INSERT INTO t " + step.query)
		if sorted := c.engine.Reader().WorkArea().Usage().Peak > 0; sorted != step.sorts {
			t.Errorf("%+v: sorted is %v", step, sorted)
		}
		if got, want := c.rows("SELECT * FROM t ORDER BY 1, 3"), c.rows("CREATE TABLE u AS "+step.query+"; SELECT * FROM u ORDER BY 1, 3"); got != want || got == "" {
			t.Errorf("%+v: got %q, want %q", step, got, want)
		}
	}
}
