package main

import (
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// A goal is how many times as fast directload should be as the fastest contender of some kinds.
type goal struct {
	against string
	kinds   []kind
	speedUp float64
	// orWithin, if set, is a time that meets the goal by itself.
	orWithin time.Duration
}

// evenWays is how many times as long one way in may take as another.
const evenWays = 1.3

func anyPeer(speedUp float64) goal {
	return goal{against: "any peer", kinds: []kind{sameEnd, lessWork}, speedUp: speedUp}
}

func against(k kind, speedUp float64) goal {
	return goal{against: string(k), kinds: []kind{k}, speedUp: speedUp}
}

func itself(speedUp float64) goal {
	return goal{against: "itself", kinds: []kind{baseline}, speedUp: speedUp}
}

// A workload is a suite that has goals: a row of the table.
type workload struct {
	name, about string
	data        dataset
	contenders  func(entry) ([]*contender, error)
	goals       []goal
}

var loadGoals = []goal{against(sameEnd, 2), against(lessWork, 1)}

// workloads is the table, in the order in which it runs.
var workloads = []workload{
	{"lineitem", "lineitem, shuffled", lineitem, loads(entry.plainFile), []goal{anyPeer(2), against(sameEnd, 4)}},
	{"events", "events", events, loads(entry.plainFile), loadGoals},
	{"ordered", "lineitem in order", ordered, loads(entry.plainFile), loadGoals},
	{"parquet", "lineitem from Parquet", lineitem, loads(entry.parquetFile), loadGoals},
	{"gzip16", "lineitem as 16 gzip files", lineitem, loads(sixteenFiles(".gz")), loadGoals},
	{"zstd16", "lineitem as 16 zstd files", lineitem, loads(sixteenFiles(".zst")), loadGoals},
	{"pairs", "two integer columns", pairs, loads(entry.plainFile), loadGoals},
	{"sparse", "200 sparse columns", sparse, loads(entry.plainFile), loadGoals},
	{"prefix", "keys that share a 40-byte prefix", prefix, loads(entry.plainFile), loadGoals},
	{"duplicates", "half the rows duplicates", duplicates, loads(entry.plainFile), loadGoals},
	{"memory", "lineitem under 256 MiB", lineitem, entry.underLimit, []goal{itself(1 / 1.5), anyPeer(2)}},
	{"small", "1,000 rows, whole command", thousand, entry.small, []goal{{"any peer", []kind{sameEnd, lessWork}, 1, 100 * time.Millisecond}}},
	{"export-csv", "export to CSV", lineitem, exports(".csv", "csv"), []goal{anyPeer(1)}},
	{"export-parquet", "export to Parquet", lineitem, exports(".parquet", "parquet"), []goal{anyPeer(1)}},
	{"reload", "reload one partition of eight", lineitem, entry.reload, []goal{anyPeer(2)}},
	{"insert-select", "INSERT ... SELECT", lineitem, entry.insertSelect, []goal{anyPeer(2)}},
	{"scan", "full scan to Arrow", lineitem, readers("scan"), []goal{anyPeer(4)}},
	{"get", "point reads of random keys", lineitem, readers("get"), []goal{anyPeer(1.0 / 5)}},
	{"cores", "lineitem, all cores to one", lineitem, entry.cores, []goal{itself(1.8)}},
	{"cores-events", "events, all cores to one", events, entry.cores, []goal{itself(1.8)}},
}

func init() {
	for _, w := range workloads {
		addSuite(w.name, w.about, w.data, w.contenders)
	}
}

func tableNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

func inTable(name string) bool { return slices.Contains(tableNames(), name) }

func (e entry) plainFile() (string, error) { return e.input, nil }

// loads races every way in and every peer over one rewriting of the input.
func loads(rewrite func(entry) (string, error)) func(entry) ([]*contender, error) {
	return func(e entry) (_ []*contender, err error) {
		plain := e.input
		if e.input, err = rewrite(e); err != nil {
			return nil, err
		}
		contenders := e.waysIn(job{})
		contenders = slices.Concat(contenders, []*contender{e.floor(contenders[0])}, e.duckdbLoads(""), e.clickhouseLoads(false))
		if e.input != plain { // The others read only plain text.
			return contenders, nil
		}
		mysql, err := e.mysql()
		return append(contenders, e.pebbleBatches(), mysql), err
	}
}

func (e entry) floor(ours *contender) *contender {
	return &contender{name: "the floor", kind: floor, load: func(dir string) *exec.Cmd { return e.child("floor", fmt.Sprint(ours.size))(dir) }}
}

func (e entry) underLimit() ([]*contender, error) {
	unlimited := e.sql("directload with no limit", e.plainScript())
	unlimited.kind = baseline
	return slices.Concat(e.waysIn(job{limited: true}), []*contender{unlimited},
		e.duckdbLoads(fmt.Sprintf("SET memory_limit = '%dMiB';", memoryLimit>>20)), e.clickhouseLoads(true)), nil
}

// small times the whole command, so it leaves out the ways in that are no command.
func (e entry) small() ([]*contender, error) {
	return append(e.waysIn(job{})[:2], e.duckdbLoads("")...), nil
}

// cores holds the whole process to one core, with the work that the kernel does for it.
func (e entry) cores() ([]*contender, error) {
	all, one := e.waysIn(job{})[0], e.sql("directload on one core", e.plainScript())
	one.kind, one.load = baseline, func(dir string) *exec.Cmd {
		load := all.load(dir)
		held := exec.Command("taskset", append([]string{"--cpu-list", "0"}, load.Args...)...)
		held.Stdin = load.Stdin
		return held
	}
	return []*contender{all, one.needs("taskset")}, nil
}
