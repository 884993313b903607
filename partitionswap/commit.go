package partitionswap

import (
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// commit applies change to a copy of the current catalog, and publishes that
// with one synced write. change replaces the entries that it alters.
func (s *Store) commit(change func(c *catalog) error) error {
	return s.commitWith(nil, func(c *catalog, _ *pebble.DB, _ *pebble.Batch) error { return change(c) })
}

// commitWith is commit for a write that holds more: what is in batch, which may be nil, and what change adds to it.
func (s *Store) commitWith(batch *pebble.Batch, change func(c *catalog, db *pebble.DB, batch *pebble.Batch) error) error {
	return s.use(func(db *pebble.DB) error {
		s.commits.Lock()
		defer s.commits.Unlock()
		if batch == nil {
			batch = db.NewBatch()
			defer func() { _ = batch.Close() }()
		}
		current := s.readers.catalog()
		next := current.clone()
		next.expire(time.Now())
		if err := change(next, db, batch); err != nil {
			return err
		}
		retired, err := current.writeChanges(batch, next)
		if err != nil {
			return err
		}
		if err := batch.Commit(pebble.Sync); err != nil {
			return err
		}
		s.readers.publish(next, db)
		s.retire(retired)
		return nil
	})
}

func (c *catalog) clone() *catalog {
	return &catalog{maps.Clone(c.databases), maps.Clone(c.tables), c.settings, c.lastTable}
}

// withLeaves returns a copy of the entry in which some leaves are replaced.
func (e *entry) withLeaves(changed map[int]leaf) *entry {
	next := *e
	next.leaves = slices.Clone(e.leaves)
	for i, l := range changed {
		next.leaves[i] = l
	}
	return &next
}

// An idReserve hands out run ids. It records a bound ahead of them, so that no
// crash can lead to an id being used twice.
type idReserve struct {
	mu          sync.Mutex
	next, limit uint64
}

func (s *Store) reserveRuns(n int) (first uint64, err error) {
	err = s.use(func(db *pebble.DB) error {
		ids := &s.ids
		ids.mu.Lock()
		defer ids.mu.Unlock()
		if end := ids.next + uint64(n); end > ids.limit {
			limit := end + 1<<24
			if err := db.Set(recordKey(idRecord), strconv.AppendUint(nil, limit, 10), pebble.Sync); err != nil {
				return err
			}
			ids.limit = limit
		}
		first, ids.next = ids.next, ids.next+uint64(n)
		return nil
	})
	return first, err
}
