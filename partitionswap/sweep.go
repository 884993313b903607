package partitionswap

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/rowgroup"
)

// A sweeper frees the runs that no catalog names, once no reader can see them.
type sweeper struct {
	mu      sync.Mutex
	garbage []garbage
	pending atomic.Bool
	wake    chan struct{}
	running sync.WaitGroup
}

type garbage struct {
	run
	// lastReader is the ticket of the last reader that may see the run.
	lastReader uint64
}

// findGarbage lists the runs of loads that never swapped, and any that were retired but not yet freed.
func (s *Store) findGarbage(db *pebble.DB, c *catalog) {
	s.sweeper.mu.Lock()
	s.sweeper.garbage = nil
	s.sweeper.mu.Unlock()
	found, err := storedRuns(db)
	if err != nil {
		// The tables that the damage does not touch can still be read.
		s.options.Logger.Error("looking for unfinished loads", "error", err)
	}
	s.retire(c.unnamed(found))
}

func storedRuns(db *pebble.DB) (runs []run, _ error) {
	iter, err := db.NewIter(&pebble.IterOptions{LowerBound: []byte{byte(rowgroup.LoggedRows)}, UpperBound: []byte{byte(rowgroup.GroupColumns)}})
	if err != nil {
		return nil, err
	}
	// A run's columns are freed before its keys, so the keys find every loaded run.
	for iter.First(); iter.Valid(); {
		space, id := rowgroup.Space(iter.Key()[0]), binary.BigEndian.Uint64(iter.Key()[1:])
		runs = append(runs, run{ID: id, Logged: space == rowgroup.LoggedRows})
		iter.SeekGE(space.Key(id+1, nil))
	}
	return runs, iter.Close()
}

func (s *Store) keepSweeping() {
	for {
		select {
		case <-s.sweeper.wake:
			s.sweep()
		case <-s.closing:
			return
		}
	}
}

// retire hands over runs that no new reader will see.
func (s *Store) retire(runs []run) {
	if len(runs) == 0 {
		return
	}
	_, latest := s.readers.span()
	s.sweeper.mu.Lock()
	for _, r := range runs {
		s.sweeper.garbage = append(s.sweeper.garbage, garbage{r, latest})
	}
	s.sweeper.pending.Store(true)
	s.sweeper.mu.Unlock()
	s.sweeper.nudge()
}

// abandon retires those of some runs that the catalog does not name.
func (s *Store) abandon(runs []run) {
	s.commits.Lock()
	defer s.commits.Unlock()
	s.retire(s.readers.catalog().unnamed(runs))
}

func (c *catalog) unnamed(runs []run) []run {
	set := runSet(runs)
	for _, e := range c.tables {
		for _, r := range e.runs() {
			delete(set, r.ID)
		}
	}
	return slices.Collect(maps.Values(set))
}

func (w *sweeper) nudge() {
	if w.pending.Load() {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// sweep leaves a failed disk to the next writer, since each attempt to mend it disturbs readers.
func (s *Store) sweep() {
	if s.failure() != nil {
		return
	}
	if err := s.write(s.sweepIn); err != nil {
		s.options.Logger.Error("freeing old rows", "error", err)
	}
}

// sweepIn frees what it can. What it fails to free is found again when Pebble is next opened.
func (s *Store) sweepIn(db *pebble.DB) (err error) {
	var free []run
	s.sweeper.mu.Lock()
	oldest, _ := s.readers.span()
	s.sweeper.garbage = slices.DeleteFunc(s.sweeper.garbage, func(g garbage) bool {
		if g.lastReader < oldest {
			free = append(free, g.run)
		}
		return g.lastReader < oldest
	})
	s.sweeper.pending.Store(len(s.sweeper.garbage) > 0)
	s.sweeper.mu.Unlock()

	slices.SortFunc(free, func(a, b run) int { return cmp.Compare(a.ID, b.ID) })
	for len(free) > 0 {
		first, n := free[0], 1
		for n < len(free) && free[n].ID == first.ID+uint64(n) && free[n].Logged == first.Logged {
			n++
		}
		err, free = cmp.Or(err, freeRuns(db, first, uint64(n))), free[n:]
	}
	return err
}

// freeRuns removes n runs with adjacent ids. Excising drops whole files at once, with no compaction.
func freeRuns(db *pebble.DB, first run, n uint64) error {
	for _, space := range first.spaces() {
		if err := db.Excise(context.Background(), pebble.KeyRange{Start: space.Key(first.ID, nil), End: space.Key(first.ID+n, nil)}); err != nil {
			return err
		}
	}
	return nil
}

func (r run) spaces() []rowgroup.Space {
	if r.Logged {
		return []rowgroup.Space{rowgroup.LoggedRows}
	}
	return []rowgroup.Space{rowgroup.GroupColumns, rowgroup.GroupKeys}
}
