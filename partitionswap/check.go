package partitionswap

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
)

// A CheckReport says what Check read, and what it found wrong.
type CheckReport struct {
	Tables, Files int
	Rows          int64
	// Problems each name a table and partition, or the catalog.
	Problems []error
}

// Check reads everything that the store holds, while loads go on. It verifies
// checksums, the order of keys, the partition of each row, counts and indexes.
// If it finds Problems, the error is loaderr.Corrupt.
func (s *Store) Check(ctx context.Context) (report CheckReport, _ error) {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	c, err := snapshot.catalog()
	if err != nil {
		return report, err
	}
	holdings := snapshot.holdings(c)
	checks := []func() error{s.seal.Verify, func() error { return snapshot.checkLabels(ctx) }}
	for _, h := range holdings {
		checks = append(checks, func() error { return h.check(ctx) })
		report.Rows += h.rows
	}
	files, err := s.files()
	if errors.Is(err, fs.ErrNotExist) {
		checks = append(checks, func() error { return loaderr.New(loaderr.Corrupt, "A file is missing: %w", err) })
	} else if err != nil {
		return report, err
	}
	for _, f := range files {
		checks = append(checks, func() error { return s.checkFile(ctx, f, holdings) })
	}
	report.Tables, report.Files = len(c.published()), len(files)

	var working errgroup.Group
	working.SetLimit(s.options.Workers)
	found := make([]error, len(checks))
	for i, check := range checks {
		working.Go(func() error {
			if found[i] = context.Cause(ctx); found[i] == nil {
				found[i] = check()
			}
			if errors.Is(found[i], loaderr.Corrupt) {
				return nil
			}
			return found[i]
		})
	}
	if err := working.Wait(); err != nil {
		return report, err
	}
	if report.Problems = slices.DeleteFunc(found, func(err error) bool { return err == nil }); len(report.Problems) > 0 {
		return report, loaderr.New(loaderr.Corrupt, "Directory %s is damaged: %w", loaderr.Quote(s.dir.path), report.Problems[0])
	}
	return report, nil
}

// A holding is runs that are read as one: a part of a leaf, as it is or as it was before a kept load.
type holding struct {
	*leafReader
	leaf leaf
	// rows counts those that a reader of the table sees.
	rows int64
}

// holdings covers every run of the catalog, in order of table.
func (s *Snapshot) holdings(c *catalog) (all []holding) {
	for _, e := range c.published() {
		for i, l := range e.table.Leaves() {
			r := s.leafReader(e, i)
			all = append(all, holding{r, e.leaves[i], e.leaves[i].Rows})
			for _, index := range e.table.Indexes() {
				all = append(all, holding{r.of(e.leaves[i], index.ID), e.leaves[i], 0})
			}
			for _, load := range e.kept {
				if before := load.Before[l.Name]; before != nil {
					// It lacks the indexes that were added since.
					for _, part := range append(slices.Sorted(maps.Keys(before.Indexes)), rowsPart) {
						all = append(all, holding{r.of(*before, part), *before, 0})
					}
				}
			}
		}
	}
	return all
}

func (h holding) check(ctx context.Context) error {
	for _, source := range h.runs {
		if err := h.checkRun(ctx, source); err != nil {
			return err
		}
	}
	var rows int64
	err := h.merge(ctx, chunkRequest{mem: column.Pool}, func(_ []arrow.Array, n int) error {
		rows += int64(n)
		return nil
	}, nil)
	if counted := h.leaf.part(h.part).Rows; err == nil && rows != counted {
		return h.damaged(fmt.Errorf("it has %d rows, and the catalog counts %d", rows, counted))
	}
	if err == nil && h.part != rowsPart {
		return h.checkEntries(ctx)
	}
	return err
}

