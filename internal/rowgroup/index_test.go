package rowgroup_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/internal/testkit"
)

func TestIndexEntriesComeBackAndDamageCausesNoPanic(t *testing.T) {
	part := func(most int) *rapid.Generator[[]byte] { return rapid.SliceOfN(rapid.ByteRange(254, 255), 1, most) }
	rapid.Check(t, func(t *rapid.T) {
		var entries [][]byte
		for range rapid.IntRange(1, 100).Draw(t, "entries") {
			value, key := slices.Repeat(part(20).Draw(t, "value"), rapid.SampledFrom([]int{1, 1, 51}).Draw(t, "times")), part(4).Draw(t, "key")
			entry := rowgroup.Entry(rowgroup.AppendEntry(nil, value, key))
			if v, k := entry.Parts(); !bytes.Equal(v, value) || !bytes.Equal(k, key) {
				t.Fatalf("%x and %x came back as %x and %x", value, key, v, k)
			}
			entries = append(entries, entry)
		}
		slices.SortFunc(entries, bytes.Compare)
		field := rowgroup.IndexShape.Fields[0]
		b := column.New(memory.DefaultAllocator, field.Arrow, len(entries))
		for i, entry := range entries {
			b.Put(i, entry)
		}
		stored := rowgroup.IndexShape.NewEncoder().Encode([]arrow.Array{b.Finish()})[0].Keys
		section, err := rowgroup.Parse(stored)
		testkit.Check(t, err)
		from := rapid.IntRange(0, len(entries)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(entries)).Draw(t, "to")
		got, err := section.Decode(memory.DefaultAllocator, field.ID, field.Arrow, from, to)
		testkit.Check(t, err)
		for i, want := range entries[from:to] {
			if entry := new(column.Of(got)).Bytes(i); !bytes.Equal(entry, want) {
				t.Fatalf("entry %d is %x, want %x", from+i, entry, want)
			}
		}
		for at := range min(len(stored), 200) {
			stored[at] ^= 0x55
			_, _ = section.Decode(memory.DefaultAllocator, field.ID, field.Arrow, from, to) // Pebble's checksums are what finds damage.
			stored[at] ^= 0x55
		}
	})
}
