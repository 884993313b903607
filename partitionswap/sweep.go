package partitionswap

import (
	"cmp"
	"context"
	"encoding/binary"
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

// startSweeper removes the runs of loads that never swapped, and any that were retired but not yet freed.
func (s *Store) startSweeper(db *pebble.DB, c *catalog) error {
	named := map[uint64]bool{}
	for _, e := range c.tables {
		for _, r := range e.runs() {
			named[r.ID] = true
		}
	}
	iter, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	// A run's columns are freed before its keys, so the keys find every loaded run.
	for iter.SeekGE([]byte{byte(rowgroup.LoggedRows)}); iter.Valid() && iter.Key()[0] <= byte(rowgroup.GroupKeys); {
		space, id := rowgroup.Space(iter.Key()[0]), binary.BigEndian.Uint64(iter.Key()[1:])
		if !named[id] {
			s.sweeper.garbage = append(s.sweeper.garbage, garbage{run: run{ID: id, Logged: space == rowgroup.LoggedRows}})
		}
		iter.SeekGE(space.Key(id+1, nil))
	}
	if err := iter.Close(); err != nil {
		// The tables that the damage does not touch can still be read.
		s.options.Logger.Error("looking for unfinished loads", "error", err)
	}
	s.sweep(db)
	s.sweeper.wake = make(chan struct{}, 1)
	s.sweeper.running.Go(func() {
		for {
			select {
			case <-s.sweeper.wake:
				_ = s.use(func(db *pebble.DB) error { s.sweep(db); return nil }) // A fatal error has been logged.
			case <-s.closing:
				return
			}
		}
	})
	return nil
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

func (w *sweeper) nudge() {
	if w.pending.Load() {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// sweep frees what it can. What it fails to free is found again at the next Open.
func (s *Store) sweep(db *pebble.DB) {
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
		if err := freeRuns(db, first, uint64(n)); err != nil {
			s.options.Logger.Error("freeing old rows", "error", err)
		}
		free = free[n:]
	}
}

// freeRuns removes n runs with adjacent ids. Excising drops whole files at once, with no compaction.
func freeRuns(db *pebble.DB, first run, n uint64) error {
	spaces := []rowgroup.Space{rowgroup.GroupColumns, rowgroup.GroupKeys}
	if first.Logged {
		spaces = []rowgroup.Space{rowgroup.LoggedRows}
	}
	for _, space := range spaces {
		if err := db.Excise(context.Background(), pebble.KeyRange{Start: space.Key(first.ID, nil), End: space.Key(first.ID+n, nil)}); err != nil {
			return err
		}
	}
	return nil
}
