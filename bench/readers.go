package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
)

// These roles read lineitem. Their arguments are the size of the cache and the number of rows.

func (c child) number(i int) int64 {
	n, err := strconv.ParseInt(c.args[i], 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func lineitemKey(row int64) (order, line int64) { return row/4*4 + 1, row%4 + 1 }

// checkScan compares the sum of the order keys that a scan saw with that of all rows.
func (c child) checkScan(sum int64) error {
	rows := c.number(1)
	whole, rest := rows/4, rows%4
	if want := 8*whole*(whole-1) + 4*whole + rest*(4*whole+1); sum != want {
		return fmt.Errorf("the keys of the scan add up to %d, want %d", sum, want)
	}
	return nil
}

// scan reuses the memory of each batch, as Pebble's iterator does that of each row.
func (c child) scan(ctx context.Context) error {
	c.options.CacheSize = c.number(0)
	return c.withDB(func(db *directload.DB) error {
		var sum int64
		for batch, err := range db.Scan(ctx, "t", directload.Query{Allocator: pipeline.Pool}) {
			if err != nil {
				return err
			}
			for _, key := range batch.Column(0).(*array.Int64).Int64Values() {
				sum += key
			}
		}
		return c.checkScan(sum)
	})
}

// scanPebble only steps over the rows, and decodes none of their values.
func (c child) scanPebble(context.Context) error {
	c.options.CacheSize = c.number(0)
	return c.withPebble(func(db *pebble.DB) error {
		rows, err := db.NewIter(nil)
		if err != nil {
			return err
		}
		var sum int64
		for rows.First(); rows.Valid(); rows.Next() {
			if len(rows.Value()) > 0 {
				sum += int64(binary.BigEndian.Uint32(rows.Key()))
			}
		}
		return cmp.Or(rows.Close(), c.checkScan(sum))
	})
}

// randomKeys yields a key for every 60 rows.
func (c child) randomKeys() iter.Seq2[int64, int64] {
	return func(yield func(order, line int64) bool) {
		r, rows := rand.New(rand.NewPCG(0, 0)), c.number(1)
		for n := rows/60 + 1; n > 0 && yield(lineitemKey(r.Int64N(rows))); {
			n--
		}
	}
}

func (c child) get(ctx context.Context) error {
	c.options.CacheSize = c.number(0)
	return c.withDB(func(db *directload.DB) error {
		for order, line := range c.randomKeys() {
			row, err := db.Get(ctx, "t", directload.Key(order, line))
			if row == nil || row.Column(0).(*array.Int64).Value(0) != order || int64(row.Column(3).(*array.Int32).Value(0)) != line {
				return cmp.Or(err, fmt.Errorf("row %d, %d was not found", order, line))
			}
			row.Release()
		}
		return nil
	})
}

func (c child) getPebble(context.Context) error {
	c.options.CacheSize = c.number(0)
	return c.withPebble(func(db *pebble.DB) error {
		var key, start []byte
		for order, line := range c.randomKeys() {
			key = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(key[:0], uint32(order)), uint32(line))
			row, closer, err := db.Get(key)
			if start = strconv.AppendInt(start[:0], order, 10); !bytes.HasPrefix(row, start) {
				return cmp.Or(err, fmt.Errorf("row %d, %d was not found", order, line))
			}
			if err := closer.Close(); err != nil {
				return err
			}
		}
		return nil
	})
}
