package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

var escaper = strings.NewReplacer("\\", `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

// blobs holds bytes that do not compress, as pictures and archives do not, escaped as SELECT ... INTO OUTFILE would.
var blobs = dataset{
	name: "blobs", rows: 1000, columns: "id INT NOT NULL, body LONGBLOB NOT NULL", key: "id",
	partitioning: func(int) string { return "" },
	line: func(dst []byte, r *rand.Rand, i int) []byte {
		body := make([]byte, 0, 1e6)
		for len(body) < cap(body) {
			body = binary.LittleEndian.AppendUint64(body, r.Uint64())
		}
		return fmt.Appendf(dst, "%d\t%s\n", i, escaper.Replace(string(body)))
	},
	respell: func(values []string) string { return values[0] + "\t" + escaper.Replace(values[1]) },
}

// copyInput is the disk's own speed: it reads the input, writes it and syncs.
func (c child) copyInput(context.Context) error {
	from, err := os.Open(c.input)
	if err != nil {
		return err
	}
	to, err := os.Create(filepath.Join(c.dir, "copy"))
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 1<<20))
	return cmp.Or(err, to.Sync(), to.Close(), from.Close())
}

func (e entry) blobs() (err error) {
	other := e
	other.data = e.scaled(lineitem)
	if other.input, err = e.file(other.data); err != nil {
		return err
	}
	contenders := []*contender{
		e.sql("BLOBs", e.plainScript()), e.sql("BLOBs in 256 MiB", e.plainScript(), "--memory-limit", "256MiB"),
		{name: "copying their file", load: e.child("copy")}, other.sql("lineitem", other.plainScript()),
	}
	var inputs [2]digest
	for i, path := range []string{e.input, other.input} {
		if inputs[i], err = digestOfFile(path); err != nil {
			return err
		}
	}
	for round := range e.runs {
		for i, c := range contenders {
			if err := c.run(filepath.Join(e.dir, "target"), inputs[i/3], round == 0 && c.dump != nil); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
		}
	}
	for i, c := range contenders {
		fmt.Printf("%-20s %4.0f MB/s, in %d MiB\n", c.name, float64(inputs[i/3].bytes)/1e6/median(c.walls).Seconds(), c.peak>>20)
	}
	return nil
}
