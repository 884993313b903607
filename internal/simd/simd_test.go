package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzPositions(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, size := range []int{0, 1, 63, 64, 65, 1000, 40000} {
		for _, alphabet := range []int{1, 5, 9, 20, 40, 256} {
			data := make([]byte, size)
			for i := range data {
				data[i] = byte(r.IntN(alphabet))
			}
			f.Add(data, uint8(r.IntN(70)), uint32(0x03020100), true)
			f.Add(data, uint8(0), uint32(0xff00ff00), false)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, skip uint8, four uint32, prefilled bool) {
		from, wanted := min(int(skip), len(data)), [4]byte{byte(four), byte(four >> 8), byte(four >> 16), byte(four >> 24)}
		var want []uint32
		if prefilled {
			want = append(want, 7)
		}
		chosen, portable := AppendPositions(slices.Clone(want), data, from, wanted), appendPositionsPortably(slices.Clone(want), data, from, wanted)
		for i := from; i < len(data); i++ {
			if bytes.IndexByte(wanted[:], data[i]) >= 0 {
				want = append(want, uint32(i))
			}
		}
		if !slices.Equal(chosen, want) || !slices.Equal(portable, want) {
			t.Errorf("found %d and portably %d positions, want %d", len(chosen), len(portable), len(want))
		}
	})
}
