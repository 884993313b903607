package rowgroup

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// AppendRow appends the value of a logged row. For each column it holds the id
// and then 0 for NULL, or 1 + the size and the bytes. An empty value is a tombstone.
func (s *Shape) AppendRow(dst []byte, views []column.View, row int) []byte {
	for i := range views {
		dst = binary.AppendUvarint(dst, uint64(s.Columns[i].ID))
		if views[i].Null(row) {
			dst = append(dst, 0)
		} else {
			raw := views[i].Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(raw))+1), raw...)
		}
	}
	return dst
}

// DecodeRows returns some fields of logged rows. Those of a tombstone are null.
func DecodeRows(mem memory.Allocator, fields []Field, rows [][]byte) ([]arrow.Array, error) {
	builders, byID := make([]*column.Builder, len(fields)), map[uint32]int{}
	for i, f := range fields {
		builders[i], byID[f.ID] = column.New(mem, f.Arrow, len(rows)), i
		defer builders[i].Discard()
	}
	values := make([][]byte, len(fields))
	for row, stored := range rows {
		clear(values)
		r := reader{rest: stored}
		for len(r.rest) > 0 {
			id, size := uint32(r.count(math.MaxUint32)), r.count(mostBytes)
			raw := r.bytes(max(size-1, 0))
			if i, wanted := byID[id]; wanted && size > 0 {
				values[i] = raw
				r.require(builders[i].Width == 0 || builders[i].Width == len(raw))
			}
		}
		if r.damaged {
			return nil, ErrDamaged
		}
		for i, raw := range values {
			if raw == nil {
				builders[i].PutNull(row)
			} else {
				builders[i].Put(row, raw)
			}
		}
	}
	arrays := make([]arrow.Array, len(fields))
	for i, b := range builders {
		arrays[i] = b.Finish()
	}
	return arrays, nil
}
