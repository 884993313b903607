package partitionswap

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Seal builds the hidden table's indexes, and checks that the swap would break no
// unique index and leave no row without its parent. Swap and Snapshot call it.
func (h *Hidden) Seal(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.seal(ctx, false)
}

// TrySeal is Seal for a caller that can settle contested rows. It gives up with ErrContested as soon as there may be one.
func (h *Hidden) TrySeal(ctx context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.seal(ctx, true)
}

func (h *Hidden) seal(ctx context.Context, giveUp bool) error {
	if err := h.complete(); err != nil || h.sealed {
		return err
	}
	h.drop(h.indexes)
	h.indexes = nil
	if t := h.Table(); len(t.Indexes()) == 0 && len(t.ForeignKeys()) == 0 && !h.referenced() {
		return nil
	}
	before, added, logged := state{h.entry, h.tx}, map[int]leaf{}, true
	var replacing []int
	for _, l := range h.layers() {
		if err := l.makeReadable(); err != nil {
			return err
		}
		l.layOver(added, func(int) leaf { return leaf{} }, false)
		logged = logged && l.logged
		for _, w := range l.written {
			if w.Replaces > 0 {
				replacing = append(replacing, w.Leaf)
			}
		}
	}
	c := change{before: before, added: before.only(nil).with(added), unchecked: h.unchecked}
	indexings := map[uint32]*indexing{}
	for _, index := range h.Table().Indexes() {
		l, err := h.tx.store.newLayer(h.entry, index.ID)
		l.logged, h.indexes = logged, append(h.indexes, l)
		if indexings[index.ID] = (&indexing{index: index, added: c.added, replaced: before.only(replacing), removes: h.removal != nil, layer: l, giveUp: giveUp}); err == nil && len(added) > 0 {
			err = indexings[index.ID].run(ctx)
		}
		if err != nil {
			return err
		}
	}
	result := h.result(false)
	c.after, c.leaves = before.with(result), indexesOf(result)
	c.distinct = func(key *table.Access) bool { return !indexings[key.ID].mayRepeat }
	c.loses = func(key *table.Access) bool {
		return h.removal != nil || key.ID != rowsPart && indexings[key.ID].layer.removes() ||
			slices.ContainsFunc(c.leaves, func(i int) bool { return h.cleared(i) && before.leaves[i].Rows > 0 })
	}
	err := c.verify(ctx)
	h.sealed = err == nil
	return err
}

func (h *Hidden) referenced() bool {
	for range (state{h.entry, h.tx}).children() {
		return true
	}
	return false
}

// Constraints returns the unique keys, the primary one first, and then the
// foreign keys that are to be checked. They find the rows that the table has and does not overwrite.
func (h *Hidden) Constraints() (constraints []*Constraint, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := map[int]leaf{}
	for _, i := range h.leaves {
		kept[i] = h.base(i)
	}
	st := state{h.entry, h.tx}.with(kept)
	for _, key := range st.table.UniqueKeys() {
		constraints = append(constraints, st.uniqueKey(key))
	}
	for _, f := range st.table.ForeignKeys() {
		if !h.unchecked {
			c, err := st.foreignKey(f)
			if err != nil {
				return nil, err
			}
			constraints = append(constraints, c)
		}
	}
	return constraints, nil
}

// Reset drops all that has been written, so that the hidden table can take another sink.
func (h *Hidden) Reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ended {
		h.drop(h.layers())
		h.removal, h.write, h.indexes, h.sealed = nil, nil, nil, false
	}
}

// Remove makes the swap delete stored rows, and returns how many. The sorter has
// each one's leaf as a group and its encoded key, perhaps more than once. Call it at most once, before a sink is made.
func (h *Hidden) Remove(ctx context.Context, keys *spill.Sorter, logged bool) (removed int64, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.unwritten("Remove"); err != nil {
		return 0, err
	}
	l, err := h.tx.store.newLayer(h.entry, rowsPart)
	if err != nil {
		return 0, err
	}
	l.logged = logged
	st, shape := state{h.entry, h.tx}, h.entry.shape
	err = h.tx.working(ctx, "remove", func(ctx context.Context, out *pipeline.Output) error {
		return l.fill(ctx, out, shape, keys, func(ctx context.Context, leaf int, records []spill.Record, emit emitter) error {
			wanted := sorted.Keys(&value.Keys{}, records, 0)
			return st.reader(leaf, rowsPart).merge(ctx, chunkRequest{mem: column.Pool, fields: shape.Key, only: &wanted}, func(keys []arrow.Array, rows int) error {
				arrays := tombstones(shape, keys)
				defer column.Release(arrays)
				emit(arrays, rows)
				return nil
			}, nil)
		})
	})
	for _, w := range l.written {
		if removed += w.Rows; err == nil && !h.Holds(w.Leaf) {
			err = errUnheld
		}
	}
	if err != nil || removed == 0 {
		h.drop([]*layer{l})
		return 0, err
	}
	h.removal = l
	return removed, nil
}

// tombstones returns rows that have the given keys, NULL in all other fields, and the flag.
func tombstones(shape *rowgroup.Shape, keys []arrow.Array) (arrays []arrow.Array) {
	rows := keys[0].Len()
	for _, f := range shape.Fields {
		if at := slices.IndexFunc(shape.Key, func(k rowgroup.Field) bool { return k.ID == f.ID }); at >= 0 {
			keys[at].Retain()
			arrays = append(arrays, keys[at])
			continue
		}
		nulls := column.New(column.Pool, f.Arrow, rows)
		for row := range rows {
			nulls.PutNull(row)
		}
		arrays = append(arrays, nulls.Finish())
	}
	flags := column.New(column.Pool, rowgroup.Tombstone.Arrow, rows)
	for row := range rows {
		flags.Data[row] = 1
	}
	return append(arrays, flags.Finish())
}
