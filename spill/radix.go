package spill

import (
	"math/bits"
	"slices"

	"github.com/directload/directload/internal/column"
)

// A scratch sorts records that fit in the cache: by radix on 8 bytes of key at
// a time, going on to the next 8 only among ties.
type scratch struct {
	records, sorted []Record
	items, spare    []item
	placed          []placed
	order           *Order
}

type item struct {
	word   uint64
	record uint32
}

// sort returns s.records in order.
func (s *scratch) sort(order *Order) []Record {
	s.order = order
	items := column.Resize(&s.items, len(s.records))
	column.Resize(&s.spare, len(items))
	for i, r := range s.records {
		items[i] = item{order.head(r), uint32(i)}
	}
	s.sortFrom(items, 0)
	sorted := column.Resize(&s.sorted, len(items))
	for i, it := range items {
		sorted[i] = s.records[it.record]
	}
	return sorted
}

// sortFrom sorts items whose keys agree before depth, and whose words are the bytes from there.
func (s *scratch) sortFrom(items []item, depth int) {
	s.sortWords(items)
	for from := 0; from+1 < len(items); from++ {
		to := from + 1
		for to < len(items) && items[to].word == items[from].word {
			to++
		}
		if to > from+1 {
			s.breakTies(items[from:to], depth+8)
			from = to - 1
		}
	}
}

func (s *scratch) breakTies(items []item, depth int) {
	shortest, longest := MaxKeySize+keyAt, 0
	if s.order == nil && len(items) > 4 {
		for i := range items {
			r := s.records[items[i].record]
			items[i].word = r.word(depth)
			shortest, longest = min(shortest, r.keyEnd()), max(longest, r.keyEnd())
		}
	}
	switch {
	case longest > groupAt+depth:
		s.sortFrom(items, depth)
	case longest == shortest:
		for i := range items {
			items[i].word = s.records[items[i].record].Ordinal()
		}
		s.sortWords(items)
	default:
		slices.SortFunc(items, func(a, b item) int { return s.order.compare(s.records[a.record], s.records[b.record]) })
	}
}

const (
	fewItems       = 24
	mostRadixBits  = 13
	smallRadixBits = 8
)

// sortWords sorts items by word.
func (s *scratch) sortWords(items []item) {
	if len(items) > fewItems {
		s.spread(items)
	}
	// Each item is now among few others, so this takes linear time.
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && items[j-1].word > it.word; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}

// spread orders items by the top bits in which their words differ, until no bucket has more than fewItems.
func (s *scratch) spread(items []item) {
	least, most, previous, descents := items[0].word, items[0].word, items[0].word, uint64(0)
	for _, it := range items {
		_, descent := bits.Sub64(it.word, previous, 0)
		least, most, previous, descents = min(least, it.word), max(most, it.word), it.word, descents|descent
	}
	if descents == 0 {
		return
	}
	radixBits := min(bits.Len(uint(len(items))), mostRadixBits)
	shift := max(bits.Len64(most-least)-radixBits, 0)
	if radixBits <= smallRadixBits {
		var ends [1 << smallRadixBits]uint32
		s.distribute(items, ends[:(most-least)>>shift+1], least, uint(shift))
	} else {
		s.distributeMany(items, least, most, uint(shift))
	}
}

// distributeMany keeps its large array out of the stack frames of small sorts.
//
//go:noinline
func (s *scratch) distributeMany(items []item, least, most uint64, shift uint) {
	var ends [1 << mostRadixBits]uint32
	s.distribute(items, ends[:(most-least)>>shift+1], least, shift)
}

func (s *scratch) distribute(items []item, ends []uint32, least uint64, shift uint) {
	shift &= 63
	for _, it := range items {
		ends[(it.word-least)>>shift]++
	}
	var total, largest uint32
	for bucket, count := range ends {
		ends[bucket], total, largest = total, total+count, max(largest, count)
	}
	spare := s.spare[:len(items)]
	for _, it := range items {
		end := &ends[(it.word-least)>>shift]
		spare[*end] = it
		*end++
	}
	copy(items, spare)
	if largest <= fewItems || shift == 0 {
		return
	}
	var start uint32
	for _, end := range ends {
		if end-start > fewItems {
			s.spread(items[start:end])
		}
		start = end
	}
}
