package partitionswap

import (
	"context"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// Alter adds and drops columns, as change does with Definition.AddColumn
// and DropColumn. It changes only the catalog, and no stored row.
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
			case i < 0 && c.NotNull && c.Initial.IsNull() && len(old.runs()) > 0:
				return loaderr.New(loaderr.NoDefault, "Column %s is NOT NULL, so it needs a default for the rows that the table has", loaderr.Quote(c.Name))
			}
		}
		def.Name, def.Mode, def.Key, def.Partitioning, def.LastColumnID = was.Name, was.Mode, was.Key, was.Partitioning, max(def.LastColumnID, was.LastColumnID)
		return nil
	})
}

// redefine changes a table's definition. Leaves keep their rows by name.
func (s *Store) redefine(ctx context.Context, name Name, change func(old *entry, def *table.Definition) error) error {
	return s.locked(ctx, []target{{name: name}}, func([]*entry) error {
		return s.commit(func(c *catalog) (err error) {
			old := c.tables[name.folded()]
			def := old.table.Definition()
			if err := change(old, &def); err != nil {
				return err
			}
			c.tables[name.folded()], err = old.redefined(old.database, def)
			return err
		})
	})
}

func (e *entry) redefined(d Database, def table.Definition) (*entry, error) {
	t, err := table.New(def)
	if err != nil {
		return nil, err
	}
	next, gone := newEntry(e.id, d, t), map[int]leaf{}
	for i, l := range e.table.Leaves() {
		if l.Name == "" {
			next.leaves[i] = e.leaves[i]
		} else if now, err := t.LeavesOf(l.Name); err == nil {
			next.leaves[now[0]] = e.leaves[i]
		} else {
			gone[i] = leaf{}
		}
	}
	next.kept = e.written(gone, nil).kept
	return next, nil
}

// A Renaming gives a table another name, perhaps in another database of its mode.
type Renaming struct{ From, To Name }

// RenameTables makes renamings in order, all or none, so that two tables can trade names.
func (s *Store) RenameTables(ctx context.Context, renamings ...Renaming) error {
	var targets []target
	for i, r := range renamings {
		if !slices.ContainsFunc(renamings[:i], func(earlier Renaming) bool { return earlier.To.folded() == r.From.folded() }) {
			targets = append(targets, target{name: r.From})
		}
	}
	return s.locked(ctx, targets, func([]*entry) error {
		return s.commit(func(c *catalog) error {
			for _, r := range renamings {
				if err := c.rename(r); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (c *catalog) rename(r Renaming) error {
	e, err := c.entry(r.From)
	if err != nil {
		return err
	}
	delete(c.tables, r.From.folded())
	d, err := c.vacancy(r.To)
	if err != nil {
		return err
	}
	if d.Mode != e.database.Mode {
		return loaderr.New(loaderr.NotSupported, "Moving a table to the other mode is not supported")
	}
	def := e.table.Definition()
	def.Name = r.To.Table
	c.tables[r.To.folded()], err = e.redefined(d, def)
	return err
}
