package rowgroup

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
)

// AppendRow appends the value of a logged row. For each field it holds the id
// and then 0 for NULL, or 1 + the size and the bytes. A tombstone is the
// Tombstone field followed by those of the key.
func AppendRow(dst []byte, fields []Field, views []column.View, row int) []byte {
	for i := range views {
		dst = binary.AppendUvarint(dst, uint64(fields[i].ID))
		if views[i].Null(row) {
			dst = append(dst, 0)
		} else {
			raw := views[i].Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(raw))+1), raw...)
		}
	}
	return dst
}

// IsTombstone reports whether a logged row only deletes its key.
func IsTombstone(row []byte) bool { return len(row) > 0 && uint32(row[0]) == Tombstone.ID }

// DecodeRows returns some fields of logged rows.
func DecodeRows(mem memory.Allocator, fields []Field, rows [][]byte) ([]arrow.Array, error) {
	builders, byID := make([]*column.Builder, len(fields)), map[uint32]int{}
	values, initial := make([][]byte, len(fields)), make([][]byte, len(fields))
	for i, f := range fields {
		builders[i], byID[f.ID] = column.New(mem, f.Arrow, len(rows)), i
		defer builders[i].Discard()
		if f.Initial != nil && f.Initial.IsValid(0) {
			initial[i] = append([]byte{}, new(column.Of(f.Initial)).Bytes(0)...)
		}
	}
	for row, stored := range rows {
		copy(values, initial)
		r := reader{rest: stored}
		for len(r.rest) > 0 {
			id, size := uint32(r.count(math.MaxUint32)), r.count(mostBytes)
			raw := r.bytes(max(size-1, 0))
			if i, wanted := byID[id]; wanted && size > 0 {
				values[i] = raw
				r.require(builders[i].Width == 0 || builders[i].Width == len(raw))
			} else if wanted {
				values[i] = nil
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
