package query

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A measure is an aggregate of some columns.
type measure struct {
	op     string
	args   []int
	result value.Type
}

// An accumulator computes a measure for groups that are numbered from 0.
type accumulator interface {
	grow(groups int)
	// add takes the group of each row. It returns the bytes of values that it has newly kept.
	add(ctx context.Context, args []arrow.Array, groups []int32) (kept int, err error)
	finish(ctx context.Context, out *column.Builder) error
}

func (g *grouping) newAccumulator(m measure) accumulator {
	switch class := m.result.Class(); {
	case m.op == expr.OpCount:
		return &counter{}
	case m.op == expr.OpCountDistinct:
		types := make([]value.Type, len(m.args))
		for i, arg := range m.args {
			types[i] = g.types[arg]
		}
		return &distinctCounter{encoder: value.NewKeyEncoder(types, value.NullsFirst), seen: map[string]struct{}{}, late: sorter{Settings: g.Settings}}
	case m.op == expr.OpBitXor:
		return &parity{}
	case m.op == opFirst:
		return &firstValue{}
	case m.op == expr.OpSum && class == value.ClassFloat:
		return &floatSum{}
	case m.op == expr.OpSum:
		return &exactSum{result: m.result}
	case class != value.ClassFloat && column.Width(m.result.Arrow()) > 0 && column.Width(m.result.Arrow()) <= 8:
		return newIntExtreme(m)
	}
	// MIN and MAX compare an ENUM or a SET by its text.
	ordered := m.result
	if ordered.Members != nil {
		ordered = value.Type{Kind: value.KindLongText, Collation: ordered.Collation}
	}
	e := &keyExtreme{encoder: value.NewKeyEncoder([]value.Type{ordered}, value.NullsFirst), better: -1}
	if m.op == expr.OpMax {
		e.better = 1
	}
	return e
}

// perGroup holds the state of each group.
type perGroup[T any] struct{ states []T }

func (p *perGroup[T]) grow(groups int) {
	p.states = append(p.states, make([]T, groups-len(p.states))...)
}

type counter struct{ perGroup[int64] }

func (c *counter) add(_ context.Context, args []arrow.Array, groups []int32) (int, error) {
	var view column.View
	if len(args) > 0 {
		view = column.Of(args[0])
	}
	if len(c.states) == 1 && !view.MayHaveNulls() {
		c.states[0] += int64(len(groups))
		return 0, nil
	}
	for row, group := range groups {
		if !view.Null(row) {
			c.states[group]++
		}
	}
	return 0, nil
}

func (c *counter) finish(_ context.Context, out *column.Builder) error {
	copy(column.As[int64](out.Data), c.states)
	return nil
}

// parity is BIT_XOR, which like a count starts from 0.
type parity struct{ counter }

func (p *parity) add(_ context.Context, args []arrow.Array, groups []int32) (int, error) {
	view := column.Of(args[0])
	for row, x := range column.As[int64](view.Data) {
		if !view.Null(row) {
			p.states[groups[row]] ^= x
		}
	}
	return 0, nil
}

// A distinctCounter remembers pairs of a group and a value. Those that find no
// room are counted at the end, from the external sort.
type distinctCounter struct {
	counter
	encoder *value.KeyEncoder
	seen    map[string]struct{}
	size    int
	late    sorter
}

