package partitionswap

import (
	"bytes"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// skipToWanted raises the low bound to the first wanted prefix that a later key can have, and reports whether there is one.
func (q *chunkRequest) skipToWanted() bool {
	wanted := *q.only
	i := firstFrom(wanted, 0, q.low)
	if i == 0 || !bytes.HasPrefix(q.low, wanted.At(i-1)) {
		if i == wanted.Len() {
			return false
		}
		q.low = wanted.At(i)
	}
	q.high = after(wanted.At(wanted.Len() - 1))
	return true
}

// wantedRows returns the rows whose keys start with a wanted prefix.
func wantedRows(keys, wanted value.Keys) (rows []int32) {
	if keys.Len() <= 0 {
		return nil
	}
	for row, i := 0, max(firstFrom(wanted, 0, keys.At(0))-1, 0); row < keys.Len() && i < wanted.Len(); {
		switch key := keys.At(row); {
		case bytes.HasPrefix(key, wanted.At(i)):
			rows, row = append(rows, int32(row)), row+1
		case bytes.Compare(key, wanted.At(i)) < 0:
			row = firstFrom(keys, row, wanted.At(i))
		default:
			i = max(firstFrom(wanted, i, key)-1, i+1)
		}
	}
	return rows
}

// keepWanted drops the chunk's other rows.
func (c *chunk) keepWanted(q chunkRequest) {
	if c.rows == 0 {
		return
	}
	rows := wantedRows(c.keys, *q.only)
	if len(rows) == c.rows {
		return
	}
	kept := chunk{rows: len(rows), resume: c.resume}
	kept.keys.Reset()
	for _, row := range rows {
		if kept.keys.Add(c.keys.At(int(row))); c.dead != nil {
			kept.dead = append(kept.dead, c.dead[row])
		}
	}
	for _, a := range c.arrays {
		taken, _ := column.Take(q.mem, a, rows) // Take fails only for types that are not flat.
		kept.arrays = append(kept.arrays, taken)
	}
	c.release()
	*c = kept
}
