package spill_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/spill"
)

func TestRewindGivesTheOutputAgainAndMakesRoom(t *testing.T) {
	const size = 4 << 20
	// The records fit easily, only just, and not at all.
	for _, count := range []int{1000, 90_000, 300_000} {
		for _, shuffled := range []bool{true, false} {
			area := spill.NewArea(size, vfs.NewMem(), "")
			s, keys := area.NewSorter(1, nil), rand.New(rand.NewPCG(1, 2)).Perm(count)
			want := slices.Sorted(slices.Values(keys))
			if !shuffled {
				keys = want
			}
			for i, key := range keys {
				payload, err := s.Writer(0).Add(t.Context(), 0, binary.BigEndian.AppendUint64(nil, uint64(key)), uint64(i), 8)
				testkit.Check(t, err)
				binary.BigEndian.PutUint64(payload, uint64(key))
			}
			for reading := range 3 {
				var got []int
				for piece, err := range s.Pieces(t.Context()) {
					testkit.Check(t, err)
					testkit.Check(t, piece.Read(func(records []spill.Record) error {
						for _, r := range records {
							got = append(got, int(binary.BigEndian.Uint64(r.Payload())))
						}
						return nil
					}))
				}
				testkit.Check(t, s.Rewind(t.Context()))
				if held := area.Usage().InUse; !slices.Equal(got, want) || held > size/4*3 {
					t.Errorf("reading %d of %d records gave %d, and left %d bytes held", reading, count, len(got), held)
				}
			}
			if testkit.Check(t, s.Close()); area.Usage().InUse != 0 {
				t.Errorf("%d bytes are still held", area.Usage().InUse)
			}
		}
	}
}