func (c *distinctCounter) add(ctx context.Context, args []arrow.Array, groups []int32) (int, error) {
	keys, views, allowance := c.encoder.Encode(args), column.OfAll(args), c.late.allowance()
	var pair []byte
	for row, group := range groups {
		if slices.ContainsFunc(views, func(v column.View) bool { return v.Null(row) }) {
			continue
		}
		pair = append(binary.BigEndian.AppendUint32(pair[:0], uint32(group)), identity(keys.At(row))...)
		if _, known := c.seen[string(pair)]; known {
			continue
		}
		if c.size <= allowance && !c.late.started() {
			c.seen[string(pair)], c.size = struct{}{}, c.size+len(pair)+entryOverhead
			c.states[group]++
		} else if _, err := c.late.addRecord(ctx, pair, 0); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

func (c *distinctCounter) finish(ctx context.Context, out *column.Builder) error {
	var previous []byte
	err := c.late.read(ctx, func(records []spill.Record) error {
		for _, record := range records {
			if pair := record.Key(); !bytes.Equal(pair, previous) {
				c.states[binary.BigEndian.Uint32(pair)]++
				previous = append(previous[:0], pair...)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.counter.finish(ctx, out)
}

// A held is a value as it lies in an array. Its raw is nil for NULL.
type held struct{ raw, key []byte }

type heldValues struct{ perGroup[held] }

func (h *heldValues) finish(_ context.Context, out *column.Builder) error { //nolint:unparam // The signature is accumulator's.
	for group, value := range h.states {
		if value.raw == nil {
			out.PutNull(group)
		} else {
			out.Put(group, value.raw)
		}
	}
	return nil
}

// firstValue relies on groups being numbered in the order of their first rows.
type firstValue struct {
	heldValues
	next int32
}

func (f *firstValue) add(_ context.Context, args []arrow.Array, groups []int32) (kept int, _ error) {
	view := column.Of(args[0])
	for row := 0; row < len(groups) && int(f.next) < len(f.states); row++ {
		if groups[row] != f.next {
			continue
		}
		if !view.Null(row) {
			f.states[f.next].raw = append([]byte{}, view.Bytes(row)...)
		}
		kept, f.next = kept+len(view.Bytes(row)), f.next+1
	}
	return kept, nil
}

// keyExtreme is MIN or MAX of any type.
type keyExtreme struct {
	heldValues
	encoder *value.KeyEncoder
	better  int
}

func (e *keyExtreme) add(_ context.Context, args []arrow.Array, groups []int32) (kept int, _ error) {
	view, keys := column.Of(args[0]), e.encoder.Encode(args)
	for row, group := range groups {
		best := &e.states[group]
		if view.Null(row) || best.raw != nil && bytes.Compare(keys.At(row), best.key) != e.better {
			continue
		}
		kept -= cap(best.raw) + cap(best.key)
		if best.raw == nil {
			best.raw = []byte{}
		}
		best.raw, best.key = append(best.raw[:0], view.Bytes(row)...), append(best.key[:0], keys.At(row)...)
		kept += cap(best.raw) + cap(best.key)
	}
	return kept, nil
}

// A total is a result that is NULL until a value is added.
type total[T any] struct {
	value T
	valid bool
}

// intExtreme is MIN or MAX of a type that is held as one integer.
type intExtreme struct {
	perGroup[total[int64]]
	unsigned bool
	// flip turns the values into ones whose greatest is sought.
	flip    int64
	scratch []int64
}

func newIntExtreme(m measure) *intExtreme {
	e := &intExtreme{unsigned: arrow.IsUnsignedInteger(m.result.Arrow().ID())}
	if e.unsigned {
		e.flip = math.MinInt64
	}
	if m.op == expr.OpMin {
		e.flip = ^e.flip
	}
	return e
}

func (e *intExtreme) add(_ context.Context, args []arrow.Array, groups []int32) (int, error) {
	view := column.Of(args[0])
	for row, x := range view.Int64s(e.unsigned, &e.scratch) {
		if best := &e.states[groups[row]]; (x^e.flip > best.value || !best.valid) && !view.Null(row) {
			*best = total[int64]{x ^ e.flip, true}
		}
	}
	return 0, nil
}

func (e *intExtreme) finish(_ context.Context, out *column.Builder) error {
	values := out.Int64s(&e.scratch)
	for group, best := range e.states {
		if values[group] = best.value ^ e.flip; !best.valid {
			out.MarkNull(group)
		}
	}
	out.PutInt64s(values)
	return nil
}
