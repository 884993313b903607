package partitionswap

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// IDs hands out the values of an AUTO_INCREMENT column, an identity column or a
// sequence. It is safe for concurrent use, and no rollback or crash makes it give a value twice.
type IDs struct {
	counter *counter
	// series is nil for AUTO_INCREMENT, whose count is the highest id so far.
	series   *table.Series
	unsigned bool
	name     string
}

// IDs returns where a numbered column of the table gets its ids.
func (h *Hidden) IDs(column int) (*IDs, error) { return h.tx.store.idsOf(h.entry, column) }

func (s *Store) idsOf(e *entry, i int) (_ *IDs, err error) {
	c := e.table.Columns()[i]
	ids, id := &IDs{unsigned: c.Type.Unsigned, name: "column " + loaderr.Quote(c.Name)}, counterID{e.id, c.ID}
	switch {
	case c.AutoIncrement:
		ids.counter, err = s.counter(id, max(e.table.FirstID(), 1)-1, table.HighestID(c.Type))
	case c.Identity != nil:
		ids.series = &c.Identity.Series
		ids.counter, err = s.counter(id, 0, ids.series.Len())
	default:
		return s.Sequence(Database{e.database.Mode, cmp.Or(c.Sequence.Database, e.database.Name)}.Table(c.Sequence.Name))
	}
	return ids, err
}

// Fill puts the next ids, in order, where wanted is set; nil wants all. Any
// other value raises an AUTO_INCREMENT counter as it is passed, but that lasts
// only after Sync. An unsigned column's ids are the bits of a uint64.
// If the ids run out, Fill returns how far it came and loaderr.IDsExhausted.
func (d *IDs) Fill(ids []int64, wanted []bool) (int, error) {
	c := d.counter
	c.mu.Lock()
	defer c.mu.Unlock()
	drawn := false
	for i, given := range ids {
		switch {
		case wanted != nil && !wanted[i]:
			if d.series == nil && (given > 0 || d.unsigned) {
				c.used = max(c.used, uint64(given))
			}
		case c.used >= c.most && d.series == nil:
			return i, cmp.Or[error](c.secure(), loaderr.New(loaderr.IDsExhausted, "No id is left for %s: use a wider type, or reclaim unused ids with ALTER TABLE ... AUTO_INCREMENT = 1", d.name))
		case c.used >= c.most:
			return i, cmp.Or[error](c.secure(), loaderr.New(loaderr.IDsExhausted, "No value is left for %s, which has reached its bound and does not cycle", d.name))
		case d.series == nil:
			c.used++
			ids[i], drawn = int64(c.used), true
		default:
			ids[i], drawn = d.series.At(c.used), true
			c.used++
		}
	}
	if !drawn {
		return len(ids), nil
	}
	return len(ids), c.secure()
}

// Sync makes the values that Fill was given count after a crash too. Call it before they are published.
func (d *IDs) Sync() error {
	d.counter.mu.Lock()
	defer d.counter.mu.Unlock()
	return d.counter.secure()
}

// NextID returns the id that a table's AUTO_INCREMENT column gives next, or its
// highest if none is left, or 0 if there is no such column. Counters belong to no snapshot, so this is as of now.
func (s *Snapshot) NextID(name Name) (uint64, error) {
	e, err := s.entry(name)
	if err != nil {
		return 0, err
	}
	ids, err := s.store.autoIncrement(e)
	if ids == nil {
		return 0, err
	}
	return min(ids.counter.count(), ids.counter.most-1) + 1, nil
}

// autoIncrement returns nil for a table without such a column.
func (s *Store) autoIncrement(e *entry) (*IDs, error) {
	i, ok := e.table.AutoIncrement()
	if !ok {
		return nil, nil
	}
	ids, err := s.idsOf(e, i)
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// SetNextID makes a table's AUTO_INCREMENT column go on from an id, or from
// after the highest that is stored. Without such a column it does nothing.
func (s *Store) SetNextID(ctx context.Context, name Name, next uint64) error {
	if e, err := s.readers.catalog().entry(name); err != nil || len(e.table.Numbered()) == 0 {
		return err
	}
	return s.locked(ctx, []target{{name: name}}, func(tables []state) error {
		st, used := tables[0], max(next, 1)-1
		ids, err := s.autoIncrement(st.entry)
		if ids == nil {
			return err
		}
		if used < ids.counter.count() {
			highest, err := st.highestID(ctx)
			if used = max(used, highest); err != nil {
				return err
			}
		}
		return ids.counter.restart(used)
	})
}

// highestID returns the highest value of the AUTO_INCREMENT column, or 0.
func (st state) highestID(ctx context.Context) (highest uint64, err error) {
	at, _ := st.table.AutoIncrement()
	unsigned := st.table.Columns()[at].Type.Unsigned
	var scratch []int64
	err = st.inOrder(ctx, []int{at}, func(arrays []arrow.Array, _ int) error {
		view := column.Of(arrays[at])
		for _, id := range view.Int64s(unsigned, &scratch) {
			if id > 0 || unsigned {
				highest = max(highest, uint64(id))
			}
		}
		return nil
	})
	return highest, err
}
