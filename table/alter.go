package table

import (
	"slices"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// AddColumn inserts a column at an index. Rows that are stored already read as its default.
func (d *Definition) AddColumn(at int, c Column) {
	d.LastColumnID++
	if c.ID, c.Added, c.Initial = d.LastColumnID, true, c.Default; c.DefaultNow && c.Initial.IsNull() {
		c.Initial = value.OfTime(time.Now().UTC().Truncate(time.Second))
	}
	d.Columns = slices.Insert(d.Columns, min(max(at, 0), len(d.Columns)), c)
}

// DropColumn removes a column that no key, index or partitioning uses, and the checks that read it alone.
func (d *Definition) DropColumn(name string) error {
	isIt := func(other string) bool { return d.Mode.Fold(other) == d.Mode.Fold(name) }
	at := slices.IndexFunc(d.Columns, func(c Column) bool { return isIt(c.Name) })
	if at < 0 {
		return loaderr.New(loaderr.NoColumnToDrop, "Can't drop column %s: table %s has none of that name", loaderr.Quote(name), loaderr.Quote(d.Name))
	}
	needed := slices.Clone(d.Key)
	for _, index := range d.Indexes {
		needed = append(needed, index.Columns...)
	}
	for _, f := range d.ForeignKeys {
		needed = append(needed, f.Columns...)
	}
	for _, s := range []Scheme{d.Partitioning.By, d.Partitioning.Sub} {
		if needed = append(needed, s.Columns...); s.Expr != nil {
			needed = append(needed, s.Expr.Columns()...)
		}
	}
	if slices.ContainsFunc(needed, isIt) {
		return loaderr.New(loaderr.NotSupported, "Dropping column %s is not supported, since a key, an index or the partitioning uses it", loaderr.Quote(name))
	}
	if err := d.dropChecksOf(name); err != nil {
		return err
	}
	d.Columns = slices.Delete(d.Columns, at, at+1)
	return nil
}

// HasDroppedColumns reports whether stored rows may hold columns that the table no longer has.
func (t *Table) HasDroppedColumns() bool { return int(t.def.LastColumnID) > len(t.def.Columns) }
