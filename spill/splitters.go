package spill

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/directload/directload/internal/column"
)

// splitters cut records into pieces. They are sampled from the records, which
// evens out the pieces whatever the keys are.
type splitters struct {
	order *Order
	// firsts has the label of the first record of each piece but the first.
	firsts []Record

	// A record's head is its group's distance from leastGroup, in groupBits, and
	// then its key after prefix. One that is outside all the samples may have none.
	prefix               []byte
	leastGroup, groupGap uint16
	groupBits            uint
	// heads has those of firsts, and then the highest number for searches to run into.
	heads []uint64
	// below counts the heads in the cells before each. Cells divide the range of the heads evenly.
	below     []uint32
	cellShift uint
	// firstStep is half of a power of two that is more than the heads in any cell.
	firstStep uint32
}

const samplesPerPiece = 16

func sampleSplitters(pages []*page, order *Order) *splitters {
	s, sample, weight := &splitters{order: order}, new(scratch), 0
	for _, p := range pages {
		weight += p.weight
		for _, at := range p.samples {
			sample.records = append(sample.records, recordAt(p.data, int(at)))
		}
	}
	pieces := min(weight/pieceSize+1, len(sample.records))
	if pieces <= 1 {
		return s
	}
	sorted := sample.sort(order, 0)
	for i := 1; i < pieces; i++ {
		s.firsts = append(s.firsts, sorted[i*len(sorted)/pieces].label())
	}
	s.leastGroup = sorted[0].Group()
	s.groupGap = sorted[len(sorted)-1].Group() - s.leastGroup
	s.groupBits = uint(bits.Len16(s.groupGap))
	if order == nil {
		s.prefix = s.firsts[0].Key()
		for _, r := range sorted {
			s.prefix = s.prefix[:commonPrefix(s.prefix, r.Key())]
		}
	}
	s.heads = make([]uint64, len(s.firsts))
	s.readHeads(s.firsts, s.heads)
	s.makeCells()
	return s
}

func (s *splitters) makeCells() {
	span := s.heads[len(s.heads)-1] - s.heads[0]
	s.cellShift = uint(max(bits.Len64(span)-bits.Len(uint(len(s.heads)))-3, 0))
	s.below = make([]uint32, span>>s.cellShift+1)
	for _, head := range s.heads {
		s.below[(head-s.heads[0])>>s.cellShift]++
	}
	s.firstStep = 1 << (bits.Len32(slices.Max(s.below)) - 1)
	var total uint32
	for cell, count := range s.below {
		s.below[cell], total = total, total+count
	}
	s.heads = append(s.heads, slices.Repeat([]uint64{math.MaxUint64}, 2*int(s.firstStep))...)
}

// readHeads reports whether all the records have heads.
func (s *splitters) readHeads(records []Record, heads []uint64) (all bool) {
	heads = heads[:len(records)]
	if s.order != nil {
		for i, r := range records {
			heads[i] = s.order.Abbreviate(r.Key())
		}
	} else {
		depth := keyAt - groupAt + len(s.prefix)
		for i, r := range records {
			heads[i] = r.word(depth)
		}
	}
	var farthest uint16
	least, down, up := s.leastGroup, s.groupBits&63, (64-s.groupBits)&63
	for i, r := range records {
		gap := r.Group() - least
		heads[i], farthest = uint64(gap)<<up|heads[i]>>down, max(farthest, gap)
	}
	return farthest <= s.groupGap && (len(s.prefix) == 0 || s.havePrefix(records))
}

func (s *splitters) havePrefix(records []Record) bool {
	whole := len(s.prefix) &^ 7
	last, mask := *(*uint64)(column.At(s.prefix, whole)), uint64(1)<<(8*uint(len(s.prefix)-whole))-1
	var differences uint64
	for _, r := range records {
		if r.keySize() < len(s.prefix) {
			return false
		}
		for at := 0; at < whole; at += 8 {
			differences |= r.uint64At(keyAt+at) ^ *(*uint64)(column.At(s.prefix, at))
		}
		differences |= (r.uint64At(keyAt+whole) ^ last) & mask
	}
	return differences == 0
}

// classifiedAtOnce is the most records of one call of classify.
const classifiedAtOnce = 64

// classify gives each record its piece: the number of splitters that are not above it.
func (s *splitters) classify(records []Record, pieces []uint32) {
	var room [classifiedAtOnce]uint64
	heads := room[:len(records)]
	pieces = pieces[:len(heads)]
	if !s.readHeads(records, heads) {
		if len(records) == 1 {
			pieces[0] = s.search(records[0], 0, len(s.firsts))
			return
		}
		half := len(records) / 2
		s.classify(records[:half], pieces)
		s.classify(records[half:], pieces[half:])
		return
	}
	least, most, shift, below := s.heads[0], s.heads[len(s.firsts)-1], s.cellShift&63, s.below
	for i, head := range heads {
		pieces[i] = below[(min(max(head, least), most)-least)>>shift]
	}
	// Searches that go step by step together, with no branch on their outcome, overlap in the processor.
	for step := s.firstStep; step > 0; step /= 2 {
		middles := s.heads[step-1:]
		for i, head := range heads {
			_, isBelow := bits.Sub64(middles[pieces[i]], head, 0)
			pieces[i] += step & -uint32(isBelow)
		}
	}
	for i, head := range heads {
		if first := int(pieces[i]); s.heads[first] == head {
			equal := sort.Search(len(s.firsts)-first, func(j int) bool { return s.heads[first+j] > head })
			pieces[i] = s.search(records[i], first, equal)
		}
	}
}

// search returns the piece of a record that only count splitters, from first on, may be on either side of.
func (s *splitters) search(r Record, first, count int) uint32 {
	return uint32(first + sort.Search(count, func(i int) bool { return s.order.compare(s.firsts[first+i], r) > 0 }))
}
