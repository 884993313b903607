package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime/pprof"

	"github.com/directload/directload"
	"github.com/directload/directload/table/value"
)

// Contenders written in Go are this program, run again with childFlag.
const childFlag = "-child"

// A child is one such process.
type child struct {
	data       dataset
	input, dir string
}

var roles = map[string]func(child, context.Context) error{
	"text": child.loadText, "composed": child.loadComposed, "traced": child.loadTraced, "reader": child.loadReader,
	"arrow": child.loadArrow, "structs": child.loadStructs, "dump": child.dump, "copy": child.copyInput,
	"batches": child.writeBatches, "sink": child.ingest, "dump-pebble": child.dumpPebble,
}

func (e entry) child(role string) func(dir string) *exec.Cmd {
	return func(dir string) *exec.Cmd { return exec.Command(e.self, childFlag, role, e.data.name, e.input, dir) }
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
	return roles[args[0]](child{datasetNamed(args[1]), args[2], args[3]}, context.Background())
}

func (c child) withDB(use func(db *directload.DB) error) error {
	db, err := directload.Open(c.dir, nil)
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
		out, values := bufio.NewWriterSize(os.Stdout, 1<<20), make([]string, len(t.Columns()))
		for batch, err := range db.Scan(ctx, "t", directload.Query{}) {
			if err != nil {
				return err
			}
			var spellers []func([]byte, int) []byte
			for i, column := range t.Columns() {
				spellers = append(spellers, column.Type.Formatter(batch.Column(i), value.Options{}))
			}
			for row := range int(batch.NumRows()) {
				for i, spell := range spellers {
					if values[i] = string(spell(out.AvailableBuffer(), row)); batch.Column(i).IsNull(row) {
						values[i] = `\N`
					}
				}
				if _, err := fmt.Fprintln(out, c.data.respell(values)); err != nil {
					return err
				}
			}
		}
		return out.Flush()
	})
}
