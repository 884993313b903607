package partitionswap

import (
	"context"
	"maps"
	"slices"
)

// A Hold keeps others from writing whole tables, across the commits of its owner.
type Hold struct{ tx *Tx }

// Hold locks tables all at once, waiting until ctx ends. Several can hold a table to read it.
func (s *Store) Hold(ctx context.Context, toRead, toWrite []Name) (*Hold, error) {
	h := &Hold{s.BeginTx()}
	// While it waits, a table may be dropped and made again, so it looks once more.
	for held := lockSet(nil); ; {
		wants, err := s.wholeTables(toRead, toWrite)
		if err == nil && held != nil && maps.EqualFunc(held, wants, func(_, _ *tableLock) bool { return true }) {
			return h, nil
		}
		if s.locks.release(h.tx); err == nil {
			err = s.locks.acquire(ctx, h.tx, wants)
		}
		if held = wants; err != nil {
			return nil, err
		}
	}
}

func (s *Store) wholeTables(toRead, toWrite []Name) (lockSet, error) {
	snapshot := s.Snapshot()
	defer snapshot.Close()
	wants := lockSet{}
	for i, name := range slices.Concat(toRead, toWrite) {
		e, err := snapshot.entry(name)
		if err != nil {
			return nil, err
		}
		if wants.share(e.id); i >= len(toRead) {
			// With any one leaf as well, it conflicts with every other lock.
			wants.add(e.id, []int{0})
		}
	}
	return wants, nil
}

type holdKey struct{}

// Context returns one whose writes the hold does not keep waiting.
func (h *Hold) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, holdKey{}, h.tx)
}

// Release ends the hold.
func (h *Hold) Release() { h.tx.Rollback() }

// partyOf returns who a transaction locks for: the hold of its context, or else itself.
func partyOf(ctx context.Context, tx *Tx) *Tx {
	if holder, ok := ctx.Value(holdKey{}).(*Tx); ok {
		return holder
	}
	return tx
}
