package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/pebbledb"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func init() {
	addSuite("pebble", "lineitem into a Pebble database of one's own", lineitem, func(e entry) ([]*contender, error) {
		return []*contender{{name: "pebbledb.Sink", load: e.child("sink"), dump: e.child("dump-pebble")}, e.pebbleBatches()}, nil
	})
}

func (e entry) pebbleBatches() *contender {
	return &contender{name: "Pebble batch writes", kind: sameEnd, load: e.child("batches"), dump: e.child("dump-pebble")}
}

// pebbleOptions favour bulk writes: no log, large MemTables, and no compaction that is not asked for.
func pebbleOptions() *pebble.Options {
	return &pebble.Options{
		DisableWAL: true, MemTableSize: 64 << 20, MemTableStopWritesThreshold: 4, DisableAutomaticCompactions: true, L0StopWritesThreshold: 1000,
		CompactionConcurrencyRange: func() (int, int) { return 1, runtime.GOMAXPROCS(0) },
	}
}

func (c child) withPebble(use func(db *pebble.DB) error) error {
	options := pebbleOptions()
	if c.options.CacheSize > 0 {
		// A MemTable's room would be taken out of the cache.
		options.CacheSize, options.MemTableSize, options.ReadOnly = c.options.CacheSize, 64<<10, true
	}
	db, err := pebble.Open(filepath.Join(c.dir, "db"), options)
	if err != nil {
		return err
	}
	return cmp.Or(use(db), db.Close())
}

// lineKeys returns a function that appends the key of a line. The line itself is stored as the value, unparsed.
func (d dataset) lineKeys() func(key, line []byte) ([]byte, error) {
	// A part says what a field is to the key, whose columns are in the order of the fields.
	type part struct{ inKey, isNumber bool }
	var parts []part
	names, delimiter := strings.Split(d.key, ", "), []byte(d.format.FieldTerminator)
	for _, f := range d.fieldList() {
		if parts = append(parts, part{slices.Contains(names, f.name), strings.HasSuffix(f.sqlType, "INT")}); f.name == names[len(names)-1] {
			break
		}
	}
	return func(key, line []byte) ([]byte, error) {
		for _, p := range parts {
			var field []byte
			if field, line, _ = bytes.Cut(line, delimiter); p.inKey && p.isNumber {
				n, err := strconv.ParseUint(string(field), 10, 32)
				if err != nil {
					return nil, err
				}
				key = binary.BigEndian.AppendUint32(key, uint32(n))
			} else if p.inKey {
				key = append(key, field...)
			}
		}
		return key, nil
	}
}

// writeBatches is the usual way to fill Pebble: batches of 4 MiB, committed on every
// core. The flush makes them durable. With the argument "compact" it then merges its files, for readers.
func (c child) writeBatches(ctx context.Context) error {
	return c.withPebble(func(db *pebble.DB) error {
		var commits errgroup.Group
		commits.SetLimit(runtime.GOMAXPROCS(0))
		batch, appendKey, quote := db.NewBatch(), c.data.lineKeys(), []byte(c.data.format.Enclosure)
		commit := func(full *pebble.Batch) {
			commits.Go(func() error { return cmp.Or(full.Commit(pebble.NoSync), full.Close()) })
		}
		var key, row []byte
		err := eachLineOfFile(c.input, func(line []byte) (err error) {
			if row = append(row, line...); len(quote) > 0 && bytes.Count(row, quote)%2 == 1 {
				row = append(row, '\n')
				return nil
			}
			if batch.Len() >= 4<<20 {
				commit(batch)
				batch = db.NewBatchWithSize(5 << 20)
			}
			if key, err = appendKey(key[:0], row); err == nil {
				err = batch.Set(key, row, nil)
			}
			row = row[:0]
			return err
		})
		commit(batch)
		if err := cmp.Or(err, commits.Wait(), db.Flush()); err != nil || !slices.Contains(c.args, "compact") {
			return err
		}
		return db.Compact(ctx, nil, []byte{0xFF}, true)
	})
}

func (c child) ingest(ctx context.Context) error {
	appendKey := c.data.lineKeys()
	encode := func(rows arrow.RecordBatch, put func(row int, key, value []byte)) (err error) {
		var key []byte
		lines := rows.Column(0).(*array.Binary)
		for row := range lines.Len() {
			if key, err = appendKey(key[:0], lines.Value(row)); err != nil {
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
			_, err = out.Write(append(append(out.AvailableBuffer(), iter.Value()...), '\n'))
		}
		return cmp.Or(err, iter.Close(), out.Flush())
	})
}
