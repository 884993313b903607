package partitionswap

import (
	"math"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// A version is a catalog and the logged rows as they were when it was published.
type version struct {
	*catalog
	rows  *pebble.Snapshot
	users int
}

// A readerTable knows the current version, and which snapshots are open.
type readerTable struct {
	mu      sync.Mutex
	current *version
	// open is by ticket; each reader gets a higher one.
	open    map[uint64]*version
	tickets uint64
}

func (t *readerTable) catalog() *catalog {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current.catalog
}

func (t *readerTable) publish(c *catalog, db *pebble.DB) {
	next := &version{catalog: c, rows: db.NewSnapshot(), users: 1}
	t.mu.Lock()
	previous := t.current
	if t.current = next; previous == nil {
		t.open = map[uint64]*version{}
	}
	t.mu.Unlock()
	t.release(previous)
}

// release closes the Pebble snapshot outside the lock, since that may wait for Pebble's.
func (t *readerTable) release(v *version) {
	if v == nil {
		return
	}
	t.mu.Lock()
	v.users--
	unused := v.users == 0
	t.mu.Unlock()
	if unused {
		_ = v.rows.Close() // It cannot fail.
	}
}

func (t *readerTable) enter() (ticket uint64, v *version) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tickets++
	t.current.users++
	t.open[t.tickets] = t.current
	return t.tickets, t.current
}

func (t *readerTable) leave(ticket uint64) {
	t.mu.Lock()
	v := t.open[ticket]
	delete(t.open, ticket)
	t.mu.Unlock()
	t.release(v)
}

// span returns the tickets of the oldest open reader and of the latest that has entered.
func (t *readerTable) span() (oldest, latest uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest = math.MaxUint64
	for ticket := range t.open {
		oldest = min(oldest, ticket)
	}
	return oldest, t.tickets
}

// closeAll needs the store to be out of use.
func (t *readerTable) closeAll() {
	for ticket := range t.open {
		t.leave(ticket)
	}
	t.release(t.current)
}
