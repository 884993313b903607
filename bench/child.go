package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Contenders written in Go are this program, run again with childFlag.
const childFlag = "-child"

// A child is one such process.
type child struct {
	data       dataset
	input, dir string
	args       []string
	options    directload.Options
}

var roles = map[string]func(child, context.Context) error{
	"load": child.loadAsAsked, "serve": child.loadThroughServer, "dump": child.dump, "floor": child.floor, "copy": child.copyInput,
	"text": child.loadText, "composed": child.loadComposed, "traced": child.loadTraced, "reader": child.loadReader,
	"arrow": child.loadArrow, "structs": child.loadStructs,
	"batches": child.writeBatches, "sink": child.ingest, "dump-pebble": child.dumpPebble,
	"mysql": child.loadMySQL, "dump-mysql": child.dumpMySQL,
	"scan": child.scan, "scan-pebble": child.scanPebble, "get": child.get, "get-pebble": child.getPebble,
}

func (e entry) child(role string, args ...string) commandFor {
	return func(dir string) *exec.Cmd {
		return exec.Command(e.self, append([]string{childFlag, role, e.data.name, e.input, dir}, args...)...)
	}
}

// runChild writes a CPU profile to $BENCH_PROFILE, if that is set.
func runChild(args []string) error {
	if path := os.Getenv("BENCH_PROFILE"); path != "" {
		file, err := os.Create(path)
		if err := cmp.Or(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return roles[args[0]](child{data: datasetNamed(args[1]), input: args[2], dir: args[3], args: args[4:]}, context.Background())
}

func (c child) withDB(use func(db *directload.DB) error) error {
	db, err := directload.Open(c.dir, &c.options)
	if err != nil {
		return err
	}
	return cmp.Or(use(db), db.Close())
}

// dump prints the rows of table t as the lines that they came from.
func (c child) dump(ctx context.Context) error {
	return c.withDB(func(db *directload.DB) error {
		t, err := db.Table("t")
		if err != nil {
			return err
		}
		var lines []byte
		for batch, err := range db.Scan(ctx, "t", directload.Query{}) {
			if err != nil {
				return err
			}
			lines = c.data.appendLines(lines[:0], t, batch)
			if _, err := os.Stdout.Write(lines); err != nil {
				return err
			}
		}
		return nil
	})
}

func (d dataset) appendLines(lines []byte, t *table.Table, batch arrow.RecordBatch) []byte {
	columns, values := batch.Columns(), make([]string, batch.NumCols())
	var spellers []func([]byte, int) []byte
	for i, column := range t.Columns() {
		spell := column.Type.Formatter(columns[i], value.Options{})
		if spellers = append(spellers, spell); columns[i].NullN() > 0 {
			spellers[i] = func(dst []byte, row int) []byte {
				if columns[i].IsValid(row) {
					return spell(dst, row)
				} else if d.respell != nil {
					return append(dst, `\N`...)
				}
				return dst
			}
		}
	}
	for row := range int(batch.NumRows()) {
		if d.respell != nil {
			for i, spell := range spellers {
				values[i] = string(spell(lines[len(lines):], row))
			}
			lines = append(append(lines, d.respell(values)...), '\n')
			continue
		}
		for _, spell := range spellers {
			lines = append(spell(lines, row), '|')
		}
		lines[len(lines)-1] = '\n'
	}
	return lines
}

// floor reads the input while it writes and syncs as many bytes as its argument says.
func (c child) floor(context.Context) error {
	var both errgroup.Group
	both.Go(func() error {
		paths, err := filepath.Glob(c.input)
		for _, path := range paths {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{file}, make([]byte, 256<<10))
			if err := cmp.Or(err, file.Close()); err != nil {
				return err
			}
		}
		return err
	})
	both.Go(func() error {
		file, err := os.Create(filepath.Join(c.dir, "output"))
		if err != nil {
			return err
		}
		chunk := make([]byte, 1<<20)
		_, _ = rand.Read(chunk) // It never fails.
		for left := c.number(0); left > 0 && err == nil; left -= int64(len(chunk)) {
			_, err = file.Write(chunk[:min(left, int64(len(chunk)))])
		}
		return cmp.Or(err, file.Sync(), file.Close())
	})
	return both.Wait()
}
