package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/directload/directload"
)

func init() {
	addStudy("refresh", "small loads into a full table, and the reload of one partition", lineitem, entry.refresh)
	addStudy("daily", "500 small loads, one after another", lineitem, entry.daily)
	addStudy("blobs", "1 MB BLOBs against lineitem and the disk", blobs, entry.blobs)
	addStudy("reads", "point reads while a load runs", lineitem, entry.reads)
}

// A bench is a data directory that a study runs the command on. It keeps the first error.
type bench struct {
	entry
	dir string
	err error
}

// loaded returns a directory with lineitem in table t, and the time that loading it took.
func (e entry) loaded(name string) (*bench, time.Duration) {
	b := &bench{entry: e, dir: filepath.Join(e.dir, name)}
	b.err = os.RemoveAll(b.dir)
	b.run(e.plainCreate("t"))
	settle()
	return b, b.run(e.loadData("t", "", ""))
}

func (b *bench) close() error { return cmp.Or(b.err, os.RemoveAll(b.dir)) }

// run times a script as a whole process.
func (b *bench) run(script string) time.Duration {
	start := time.Now()
	b.err = cmp.Or(b.err, finish(b.script(script)(b.dir)))
	return time.Since(start)
}

func (b *bench) size() int64 {
	size, err := sizeOf(b.dir)
	b.err = cmp.Or(b.err, err)
	return size
}

// scan times a read of all of table t, which must have a number of rows, for each of them.
func (b *bench) scan(rows int) (nanoseconds float64) {
	b.err = cmp.Or(b.err, child{dir: b.dir}.withDB(func(db *directload.DB) error {
		start, seen := time.Now(), 0
		for batch, err := range db.Scan(context.Background(), "t", directload.Query{}) {
			if err != nil {
				return err
			}
			seen += int(batch.NumRows())
		}
		if nanoseconds = float64(time.Since(start)) / float64(rows); seen != rows {
			return fmt.Errorf("the table has %d rows, want %d", seen, rows)
		}
		return nil
	}))
	return nanoseconds
}

// write makes a file of n rows of lineitem, the i-th being row number(i), with values drawn from a seed.
func (b *bench) write(n int, seed uint64, number func(i int) int) string {
	path, r := filepath.Join(b.entry.dir, "small.txt"), rand.New(rand.NewPCG(b.seed, seed))
	_ = os.Remove(path) // It is made anew.
	_, err := cached(path, func(out *bufio.Writer) (err error) {
		for i := 0; i < n && err == nil; i++ {
			_, err = out.Write(b.data.line(out.AvailableBuffer(), r, number(i)))
		}
		return err
	})
	b.err = cmp.Or(b.err, err)
	return path
}

// smallLoad times the nth load of a hundredth of the rows: new ones with rising keys, or replacements from all over.
func (b *bench) smallLoad(nth int, scattered bool) time.Duration {
	n, r := max(b.data.rows/100, 1), rand.New(rand.NewPCG(b.seed, uint64(nth)))
	path := b.write(n, uint64(nth), func(i int) int {
		if scattered {
			return min(i*100+r.IntN(100), b.data.rows-1)
		}
		return b.data.rows + nth*n + i
	})
	mode := map[bool]string{true: "REPLACE"}[scattered]
	return b.run(fmt.Sprintf("LOAD DATA /*+ direct(true,0) */ INFILE %s %s INTO TABLE t %s;", sqlString(path), mode, b.data.fields))
}

func (e entry) refresh() error {
	var full, rising, scattered, written []float64
	for range e.runs {
		b, whole := e.loaded("target")
		rise := b.smallLoad(0, false)
		before := b.size()
		scatter := b.smallLoad(0, true)
		full, rising, scattered = append(full, whole.Seconds()), append(rising, float64(rise)/float64(whole)), append(scattered, float64(scatter)/float64(whole))
		written = append(written, float64(b.size()-before)/float64(before))
		if b.scan(e.data.rows + max(e.data.rows/100, 1)); b.close() != nil {
			return b.err
		}
	}
	fmt.Printf("The full load takes %.2f s. A hundredth more with rising keys takes %.1f%% of that.\n", median(full), 100*median(rising))
	fmt.Printf("A hundredth replaced, over all keys, takes %.1f%%, and writes %.1f%% of the table's bytes.\n", 100*median(scattered), 100*median(written))
	return e.reloadPartition()
}

