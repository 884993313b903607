package spill

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// A dealt is the records of some pages, dealt into pieces by splitters that
// were sampled from them. That evens out the pieces whatever the keys are.
type dealt struct {
	pages []*page
	order *Order
	// splitters has the first record of each piece but the first. heads has their
	// heads, padded with the highest number to one less than a power of two.
	splitters []Record
	heads     []uint64
	usualSize int
	given     int
}

const samplesPerPiece = 16

func deal(pages []*page, order *Order, workers int) (*dealt, error) {
	records, size := 0, 0
	for _, p := range pages {
		records, size = records+p.count, size+p.used
	}
	d := &dealt{pages: pages, order: order, usualSize: size / max(records, 1)}
	if pieces := min(max(size/pieceSize, records/pieceRecords)+1, records); pieces > 1 {
		d.sample(records, pieces)
	}
	workers = min(workers, len(pages))
	return d, inParallel(workers, func(w int) error {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		for i := w; i < len(pages); i += workers {
			d.dealPage(pages[i], column.Resize(&s.placed, pages[i].count))
		}
		return nil
	})
}

func (d *dealt) sample(records, pieces int) {
	var sample scratch
	stride, random := max(records/(pieces*samplesPerPiece), 1), rand.New(rand.NewPCG(1, 1))
	at := 0
	for _, p := range d.pages {
		for offsets := p.offsets(); at < p.count; at += 1 + random.IntN(2*stride-1) {
			sample.records = append(sample.records, recordAt(p.data, int(offsets[at])))
		}
		at -= p.count
	}
	sorted := sample.sort(d.order)
	d.heads = slices.Repeat([]uint64{1<<64 - 1}, 1<<bits.Len(uint(pieces-1))-1)
	for i := range pieces - 1 {
		d.splitters = append(d.splitters, sorted[(i+1)*len(sorted)/pieces])
		d.heads[i] = d.order.head(d.splitters[i])
	}
}

// A placed is a record's offset and its piece: the number of splitters that are not above it.
type placed struct{ offset, piece uint32 }

// dealPage orders a page's offsets by piece, and within each as their records came.
func (d *dealt) dealPage(p *page, all []placed) {
	offsets := p.offsets()
	slices.Reverse(offsets)
	const block = 64
	for from := 0; from < len(all); from += block {
		to := min(from+block, len(all))
		simd.Prefetch(p.data, offsets[to:min(to+block, len(all))], keyAt)
		d.classify(p.data, offsets[from:to], all[from:to])
	}
	ends := column.Resize(&p.ends, len(d.splitters)+3)
	clear(ends)
	for _, r := range all {
		ends[r.piece+2]++
	}
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	for _, r := range all {
		offsets[ends[r.piece+1]] = r.offset
		ends[r.piece+1]++
	}
}

// classify places up to 64 records.
func (d *dealt) classify(data []byte, offsets []uint32, out []placed) {
	var heads [64]uint64
	var found [64]int
	for i, at := range offsets {
		heads[i] = d.order.head(data[at:])
	}
	// Searches that go step by step together, with no branch on their outcome, overlap in the processor.
	for step := (len(d.heads) + 1) / 2; step > 0; step /= 2 {
		middles := d.heads[step-1:]
		for i, head := range heads[:len(offsets)] {
			_, below := bits.Sub64(middles[found[i]], head, 0)
			found[i] += step & -int(below)
		}
	}
	for i, at := range offsets {
		piece := found[i]
		if piece < len(d.splitters) && d.heads[piece] == heads[i] {
			piece = d.amongEqualHeads(piece, recordAt(data, int(at)))
		}
		out[i] = placed{at, uint32(piece)}
	}
}

func (d *dealt) amongEqualHeads(first int, r Record) int {
	head := d.heads[first]
	return first + sort.Search(len(d.splitters)-first, func(i int) bool {
		return d.heads[first+i] > head || d.order.compare(d.splitters[first+i], r) > 0
	})
}

func (d *dealt) next() (*Piece, error) {
	i := d.given
	if d.given++; i > len(d.splitters) {
		return nil, nil
	}
	piece := &Piece{order: d.order, collect: func(records []Record) ([]Record, error) {
		for _, p := range d.pages {
			offsets := p.offsets()[p.ends[i]:p.ends[i+1]]
			simd.Prefetch(p.data, offsets, min(d.usualSize, 192))
			for _, at := range offsets {
				records = append(records, recordAt(p.data, int(at)))
			}
		}
		return records, nil
	}}
	if i < len(d.splitters) {
		piece.next = d.splitters[i]
	}
	return piece, nil
}

func (d *dealt) close() { *d = dealt{} }
