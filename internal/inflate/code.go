package inflate

import "math/bits"

const (
	tableBits   = 10
	tableMask   = 1<<tableBits - 1
	longestCode = 15

	mostLiterals, mostDistances = 286, 30
	endOfBlock                  = 256
)

// An entry is what a symbol stands for. From its low end it holds the bits that the
// symbol takes with its extra ones (a byte), those without (6 bits), two flags, and its least value.
type entry uint32

const (
	// isRare marks the end of a block, a symbol that has no meaning, and in a table a code that is too long for it.
	isRare    entry = 1 << 14
	isLiteral entry = 1 << 15
)

func (e entry) size() uint { return uint(e) & 63 }

func (e entry) base() int { return int(e >> 16) }

func (e entry) value(bits uint64) int { return e.base() + int(bits&(1<<e.size()-1)>>(e>>8&63)) }

// These give each symbol's entry, less the length of its code.
var literalMeanings, distanceMeanings = meanings()

func meanings() (literals [288]entry, distances [32]entry) {
	for symbol := range entry(256) {
		literals[symbol] = symbol<<16 | isLiteral
	}
	ranges := func(of []entry, base entry, perExtraBit int) {
		for i := range of {
			extra := entry(max(i/perExtraBit-1, 0))
			of[i], base = base<<16|extra, base+1<<extra
		}
	}
	ranges(literals[257:285], 3, 4)
	ranges(distances[:mostDistances], 1, 2)
	literals[endOfBlock], literals[285], literals[286], literals[287] = endOfBlock<<16|isRare, 258<<16, isRare, isRare
	distances[30], distances[31] = isRare, isRare
	return literals, distances
}

// A code is a canonical Huffman code.
type code struct {
	// table is indexed by the next bits of the input.
	table [1 << tableBits]entry
	// counts has the number of codes of each length, and sorted their entries in order.
	counts [longestCode + 1]int
	sorted [len(literalMeanings)]entry
}

// build reports whether the lengths leave no code over and none unused. As zlib has it, a lone code of one bit may, and so may none.
func (c *code) build(lengths []byte, meanings []entry) bool {
	clear(c.counts[:])
	for _, length := range lengths {
		c.counts[length]++
	}
	var place, next [longestCode + 2]int
	for length := 1; length <= longestCode; length++ {
		place[length+1], next[length+1] = place[length]+c.counts[length], (next[length]+c.counts[length])<<1
	}
	if used := place[longestCode+1]; next[longestCode+1] != 2<<longestCode && (used > 1 || used != c.counts[1]) {
		return false
	}
	for i := range c.table {
		c.table[i] = isRare
	}
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		e := meanings[symbol] + entry(length)*0x101
		for i := int(bits.Reverse16(uint16(next[length])) >> (16 - length)); length <= tableBits && i < len(c.table); i += 1 << length {
			c.table[i] = e
		}
		c.sorted[place[length]] = e
		place[length]++
		next[length]++
	}
	return true
}

// search finds the symbol at the start of input without the table.
func (c *code) search(input uint64) entry {
	rank, place := 0, 0
	for _, count := range c.counts[1:] {
		if rank, input = rank<<1|int(input&1), input>>1; rank < count {
			return c.sorted[place+rank]
		}
		rank, place = rank-count, place+count
	}
	return isRare
}

func (d *decoder) useFixedCodes() {
	if d.fixed {
		return
	}
	var lengths []byte
	for _, span := range [...]struct{ end, length int }{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {320, 5}} {
		for len(lengths) < span.end {
			lengths = append(lengths, byte(span.length))
		}
	}
	d.fixed = d.literals.build(lengths[:288], literalMeanings[:]) && d.distances.build(lengths[288:], distanceMeanings[:])
}

// readCodes reads the lengths of a block's codes, which have a code of their own.
func (d *decoder) readCodes() error {
	d.fixed = false
	literals, distances, described := d.take(5)+257, d.take(5)+1, d.take(4)+4
	var ownLengths [19]byte
	for _, symbol := range []byte{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:described] {
		ownLengths[symbol] = byte(d.take(3))
	}
	if literals > mostLiterals || distances > mostDistances || !d.literals.build(ownLengths[:], literalMeanings[:]) {
		return ErrCorrupt
	}
	lengths := make([]byte, 0, mostLiterals+mostDistances)
	for len(lengths) < literals+distances {
		e := d.literals.table[d.peek()&tableMask]
		d.take(e.size())
		length, times := byte(0), 1
		switch symbol := e.base(); {
		case e&isRare != 0, symbol == 16 && len(lengths) == 0:
			return ErrCorrupt
		case symbol == 16:
			length, times = lengths[len(lengths)-1], 3+d.take(2)
		case symbol == 17:
			times = 3 + d.take(3)
		case symbol == 18:
			times = 11 + d.take(7)
		default:
			length = byte(symbol)
		}
		for range times {
			lengths = append(lengths, length)
		}
	}
	if len(lengths) > literals+distances || !d.literals.build(lengths[:literals], literalMeanings[:]) || !d.distances.build(lengths[literals:], distanceMeanings[:]) {
		return ErrCorrupt
	}
	return nil
}
