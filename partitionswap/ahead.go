package partitionswap

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/guard"
	"github.com/directload/directload/internal/rowgroup"
)

const mostGroupsAhead = 16

// groupsAhead counts those of all scans. Many scans keep the cores busy without them, and would fill the memory.
var groupsAhead atomic.Int64

func roomAhead() bool { return groupsAhead.Load() < 2*mostGroupsAhead }

// A readAhead decodes the next groups of a loaded run on other cores. It starts
// slowly, so that a reader who wants a few rows pays for no more.
type readAhead struct {
	// chunks return what is being read, in order; next is the key after them, or nil once the run has ended.
	chunks []func() (chunk, error)
	next   []byte
	// streak counts the latest chunks that were of the usual size.
	streak int
}

// read is leafReader.read, for requests that each start where the chunk before said to resume.
func (a *readAhead) read(r *leafReader, source run, q chunkRequest) (c chunk, err error) {
	if r.workers < 2 || source.Logged || q.encoder != nil || q.deferred || q.high != nil {
		return r.read(source, q)
	}
	if len(a.chunks) == 0 {
		c, err = r.read(source, q)
		a.next = c.resume
	} else {
		c, err = a.chunks[0]()
		a.chunks = slices.Delete(a.chunks, 0, 1)
		groupsAhead.Add(-1)
	}
	size := 0
	for _, v := range column.OfAll(c.arrays) {
		size += v.Size()
	}
	if a.streak++; size > 2*rowgroup.MaxBytes {
		a.streak = 0
	}
	if wanted := min(a.streak/2, 4*r.workers, mostGroupsAhead); a.next != nil && 2*len(a.chunks) < wanted && roomAhead() {
		// A failure here is met again, in its turn, by a plain read.
		_ = r.use(func(db *pebble.DB) error {
			return r.iterate(db, rowgroup.GroupKeys, source, func(iter *pebble.Iterator) error {
				a.start(r, source, q, iter, wanted)
				return nil
			})
		})
	}
	return c, err
}

func (a *readAhead) start(r *leafReader, source run, q chunkRequest, groups *pebble.Iterator, wanted int) {
	for groups.SeekGE(rowgroup.GroupKeys.Key(source.ID, a.next)); groups.Valid() && len(a.chunks) < wanted; groups.Next() {
		q := q
		q.low, a.next = a.next, append(slices.Clone(groups.Key()[rowgroup.PrefixSize:]), 0)
		read := sync.OnceValues(func() (c chunk, _ error) {
			err := guard.Run(func() (err error) {
				c, err = r.read(source, q)
				return err
			})
			return c, err
		})
		a.chunks = append(a.chunks, read)
		groupsAhead.Add(1)
		go read() //nolint:errcheck // The reader gets the outcome from its own call.
	}
}

// stop waits for what is being read, and drops it.
func (a *readAhead) stop() {
	for _, read := range a.chunks {
		c, _ := read()
		c.release()
		groupsAhead.Add(-1)
	}
}
