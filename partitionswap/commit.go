package partitionswap

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/loaderr"
)

// commit applies change to a copy of the current catalog, and publishes that
// with one synced write. change replaces the entries that it alters.
func (s *Store) commit(change func(c *catalog) error) error {
	return s.commitWith(nil, func(c *catalog, _ *pebble.DB, _ *pebble.Batch) error { return change(c) })
}

// commitWith is commit for a write that holds more: what is in batch, which may be nil, and what change adds to it.
func (s *Store) commitWith(batch *pebble.Batch, change func(c *catalog, db *pebble.DB, batch *pebble.Batch) error) error {
	s.commits.Lock()
	defer s.commits.Unlock()
	if err := s.mendLocked(); err != nil {
		return err
	}
	if batch != nil {
		if err := s.dir.room(batch.Len()); err != nil {
			return err
		}
	}
	var token []byte
	published := false
	err := s.use(func(db *pebble.DB) error {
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
		if err := cmp.Or(err, s.refuseSweptRuns(current, next)); err != nil {
			return err
		}
		mine := binary.BigEndian.AppendUint64(nil, rand.Uint64())
		if err := cmp.Or(batch.Set(tokenKey, mine, nil), batch.Commit(pebble.Sync)); err != nil {
			return err
		}
		if s.failure() != nil {
			token = mine
			return nil
		}
		s.readers.publish(next, db)
		s.retire(retired)
		published = true
		return nil
	})
	if token != nil {
		return s.settle(token)
	} else if published {
		return nil
	}
	return err
}

// tokenKey holds a random number that tells which commit was the last.
var tokenKey = []byte{0}

// settle reopens the store to learn the outcome of a commit during which the disk failed.
func (s *Store) settle(token []byte) error {
	failure, logFailed := s.failure(), s.fuse.Load().LogFailed()
	mended, found := s.mendLocked() == nil, false
	err := s.use(func(db *pebble.DB) error {
		last, closer, err := db.Get(tokenKey)
		if err != nil {
			return err
		}
		found = bytes.Equal(last, token)
		return closer.Close()
	})
	switch {
	case found && (mended || !logFailed):
		return nil
	case !found && (err == nil || errors.Is(err, pebble.ErrNotFound)):
		return failure
	}
	return loaderr.New(loaderr.OutcomeUnknown, "The outcome is unknown: the store's log could not be synced. Once the disk works, the change is there whole or not at all, "+
		"and a load's label tells which. The cause: %v", failure)
}

// refuseSweptRuns keeps a commit from naming runs that were begun before the store was reopened, which removes those.
func (s *Store) refuseSweptRuns(current, next *catalog) error {
	added := map[uint64]run{}
	for _, e := range next.differing(current) {
		maps.Copy(added, runSet(e.runs()))
	}
	for _, e := range current.differing(next) {
		for _, r := range e.runs() {
			delete(added, r.ID)
		}
	}
	for id := range added {
		if id < s.firstRun {
			s.retire(slices.Collect(maps.Values(added)))
			return errReopened
		}
	}
	return nil
}

func (c *catalog) clone() *catalog {
	return &catalog{maps.Clone(c.databases), maps.Clone(c.tables), c.settings, c.lastTable, c.sequences}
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
	err = s.write(func(db *pebble.DB) error {
		ids := &s.ids
		ids.mu.Lock()
		defer ids.mu.Unlock()
		if end := ids.next + uint64(n); end > ids.limit {
			limit := end + 1<<24
			if err := cmp.Or(db.Set(recordKey(idRecord), strconv.AppendUint(nil, limit, 10), pebble.Sync), s.failure()); err != nil {
				return err
			}
			ids.limit = limit
		}
		first, ids.next = ids.next, ids.next+uint64(n)
		return nil
	})
	return first, err
}
