package partitionswap

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table/value"
)

// A leafReader reads the runs of one leaf, a chunk at a time. It keeps no
// Pebble iterator between chunks, so a slow or forgotten reader holds nothing up.
type leafReader struct {
	entry *entry
	index int
	// part is rowsPart, or the id of the index that is read.
	part uint32
	runs []run
	use  func(f func(db *pebble.DB) error) error
	// logged is where logged runs are read; nil is the database as it is now.
	// Loaded runs never change, and are always read there.
	logged pebble.Reader
	// workers is how many cores a long scan may use.
	workers int
}

func (r *leafReader) shape() *rowgroup.Shape { return r.entry.shapeOf(r.part) }

// of returns a reader of one part of the leaf, as it is or was.
func (r *leafReader) of(l leaf, part uint32) *leafReader {
	other := *r
	other.part, other.runs = part, l.part(part).Runs
	return &other
}

// readOwn is for a leaf that the reader's transaction has locked, and so nobody else changes.
func (r *leafReader) readOwn(pending *pebble.Batch) {
	if r.logged = nil; pending != nil {
		r.logged = pending
	}
}

// iterate lends f an iterator over one run's keys in a space.
func (r *leafReader) iterate(db *pebble.DB, space rowgroup.Space, source run, f func(iter *pebble.Iterator) error) error {
	var from pebble.Reader = db
	if source.unwritten != nil {
		from = source.unwritten
	} else if source.Logged && r.logged != nil {
		from = r.logged
	}
	return r.named(readRange(from, space.Key(source.ID, nil), space.Key(source.ID+1, nil), f))
}

// A chunk is adjacent rows of one run.
type chunk struct {
	rows   int
	arrays []arrow.Array
	// keys is set if it was asked for; dead, if some rows are tombstones.
	keys value.Keys
	dead []bool
	// resume is the key to read on from, or nil if the run has no more rows in range.
	resume []byte
	// stored is the group of a deferred request, whose arrays are not decoded yet.
	stored rowgroup.Group
}

func (c *chunk) release() {
	column.Release(c.arrays)
	*c = chunk{}
}

// A chunkRequest says what to read: fields of the rows from one key up to
// another, which nil leaves open.
type chunkRequest struct {
	mem       memory.Allocator
	fields    []rowgroup.Field
	low, high []byte
	// encoder gives the chunk its keys. It may be nil if no bound cuts a group.
	encoder *value.KeyEncoder
	// aligned promises that the bounds cut no group of a leaf's only run.
	aligned bool
	// only, if set, stands for bounds: it holds, in order, the prefixes of the keys to read.
	only *value.Keys
	// deferred leaves groups as they are stored, and withDead reads tombstones as rows.
	deferred, withDead bool
}

// read returns the first chunk of a run that the request covers. It may have no rows.
func (r *leafReader) read(source run, q chunkRequest) (c chunk, err error) {
	if q.only != nil && !q.skipToWanted() {
		return c, nil
	}
	err = r.use(func(db *pebble.DB) error {
		if source.Logged {
			return r.iterate(db, rowgroup.LoggedRows, source, func(iter *pebble.Iterator) error { return c.readRows(iter, source.ID, q) })
		}
		return r.iterate(db, rowgroup.GroupKeys, source, func(iter *pebble.Iterator) error {
			if !iter.SeekGE(rowgroup.GroupKeys.Key(source.ID, q.low)) {
				return nil
			}
			return r.readGroup(db, &c, source.ID, iter.Key()[rowgroup.PrefixSize:], iter.Value(), q)
		})
	})
	if err != nil {
		c.release()
	}
	if q.only != nil {
		c.keepWanted(q)
	}
	if q.withDead || !slices.Contains(c.dead, true) {
		c.dead = nil
	}
	return c, err
}

func (c *chunk) readRows(iter *pebble.Iterator, id uint64, q chunkRequest) (err error) {
	var rows [][]byte
	size := 0
	c.keys.Offsets = []int32{0}
	for iter.SeekGE(rowgroup.LoggedRows.Key(id, q.low)); iter.Valid(); iter.Next() {
		key := iter.Key()[rowgroup.PrefixSize:]
		if q.high != nil && bytes.Compare(key, q.high) >= 0 {
			break
		}
		if len(rows) == rowgroup.MaxRows || size > rowgroup.MaxBytes {
			c.resume = slices.Clone(key)
			break
		}
		row := slices.Clone(iter.Value())
		rows, size, c.dead = append(rows, row), size+len(row), append(c.dead, rowgroup.IsTombstone(row))
		c.keys.Data = append(c.keys.Data, key...)
		c.keys.Offsets = append(c.keys.Offsets, int32(len(c.keys.Data)))
	}
	c.rows = len(rows)
	c.arrays, err = rowgroup.DecodeRows(q.mem, q.fields, rows)
	return err
}

