package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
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

var suites = map[string]suite{
	"lineitem": {"shuffled rows against the peers", lineitem, func(e entry) ([]*contender, error) {
		return append(e.againstDuckDB(), e.ownPebble("Pebble batch writes", "batches")), nil
	}},
	"events": {"quoted CSV with a text key against the peers", events, func(e entry) ([]*contender, error) {
		return e.againstDuckDB(), nil
	}},
	"memory": {"lineitem under a memory limit", lineitem, func(e entry) ([]*contender, error) {
		limited := func(percentage int) *contender {
			script := fmt.Sprintf("SET GLOBAL ob_sql_work_area_percentage = %d; %s", percentage, e.plainScript())
			return e.sql(fmt.Sprintf("256 MiB, work area %d%%", percentage), script, "--memory-limit", "256MiB")
		}
		return []*contender{e.sql("no limit", e.plainScript()), limited(5), limited(50)}, nil
	}},
	"features": {"lineitem through the features of SQL", lineitem, features},
	"api":      {"lineitem through the Go API", lineitem, api},
	"pebble": {"lineitem into a Pebble database of one's own", lineitem, func(e entry) ([]*contender, error) {
		return []*contender{e.ownPebble("pebbledb.Sink", "sink"), e.ownPebble("Pebble batch writes", "batches")}, nil
	}},

	"parquet":        formatSuite("a Parquet file", entry.parquetFile, duckdbParquet),
	"gzip":           formatSuite("CSV in one gzip file", entry.gzipFile, duckdbCSV),
	"zstd":           formatSuite("CSV in one zstd file", entry.zstdFile, duckdbCSV),
	"jsonl":          formatSuite("JSON Lines", entry.jsonFile, duckdbJSON),
	"files":          formatSuite("CSV in 1,000 small files", entry.smallFiles, duckdbCSV),
	"inference":      {"directload load into a new table against LOAD DATA", lineitem, inference},
	"bucket":         {"lineitem from an S3 server, with and without a delay", shortLineitem, fromBucket},
	"export-parquet": exportSuite("a table to Parquet", ".parquet", "FORMAT parquet"),
	"export-csv":     exportSuite("a table to CSV", ".csv", "FORMAT csv"),
	"export-jsonl":   exportSuite("a table to JSON Lines", ".jsonl", "FORMAT json"),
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

func (e entry) ownPebble(name, role string) *contender {
	return &contender{name: name, load: e.child(role), dump: e.child("dump-pebble")}
}

func (e entry) againstDuckDB() []*contender {
	return []*contender{e.sql("directload", e.plainScript()), e.duckdb(false), e.duckdb(true)}
}

// duckdb loads with insertion order off, which is its fastest, and checkpoints, which makes the load durable.
func (e entry) duckdb(keyed bool) *contender {
	c := &contender{name: "DuckDB, sorted, no key"}
	columns := strings.ReplaceAll(e.data.columns, "DATETIME(6)", "TIMESTAMP")
	quote := e.data.format.Enclosure
	options := fmt.Sprintf(`delim '%s', quote '%s', escape '%[2]s', nullstr '\N', header false, auto_detect false`, e.data.format.FieldTerminator, quote)
	script := fmt.Sprintf("SET preserve_insertion_order = false; CREATE TABLE t (%s, PRIMARY KEY (%s)); COPY t FROM %s (%s);", columns, e.data.key, sqlString(e.input), options)
	if keyed {
		c.name = "DuckDB, with the key"
	} else {
		var types []string
		for definition := range strings.SplitSeq(strings.NewReplacer("\n", " ", " NOT NULL", "").Replace(columns), ", ") {
			name, typ, _ := strings.Cut(strings.TrimSpace(definition), " ")
			types = append(types, fmt.Sprintf("'%s': '%s'", name, typ))
		}
		script = fmt.Sprintf("CREATE TABLE t AS SELECT * FROM read_csv(%s, %s, columns = {%s}) ORDER BY %s;",
			sqlString(e.input), duckdbArguments.Replace(options), strings.Join(types, ", "), e.data.key)
	}
	if _, err := exec.LookPath("duckdb"); err != nil {
		c.missing = "micromamba create -p ./peers -c conda-forge duckdb-cli, and put ./peers/bin on PATH"
	}
	c.load, c.dump = duckdbScript(script+" CHECKPOINT;"), duckdbScript("SELECT "+e.data.duckdbLine+" FROM t;")
	return c
}

func duckdbScript(script string) func(dir string) *exec.Cmd {
	return func(dir string) *exec.Cmd {
		return exec.Command("duckdb", "-bail", "-noheader", "-list", filepath.Join(dir, "t.duckdb"), fmt.Sprintf("SET threads = %d; %s", runtime.GOMAXPROCS(0), script))
	}
}

var duckdbArguments = strings.NewReplacer(" '", " = '", " false", " = false")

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
	copied := e.sql("INSERT ... SELECT", "INSERT /*+ append */ INTO t SELECT * FROM s;")
	copied.prepare = e.script(e.plainCreate("s") + e.plainCreate("t") + e.loadData("s", "", ""))
	return []*contender{
		e.sql("plain", e.plainScript()),
		e.sql("SET of three columns", e.plainCreate("t")+e.loadData("t", "", set)),
		e.sql("CHARACTER SET gbk", e.plainCreate("t")+e.loadData("t", "CHARACTER SET gbk", "")),
		partitioned("8 x 8 subpartitions", d.key, orderRanges(d.rows, 8, "SUBPARTITION BY KEY (l_orderkey) SUBPARTITIONS 8")),
		partitioned("1,000 RANGE partitions", d.key, orderRanges(d.rows, 1000, "")),
		partitioned("1,000 HASH partitions", d.key, "PARTITION BY HASH (l_orderkey) PARTITIONS 1000"),
		partitioned("RANGE of YEAR()", d.key+", l_shipdate", "PARTITION BY RANGE (YEAR(l_shipdate)) ("+strings.Join(years, ", ")+")"),
		copied,
	}, nil
}

func api(e entry) (contenders []*contender, _ error) {
	if _, err := e.arrowFile(); err != nil {
		return nil, err
	}
	for _, c := range [][2]string{
		{"text, one call", "text"}, {"text, composed by hand", "composed"}, {"text, traced", "traced"}, {"text, from an io.Reader", "reader"},
		{"Arrow batches", "arrow"}, {"structs", "structs"},
	} {
		contenders = append(contenders, &contender{name: c[0], prepare: e.script(e.plainCreate("t")), load: e.child(c[1]), dump: e.child("dump")})
	}
	return contenders, nil
}
