package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func init() {
	addSuite("keys", "lineitem with an index, a foreign key or generated ids", lineitem, keys)
	addStudy("indexed-refresh", "small loads into a full table that has indexes", lineitem, entry.indexedRefresh)
}

const (
	plainIndex  = "KEY (l_partkey)"
	localUnique = "UNIQUE (l_suppkey, l_orderkey, l_linenumber)"
	// Its columns have so many values that no two rows share them all.
	globalUnique = "UNIQUE (l_partkey, l_suppkey, l_extendedprice, l_shipdate) GLOBAL"
)

func (e entry) createWith(more string) string {
	return strings.Replace(e.plainCreate("t"), "PRIMARY KEY", more+", PRIMARY KEY", 1)
}

// keyed times just the load, and checks the indexes against the rows afterwards. tidy runs before the rows are read back.
func (e entry) keyed(name, create, load, tidy string) *contender {
	c := e.sql(name, load)
	c.prepare, c.dump = e.script(create), func(dir string) *exec.Cmd {
		dump := e.child("dump")(dir)
		dump.Err = cmp.Or(dump.Err, finish(exec.Command(e.command, "check", "--dir", dir)), finish(e.script(tidy)(dir)))
		return dump
	}
	return c
}

// withParent makes a table of the numbers from 1 up to a bound, and t with a column that references them.
func (e entry) withParent(column string, step, bound int) (string, error) {
	path, err := cached(filepath.Join(e.dir, column+".txt"), func(out *bufio.Writer) (err error) {
		for id := 1; id <= bound && err == nil; id += step {
			_, err = fmt.Fprintln(out, id)
		}
		return err
	})
	return fmt.Sprintf("CREATE TABLE parent (id BIGINT PRIMARY KEY); LOAD DATA INFILE %s INTO TABLE parent; %s",
		sqlString(path), e.createWith("FOREIGN KEY ("+column+") REFERENCES parent (id)")), err
}

// withRivals returns a load of the input followed by some of its rows again, under other primary keys.
func (e entry) withRivals() (string, error) {
	path, err := cached(filepath.Join(e.dir, "rivals.txt"), func(out *bufio.Writer) error {
		n := 0
		return e.eachLine(func(line string) (err error) {
			if n++; n%1000 == 0 {
				_, err = out.WriteString("9999999" + strings.TrimSuffix(line, "\n") + "\n")
			}
			return err
		})
	})
	return fmt.Sprintf("LOAD DATA INFILE %s IGNORE INTO TABLE t %s;", sqlString(e.input+","+path), e.data.fields), err
}

func keys(e entry) ([]*contender, error) {
	var names []string
	for column := range strings.SplitSeq(e.data.columns, "NOT NULL,") {
		names = append(names, strings.Fields(column)[0])
	}
	load := e.loadData("t", "", "")
	orders, ordersErr := e.withParent("l_orderkey", 4, e.data.rows)
	parts, partsErr := e.withParent("l_partkey", 1, 200_000)
	rivals, err := e.withRivals()
	return []*contender{
		e.keyed("plain", e.plainCreate("t"), load, ""),
		e.keyed("an index", e.createWith(plainIndex), load, ""),
		e.keyed("a local unique index", e.createWith(localUnique), load, ""),
		e.keyed("a global unique index", e.createWith(globalUnique), load, ""),
		e.keyed("the same, 1 row in 1,000 contested", e.createWith(globalUnique), rivals, ""),
		e.keyed("a foreign key to orders", orders, load, ""),
		e.keyed("a foreign key to parts", parts, load, ""),
		e.keyed("AUTO_INCREMENT", e.createWith("id BIGINT NOT NULL AUTO_INCREMENT"), e.loadData("t", "", "("+strings.Join(names, ", ")+")"), "ALTER TABLE t DROP COLUMN id;"),
	}, cmp.Or(ordersErr, partsErr, err)
}

func (e entry) indexedRefresh() error {
	for _, index := range []string{plainIndex, localUnique, globalUnique} {
		var rising, scattered []float64
		for range e.runs {
			b := &bench{entry: e, dir: filepath.Join(e.dir, "target")}
			b.err = os.RemoveAll(b.dir)
			b.run(e.createWith(index))
			settle()
			whole := float64(b.run(e.loadData("t", "", "")))
			// These numbers draw other values than the table has.
			rising, scattered = append(rising, float64(b.smallLoad(1001, false))/whole), append(scattered, float64(b.smallLoad(1002, true))/whole)
			if b.scan(e.data.rows + max(e.data.rows/100, 1)); b.close() != nil {
				return b.err
			}
		}
		fmt.Printf("%s: a hundredth more takes %.1f%% of the full load's time, and a hundredth replaced %.1f%%.\n", index, 100*median(rising), 100*median(scattered))
	}
	return nil
}
