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
	order           *Order
	// An item has the index of a record in its low indexBits, and above them the leading bits of a word.
	items, spare []uint64
	indexBits    uint
	counts       [mostDigits][1 << widestDigit]uint32
}

const (
	fewRecords  = 3
	fewItems    = 24
	mostDigits  = 5
	widestDigit = 11
	// byOrdinal is the depth of records whose keys are equal.
	byOrdinal = -1
)

// sort returns s.records in order. They agree before depth.
func (s *scratch) sort(order *Order, depth int) []Record {
	s.order, s.indexBits = order, uint(bits.Len(uint(len(s.records))))
	items := column.Resize(&s.items, len(s.records))
	column.Resize(&s.spare, len(items))
	for i := range items {
		items[i] = uint64(i)
	}
	s.sortFrom(items, depth)
	sorted, records, index := column.Resize(&s.sorted, len(items)), s.records, s.indexMask()
	for i, item := range items {
		sorted[i] = records[item&index]
	}
	return sorted
}

func (s *scratch) indexMask() uint64 { return 1<<(s.indexBits&63) - 1 }

// sortFrom sorts items whose records agree before depth.
func (s *scratch) sortFrom(items []uint64, depth int) {
	if len(items) <= fewRecords {
		s.sortByComparing(items)
		return
	}
	least, most := s.readWords(items, depth)
	for ; least == most; least, most = s.readWords(items, depth) {
		var more bool
		if depth, more = s.deeper(items, depth); !more {
			s.sortByComparing(items)
			return
		}
	}
	indexBits, index := s.indexBits&63, s.indexMask()
	width := uint(bits.Len64(most - least))
	lost := (max(width+indexBits, 64) - 64) & 63
	for i, word := range s.spare[:len(items)] {
		items[i] = (word-least)>>lost<<indexBits | items[i]&index
	}
	s.sortItems(items, width-lost+indexBits)
	for from, to := nextTie(items, 0, indexBits); from < to; from, to = nextTie(items, to, indexBits) {
		if lost > 0 || to-from <= fewRecords {
			s.sortFrom(items[from:to], depth)
		} else if next, more := s.deeper(items[from:to], depth); more {
			s.sortFrom(items[from:to], next)
		} else {
			s.sortByComparing(items[from:to])
		}
	}
}

// nextTie returns the next items, from an index on, that are equal but for their low bits.
func nextTie(items []uint64, from int, low uint) (_, to int) {
	for near := uint64(1) << (low & 63); from+1 < len(items); from++ {
		if items[from]^items[from+1] < near {
			for to = from + 2; to < len(items) && items[from]^items[to] < near; {
				to++
			}
			return from, to
		}
	}
	return from, from
}

// readWords puts the word of each item's record in s.spare.
func (s *scratch) readWords(items []uint64, depth int) (least, most uint64) {
	words, records, index := s.spare[:len(items)], s.records, s.indexMask()
	switch {
	case s.order != nil:
		for i, item := range items {
			r := records[item&index]
			words[i] = uint64(r.Group())<<48 | s.order.Abbreviate(r.Key())>>16
		}
	case depth == byOrdinal:
		for i, item := range items {
			words[i] = records[item&index].Ordinal()
		}
	default:
		for i, item := range items {
			words[i] = records[item&index].word(depth)
		}
	}
	least, most = words[0], words[0]
	for _, word := range words {
		if word-least > most-least {
			least, most = min(least, word), max(most, word)
		}
	}
	return least, most
}

// deeper returns where to look next among records whose words at depth are
// equal, or false if only comparing can tell them apart.
func (s *scratch) deeper(items []uint64, depth int) (int, bool) {
	if s.order != nil || depth == byOrdinal {
		return 0, false
	}
	index := s.indexMask()
	first, same := s.records[items[0]&index].keySize(), true
	for _, item := range items {
		r := s.records[item&index]
		if len(r.sortBytes()) > depth+8 {
			return depth + 8, true
		}
		same = same && r.keySize() == first
	}
	return byOrdinal, same
}

func (s *scratch) sortByComparing(items []uint64) {
	index := s.indexMask()
	compare := func(a, b uint64) int { return s.order.compare(s.records[a&index], s.records[b&index]) }
	if len(items) != 2 {
		slices.SortFunc(items, compare)
		return
	}
	// Pairs are common, and a branch on their order would be a guess.
	swap := (items[0] ^ items[1]) & uint64(-compare(items[0], items[1])>>63)
	items[0], items[1] = items[0]^swap, items[1]^swap
}

// sortItems sorts items that agree from bit top on, with no regard for their indexes.
func (s *scratch) sortItems(items []uint64, top uint) {
	if len(items) > fewItems {
		if slices.IsSorted(items) {
			return
		}
		if top = s.sortLeadingDigits(items, top); top <= s.indexBits {
			return
		}
		for from, to := nextTie(items, 0, top); from < to; from, to = nextTie(items, to, top) {
			s.sortItems(items[from:to], top)
		}
		return
	}
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1] > item; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}

// sortLeadingDigits sorts items by as many bits below top as should leave few ties, and returns the lowest of them.
func (s *scratch) sortLeadingDigits(items []uint64, top uint) uint {
	n := float64(len(items))
	width := uint(min(bits.Len(uint(len(items))), widestDigit))
	var shifts [mostDigits]uint
	var masks [mostDigits]uint64
	digits := 0
	for ties := n; top > s.indexBits && digits < mostDigits && ties > 1.0/16; {
		size := min(width, top-s.indexBits)
		top -= size
		shifts[digits], masks[digits] = top, 1<<size-1
		// A digit that all items share needs no pass.
		if pairs := countDigits(&s.counts[digits], items, top, masks[digits]); pairs < n*n {
			digits, ties = digits+1, ties*pairs/(n*n)
		}
	}
	from, to := items, s.spare[:len(items)]
	for d := digits - 1; d >= 0; d-- {
		distribute(to, from, &s.counts[d], shifts[d], masks[d])
		from, to = to, from
	}
	if digits%2 == 1 {
		copy(items, from)
	}
	return top
}

// countDigits sets where the items with each digit start, and returns how many ordered pairs of items share theirs.
func countDigits(starts *[1 << widestDigit]uint32, items []uint64, shift uint, mask uint64) float64 {
	mask &= 1<<widestDigit - 1
	counts := starts[:mask+1]
	clear(counts)
	for _, item := range items {
		starts[item>>(shift&63)&mask]++
	}
	var total, pairs uint64
	for digit, count := range counts {
		counts[digit], total, pairs = uint32(total), total+uint64(count), pairs+uint64(count)*uint64(count)
	}
	return float64(pairs)
}

func distribute(to, from []uint64, starts *[1 << widestDigit]uint32, shift uint, mask uint64) {
	mask &= 1<<widestDigit - 1
	for _, item := range from {
		at := &starts[item>>(shift&63)&mask]
		to[*at] = item
		*at++
	}
}
