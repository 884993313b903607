package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func init() {
	add := func(name, about string, data dataset, study func(entry) error) {
		addStudy(name, about+", in 512 MiB and 256 open files", data, study)
	}
	add("scale", "lineitem, and ten times as much of it", lineitem, entry.tenfold)
	add("scale-partitions", "lineitem in 8,192 partitions, and all in one of them", lineitem, entry.manyPartitions)
	add("scale-files", "lineitem in 10,000 files", lineitem, entry.manyFiles)
	add("scale-columns", "1,000 columns", thousandColumns, entry.confinedText)
	add("scale-key", "one key in every row", oneKey, entry.repeatedKey)
	add("scale-rejects", "a million bad rows among five million good ones", flawed, entry.manyRejects)
	add("scale-parquet", "lineitem as one row group of Parquet", lineitem, entry.hugeRowGroups)
	add("scale-reads", "ORDER BY, GROUP BY and export of ten times lineitem", lineitem, entry.wholeTableReads)
}

// A trial is one confined load into an empty directory.
type trial struct {
	name string
	// create, if set, runs first, and is not measured.
	create string
	load   commandFor
}

// try runs a trial, and checks its rows unless want is nil.
func (e entry) try(t trial, want *digest) (f footprint, err error) {
	dir := filepath.Join(e.dir, "trial")
	defer func() { err = cmp.Or(err, os.RemoveAll(dir)) }()
	if t.create != "" {
		if err := finish(e.script(t.create)(dir)); err != nil {
			return f, err
		}
	}
	if f, err = e.confined(t.name, t.load(dir), dir, nil); err != nil || want == nil {
		return f, err
	}
	return f, checkRows(e.child("dump")(dir), *want)
}

// tryAll runs the trials that -only selects, each of which must load the rows of the input.
func (e entry) tryAll(trials ...trial) error {
	want, err := digestOfFile(e.input)
	if err != nil {
		return err
	}
	return e.tryAllFor(want, trials...)
}

