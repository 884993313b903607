package partitionswap

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/loaderr"
)

// A keptLoad is a load that can be undone. It is replaced, never changed.
type keptLoad struct {
	Label string    `json:"label,omitempty"`
	Time  time.Time `json:"time"`
	Until time.Time `json:"until"`
	// Before holds, by name, the leaves that it changed as they were. It is nil
	// for one that something has been done to since, which cannot be undone.
	Before map[string]*leaf `json:"before"`
}

// KeepPrevious makes the swap keep what it replaces for a time, so that Store.Revert can put it back.
func (h *Hidden) KeepPrevious(d time.Duration) error {
	return h.alone("Keeping previous rows", func() { h.tx.keepFor = d })
}

// written returns the table after a write of some leaves. Unless load keeps
// them as they were, earlier loads of those leaves can no longer be undone.
func (e *entry) written(changed map[int]leaf, load *keptLoad) *entry {
	next := e.withLeaves(changed)
	if load != nil {
		load.Before = map[string]*leaf{}
		for i := range changed {
			load.Before[e.table.Leaves()[i].Name] = new(e.leaves[i])
		}
		next.kept = append(slices.Clip(e.kept), load)
		return next
	}
	next.kept = slices.Clone(e.kept)
	for k, load := range next.kept {
		for i := range changed {
			if name := e.table.Leaves()[i].Name; load.Before[name] != nil {
				if next.kept[k] == load {
					next.kept[k] = load.clone()
				}
				next.kept[k].Before[name] = nil
			}
		}
	}
	return next
}

func (k *keptLoad) clone() *keptLoad {
	return &keptLoad{k.Label, k.Time, k.Until, maps.Clone(k.Before)}
}

// expire drops the kept loads whose time is up, and reports whether there were any.
func (c *catalog) expire(now time.Time) (expired bool) {
	over := func(k *keptLoad) bool { return !now.Before(k.Until) }
	for name, e := range c.tables {
		if !slices.ContainsFunc(e.kept, over) {
			continue
		}
		next := *e
		next.kept, expired = nil, true
		for _, load := range e.kept {
			if !over(load) {
				next.kept = append(next.kept, load)
				continue
			}
			// A load that can no longer be undone stands in the way of earlier ones.
			changed := map[int]leaf{}
			for i, l := range e.table.Leaves() {
				if _, has := load.Before[l.Name]; has {
					changed[i] = e.leaves[i]
				}
			}
			next = *next.written(changed, nil)
		}
		c.tables[name] = &next
	}
	return expired
}

// Reverted describes the load that Revert undid.
type Reverted struct {
	Label string
	Time  time.Time
	// Partitions were put back, and hold Rows rows again.
	Partitions []string
	Rows       int64
}

// Revert undoes, in one swap, the latest load of a table that kept its previous
// rows, and frees its label. With partitions named it takes the latest load of
// those, and puts back only them. It refuses if they have been written since.
func (s *Store) Revert(ctx context.Context, name Name, partitions ...string) (done Reverted, _ error) {
	err := s.locked(ctx, []target{{name: name, partitions: partitions}}, func(tables []state) error {
		st := tables[0]
		planned, leaves, err := st.reverted(partitions, &Reverted{})
		if err != nil {
			return err
		}
		// Indexes and constraints may have come since the load, and so may rows that depend on it.
		restored, err := state{planned, st.tx}.indexAll(ctx, leaves)
		if err == nil {
			err = cmp.Or(st.with(restored).only(leaves).admitRows(ctx, nil), st.replacement(ctx, restored).verify(ctx))
		}
		if err != nil {
			return err
		}
		return st.tx.commitChange(func(c *catalog, batch *pebble.Batch) error {
			next, _, err := c.tables[name.folded()].reverted(partitions, &done)
			if err != nil {
				return err
			}
			if c.tables[name.folded()] = next.withLeaves(restored); done.Label == "" {
				return nil
			}
			return batch.Delete(labelKey(next.id, done.Label), nil)
		})
	})
	return done, err
}

// reverted returns the table after Revert, and the leaves that change.
func (e *entry) reverted(partitions []string, done *Reverted) (*entry, []int, error) {
	leaves, _ := e.table.LeavesOf(partitions...) // Locking has checked the names.
	for k, load := range slices.Backward(e.kept) {
		rest, restored := load.clone(), map[int]leaf{}
		for _, i := range leaves {
			name := e.table.Leaves()[i].Name
			before, has := load.Before[name]
			if !has {
				continue
			}
			if before == nil {
				return nil, nil, e.overtaken(load, name)
			}
			delete(rest.Before, name)
			restored[i], done.Partitions, done.Rows = *before, append(done.Partitions, name), done.Rows+before.Rows
		}
		if len(restored) == 0 {
			continue
		}
		next := e.withLeaves(restored)
		done.Label, done.Time, rest.Label = load.Label, load.Time, ""
		if next.kept = slices.Clone(e.kept); len(rest.Before) > 0 {
			next.kept[k] = rest
		} else {
			next.kept = slices.Delete(next.kept, k, k+1)
		}
		return next, indexesOf(restored), nil
	}
	return nil, nil, loaderr.New(loaderr.CannotRevert, "There is nothing to revert in table %s: no load kept its previous rows, or their time is up", loaderr.Quote(e.table.Name()))
}

func (e *entry) overtaken(load *keptLoad, leaf string) error {
	what := "the table"
	if leaf != "" {
		what = "partition " + loaderr.Quote(leaf)
	}
	return loaderr.New(loaderr.CannotRevert, "Cannot revert the load of %s into %s: %s has been written since, and that would be lost",
		load.Time.Format(time.RFC3339), loaderr.Quote(e.table.Name()), what)
}
