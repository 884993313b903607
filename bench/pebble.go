package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/pebbledb"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// pebbleOptions favour bulk writes: large MemTables, and compactions that neither start early nor stall a writer.
func pebbleOptions() *pebble.Options {
	return &pebble.Options{
		MemTableSize: 64 << 20, MemTableStopWritesThreshold: 4, L0CompactionThreshold: 8, L0StopWritesThreshold: 1000,
		CompactionConcurrencyRange: func() (int, int) { return 1, runtime.GOMAXPROCS(0) },
	}
}

func (c child) withPebble(use func(db *pebble.DB) error) error {
	db, err := pebble.Open(filepath.Join(c.dir, "db"), pebbleOptions())
	if err != nil {
		return err
	}
	return cmp.Or(use(db), db.Close())
}

// appendLineKey appends the key of a line of lineitem. Both contenders store the line itself as the value.
func appendLineKey(key, line []byte) ([]byte, error) {
	for field := range 4 {
		var digits []byte
		if digits, line, _ = bytes.Cut(line, []byte("|")); field == 0 || field == 3 {
			n, err := strconv.ParseUint(string(digits), 10, 32)
			if err != nil {
				return nil, err
			}
			key = binary.BigEndian.AppendUint32(key, uint32(n))
		}
	}
	return key, nil
}

// writeBatches is the usual way to fill Pebble: batches of 4 MiB, only the last of them synced.
func (c child) writeBatches(context.Context) error {
	file, err := os.Open(c.input)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return c.withPebble(func(db *pebble.DB) error {
		lines, batch := bufio.NewScanner(bufio.NewReaderSize(file, 1<<20)), db.NewBatch()
		var key []byte
		for err == nil && lines.Scan() {
			if batch.Len() >= 4<<20 {
				if err := batch.Commit(pebble.NoSync); err != nil {
					return err
				}
				batch.Reset()
			}
			if key, err = appendLineKey(key[:0], lines.Bytes()); err == nil {
				err = batch.Set(key, lines.Bytes(), nil)
			}
		}
		return cmp.Or(err, lines.Err(), batch.Commit(pebble.Sync))
	})
}

func (c child) ingest(ctx context.Context) error {
	encode := func(rows arrow.RecordBatch, put func(row int, key, value []byte)) (err error) {
		var key []byte
		lines := rows.Column(0).(*array.Binary)
		for row := range lines.Len() {
			if key, err = appendLineKey(key[:0], lines.Value(row)); err != nil {
				return err
			}
			put(row, key, lines.Value(row))
		}
		return nil
	}
	return c.withPebble(func(db *pebble.DB) error {
		wholeLines := text.Decoder(text.Format{FieldTerminator: "\x00", LineTerminator: "\n"}, []table.Column{{Name: "line", Type: value.Bytes}}, value.Options{})
		_, err := pipeline.Decode(sources.Read(sources.Files(c.input), nil), wholeLines).
			To(pebbledb.Sink(db, pebbledb.Config{Options: pebbleOptions(), Encode: encode, TempDir: c.dir})).Run(ctx, nil)
		return err
	})
}

func (c child) dumpPebble(context.Context) error {
	return c.withPebble(func(db *pebble.DB) error {
		iter, err := db.NewIter(nil)
		if err != nil {
			return err
		}
		out := bufio.NewWriterSize(os.Stdout, 1<<20)
		for iter.First(); iter.Valid() && err == nil; iter.Next() {
			_, err = fmt.Fprintf(out, "%s\n", iter.Value())
		}
		return cmp.Or(err, iter.Close(), out.Flush())
	})
}
