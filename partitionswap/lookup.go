package partitionswap

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Past these, the rows that an index finds in a leaf lie in most of its groups, and the leaf is scanned.
const (
	mostFoundRows  = 64 << 10
	mostFoundBytes = 4 << 20
)

// lookUp is scan for spans of an index.
func (r *leafReader) lookUp(ctx context.Context, index *table.Access, wanted spans, schema *arrow.Schema, q chunkRequest, yield func(arrow.RecordBatch) bool) (more bool, err error) {
	rows := chunkRequest{mem: q.mem, fields: q.fields}
	if rows.only, err = r.of(r.entry.leaves[r.index], index.ID).rowKeys(ctx, wanted); err != nil {
		return false, err
	}
	valueAt, encoder := fieldsOf(&rows.fields, r.entry.fields(index.Columns)), index.NewEncoder()
	var kept []int32
	err = r.merge(ctx, rows, func(arrays []arrow.Array, n int) error {
		values := encoder.Encode(table.Pick(arrays, valueAt))
		kept = kept[:0]
		for row := range n {
			if wanted.hold(values.At(row)) {
				kept = append(kept, int32(row))
			}
		}
		if len(kept) == 0 {
			return nil
		}
		read := array.NewRecordBatch(schema, arrays[:len(q.fields)], int64(n))
		defer read.Release()
		batch, _ := column.TakeRecord(q.mem, read, kept) // It fails only for types that are not flat.
		defer batch.Release()
		if !yield(batch) {
			return errEnough
		}
		return nil
	}, nil)
	return ended(err)
}

// rowKeys returns, in order, the keys of at least the rows whose values lie in some spans, or nil if they are too many.
func (r *leafReader) rowKeys(ctx context.Context, wanted spans) (_ *value.Keys, err error) {
	var found [][]byte
	size := 0
	take := func(arrays []arrow.Array, rows int) error {
		entries := column.Of(arrays[0])
		entries.Data = slices.Clone(entries.Data[:entries.Offsets[rows]])
		for row := range rows {
			_, key := rowgroup.Entry(entries.Bytes(row)).Parts()
			found = append(found, key)
		}
		if size += len(entries.Data); len(found) > mostFoundRows || size > mostFoundBytes {
			return errEnough
		}
		return nil
	}
	for i := 0; i < len(wanted) && err == nil; i++ {
		low, high := wanted[i].low, wanted[i].high
		if low = low[:min(len(low), table.LongestValue)]; len(high) > table.LongestValue {
			high = after(high[:table.LongestValue])
		}
		err = r.merge(ctx, chunkRequest{mem: column.Pool, fields: rowgroup.IndexShape.Fields, low: low, high: high}, take, nil)
	}
	if errors.Is(err, errEnough) {
		return nil, nil
	}
	slices.SortFunc(found, bytes.Compare)
	keys := &value.Keys{}
	keys.Reset()
	for _, key := range slices.CompactFunc(found, bytes.Equal) {
		keys.Add(key)
	}
	return keys, err
}