func (e entry) tryAllFor(want digest, trials ...trial) (failures error) {
	for _, t := range trials {
		if e.only.MatchString(t.name) {
			_, err := e.try(t, &want)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (e entry) plainTrial(name string) trial {
	return trial{name: name, load: e.script(e.plainScript())}
}

func (e entry) confinedText() error { return e.tryAll(e.plainTrial("LOAD DATA")) }

// tenfold lets the two sizes take turns. Only the time can depend on the machine, so a miss of that is no error.
func (e entry) tenfold() (err error) {
	// A sort starts to save space at the cost of time once it has spilled twice the memory limit, so only a large one is judged.
	const mostTime, mostSpace, largeSpill = 1.5, 0.6, 8 * confinedMemory
	sizes := []entry{e, e}
	if sizes[1], err = e.timesTen(); err != nil {
		return err
	}
	var walls [2][]time.Duration
	for round := range e.runs {
		for i, size := range sizes {
			var want *digest
			if round == 0 {
				all, err := digestOfFile(size.input)
				if want = &all; err != nil {
					return err
				}
			}
			f, err := size.try(size.plainTrial(fmt.Sprint(size.data.rows, " rows")), want)
			if walls[i] = append(walls[i], f.wall); err != nil {
				return err
			}
			if want == nil {
				continue
			}
			share := float64(f.temporary) / float64(want.bytes)
			if fmt.Printf("    temporary files: %.2f of the input's %d MB\n", share, want.bytes/1e6); share > mostSpace && f.temporary > largeSpill {
				return fmt.Errorf("the temporary files took more than %.1f of the input", mostSpace)
			}
		}
	}
	fmt.Printf("  time for each row: %.2f times that of the smaller load (at most %.1f)\n", median(walls[1]).Seconds()/10/median(walls[0]).Seconds(), mostTime)
	return nil
}

// timesTen has ten copies of lineitem, which is far quicker than making that many rows. Each copy
// has every tenth order, so all of it is shuffled, and like rows lie far apart both as read and as sorted.
func (e entry) timesTen() (ten entry, err error) {
	const copies, linesPerOrder = 10, 4
	orders := (e.data.rows + linesPerOrder - 1) / linesPerOrder
	ten = e
	ten.data.rows *= copies
	ten.input, err = cached(e.input+".tenfold", func(out *bufio.Writer) (err error) {
		for i := 0; i < copies && err == nil; i++ {
			err = eachLineOfFile(e.input, func(line []byte) error {
				end := bytes.IndexByte(line, '|')
				key, err := strconv.Atoi(string(line[:end]))
				order := (key/linesPerOrder+i*orders/copies)%orders*copies + i
				moved := strconv.AppendInt(out.AvailableBuffer(), int64(order*linesPerOrder+1), 10)
				_, writeErr := out.Write(append(append(moved, line[end:]...), '\n'))
				return cmp.Or(err, writeErr)
			})
		}
		return err
	})
	return ten, err
}

func (e entry) manyPartitions() error {
	const partitions = 8192
	by := func(name, partitioning string) trial {
		return trial{name, e.create("t", e.data.key, partitioning), e.script(e.loadData("t", "", ""))}
	}
	return e.tryAll(
		by("RANGE", orderRanges(e.data.rows, partitions, "")),
		by("KEY", fmt.Sprint("PARTITION BY KEY (l_orderkey) PARTITIONS ", partitions)),
		by("all rows in one partition", orderRanges((e.data.rows+1)*partitions, partitions, "")))
}

func (e entry) manyFiles() error {
	parts, err := e.cutIntoFiles(10_000)
	if err != nil {
		return err
	}
	all := e
	all.input = parts
	return e.tryAll(
		trial{"LOAD DATA", e.plainCreate("t"), e.script(all.loadData("t", "", "IGNORE 1 LINES"))},
		trial{"load", e.plainCreate("t"), e.loadFile(parts)})
}

var thousandColumns = func() dataset {
	const count = 1000
	columns := []string{"id BIGINT NOT NULL"}
	for c := range count - 1 {
		columns = append(columns, fmt.Sprintf("c%d %s", c, sparseKinds[c%len(sparseKinds)].sql))
	}
	return barred("columns", 100_000, strings.Join(columns, ", "), "id", func(dst []byte, r *rand.Rand, i int) []byte {
		dst = strconv.AppendInt(dst, int64(i), 10)
		for c := range count - 1 {
			dst = sparseKinds[c%len(sparseKinds)].value(append(dst, '|'), r)
		}
		return append(dst, '\n')
	})
}()

var oneKey = func() dataset {
	d := lineitem
	d.name, d.line = "one-key", func(dst []byte, r *rand.Rand, _ int) []byte { return lineitem.line(dst, r, 0) }
	return d
}()

func (e entry) repeatedKey() error {
	var first, last digest
	err := eachLineOfFile(e.input, func(line []byte) error {
		last = digest{}
		last.add(line)
		first = cmp.Or(first, last)
		return nil
	})
	if err != nil {
		return err
	}
	with := func(name string, flags ...string) trial {
		return trial{name, e.plainCreate("t"), e.loadFile(e.input, append(flags, "--no-header")...)}
	}
	return errors.Join(
		e.tryAllFor(last, with("replace", "--on-duplicate", "replace")),
		e.tryAllFor(first, with("ignore", "--on-duplicate", "ignore"), with("reject", "--max-errors", fmt.Sprint(e.data.rows))))
}

// flaw is in each bad line of flawed, where it spoils a number or makes a field too many.
const flaw = "n/a"

var flawed = func() dataset {
	d := lineitem
	d.name, d.line = "flawed", func(dst []byte, r *rand.Rand, i int) []byte {
		if i%6 == 0 {
			dst = append(dst, pick(r, flaw, flaw+"|")...)
		}
		return lineitem.line(dst, r, i)
	}
	return d
}()

func (e entry) manyRejects() error {
	var good digest
	err := eachLineOfFile(e.input, func(line []byte) error {
		if !bytes.HasPrefix(line, []byte(flaw)) {
			good.add(line)
		}
		return nil
	})
	if err != nil {
		return err
	}
	report, bad := filepath.Join(e.dir, "rejects.csv"), uint64(e.data.rows)-good.lines
	tolerant := strings.Replace(e.loadData("t", "", ""), "direct(true,0)", fmt.Sprintf("direct(true,%d)", bad), 1)
	reporting := trial{"load --rejects", e.plainCreate("t"), e.loadFile(e.input, "--no-header", "--rejects", report)}
	if err := e.tryAllFor(good, trial{"LOAD DATA", e.plainCreate("t"), e.script(tolerant)}, reporting); err != nil || !e.only.MatchString(reporting.name) {
		return err
	}
	reported, err := digestOfFile(report)
	if err == nil && reported.lines != 1+bad {
		err = fmt.Errorf("the report has %d lines for %d bad rows", reported.lines, bad)
	}
	return cmp.Or(err, os.Remove(report))
}

// hugeRowGroups has DuckDB write the rows again, since it makes pages of 100 MB.
func (e entry) hugeRowGroups() error {
	path, err := e.parquetIn(".one-group.parquet", e.data.rows)
	if err != nil {
		return err
	}
	trials := []trial{{"small pages", e.plainCreate("t"), e.loadFile(path)}}
	if _, err := exec.LookPath("duckdb"); err != nil {
		fmt.Println("  huge pages: duckdb is not on PATH")
		return e.tryAll(trials...)
	}
	folder, err := cachedDir(e.input+".huge-pages", func(dir string) *exec.Cmd {
		return exec.Command("duckdb", "-c", fmt.Sprintf("COPY (FROM %s) TO %s (ROW_GROUP_SIZE %d)", sqlString(path), sqlString(filepath.Join(dir, "t.parquet")), e.data.rows))
	})
	if err != nil {
		return err
	}
	return e.tryAll(append(trials, trial{"huge pages", e.plainCreate("t"), e.loadFile(folder)})...)
}
