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

func (s *Sorter) deal(pages []*page, workers int) (*dealt, error) {
	d := &dealt{splitters: sampleSplitters(pages, s.order), pages: pages}
	var taken atomic.Int64
	size := 0
	for _, p := range pages {
		size = max(size, min(len(p.data), largestPage))
	}
	return d, inParallel(min(workers, len(pages)), func(int) (err error) {
		room := dealerPool.Get().(*dealer)
		defer dealerPool.Put(room)
		defer func() { s.area.free(room.spare); room.spare = nil }()
		for i := taken.Add(1); i <= int64(len(pages)) && err == nil; i = taken.Add(1) {
			err = room.deal(pages[i-1], d.splitters, s.area, size)
		}
		return err
	})
}

// A dealer is the scratch space for dealing a page.
type dealer struct {
	// These have an entry for each record.
	pieces, sizes []uint32
	spare         []byte
}

var dealerPool = sync.Pool{New: func() any { return new(dealer) }}

// deal orders a page's records by piece, and within each as they came. No page of several records is larger than spareSize.
func (d *dealer) deal(p *page, s *splitters, area *Area, spareSize int) (err error) {
	ends := column.Resize(&p.ends, len(s.firsts)+3)
	if clear(ends); len(s.firsts) == 0 {
		ends[1] = uint32(p.used)
		return nil
	}
	inOrder := d.measure(p.data[:p.used], s, ends[2:])
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	if inOrder {
		copy(ends[1:], ends[2:])
		return nil
	}
	if d.spare == nil {
		if d.spare, err = area.allocate(spareSize); err != nil {
			return err
		}
	}
	places := d.place(ends[1:], p.samples)
	simd.Scatter(d.spare[:p.used], p.data, places, d.sizes)
	if slices.Sort(p.samples); len(d.spare) == len(p.data) {
		p.data, d.spare = d.spare, p.data
	} else {
		copy(p.data, d.spare[:p.used])
	}
	return nil
}

// measure finds the piece and size of each record, and adds up the sizes of the pieces.
func (d *dealer) measure(data []byte, s *splitters, totals []uint32) (inOrder bool) {
	var records [classifiedAtOnce]Record
	var previous, descents uint32
	count := 0
	for at := 0; at < len(data); {
		d.pieces, d.sizes = slices.Grow(d.pieces[:count], len(records)), slices.Grow(d.sizes[:count], len(records))
		n, start, pieces, sizes := 0, at, d.pieces[count:][:len(records)], d.sizes[count:][:len(records)]
		for ; n < len(records) && at < len(data); n++ {
			r := recordAt(data, at)
			size := r.Size()
			records[n], sizes[n], at = r, uint32(size), at+size
		}
		simd.Prefetch(data[at:min(at+min(at-start, mostPrefetched), len(data))])
		s.classify(records[:n], pieces)
		for i, piece := range pieces[:n] {
			totals[piece] += sizes[i]
			previous, descents = piece, descents|(piece-previous)
		}
		count += n
	}
	d.pieces, d.sizes = d.pieces[:count], d.sizes[:count]
	return int32(descents) >= 0
}

const mostPrefetched = 16 << 10

// place turns each record's piece into its new offset: the end of that piece so far.
// The samples follow their records, since a page is dealt again after Rewind.
func (d *dealer) place(ends, samples []uint32) []uint32 {
	places, sizes, at := d.pieces, d.sizes[:len(d.pieces)], uint32(0)
	for i, piece := range places {
		end := ends[piece]
		if len(samples) > 0 && samples[0] == at {
			samples[0], samples = end, samples[1:]
		}
		places[i], ends[piece], at = end, end+sizes[i], at+sizes[i]
	}
	return places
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
