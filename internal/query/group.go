package query

import (
	"cmp"
	"context"
	"crypto/sha256"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A grouping turns rows that are equal in their first columns into one row of measures.
//
// Groups are kept in memory until they fill the allowance. Rows of later groups
// go through the external sort, and are then grouped an allowance at a time.
type grouping struct {
	Settings
	types    []value.Type
	keys     int
	measures []measure
}

// A grouper is one run of a grouping.
type grouper struct {
	grouping
	encoder      *value.KeyEncoder
	ids          map[string]int32
	count, size  int
	accumulators []accumulator
	// full lasts until the flush, even if room comes back: a group that has been set aside must not start here too.
	full bool
	// groups holds the group of each row in known.
	groups, known, unknown []int32
}

func (g grouping) apply(rows stream) stream {
	return func(ctx context.Context, emit consumer) (err error) {
		r := &grouper{grouping: g, encoder: value.NewKeyEncoder(g.types[:g.keys], value.NullsFirst)}
		late := &sorter{Settings: g.Settings, types: g.types}
		defer func() { err = cmp.Or(err, late.close(), r.close()) }()
		r.start()
		setAside := func(b batch) error {
			keys := r.encoder.Encode(b.arrays[:g.keys])
			return late.add(ctx, b, func(row int) []byte { return identity(keys.At(row)) })
		}
		if err := rows(ctx, func(b batch) error { return r.absorb(ctx, b, setAside) }); err != nil {
			return err
		}
		var makeRoom consumer
		makeRoom = func(b batch) error {
			if err := r.flush(ctx, emit); err != nil {
				return err
			}
			return r.absorb(ctx, b, makeRoom)
		}
		if err := late.drain(ctx, func(b batch) error { return r.absorb(ctx, b, makeRoom) }); err != nil {
			return err
		}
		return r.flush(ctx, emit)
	}
}

// identity shortens a long key to a digest, which serves as well to tell keys apart.
func identity(key []byte) []byte {
	if len(key) <= 256 {
		return key
	}
	digest := sha256.Sum256(key)
	return digest[:]
}

// entryOverhead is about what a map spends on an entry besides its key.
const entryOverhead = 48

func (g *grouper) start() {
	g.ids, g.count, g.size, g.full, g.accumulators = map[string]int32{}, 0, 0, false, nil
	if g.keys == 0 {
		g.count = 1
	}
	for _, m := range g.measures {
		g.accumulators = append(g.accumulators, g.newAccumulator(m))
	}
}

func (g *grouper) close() (err error) {
	for _, a := range g.accumulators {
		if distinct, ok := a.(*distinctCounter); ok {
			err = cmp.Or(err, distinct.late.close())
		}
	}
	return err
}

// absorb adds rows to their groups. Those for whose groups there is no room go to overflow.
func (g *grouper) absorb(ctx context.Context, b batch, overflow consumer) error {
	if g.keys == 0 {
		clear(column.Resize(&g.groups, b.rows))
		return g.accumulate(ctx, b)
	}
	g.full = g.full || g.size > g.allowance()
	keys := g.encoder.Encode(b.arrays[:g.keys])
	g.groups, g.known, g.unknown = g.groups[:0], g.known[:0], g.unknown[:0]
	for row := range int32(b.rows) {
		key := identity(keys.At(int(row)))
		id, found := g.ids[string(key)]
		if !found && g.full {
			g.unknown = append(g.unknown, row)
			continue
		}
		if !found {
			id = int32(g.count)
			g.ids[string(key)], g.count, g.size = id, g.count+1, g.size+len(key)+entryOverhead*(1+len(g.measures))
		}
		g.groups, g.known = append(g.groups, id), append(g.known, row)
	}
	accumulate := consumer(func(b batch) error { return g.accumulate(ctx, b) })
	if err := accumulate.some(g.Allocator, b, g.known); err != nil {
		return err
	}
	return overflow.some(g.Allocator, b, g.unknown)
}

func (g *grouper) accumulate(ctx context.Context, b batch) error {
	for i, a := range g.accumulators {
		a.grow(g.count)
		kept, err := a.add(ctx, table.Pick(b.arrays, g.measures[i].args), g.groups)
		if g.size += kept; err != nil {
			return err
		}
	}
	return nil
}

// flush emits the groups in memory and forgets them.
func (g *grouper) flush(ctx context.Context, emit consumer) error {
	out := batch{make([]arrow.Array, len(g.measures)), g.count}
	defer out.release()
	for i, a := range g.accumulators {
		b := column.New(g.Allocator, g.measures[i].result.Arrow(), g.count)
		a.grow(g.count)
		if err := a.finish(ctx, b); err != nil {
			b.Discard()
			return err
		}
		out.arrays[i] = b.Finish()
	}
	if err := g.close(); err != nil {
		return err
	}
	g.start()
	return emit.inParts(ctx, out)
}
