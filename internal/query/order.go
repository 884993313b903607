package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/value"
)

type sortKey struct {
	column     int
	descending bool
}

// An ordering sorts rows, of which only the first few may be wanted. Equal rows keep their order.
//
// It holds the rows in memory, and drops those that can no longer be among the
// wanted. If they outgrow the allowance all the same, it uses the external sort.
type ordering struct {
	Settings
	types  []value.Type
	by     []sortKey
	wanted int
}

// An orderer is one run of an ordering.
type orderer struct {
	ordering
	encoders []*value.KeyEncoder
	keys     value.Keys

	held       []batch
	rows, size int
	// cutoff, once set, is the key of the last wanted row so far.
	cutoff     []byte
	candidates []int32
	external   sorter
}

func (o ordering) apply(rows stream) stream {
	return func(ctx context.Context, emit consumer) (err error) {
		r := &orderer{ordering: o, external: sorter{Settings: o.Settings, types: o.types}}
		defer func() {
			r.drop()
			err = cmp.Or(err, r.external.close())
		}()
		nulls := value.NullsFirst
		if o.Oracle {
			nulls = value.NullsLast
		}
		for _, key := range o.by {
			r.encoders = append(r.encoders, value.NewKeyEncoder(o.types[key.column:][:1], nulls))
		}
		if err := rows(ctx, func(b batch) error { return r.add(ctx, b) }); err != nil {
			return err
		}
		if len(r.held) == 0 {
			return r.external.drain(ctx, emit)
		}
		r.sort()
		return emit.inParts(ctx, r.held[0])
	}
}

// encode returns the key of each row. They last until the next call.
func (o *orderer) encode(b batch) value.Keys {
	parts := make([]value.Keys, len(o.by))
	for i, key := range o.by {
		parts[i] = o.encoders[i].Encode(b.arrays[key.column:][:1])
		if data := parts[i].Data; key.descending {
			for at := range data {
				data[at] = ^data[at]
			}
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	o.keys = value.Keys{Data: o.keys.Data[:0], Offsets: append(o.keys.Offsets[:0], 0)}
	for row := range b.rows {
		for i := range parts {
			o.keys.Data = append(o.keys.Data, parts[i].At(row)...)
		}
		o.keys.Offsets = append(o.keys.Offsets, int32(len(o.keys.Data)))
	}
	return o.keys
}

func (o *orderer) add(ctx context.Context, b batch) error {
	keep := consumer(func(b batch) error { return o.keep(ctx, b) })
	if o.cutoff == nil {
		return keep(b)
	}
	keys := o.encode(b)
	o.candidates = o.candidates[:0]
	for row := range b.rows {
		if bytes.Compare(keys.At(row), o.cutoff) < 0 {
			o.candidates = append(o.candidates, int32(row))
		}
	}
	return keep.some(o.Allocator, b, o.candidates)
}

// mostHeld is the most rows that are sorted by comparison. The external sort is faster for more.
const mostHeld = 1 << 17

func (o *orderer) keep(ctx context.Context, b batch) error {
	if o.external.started() {
		return o.spill(ctx, b)
	}
	o.hold(b.slice(0, b.rows))
	if o.rows >= 2*o.wanted {
		o.sort()
	}
	if o.size <= o.allowance() && (o.rows <= mostHeld || o.Area == nil) {
		return nil
	}
	defer o.drop()
	for _, b := range o.held {
		if err := o.spill(ctx, b); err != nil {
			return err
		}
	}
	return nil
}

func (o *orderer) spill(ctx context.Context, b batch) error {
	keys := o.encode(b)
	return o.external.add(ctx, b, func(row int) []byte {
		key := keys.At(row)
		return key[:min(len(key), spill.MaxKeySize)]
	})
}

func (o *orderer) hold(b batch) {
	o.held, o.rows, o.size = append(o.held, b), o.rows+b.rows, o.size+b.size()
}

func (o *orderer) drop() {
	for _, b := range o.held {
		b.release()
	}
	o.held, o.rows, o.size = nil, 0, 0
}

// sort leaves one batch held: the wanted rows, in order.
func (o *orderer) sort() {
	all := batch{make([]arrow.Array, len(o.types)), o.rows}
	defer all.release()
	views := make([]column.View, len(o.held))
	for i, t := range o.types {
		for part, b := range o.held {
			views[part] = column.Of(b.arrays[i])
		}
		all.arrays[i] = column.Concat(o.Allocator, t.Arrow(), views)
	}
	o.drop()
	keys, order := o.encode(all), make([]int32, all.rows)
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(bytes.Compare(keys.At(int(a)), keys.At(int(b))), int(a-b)) })
	if len(order) >= o.wanted {
		order = order[:o.wanted]
		o.cutoff = bytes.Clone(keys.At(int(order[o.wanted-1])))
	}
	o.hold(all.take(o.Allocator, order))
}
