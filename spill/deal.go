package spill

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// A dealt is pages whose records have been moved, so that those of one piece lie
// together in each. Reading a piece then costs no cache miss for each record.
type dealt struct {
	*splitters
	pages []*page
	given int
}

func deal(pages []*page, order *Order, workers int) (*dealt, error) {
	d := &dealt{splitters: sampleSplitters(pages, order), pages: pages}
	var taken atomic.Int64
	return d, inParallel(min(workers, len(pages)), func(int) error {
		room := dealerPool.Get().(*dealer)
		defer dealerPool.Put(room)
		for i := taken.Add(1); i <= int64(len(pages)); i = taken.Add(1) {
			room.deal(pages[i-1], d.splitters)
		}
		return nil
	})
}

// A dealer is the scratch space for dealing a page.
type dealer struct {
	pieces []uint32
	copied []byte
}

var dealerPool = sync.Pool{New: func() any { return new(dealer) }}

// deal orders a page's records by piece, and within each as they came.
func (d *dealer) deal(p *page, s *splitters) {
	ends := column.Resize(&p.ends, len(s.firsts)+3)
	if clear(ends); len(s.firsts) == 0 {
		ends[1] = uint32(p.used)
		return
	}
	inOrder := d.measure(p.data[:p.used], s, ends[2:])
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	if inOrder {
		copy(ends[1:], ends[2:])
		return
	}
	copy(column.Resize(&d.copied, p.used+Slack), p.data[:p.used])
	moveRecords(p.data, d.copied, d.pieces, ends[1:], p.samples)
	slices.Sort(p.samples)
}

// measure finds the piece of each record, and adds up the sizes of the pieces.
func (d *dealer) measure(data []byte, s *splitters, sizes []uint32) (inOrder bool) {
	var records [classifiedAtOnce]Record
	var pieces [classifiedAtOnce]uint32
	var previous, descents uint32
	d.pieces = d.pieces[:0]
	for at := 0; at < len(data); {
		n, start := 0, at
		for ; n < len(records) && at < len(data); n++ {
			records[n] = recordAt(data, at)
			at += records[n].Size()
		}
		simd.Prefetch(data[at:min(at+min(at-start, mostPrefetched), len(data))])
		s.classify(records[:n], pieces[:n])
		for i, piece := range pieces[:n] {
			sizes[piece] += uint32(records[i].Size())
			previous, descents = piece, descents|(piece-previous)
		}
		d.pieces = append(d.pieces, pieces[:n]...)
	}
	return int32(descents) >= 0
}

const mostPrefetched = 16 << 10

// moveRecords copies each record to the end of its piece so far. The
// samples follow their records, since a page is dealt again after Rewind.
func moveRecords(to, from []byte, pieces, ends, samples []uint32) {
	at := 0
	for _, piece := range pieces {
		r, end := recordAt(from, at), &ends[piece]
		if len(samples) > 0 && int(samples[0]) == at {
			samples[0], samples = *end, samples[1:]
		}
		size := r.Size()
		if t := column.At(to, int(*end)); size >= 16 && size <= 32 {
			*(*[16]byte)(t) = *(*[16]byte)(r.at)
			*(*[16]byte)(column.At(to, int(*end)+size-16)) = *(*[16]byte)(column.At(from, at+size-16))
		} else {
			copy(to[*end:], r.view(0, size))
		}
		at, *end = at+size, *end+uint32(size)
	}
}

func (d *dealt) next() (*Piece, error) {
	i := d.given
	if d.given++; i > len(d.firsts) {
		return nil, nil
	}
	part := func(p *page) []byte { return p.data[p.ends[i]:p.ends[i+1]] }
	piece := &Piece{order: d.order, collect: func(records []Record) ([]Record, error) {
		for _, p := range d.pages {
			records = appendRecords(records, part(p))
		}
		return records, nil
	}}
	if i > 0 {
		piece.low = d.firsts[i-1]
	}
	if i < len(d.firsts) {
		piece.next = d.firsts[i]
	}
	return piece, nil
}

func (d *dealt) close() { d.pages, d.given = nil, len(d.firsts)+1 }