func (r *leafReader) readGroup(db *pebble.DB, c *chunk, id uint64, lastKey, stored []byte, q chunkRequest) error {
	keys, err := rowgroup.Parse(stored)
	if err != nil {
		return err
	}
	from, to := 0, keys.Rows
	if q.encoder != nil {
		if from, to, err = c.readKeys(keys, r.shape().Key, q); err != nil {
			return err
		}
	}
	if resume := append(slices.Clone(lastKey), 0); q.high == nil || bytes.Compare(resume, q.high) < 0 {
		c.resume = resume
	}
	if c.rows = to - from; c.rows == 0 {
		return nil
	}
	if keys.Has(rowgroup.Tombstone.ID) {
		flags, err := keys.Decode(memory.DefaultAllocator, rowgroup.Tombstone.ID, rowgroup.Tombstone.Arrow, from, to)
		if err != nil {
			return err
		}
		for _, flag := range column.Of(flags).Data {
			c.dead = append(c.dead, flag != 0)
		}
	}
	if !q.deferred && !slices.ContainsFunc(q.fields, func(f rowgroup.Field) bool { return !keys.Has(f.ID) }) {
		return c.decode(q, keys, keys, from, to)
	}
	return r.iterate(db, rowgroup.GroupColumns, run{ID: id}, func(iter *pebble.Iterator) error {
		if key := rowgroup.GroupColumns.Key(id, lastKey); !iter.SeekGE(key) || !bytes.Equal(iter.Key(), key) {
			return rowgroup.ErrDamaged
		}
		if q.deferred {
			c.stored = rowgroup.Group{Rows: keys.Rows, LastKey: slices.Clone(lastKey), Keys: slices.Clone(stored), Columns: slices.Clone(iter.Value())}
			return nil
		}
		others, err := rowgroup.Parse(iter.Value())
		return cmp.Or(err, c.decode(q, keys, others, from, to))
	})
}

func (c *chunk) decode(q chunkRequest, keys, others rowgroup.Section, from, to int) (err error) {
	c.arrays = make([]arrow.Array, len(q.fields))
	for i, f := range q.fields {
		switch {
		case keys.Has(f.ID):
			c.arrays[i], err = keys.Decode(q.mem, f.ID, f.Arrow, from, to)
		case others.Has(f.ID) && others.Rows == keys.Rows:
			c.arrays[i], err = others.Decode(q.mem, f.ID, f.Arrow, from, to)
		case f.Initial != nil:
			c.arrays[i] = column.Repeat(q.mem, f.Initial, to-from)
		default:
			err = rowgroup.ErrDamaged
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeStored gives the chunk of a deferred request its arrays, if it has none yet.
func (c *chunk) decodeStored(q chunkRequest) error {
	g := c.stored
	if c.stored = (rowgroup.Group{}); g.Rows == 0 {
		return nil
	}
	keys, keysErr := rowgroup.Parse(g.Keys)
	others, err := rowgroup.Parse(g.Columns)
	return cmp.Or(keysErr, err, c.decode(q, keys, others, 0, g.Rows))
}

// readKeys encodes a group's keys, and returns the rows that lie within the request's bounds.
func (c *chunk) readKeys(section rowgroup.Section, fields []rowgroup.Field, q chunkRequest) (from, to int, err error) {
	arrays := make([]arrow.Array, len(fields))
	defer column.Release(arrays)
	for i, f := range fields {
		if arrays[i], err = section.Decode(column.Pool, f.ID, f.Arrow, 0, section.Rows); err != nil {
			return 0, 0, err
		}
	}
	if from, to = q.encoder.Search(arrays, q.low), section.Rows; q.high != nil {
		to = max(q.encoder.Search(arrays, q.high), from)
	}
	if from == to {
		return from, to, nil
	}
	for i, whole := range arrays {
		arrays[i] = array.NewSlice(whole, int64(from), int64(to))
		whole.Release()
	}
	if c.keys = q.encoder.Encode(arrays); q.only == nil {
		return from, to, nil
	}
	rows := wantedRows(c.keys, *q.only)
	if len(rows) == 0 {
		return from, from, nil
	}
	first, end := int(rows[0]), int(rows[len(rows)-1])+1
	c.keys.Offsets = c.keys.Offsets[first : end+1]
	return from + first, from + end, nil
}

// firstFrom returns the index of the first key, from start on, that is not below bound.
func firstFrom(keys value.Keys, start int, bound []byte) int {
	// The key sought is most often near, so the search widens from the start.
	width := 1
	for start+width < keys.Len() && bytes.Compare(keys.At(start+width-1), bound) < 0 {
		start, width = start+width, 2*width
	}
	return start + sort.Search(min(width, keys.Len()-start), func(i int) bool { return bytes.Compare(keys.At(start+i), bound) >= 0 })
}
