package spill

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/osmem"
	"github.com/directload/directload/internal/simd"
)

// A dealt is the records of some pages, dealt into pieces by splitters that
// were sampled from them. That evens out the pieces whatever the keys are.
type dealt struct {
	pages []*page
	order *Order
	// refs lies in memory, piece after piece; ends has the end of each piece that is left.
	memory []byte
	refs   []ref
	start  int
	ends   []int
	// firsts has the first record of each piece after the next.
	firsts []Record
}

const samplesPerPiece = 16

func deal(pages []*page, order *Order, workers int) (*dealt, error) {
	records, size := 0, 0
	for _, p := range pages {
		records, size = records+p.count, size+p.used
	}
	memory, err := osmem.Allocate(records * refSize)
	if err != nil {
		return nil, err
	}
	d := &dealt{pages: pages, order: order, memory: memory, refs: column.As[ref](memory)}
	pieces := max(min(max(size/pieceSize, records/pieceRecords)+1, records), 1)
	splitters := d.sample(records, pieces)
	d.firsts = append(slices.Clip(splitters.records), nil)

	workers = min(workers, pieces)
	next := make([][]int, workers) // each worker's count, and then its place, in each piece
	err = inParallel(workers, func(w int) error {
		next[w] = make([]int, pieces)
		for i := w; i < len(pages); i += workers {
			splitters.classify(pages[i], next[w])
		}
		return nil
	})
	if err != nil {
		d.close()
		return nil, err
	}
	total := 0
	for piece := range pieces {
		for w := range next {
			next[w][piece], total = total, total+next[w][piece]
		}
		d.ends = append(d.ends, total)
	}
	return d, inParallel(workers, func(w int) error {
		for i := w; i < len(pages); i += workers {
			d.scatter(i, next[w])
		}
		return nil
	})
}

type splitters struct {
	order   *Order
	records []Record
	// heads is padded with the highest number to one less than a power of two.
	heads []uint64
}

func (d *dealt) sample(records, pieces int) *splitters {
	s := &splitters{order: d.order}
	if pieces == 1 {
		return s
	}
	var sample scratch
	stride, random := max(records/(pieces*samplesPerPiece), 1), rand.New(rand.NewPCG(1, 1))
	at := 0
	for _, p := range d.pages {
		for ; at < p.count; at += 1 + random.IntN(2*stride-1) {
			sample.records = append(sample.records, recordAt(p.data, int(p.entry(at).offset)))
		}
		at -= p.count
	}
	sorted := sample.sort(d.order)
	s.heads = slices.Repeat([]uint64{1<<64 - 1}, 1<<bits.Len(uint(pieces-1))-1)
	for i := range pieces - 1 {
		s.records = append(s.records, sorted[(i+1)*len(sorted)/pieces])
		s.heads[i] = d.order.head(s.records[i])
	}
	return s
}

// classify replaces the head of each entry by its piece: the number of splitters that are not above the record.
func (s *splitters) classify(p *page, counts []int) {
	heads := s.heads
	// Four searches at once, with no branch on their outcome, overlap in the processor.
	for first := 0; first < p.count; first += 4 {
		last := p.count - 1
		h0, h1, h2, h3 := p.entry(first).head, p.entry(min(first+1, last)).head, p.entry(min(first+2, last)).head, p.entry(min(first+3, last)).head
		var b0, b1, b2, b3 int
		for step := (len(heads) + 1) / 2; step > 0; step /= 2 {
			b0 += step & below(heads[b0+step-1], h0)
			b1 += step & below(heads[b1+step-1], h1)
			b2 += step & below(heads[b2+step-1], h2)
			b3 += step & below(heads[b3+step-1], h3)
		}
		found := [4]int{b0, b1, b2, b3}
		for i, piece := range found[:min(4, p.count-first)] {
			e := p.entry(first + i)
			if piece < len(s.records) && heads[piece] == e.head {
				piece = s.amongEqualHeads(piece, recordAt(p.data, int(e.offset)))
			}
			e.head = uint64(piece)
			counts[piece]++
		}
	}
}

// below is all ones if a < b, and otherwise zero.
func below(a, b uint64) int {
	_, borrow := bits.Sub64(a, b, 0)
	return -int(borrow)
}

func (s *splitters) amongEqualHeads(first int, r Record) int {
	head := s.heads[first]
	return first + sort.Search(len(s.records)-first, func(i int) bool {
		return s.heads[first+i] > head || s.order.compare(s.records[first+i], r) > 0
	})
}

func (d *dealt) scatter(page int, next []int) {
	p := d.pages[page]
	for i := range p.count {
		e := p.entry(i)
		d.refs[next[e.head]] = refTo(page, e)
		next[e.head]++
	}
}

func (d *dealt) next() (*Piece, error) {
	if len(d.ends) == 0 {
		return nil, nil
	}
	refs, next := d.refs[d.start:d.ends[0]], d.firsts[0]
	d.start, d.ends, d.firsts = d.ends[0], d.ends[1:], d.firsts[1:]
	return &Piece{order: d.order, next: next, collect: func(records []Record) ([]Record, error) {
		for _, r := range refs {
			records = append(records, r.record(d.pages))
		}
		simd.Prefetch(records)
		return records, nil
	}}, nil
}

func (d *dealt) close() {
	osmem.Free(d.memory)
	*d = dealt{}
}
