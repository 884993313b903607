package partitionswap

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

type uncheckedKey struct{}

// WithoutForeignKeyChecks returns a context under which loads and changes
// neither check foreign keys nor need their parents to exist, for restoring tables in any order.
func WithoutForeignKeyChecks(ctx context.Context) context.Context {
	return context.WithValue(ctx, uncheckedKey{}, true)
}

func unchecked(ctx context.Context) bool { return ctx.Value(uncheckedKey{}) != nil }

// parent returns the folded name of the table that one of e's foreign keys references.
func (e *entry) parent(f table.ForeignKey) Name {
	return Database{e.database.Mode, cmp.Or(f.ParentDatabase, e.database.Name)}.Table(f.Parent).folded()
}

// references yields the foreign keys that reference a table, with their own tables, oldest first.
func (c *catalog) references(name Name) iter.Seq2[*entry, table.ForeignKey] {
	return func(yield func(*entry, table.ForeignKey) bool) {
		var children []*entry
		for _, e := range c.tables {
			if len(e.table.ForeignKeys()) > 0 {
				children = append(children, e)
			}
		}
		slices.SortFunc(children, func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
		for _, e := range children {
			for _, f := range e.table.ForeignKeys() {
				if e.parent(f) == name.folded() && !yield(e, f) {
					return
				}
			}
		}
	}
}

// relatives returns a table's parents and children, which include itself if it references itself.
func (c *catalog) relatives(e *entry) (relatives []*entry) {
	for _, f := range e.table.ForeignKeys() {
		if parent := c.tables[e.parent(f)]; parent != nil {
			relatives = append(relatives, parent)
		}
	}
	for child := range c.references(e.name()) {
		relatives = append(relatives, child)
	}
	return relatives
}

// relative returns a related table. One that was created after the locks were taken counts as missing.
func (st state) relative(name Name) (_ state, exists bool) {
	if name == st.name().folded() {
		return st, true
	}
	e := st.tx.store.readers.catalog().tables[name]
	if e == nil || !st.tx.store.locks.holdsAny(st.tx, e.id) {
		return state{}, false
	}
	return state{st.tx.view(e), st.tx}, true
}

func (st state) children() iter.Seq2[state, table.ForeignKey] {
	return func(yield func(state, table.ForeignKey) bool) {
		for e, f := range st.tx.store.readers.catalog().references(st.name()) {
			if child, exists := st.relative(e.name().folded()); exists && !yield(child, f) {
				return
			}
		}
	}
}

func (st state) foreignKey(f table.ForeignKey) (c *Constraint, err error) {
	c = &Constraint{Name: f.Name, Foreign: &f}
	parent, exists := st.relative(st.parent(f))
	if !exists {
		c.Columns, err = st.table.ColumnIndexes(f.Columns)
		return c, err
	}
	c.holder, c.Own = parent, parent.id == st.id
	c.Key, c.Columns, err = f.Resolve(st.table, parent.table)
	return c, err
}

// checkReferences checks the foreign keys of a table that is new, or was as old, and those that reference it.
func (c *catalog) checkReferences(ctx context.Context, e, old *entry) error {
	for _, f := range e.table.ForeignKeys() {
		if parent := c.tables[e.parent(f)]; parent == e || parent != nil && !parent.draft {
			if _, _, err := f.Resolve(e.table, parent.table); err != nil {
				return needed(old != nil && parent == e && old.hasForeignKey(f), f, err)
			}
		} else if !unchecked(ctx) && (old == nil || !old.hasForeignKey(f)) {
			return loaderr.New(loaderr.NoParentTable, "Failed to open the referenced table %s of foreign key %s: create it first", loaderr.Quote(f.Parent), loaderr.Quote(f.Name))
		}
	}
	for child, f := range c.references(e.name()) {
		if _, _, err := f.Resolve(child.table, e.table); err != nil {
			return needed(old != nil, f, err)
		}
	}
	return nil
}

// needed rewords the error of a foreign key that was fine before its parent was altered.
func needed(altered bool, f table.ForeignKey, err error) error {
	if !altered {
		return err
	}
	return loaderr.New(loaderr.IndexNeeded, "Cannot drop an index that foreign key %s references: drop that first", loaderr.Quote(f.Name))
}

func (e *entry) hasForeignKey(f table.ForeignKey) bool {
	return slices.ContainsFunc(e.table.ForeignKeys(), func(own table.ForeignKey) bool {
		return own.Name == f.Name && e.parent(own) == e.parent(f) && slices.Equal(own.Columns, f.Columns) && slices.Equal(own.ParentColumns, f.ParentColumns)
	})
}

// checkDropped refuses to have dropped a table that another still references.
func (c *catalog) checkDropped(ctx context.Context, name Name) error {
	for child, f := range c.references(name) {
		if !unchecked(ctx) {
			return loaderr.New(loaderr.TableReferenced, "Cannot drop table %s referenced by foreign key %s on table %s: drop that first",
				loaderr.Quote(name.Table), loaderr.Quote(f.Name), loaderr.Quote(child.table.Name()))
		}
	}
	return nil
}

// follow makes all foreign keys keep their parents across a renaming. It goes before the table's own.
func (c *catalog) follow(r Renaming) (err error) {
	from := r.From.folded()
	for name, e := range maps.Clone(c.tables) {
		if !slices.ContainsFunc(e.table.ForeignKeys(), func(f table.ForeignKey) bool { return name == from || e.parent(f) == from }) {
			continue
		}
		def, home := e.table.Definition(), e.database
		if name == from {
			home = r.To.Database
		}
		for i, f := range def.ForeignKeys {
			parent := Database{e.database.Mode, cmp.Or(f.ParentDatabase, e.database.Name)}.Table(f.Parent)
			if e.parent(f) == from {
				parent = r.To
			}
			if f.Parent, f.ParentDatabase = parent.Table, ""; parent.Database.folded() != home.folded() {
				f.ParentDatabase = parent.Database.resolved().Name
			}
			def.ForeignKeys[i] = f
		}
		if c.tables[name], err = e.redefined(e.database, def); err != nil {
			return err
		}
	}
	return nil
}
