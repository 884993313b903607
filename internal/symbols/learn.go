package symbols

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// A symbol is the low size bytes of text.
type symbol struct {
	text uint64
	size int
}

func prefix(text uint64, size int) symbol { return symbol{text &^ (^uint64(0) << (8 * size)), size} }

const (
	rounds = 6
	// The last round reads mostSamples stretches of sampleSize bytes, and earlier ones fewer.
	mostSamples, sampleSize = 72, 256
	// singleBonus favours single bytes, since an escape costs two.
	singleBonus = 4
)

// gains has the bytes that each symbol would cover, by its size and text. Maps are quickest with plain numbers for keys.
type gains [longestSymbol + 1]map[uint64]int

func (g *gains) add(s symbol, gain int) { g[s.size][s.text] += gain }

// Learn replaces the symbols by those that suit a text. Each round compresses some
// of it, and keeps the symbols, and the joined pairs of them, that cover the most bytes.
func (t *Table) Learn(text []byte) {
	t.index.Reset()
	var g gains
	for size := range g {
		g[size] = make(map[uint64]int, 512)
	}
	for round := 1; round <= rounds; round++ {
		for _, bySize := range g {
			clear(bySize)
		}
		step := max(len(text)/(mostSamples*round/rounds), sampleSize)
		for at := 0; at < len(text); at += step {
			t.count(&g, text[at:min(at+sampleSize, len(text))], round < rounds)
		}
		t.choose(&g)
	}
}

func (t *Table) count(g *gains, sample []byte, withPairs bool) {
	var previous symbol
	for len(sample) >= longestSymbol {
		word := binary.LittleEndian.Uint64(sample)
		_, size := t.index.Match(word)
		current := prefix(word, size)
		if size == 1 {
			g.add(current, singleBonus)
		} else {
			g.add(current, size)
			g.add(prefix(word, 1), 1)
		}
		if withPairs && previous.size > 0 && previous.size < longestSymbol {
			pair := prefix(previous.text|current.text<<(8*previous.size), min(previous.size+size, longestSymbol))
			g.add(pair, pair.size)
		}
		previous, sample = current, sample[size:]
	}
}

func (t *Table) choose(g *gains) {
	type candidate struct {
		symbol
		gain int
	}
	var candidates []candidate
	for size, bySize := range g {
		for text, gain := range bySize {
			if gain > 2*size {
				candidates = append(candidates, candidate{symbol{text, size}, gain})
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.gain-a.gain, cmp.Compare(a.text, b.text), a.size-b.size)
	})
	t.index.Reset()
	var sizes, texts []byte
	for _, c := range candidates {
		if len(sizes) < mostSymbols && t.index.Add(uint8(len(sizes)), c.text, c.size) {
			sizes, texts = append(sizes, byte(c.size)), binary.LittleEndian.AppendUint64(texts, c.text)[:len(texts)+c.size]
		}
	}
	t.stored = slices.Concat([]byte{byte(len(sizes))}, sizes, texts)
}
