package partitionswap

import (
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// Alter adds and drops columns, indexes and constraints, as change does with the
// Definition's methods and lists. It may call change twice. No stored row is rewritten;
// new indexes are built, and all rows are checked against new constraints, before anything is published.
func (s *Store) Alter(ctx context.Context, name Name, change func(*table.Definition) error) error {
	return s.redefine(ctx, name, func(old *entry, def *table.Definition) error {
		if err := change(def); err != nil {
			return err
		}
		was := old.table.Definition()
		for _, c := range def.Columns {
			i := slices.IndexFunc(was.Columns, func(o table.Column) bool { return o.ID == c.ID })
			switch {
			case i >= 0 && (!c.Type.Equal(was.Columns[i].Type) || c.NotNull != was.Columns[i].NotNull || c.Name != was.Columns[i].Name), i < 0 && !c.Added:
				return loaderr.New(loaderr.NotSupported, "Changing column %s is not supported: only AddColumn and DropColumn are", loaderr.Quote(c.Name))
			case i < 0 && c.NotNull && c.Initial.IsNull() && !c.Numbered() && len(old.runs()) > 0:
				return loaderr.New(loaderr.NoDefault, "Column %s is NOT NULL, so it needs a default for the rows that the table has", loaderr.Quote(c.Name))
			}
		}
		def.LastIndexID = max(def.LastIndexID, was.LastIndexID)
		def.Name, def.Mode, def.Key, def.Partitioning, def.LastColumnID = was.Name, was.Mode, was.Key, was.Partitioning, max(def.LastColumnID, was.LastColumnID)
		return nil
	})
}

// redefine changes a table's definition. Leaves keep their rows by name.
func (s *Store) redefine(ctx context.Context, name Name, change func(old *entry, def *table.Definition) error) error {
	// Only the change tells which parents it adds, so it is made again if there are more to lock.
	for wanted, again := (target{name: name}), true; ; {
		err := s.locked(ctx, []target{wanted}, func(tables []state) error {
			old := tables[0]
			def := old.table.Definition()
			if err := change(old.entry, &def); err != nil {
				return err
			}
			again = false
			for _, f := range def.ForeignKeys {
				if parent := old.parent(f); !old.hasForeignKey(f) && !slices.Contains(wanted.parents, parent) {
					wanted.parents, again = append(wanted.parents, parent), true
				}
			}
			if again {
				return nil
			}
			return old.become(ctx, def)
		})
		if err != nil || !again {
			return err
		}
	}
}

func (st state) become(ctx context.Context, def table.Definition) error {
	next, err := st.redefined(st.database, def)
	if err != nil {
		return err
	}
	if err := (state{next, st.tx}).admitDefinition(ctx, st.entry); err != nil {
		return err
	}
	name, trial := st.name().folded(), st.tx.store.readers.catalog().clone()
	trial.tables[name] = next
	if err := trial.checkReferences(ctx, next, st.entry); err != nil {
		return err
	}
	if err := st.replacement(ctx, st.leavesNotIn(next.table)).verifyChildren(ctx); err != nil {
		return err
	}
	all, _ := next.table.LeavesOf()
	built, err := state{next, st.tx}.indexAll(ctx, all)
	if err != nil {
		return err
	}
	if err := (state{next, st.tx}).with(built).verifyAdded(ctx, st.entry); err != nil {
		return err
	}
	return st.tx.commitChange(func(c *catalog, _ *pebble.Batch) error {
		old := c.tables[name]
		if next, err = old.redefined(old.database, def); err != nil {
			return err
		}
		c.tables[name] = next.withLeaves(built)
		return c.checkReferences(ctx, c.tables[name], old)
	})
}

// verifyAdded checks all rows against the unique and foreign keys that the table did not have.
func (st state) verifyAdded(ctx context.Context, old *entry) (err error) {
	c := change{after: st, added: st, unchecked: unchecked(ctx)}
	for _, key := range st.table.Indexes() {
		had := func(was *table.Access) bool {
			return slices.EqualFunc(was.Columns, key.Columns, sameColumn(old.table, st.table))
		}
		if err == nil && !slices.ContainsFunc(old.table.UniqueKeys(), had) {
			err = c.verifyUnique(ctx, key)
		}
	}
	for _, f := range st.table.ForeignKeys() {
		if err == nil && !old.hasForeignKey(f) {
			err = c.verifyParents(ctx, f)
		}
	}
	return err
}

func sameColumn(was, now *table.Table) func(a, b int) bool {
	return func(a, b int) bool { return was.Columns()[a].ID == now.Columns()[b].ID }
}

// leavesNotIn returns, emptied, the leaves that another definition lacks.
func (e *entry) leavesNotIn(t *table.Table) map[int]leaf {
	gone := map[int]leaf{}
	for i, l := range e.table.Leaves() {
		if _, err := t.LeavesOf(l.Name); l.Name != "" && err != nil {
			gone[i] = leaf{}
		}
	}
	return gone
}

// redefined returns the table under another definition, whose new indexes are yet to be built.
func (e *entry) redefined(d Database, def table.Definition) (*entry, error) {
	t, err := table.New(def)
	if err != nil {
		return nil, err
	}
	next, same := newEntry(e.id, d, t), sameColumn(e.table, t)
	for i, l := range e.table.Leaves() {
		if l.Name == "" {
			next.leaves[i] = e.leaves[i].indexedAs(e.table, t, same)
		} else if now, err := t.LeavesOf(l.Name); err == nil {
			next.leaves[now[0]] = e.leaves[i].indexedAs(e.table, t, same)
		}
	}
	for _, load := range e.written(e.leavesNotIn(t), nil).kept {
		load = load.clone()
		for name, l := range load.Before {
			if l != nil {
				load.Before[name] = new(l.indexedAs(e.table, t, same))
			}
		}
		next.kept = append(next.kept, load)
	}
	return next, nil
}
