package partitionswap

import (
	"context"
	"slices"

	"github.com/directload/directload/loaderr"
)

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
	return s.locked(ctx, targets, func([]state) error {
		return s.commit(func(c *catalog) error {
			for _, r := range renamings {
				if err := c.rename(ctx, r); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (c *catalog) rename(ctx context.Context, r Renaming) error {
	if err := c.follow(r); err != nil {
		return err
	}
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
	renamed, err := e.redefined(d, def)
	if err != nil {
		return err
	}
	c.tables[r.To.folded()] = renamed
	return c.checkReferences(WithoutForeignKeyChecks(ctx), renamed, nil)
}
