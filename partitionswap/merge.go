package partitionswap

import (
	"bytes"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
)

// A cursor is a place in one run.
type cursor struct {
	chunk
	row     int
	key     []byte
	run     int
	request chunkRequest
	ahead   readAhead
	// view is the cursor's number in the picks of the batch being made, or -1.
	view int32
}

// A merge reads the runs of a leaf as one.
type merge struct {
	reader *leafReader
	// mem makes the arrays that the merge gathers.
	mem memory.Allocator
	// cursors are those with a row, by key, and the newest run first among equal keys. spent are those without.
	cursors, spent []*cursor

	picks  []column.Pick
	picked []*cursor
}

// merge lends the rows of the leaf to take, a batch at a time. For a deferred
// request, each group that no other run reaches into is first offered to takeWhole.
func (r *leafReader) merge(ctx context.Context, q chunkRequest, take func(arrays []arrow.Array, rows int) error, takeWhole func(rowgroup.Group) (bool, error)) error {
	m, all := &merge{reader: r, mem: q.mem}, make([]cursor, len(r.runs))
	if len(all) > 1 && q.mem == memory.DefaultAllocator {
		q.mem = column.Pool // A chunk that is gathered from never reaches the caller.
	}
	for i := range all {
		all[i] = cursor{chunk: chunk{resume: append([]byte{}, q.low...)}, run: i, request: q, view: -1}
		if m.spent = append(m.spent, &all[i]); len(all) > 1 || q.only != nil || !q.aligned && (q.low != nil || q.high != nil) {
			all[i].request.encoder = r.shape().NewKeyEncoder()
		}
		defer all[i].release()
		defer all[i].ahead.stop()
	}
	for {
		if err := m.refill(ctx); err != nil || len(m.cursors) == 0 {
			return err
		}
		var err error
		if whole := m.pickRows(); whole == nil {
			err = m.gather(take)
		} else {
			err = m.pass(whole, take, takeWhole)
		}
		if err != nil {
			return err
		}
	}
}

// refill moves each spent cursor to its run's next chunk, if there is one.
func (m *merge) refill(ctx context.Context) (err error) {
	for _, c := range m.spent {
		for c.row == c.rows && c.resume != nil {
			c.request.low, c.row = c.resume, 0
			if c.release(); ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if c.chunk, err = c.ahead.read(m.reader, m.reader.runs[c.run], c.request); err != nil {
				return err
			}
		}
		if c.row < c.rows {
			m.cursors = slices.Insert(m.cursors, 0, c)
			m.advance(0)
		}
	}
	m.spent = m.spent[:0]
	return nil
}

// advance moves the first cursor to a row, and then to its place among the others.
func (m *merge) advance(row int) {
	cursors, c := m.cursors, m.cursors[0]
	if c.row = row; row == c.rows {
		m.cursors, m.spent = slices.Delete(cursors, 0, 1), append(m.spent, c)
		return
	}
	if c.keys.Offsets != nil {
		c.key = c.keys.At(row)
	}
	i := 0
	for ; i+1 < len(cursors); i++ {
		if order := bytes.Compare(c.key, cursors[i+1].key); order < 0 || order == 0 && c.run > cursors[i+1].run {
			break
		}
		cursors[i] = cursors[i+1]
	}
	cursors[i] = c
}

const mostMergedRows = 8192

// pickRows picks rows until some chunk is used up. If the next rows are all those of one chunk, it returns that instead.
func (m *merge) pickRows() (whole *cursor) {
	for len(m.spent) == 0 && len(m.picks) < mostMergedRows {
		c, end, shadows := m.cursors[0], m.cursors[0].rows, false
		if len(m.cursors) > 1 {
			if shadows = bytes.Equal(c.key, m.cursors[1].key); shadows {
				end = c.row + 1
			} else {
				end = firstFrom(c.keys, c.row+1, m.cursors[1].key)
			}
		}
		if end-c.row == c.rows && c.dead == nil && !shadows {
			if len(m.picked) > 0 {
				return nil
			}
			m.advance(end)
			return c
		}
		m.pick(c, end)
		key := c.key
		for m.advance(end); shadows && len(m.cursors) > 0 && bytes.Equal(m.cursors[0].key, key); {
			m.advance(m.cursors[0].row + 1)
		}
	}
	return nil
}

func (m *merge) pick(c *cursor, end int) {
	if c.view < 0 {
		c.view, m.picked = int32(len(m.picked)), append(m.picked, c)
	}
	for row := c.row; row < end; row++ {
		if c.dead == nil || !c.dead[row] {
			m.picks = append(m.picks, column.Pick{View: c.view, Row: int32(row)})
		}
	}
}

func (m *merge) pass(c *cursor, take func([]arrow.Array, int) error, takeWhole func(rowgroup.Group) (bool, error)) error {
	if c.stored.Rows > 0 {
		if taken, err := takeWhole(c.stored); taken || err != nil {
			return err
		}
	}
	if err := c.decodeStored(c.request); err != nil {
		return m.reader.named(err)
	}
	if c.request.mem != m.mem {
		for _, a := range c.arrays {
			a.Retain() // The caller may keep values, so the pool must not get them back.
		}
	}
	return take(c.arrays, c.rows)
}

func (m *merge) gather(take func([]arrow.Array, int) error) error {
	picks, picked, q := m.picks, m.picked, m.picked[0].request
	m.picks, m.picked = picks[:0], picked[:0]
	for _, c := range picked {
		c.view = -1
		if err := c.decodeStored(q); err != nil {
			return m.reader.named(err)
		}
	}
	if len(picks) == 0 {
		return nil
	}
	arrays, views := make([]arrow.Array, len(q.fields)), make([]column.View, len(picked))
	defer column.Release(arrays)
	for i, f := range q.fields {
		for j, c := range picked {
			views[j] = column.Of(c.arrays[i])
		}
		arrays[i] = column.Interleave(m.mem, f.Arrow, views, picks)
	}
	return take(arrays, len(picks))
}
