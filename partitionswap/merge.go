package partitionswap

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
)

// A cursor is a place in one run.
type cursor struct {
	chunk
	row     int
	run     int
	request chunkRequest
	// view is the cursor's number in the picks of the batch being made, or -1.
	view int32
}

func (c *cursor) key() []byte { return c.keys.At(c.row) }

// A merge reads the runs of a leaf as one.
type merge struct {
	reader *leafReader
	// cursors are those with a row, by key, and the newest run first among equal keys.
	cursors []*cursor
	all     []cursor

	picks  []column.Pick
	picked []*cursor
}

// merge yields the rows of the leaf, and reports whether it got to their end.
func (r *leafReader) merge(ctx context.Context, schema *arrow.Schema, q chunkRequest, yield func(arrow.RecordBatch) bool) (more bool, err error) {
	m := &merge{reader: r, all: make([]cursor, len(r.runs))}
	defer func() {
		for i := range m.all {
			m.all[i].release()
		}
	}()
	spent := make([]*cursor, len(r.runs))
	for i := range m.all {
		m.all[i] = cursor{chunk: chunk{resume: append([]byte{}, q.low...)}, run: i, request: q, view: -1}
		if spent[i] = &m.all[i]; len(r.runs) > 1 || q.low != nil || q.high != nil {
			m.all[i].request.encoder = r.entry.shape.NewKeyEncoder()
		}
	}
	for {
		for _, c := range spent {
			if err := m.refill(ctx, c); err != nil {
				return false, err
			}
		}
		if len(m.cursors) == 0 {
			return true, nil
		}
		var batch arrow.RecordBatch
		if batch, spent = m.nextBatch(schema, spent[:0]); batch.NumRows() > 0 {
			more = yield(batch)
		} else {
			more = true
		}
		if batch.Release(); !more {
			return false, nil
		}
	}
}

// refill moves a cursor to its run's next chunk, if there is one.
func (m *merge) refill(ctx context.Context, c *cursor) (err error) {
	for c.row == c.rows && c.resume != nil {
		c.request.low, c.row = c.resume, 0
		if c.release(); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if c.chunk, err = m.reader.read(m.reader.runs[c.run], c.request); err != nil {
			return err
		}
	}
	if c.row < c.rows {
		m.insert(c)
	}
	return nil
}

func (m *merge) insert(c *cursor) {
	at, _ := slices.BinarySearchFunc(m.cursors, c, func(a, b *cursor) int { return cmp.Or(bytes.Compare(a.key(), b.key()), b.run-a.run) })
	m.cursors = slices.Insert(m.cursors, at, c)
}

// nextBatch takes rows until some chunk is used up, and returns the cursors of such chunks too.
func (m *merge) nextBatch(schema *arrow.Schema, spent []*cursor) (arrow.RecordBatch, []*cursor) {
	advance := func(to int) {
		c := m.cursors[0]
		m.cursors = slices.Delete(m.cursors, 0, 1)
		if c.row = to; to == c.rows {
			spent = append(spent, c)
		} else {
			m.insert(c)
		}
	}
	for len(spent) == 0 && len(m.picks) < mostMergedRows {
		c, end := m.cursors[0], m.cursors[0].rows
		if len(m.cursors) > 1 {
			end = firstFrom(c.keys, c.row+1, m.cursors[1].key())
		}
		shadows := len(m.cursors) > 1 && bytes.Equal(c.key(), m.cursors[1].key())
		if end-c.row == c.rows && c.dead == nil && len(m.picks) == 0 && !shadows {
			advance(end)
			return array.NewRecordBatch(schema, c.arrays, int64(c.rows)), spent
		}
		m.pick(c, end)
		var key []byte
		if shadows {
			key = c.key()
		}
		for advance(end); shadows && len(m.cursors) > 0 && bytes.Equal(m.cursors[0].key(), key); {
			advance(m.cursors[0].row + 1)
		}
	}
	return m.gather(schema), spent
}

const mostMergedRows = 8192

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

func (m *merge) gather(schema *arrow.Schema) arrow.RecordBatch {
	q := m.picked[0].request
	arrays, views := make([]arrow.Array, len(q.fields)), make([]column.View, len(m.picked))
	for i, f := range q.fields {
		for j, c := range m.picked {
			views[j] = column.Of(c.arrays[i])
		}
		arrays[i] = column.Interleave(q.mem, f.Arrow, views, m.picks)
	}
	for _, c := range m.picked {
		c.view = -1
	}
	rows := len(m.picks)
	m.picks, m.picked = m.picks[:0], m.picked[:0]
	return column.Record(schema, arrays, rows)
}
