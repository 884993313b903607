package spill

import "sync"

// pieceSize is about what a processor's cache can hold while it is sorted and copied out.
const (
	pieceSize    = 1 << 20
	pieceRecords = 16 << 10
)

// A Piece is the records between two keys.
type Piece struct {
	order *Order
	// No record is below low, and all are below next. Each may be none.
	low, next Record
	// collect appends the records in any order, and done lets go of their memory.
	collect func(records []Record) ([]Record, error)
	done    func()
}

// NextKey returns the key of the first record after the piece, and false after
// the last piece. It lasts as long as the sorter.
func (p *Piece) NextKey() ([]byte, bool) {
	if p.next == none {
		return nil, false
	}
	return p.next.Key(), true
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// Read sorts the piece and lends its records, which may be none, to use. Call
// it at most once, on any goroutine.
func (p *Piece) Read(use func(records []Record) error) (err error) {
	s := scratchPool.Get().(*scratch)
	defer func() {
		// A stale pointer must not outlive the page that it points into.
		clear(s.records)
		clear(s.sorted)
		scratchPool.Put(s)
		if p.done != nil {
			p.done()
		}
	}()
	if s.records, err = p.collect(s.records[:0]); err != nil {
		return err
	}
	depth := 0
	if p.order == nil && p.low != none && p.next != none {
		depth = commonPrefix(p.low.sortBytes(), p.next.sortBytes())
	}
	return use(s.sort(p.order, depth))
}
