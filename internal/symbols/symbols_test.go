package symbols_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/directload/directload/internal/symbols"
)

// prose draws size bytes from some words, each of a few bytes below alphabet.
func prose(seed uint64, size, words, alphabet int) (text []byte) {
	r, letters := rand.New(rand.NewPCG(seed, 0)), rand.NewPCG(0, 0)
	for len(text) < size {
		letters.Seed(seed, uint64(r.IntN(words)))
		for range 1 + letters.Uint64()%11 {
			text = append(text, byte(letters.Uint64()%uint64(alphabet)))
		}
	}
	return text[:size:size]
}

func TestAnyPartComesBack(t *testing.T) {
	var table symbols.Table
	rapid.Check(t, func(t *rapid.T) {
		draw := func() []byte {
			size := rapid.SampledFrom([]int{8, 2048, 8192, 8200, 16384, 30000}).Draw(t, "size") + rapid.IntRange(-8, 8).Draw(t, "more")
			return prose(rapid.Uint64Range(0, 1).Draw(t, "seed"), size, rapid.SampledFrom([]int{1, 40, 1e6}).Draw(t, "words"), rapid.SampledFrom([]int{1, 26, 256}).Draw(t, "alphabet"))
		}
		table.Learn(draw())
		text := draw()
		packed := table.Append([]byte("before"), text)[len("before"):]
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		for _, part := range [][2]int{{0, len(text)}, {from, rapid.IntRange(from, len(text)).Draw(t, "to")}} {
			got := make([]byte, part[1]-part[0])
			if err := symbols.Decode(got, packed, len(text), part[0]); err != nil || !bytes.Equal(got, text[part[0]:part[1]]) {
				t.Fatalf("bytes %v of %d differ: %v", part, len(text), err)
			}
		}
		if len(text) > 0 && symbols.Decode(make([]byte, len(text)), packed[:len(packed)-1], len(text), 0) == nil {
			t.Fatal("a text that is cut short gave no error")
		}
	})
}

func TestFewWordsShrinkToAThird(t *testing.T) {
	var table symbols.Table
	text := prose(1, 100_000, 40, 26)
	if table.Learn(text); len(table.Append(nil, text)) > len(text)/3 {
		t.Errorf("%d bytes became %d", len(text), len(table.Append(nil, text)))
	}
}

func FuzzDamageDoesNotPanic(f *testing.F) {
	var table symbols.Table
	text, r := prose(1, 2500, 10, 256), rand.New(rand.NewPCG(1, 1))
	table.Learn(text)
	for range 300 {
		damaged := table.Append(nil, text)
		damaged[r.IntN(len(damaged))] = byte(r.Uint32())
		f.Add(damaged, uint16(len(text)))
	}
	f.Fuzz(func(_ *testing.T, packed []byte, size uint16) {
		_ = symbols.Decode(make([]byte, size/2), packed, int(size), int(size/2))
	})
}
