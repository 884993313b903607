package partitionswap

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// A counterID is a column of a table, or with no column, a sequence.
type counterID struct {
	owner  uint64
	column uint32
}

func (id counterID) key() []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(recordKey(counterRecord), id.owner), id.column)
}

func (w *recordWriter) deleteCounters(owner uint64) {
	w.err = cmp.Or(w.err, w.batch.DeleteRange(counterID{owner: owner}.key(), counterID{owner: owner + 1}.key(), nil))
}

// A counter counts the ids that are used up. What it records is a bound ahead of
// them, so a crash leaves a gap and never leads to an id being used twice.
type counter struct {
	store *Store
	id    counterID
	// most is the highest that used can be.
	most uint64

	mu          sync.Mutex
	used, bound uint64
	// opened is what used was when the store first needed the counter.
	opened uint64
}

// A counterTable holds the counters that have been used since the store was opened.
type counterTable struct {
	mu   sync.Mutex
	open map[counterID]*counter
}

// counter returns a counter, which starts at used if it has no record.
func (s *Store) counter(id counterID, used, most uint64) (*counter, error) {
	t := &s.counters
	t.mu.Lock()
	defer t.mu.Unlock()
	if c := t.open[id]; c != nil {
		return c, nil
	}
	err := s.use(func(db *pebble.DB) error {
		record, closer, err := db.Get(id.key())
		if err != nil {
			return err
		}
		if err := cmp.Or(json.Unmarshal(record, &used), closer.Close()); err != nil {
			return damagedCatalog(err)
		}
		return nil
	})
	if err != nil && !errors.Is(err, pebble.ErrNotFound) {
		return nil, err
	}
	if t.open == nil {
		t.open = map[counterID]*counter{}
	}
	used = min(used, most)
	t.open[id] = &counter{store: s, id: id, most: most, used: used, bound: used, opened: used}
	return t.open[id], nil
}

// The least and the most ids that a bound is ahead, where the counter has plenty left.
const leastAhead, mostAhead = 32, 1 << 22

// secure makes the ids that are used safe from a crash. The caller holds mu.
// The bound runs several times as far ahead as the counter has come, so a load waits for few writes.
func (c *counter) secure() error {
	if c.used <= c.bound {
		return nil
	}
	bound := c.used + min(max(8*min(c.used-c.opened, mostAhead), leastAhead), mostAhead, (c.most-c.used)/16)
	err := c.store.recordCounters(map[counterID]uint64{c.id: bound})
	if err == nil {
		c.bound = bound
	}
	return err
}

// restart sets the counter, also back.
func (c *counter) restart(used uint64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	used = min(used, c.most)
	c.bound = min(c.bound, used) // A write that fails may yet be on disk.
	err := c.store.recordCounters(map[counterID]uint64{c.id: used})
	if err == nil {
		c.used, c.bound, c.opened = used, used, used
	}
	return err
}

func (c *counter) count() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// recordCounters leaves out those whose table or sequence has been dropped.
func (s *Store) recordCounters(bounds map[counterID]uint64) error {
	return s.commitWith(nil, func(c *catalog, _ *pebble.DB, batch *pebble.Batch) error {
		exists, w := map[uint64]bool{}, &recordWriter{batch: batch}
		for _, e := range c.tables {
			exists[e.id] = true
		}
		for _, sequence := range c.sequences {
			exists[sequence.ID] = true
		}
		for id, bound := range bounds {
			if exists[id.owner] {
				setRecord(w, id.key(), bound)
			}
		}
		return w.err
	})
}

// closeCounters gives back the ids that were reserved and not used, so that closing leaves no gap.
func (s *Store) closeCounters() {
	s.counters.mu.Lock()
	open := slices.Collect(maps.Values(s.counters.open))
	s.counters.mu.Unlock()
	exact := map[counterID]uint64{}
	for _, c := range open {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.bound != c.used {
			exact[c.id], c.bound = c.used, min(c.bound, c.used)
		}
	}
	if len(exact) > 0 {
		_ = s.recordCounters(exact) // The bounds that stay are safe.
	}
}
