package partitionswap

import (
	"cmp"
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
	// mishaps counts the sweeps that have blown the fuse.
	mishaps atomic.Int64
	wake    chan struct{}
	running sync.WaitGroup
}

// garbage is the runs of one kind with ids from that of run up to end.
type garbage struct {
	run
	end uint64
	// lastReader is the ticket of the last reader that may see them.
	lastReader uint64
}

// mostMishaps keeps a sweep that blows the fuse from being begun again for ever.
const mostMishaps = 3

// findGarbage lists the runs of loads that never swapped, and any that were retired but not yet freed.
// It takes whole gaps between the catalog's runs, so that a damaged file that lies in one goes unread.
func (s *Store) findGarbage(db *pebble.DB, c *catalog) {
	s.sweeper.mu.Lock()
	s.sweeper.garbage = nil
	s.sweeper.mu.Unlock()
	if s.sweeper.mishaps.Load() >= mostMishaps {
		return
	}
	named := []uint64{s.firstRun}
	for _, e := range c.tables {
		for _, r := range e.runs() {
			named = append(named, r.ID)
		}
	}
	slices.Sort(named)
	suspects, err := storedRuns(db)
	if err != nil {
		s.options.Logger.Error("looking for unfinished loads", "error", err)
		suspects = append(suspects, run{}, run{Logged: true})
		for _, id := range named {
			suspects = append(suspects, run{ID: id + 1}, run{ID: id + 1, Logged: true})
		}
	}
	gaps := map[garbage]bool{}
	for _, r := range suspects {
		if i, isNamed := slices.BinarySearch(named, r.ID); !isNamed && r.ID < s.firstRun {
			if r.ID = 0; i > 0 {
				r.ID = named[i-1] + 1
			}
			gaps[garbage{run: r, end: named[i]}] = true
		}
	}
	s.discard(slices.Collect(maps.Keys(gaps)))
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
	all := make([]garbage, len(runs))
	for i, r := range runs {
		all[i] = garbage{run: run{ID: r.ID, Logged: r.Logged}, end: r.ID + 1}
	}
	s.discard(all)
}

func (s *Store) discard(all []garbage) {
	if len(all) == 0 {
		return
	}
	_, latest := s.readers.span()
	s.sweeper.mu.Lock()
	for _, g := range all {
		g.lastReader = latest
		s.sweeper.garbage = append(s.sweeper.garbage, g)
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
	var free []garbage
	s.sweeper.mu.Lock()
	oldest, _ := s.readers.span()
	s.sweeper.garbage = slices.DeleteFunc(s.sweeper.garbage, func(g garbage) bool {
		if g.lastReader < oldest {
			free = append(free, g)
		}
		return g.lastReader < oldest
	})
	s.sweeper.pending.Store(len(s.sweeper.garbage) > 0)
	s.sweeper.mu.Unlock()

	slices.SortFunc(free, func(a, b garbage) int { return cmp.Compare(a.ID, b.ID) })
	for len(free) > 0 && s.failure() == nil {
		joined := free[0]
		for ; len(free) > 0 && free[0].ID <= joined.end && free[0].Logged == joined.Logged; free = free[1:] {
			joined.end = max(joined.end, free[0].end)
		}
		err = cmp.Or(err, s.free(db, joined))
	}
	return err
}

func (s *Store) free(db *pebble.DB, g garbage) error {
	for _, space := range g.spaces() {
		if err := s.excise(db, space.Key(g.ID, nil), space.Key(g.end, nil)); err != nil {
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