func (e entry) reloadPartition() error {
	small, _ := e.loaded("target")
	large, _ := e.loaded("larger")
	for copies := range 9 {
		large.run(fmt.Sprintf(`INSERT INTO t SELECT l_orderkey + %d, l_partkey, l_suppkey, l_linenumber, l_quantity, l_extendedprice, l_discount, l_tax,
			l_returnflag, l_linestatus, l_shipdate, l_commitdate, l_receiptdate, l_shipinstruct, l_shipmode, l_comment
			FROM t WHERE l_orderkey BETWEEN %d AND %d;`, (copies+1)*(e.data.rows+8), e.data.rows/8, e.data.rows))
	}
	n := max(e.data.rows/8-4, 0) / 4 * 4
	path := small.write(n, 0, func(i int) int { return i })
	var ratios []float64
	for range 3 * e.runs {
		var times [2]time.Duration
		for i, b := range []*bench{small, large} {
			settle()
			start := time.Now()
			cmd := exec.Command(e.command, "load", "--dir", b.dir, "--table", "t", "--partition", "p0", "--overwrite", "--no-header", "--delimiter", "|", path)
			if err := finish(cmd); err != nil {
				b.err = err
			}
			times[i] = time.Since(start)
		}
		ratios = append(ratios, float64(times[1])/float64(times[0]))
	}
	fmt.Printf("With %d MB in the table and not %d, reloading one partition takes %.2f times as long (%.2f-%.2f).\n",
		large.size()/1e6, small.size()/1e6, median(ratios), slices.Min(ratios), slices.Max(ratios))
	return cmp.Or(small.close(), large.close())
}

func (e entry) daily() error {
	loads := max(int(500*min(e.scale*10, 1)), 10)
	for _, scattered := range []bool{false, true} {
		b, _ := e.loaded("target")
		rows := e.data.rows
		var times []time.Duration
		var total time.Duration
		for nth := 0; nth < loads && b.err == nil; nth++ {
			times = append(times, b.smallLoad(nth, scattered))
			if total += times[nth]; !scattered {
				rows += max(e.data.rows/100, 1)
			}
		}
		fresh, _ := e.loaded("fresh")
		var scans []float64
		for range e.runs {
			scans = append(scans, b.scan(rows)/fresh.scan(e.data.rows))
		}
		size := float64(b.size()) / float64(rows) / (float64(fresh.size()) / float64(e.data.rows))
		if err := cmp.Or(b.close(), fresh.close()); err != nil {
			return err
		}
		// No fold is due in the first three, and their median is steadier than the very first.
		first := median(times[:3])
		fmt.Printf("%d loads of %s: the first take %.0f ms, the mean %.2f times that, the longest %.0f ms. For each row a scan then takes %.2f times as long, and the directory %.2f times the space.\n",
			loads, map[bool]string{false: "rising keys", true: "scattered replacements"}[scattered], first.Seconds()*1000,
			float64(total)/float64(loads)/float64(first), slices.Max(times).Seconds()*1000, median(scans), size)
	}
	return nil
}

func (e entry) reads() error {
	b, _ := e.loaded("target")
	b.err = cmp.Or(b.err, child{dir: b.dir}.withDB(func(db *directload.DB) error {
		r := rand.New(rand.NewPCG(e.seed, 0))
		read := func(ctx context.Context) (p99 time.Duration, count int, _ error) {
			var times []time.Duration
			for len(times) == 0 || ctx.Err() == nil {
				i, start := r.IntN(e.data.rows), time.Now()
				row, err := db.Get(context.Background(), "t", directload.Key(i/4*4+1, i%4+1))
				if times = append(times, time.Since(start)); row == nil {
					return 0, 0, cmp.Or(err, fmt.Errorf("row %d was not found", i))
				}
				row.Release()
			}
			slices.Sort(times)
			return times[len(times)*99/100], len(times), nil
		}
		for range e.runs {
			idleTime, cancel := context.WithTimeout(context.Background(), time.Duration(float64(2*time.Second)*min(e.scale, 1)))
			idle, _, idleErr := read(idleTime)
			cancel()
			loading, loaded := context.WithCancel(context.Background())
			var loadErr error
			go func() {
				defer loaded()
				options := &directload.LoadOptions{Overwrite: directload.OverwriteAll, Workers: 1}
				_, loadErr = db.Load(context.Background(), "t", child{data: e.data, input: e.input}.text(), options)
			}()
			busy, count, err := read(loading)
			<-loading.Done()
			if err := cmp.Or(idleErr, loadErr, err); err != nil {
				return err
			}
			fmt.Printf("p99 is %v idle, and %v over %d reads during a load with one worker: %.2f times. None failed.\n", idle, busy, count, float64(busy)/float64(idle))
		}
		return nil
	}))
	return b.close()
}
