package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A duckdb is one build of DuckDB.
type duckdb struct{ name, program string }

// duckdbs has the one that is usually faster first, which lets the other be stopped early.
var duckdbs = []duckdb{{"DuckDB (Go module)", "duckdb-go"}, {"DuckDB (conda-forge)", "duckdb"}}

func (d duckdb) run(script string) commandFor {
	return func(dir string) *exec.Cmd {
		settings := fmt.Sprintf("SET threads = %d; SET autoinstall_known_extensions = false;", runtime.GOMAXPROCS(0))
		return exec.Command(d.program, filepath.Join(dir, "t.duckdb"), settings+script)
	}
}

// contender runs a script that leaves its rows in table t. The checkpoint makes them durable.
func (d duckdb) contender(data dataset, k kind, script string) *contender {
	dump := fmt.Sprintf("COPY (SELECT %s FROM t) TO '/dev/stdout' (FORMAT csv, HEADER false, DELIMITER '|', QUOTE '', ESCAPE '', NULLSTR '');",
		cmp.Or(data.duckdbLine, "*"))
	c := &contender{name: d.name + ", no key", kind: k, load: d.run(script + " CHECKPOINT;"), dump: d.run(dump)}
	if k == sameEnd {
		c.name = d.name + ", keyed"
	}
	return c.needs(d.program)
}

// duckdbTypes are the dataset's columns as DuckDB's readers take them.
func (d dataset) duckdbTypes() string {
	var types []string
	for _, c := range d.fieldList() {
		types = append(types, fmt.Sprintf("'%s': '%s'", c.name, strings.Replace(c.sqlType, "DATETIME(6)", "TIMESTAMP", 1)))
	}
	return "{" + strings.Join(types, ", ") + "}"
}

func (e entry) duckdbReader() string {
	if isParquet(e.input) {
		return fmt.Sprintf("read_parquet(%s)", sqlString(e.input))
	}
	return fmt.Sprintf("read_csv(%s, delim = '%s', quote = '%s', escape = '%[3]s', nullstr = '%s', header = false, auto_detect = false, columns = %s)",
		sqlString(e.input), e.data.format.FieldTerminator, e.data.format.Enclosure, e.data.null, e.data.duckdbTypes())
}

// duckdbFill makes table t from a source. It adds the key afterwards, which is faster than
// loading into a table that has one, and it does not sort what is known to be in order.
func (d dataset) duckdbFill(k kind, source string) string {
	var distinct, order, key string
	if !d.inOrder {
		order = "ORDER BY " + d.key
	}
	if k == sameEnd {
		if key = fmt.Sprintf("ALTER TABLE t ADD PRIMARY KEY (%s);", d.key); d.twice {
			distinct = fmt.Sprintf("DISTINCT ON (%s)", d.key)
		}
	}
	return fmt.Sprintf("CREATE TABLE t AS SELECT %s * FROM %s %s; %s", distinct, source, order, key)
}

func (e entry) duckdbLoads(settings string) (contenders []*contender) {
	for _, k := range []kind{lessWork, sameEnd} {
		for _, d := range duckdbs {
			c := d.contender(e.data, k, settings+e.data.duckdbFill(k, e.duckdbReader()))
			if settings != "" {
				c.mayFailWith = " MiB used)"
			}
			contenders = append(contenders, c)
		}
	}
	return contenders
}
