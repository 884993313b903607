package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// A suite is contenders on one dataset.
type suite struct {
	about      string
	data       dataset
	contenders func(e entry) ([]*contender, error)
}

// An entry is what a suite's contenders are made from.
type entry struct {
	settings
	data  dataset
	input string
}

// A commandFor makes a command that works in a folder.
type commandFor = func(dir string) *exec.Cmd

var suites = map[string]suite{}

// studies are the suites that measure and print by themselves.
var studies = map[string]func(entry) error{}

func init() {
	addSuite("features", "lineitem through the features of SQL", lineitem, features)
	addSuite("work-area", "lineitem under a memory limit, with two sizes of work area", lineitem, workAreas)
}

// addSuite adds a race. A file of its own calls it, or addStudy, from its init function.
func addSuite(name, about string, data dataset, contenders func(e entry) ([]*contender, error)) {
	suites[name] = suite{about, data, contenders}
}

// addStudy adds a suite that measures and prints by itself.
func addStudy(name, about string, data dataset, study func(e entry) error) {
	suites[name], studies[name] = suite{about: about, data: data}, study
}

func datasetNamed(name string) dataset {
	for _, s := range suites {
		if s.data.name == name {
			return s.data
		}
	}
	panic("no suite has the dataset " + name)
}

func sqlString(s string) string {
	return "'" + strings.ReplaceAll(filepath.ToSlash(s), "'", "''") + "'"
}

func (e entry) create(name, key, partitioning string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s)) %s;", name, e.data.columns, key, partitioning)
}

func (e entry) plainCreate(name string) string {
	return e.create(name, e.data.key, e.data.partitioning(e.data.rows))
}

func (e entry) loadData(name, charset, rest string) string {
	mode := map[bool]string{true: "REPLACE"}[e.data.twice]
	return fmt.Sprintf("LOAD DATA /*+ direct(true,0) */ INFILE %s %s INTO TABLE %s %s %s %s;", sqlString(e.input), mode, name, charset, e.data.fields, rest)
}

func (e entry) plainScript() string { return e.plainCreate("t") + e.loadData("t", "", "") }

func (e entry) script(script string, flags ...string) func(dir string) *exec.Cmd {
	return func(dir string) *exec.Cmd {
		cmd := exec.Command(e.command, append([]string{"sql", "--dir", dir}, flags...)...)
		cmd.Stdin = strings.NewReader(script)
		return cmd
	}
}

// sql is the directload command, which leaves its rows in table t.
func (e entry) sql(name, script string, flags ...string) *contender {
	return &contender{name: name, load: e.script(script, flags...), dump: e.child("dump")}
}

func workAreas(e entry) ([]*contender, error) {
	limited := func(percentage int) *contender {
		script := fmt.Sprintf("SET GLOBAL ob_sql_work_area_percentage = %d; %s", percentage, e.plainScript())
		return e.sql(fmt.Sprintf("256 MiB, work area %d%%", percentage), script, "--memory-limit", "256MiB")
	}
	return []*contender{e.sql("no limit", e.plainScript()), limited(5), limited(50)}, nil
}

func features(e entry) ([]*contender, error) {
	d := e.data
	set := `(l_orderkey, l_partkey, l_suppkey, l_linenumber, l_quantity, @price, l_discount, l_tax, l_returnflag, l_linestatus,
		@shipped, l_commitdate, l_receiptdate, l_shipinstruct, @mode, l_comment)
		SET l_extendedprice = NULLIF(@price, ''), l_shipdate = STR_TO_DATE(@shipped, '%Y-%m-%d'), l_shipmode = UPPER(TRIM(@mode))`
	partitioned := func(name, key, partitioning string) *contender {
		return e.sql(name, e.create("t", key, partitioning)+e.loadData("t", "", ""))
	}
	var years []string
	for year := 1992; year < 2000; year++ {
		years = append(years, fmt.Sprintf("PARTITION y%d VALUES LESS THAN (%d)", year, year+1))
	}
	return []*contender{
		e.sql("plain", e.plainScript()),
		e.sql("SET of three columns", e.plainCreate("t")+e.loadData("t", "", set)),
		e.sql("CHARACTER SET gbk", e.plainCreate("t")+e.loadData("t", "CHARACTER SET gbk", "")),
		partitioned("8 x 8 subpartitions", d.key, orderRanges(d.rows, 8, "SUBPARTITION BY KEY (l_orderkey) SUBPARTITIONS 8")),
		partitioned("1,000 RANGE partitions", d.key, orderRanges(d.rows, 1000, "")),
		partitioned("1,000 HASH partitions", d.key, "PARTITION BY HASH (l_orderkey) PARTITIONS 1000"),
		partitioned("RANGE of YEAR()", d.key+", l_shipdate", "PARTITION BY RANGE (YEAR(l_shipdate)) ("+strings.Join(years, ", ")+")"),
	}, nil
}