// checkEntries compares an index with the rows, by a sum of hashes of its entries.
func (h holding) checkEntries(ctx context.Context) error {
	maker, sum := h.entry.newEntryMaker(h.entry.index(h.part)), uint64(0)
	rowsErr := h.of(h.leaf, rowsPart).merge(ctx, chunkRequest{mem: column.Pool, fields: maker.fields}, func(arrays []arrow.Array, rows int) error {
		maker.reset(arrays)
		for row := range rows {
			maker.add(row)
			sum += xxhash.Sum64(maker.entries.At(row))
		}
		return nil
	}, nil)
	if errors.Is(rowsErr, loaderr.Corrupt) {
		return nil // The rows' own check reports it.
	}
	err := h.merge(ctx, chunkRequest{mem: column.Pool, fields: h.shape().Fields}, func(arrays []arrow.Array, rows int) error {
		entries := column.Of(arrays[0])
		for row := range rows {
			sum -= xxhash.Sum64(entries.Bytes(row))
		}
		return nil
	}, nil)
	if err = cmp.Or(rowsErr, err); err == nil && sum != 0 {
		return h.damaged(errors.New("the index does not agree with the rows"))
	}
	return err
}

// chunks lends f each chunk of one run.
func (r *leafReader) chunks(ctx context.Context, source run, q chunkRequest, f func(c *chunk) error) error {
	for q.low = []byte{}; q.low != nil; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c, err := r.read(source, q)
		if q.low = c.resume; err == nil && c.rows > 0 {
			err = f(&c)
		}
		if c.release(); err != nil {
			return err
		}
	}
	return nil
}

func (r *leafReader) checkRun(ctx context.Context, source run) error {
	t, shape := r.entry.table, r.shape()
	router, encoder := t.NewRouter(), shape.NewKeyEncoder()
	var rows int64
	var previous []byte
	// Only a deferred request reads both sections of a group that has nothing but keys.
	q := chunkRequest{mem: column.Pool, fields: shape.Fields, deferred: true}
	err := r.chunks(ctx, source, q, func(c *chunk) error {
		if err := c.decodeStored(q); err != nil {
			return r.named(err)
		}
		keys := encoder.Encode(shape.KeyOf(c.arrays))
		var leaves []int32
		if r.part == rowsPart {
			leaves = router.Route(column.Pool, c.arrays, c.rows)
		}
		for row := range c.rows {
			key, fault := keys.At(row), ""
			switch {
			case rows > 0 && bytes.Compare(previous, key) >= 0:
				fault = "is out of order"
			case source.Logged && !bytes.Equal(key, c.keys.At(row)), !source.Logged && row == c.rows-1 && !bytes.Equal(key, c.resume[:len(c.resume)-1]):
				fault = "is stored under another key"
			case leaves != nil && int(leaves[row]) != r.index && (c.dead == nil || !c.dead[row]):
				fault = "belongs in another partition"
			}
			if rows, previous = rows+1, append(previous[:0], key...); fault != "" {
				return r.damaged(fmt.Errorf("row %d of run %d %s", rows, source.ID, fault))
			}
		}
		return r.checkNulls(c)
	})
	// A logged run counts the rows that later ones have overwritten, too.
	if err == nil && (rows > source.Rows || rows < source.Rows && !source.Logged) {
		return r.damaged(fmt.Errorf("run %d has %d rows, and the catalog counts %d", source.ID, rows, source.Rows))
	}
	return err
}

func (r *leafReader) checkNulls(c *chunk) error {
	for i, def := range r.entry.table.Columns() {
		for row := 0; r.part == rowsPart && def.NotNull && c.arrays[i].NullN() > 0 && row < c.rows; row++ {
			if c.arrays[i].IsNull(row) && (c.dead == nil || !c.dead[row]) {
				return r.damaged(fmt.Errorf("column %s is NOT NULL and holds a NULL", loaderr.Quote(def.Name)))
			}
		}
	}
	return nil
}

// checkLabels reads the records that opening the store does not.
func (s *Snapshot) checkLabels(ctx context.Context) error {
	err := s.records(ctx, recordKey(labelRecord), recordKey(labelRecord+1), func(_, record []byte) error {
		if err := json.Unmarshal(record, new(Label)); err != nil {
			return damagedCatalog(err)
		}
		return nil
	})
	return asCatalogDamage(err)
}
