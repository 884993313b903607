package partitionswap

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// BeginNew is Begin for a table that does not exist yet. The swap creates it,
// so it appears with its rows or not at all. Until then no reader sees it, and
// whoever would write to it, or create it, waits.
func (s *Store) BeginNew(ctx context.Context, d Database, def table.Definition, partitions ...string) (*Hidden, error) {
	tx := s.BeginTx()
	_, err := s.create(ctx, d, def, tx)
	var h *Hidden
	if err == nil {
		h, err = tx.Begin(ctx, d.Table(def.Name), partitions...)
	}
	if errors.Is(err, loaderr.UnknownTable) {
		err = errReopened // Nothing else takes a draft away.
	}
	if err != nil {
		tx.Rollback()
		return nil, err
	}
	h.ownsTx = true
	return h, nil
}

var errDrafted = errors.New("a load is creating the table")

// create adds a table: at once, or as the draft of a transaction, which then has it locked.
func (s *Store) create(ctx context.Context, d Database, def table.Definition, drafter *Tx) (*table.Table, error) {
	def.Mode = d.Mode
	t, err := table.New(def)
	if err != nil {
		return nil, err
	}
	name := d.Table(def.Name)
	add := func(c *catalog) error {
		if other := c.tables[name.folded()]; other != nil && other.draft {
			return errDrafted
		}
		d, err := c.vacancy(name)
		if err != nil {
			return err
		}
		c.lastTable++
		e := newEntry(c.lastTable, d, t)
		c.tables[name.folded()], e.draft = e, drafter != nil
		if err := c.checkReferences(ctx, e, nil); err != nil || drafter == nil {
			return err
		}
		all, _ := t.LeavesOf()
		wants := lockSet{}
		wants.add(e.id, all)
		drafter.draft = e
		return s.locks.acquire(ctx, drafter, wants) // Nobody else knows the id, so this does not wait.
	}
	for {
		if err := s.commit(add); !errors.Is(err, errDrafted) {
			return t, err
		}
		err := s.locked(ctx, []target{{name: name, keepsRows: true}}, func([]state) error { return nil })
		if err != nil && !errors.Is(err, loaderr.UnknownTable) {
			return nil, err
		}
	}
}

// ownDraft returns the transaction's draft in a catalog. Drafts are not stored, so reopening the store loses them.
func (tx *Tx) ownDraft(c *catalog) *entry {
	if tx.draft != nil {
		if e := c.tables[tx.draft.name().folded()]; e != nil && e.draft && e.table == tx.draft.table {
			return e
		}
	}
	return nil
}

// publishDraft makes a table of the transaction's draft, if it has one.
func (tx *Tx) publishDraft(c *catalog) error {
	if tx.draft == nil {
		return nil
	}
	e := tx.ownDraft(c)
	if e == nil {
		return errReopened
	}
	published := *e
	published.draft, c.tables[e.name().folded()] = false, &published
	return nil
}

// dropDraft removes one that was not published.
func (tx *Tx) dropDraft() {
	if tx.ownDraft(tx.store.readers.catalog()) == nil {
		return
	}
	_ = tx.store.commit(func(c *catalog) error { // If this fails the store is reopened, or closed.
		if e := tx.ownDraft(c); e != nil {
			delete(c.tables, e.name().folded())
		}
		return nil
	})
}

// published returns the tables that are no drafts, oldest first.
func (c *catalog) published() []*entry {
	all := slices.SortedFunc(maps.Values(c.tables), func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
	return slices.DeleteFunc(all, func(e *entry) bool { return e.draft })
}
