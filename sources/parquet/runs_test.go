package parquet

import (
	"encoding/binary"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRunsGiveTheirValuesInReadsOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := runs{width: uint(rapid.SampledFrom([]int{0, 1, 3, 8, 9, 17, 32}).Draw(t, "width"))}
		values := rapid.Uint32Max(uint32(uint64(1)<<r.width - 1))
		var want []uint32
		for range rapid.IntRange(1, 30).Draw(t, "runs") {
			if count := rapid.SampledFrom([]int{1, 1, 2, 4, 5, 63, 64, -1, -5}).Draw(t, "repeats, or groups of eight"); count > 0 {
				value := values.Draw(t, "value")
				r.data = append(binary.AppendUvarint(r.data, uint64(count<<1)), binary.LittleEndian.AppendUint32(nil, value)[:(r.width+7)/8]...)
				want = append(want, slices.Repeat([]uint32{value}, count)...)
			} else {
				some, packed := rapid.SliceOfN(values, -8*count, -8*count).Draw(t, "values"), make([]byte, -count*int(r.width))
				for bit := range uint(8 * len(packed)) {
					packed[bit/8] |= byte(some[bit/r.width]>>(bit%r.width)&1) << (bit % 8)
				}
				r.data, want = append(binary.AppendUvarint(r.data, uint64(-count<<1|1)), packed...), append(want, some...)
			}
		}
		got := make([]uint32, len(want))
		for part := range slices.Chunk(got, rapid.IntRange(1, 200).Draw(t, "size of a read")) {
			if !r.read(part) {
				t.Fatal("the values ended early")
			}
		}
		if !slices.Equal(got, want) || r.read(make([]uint32, 1)) {
			t.Fatalf("got %v, want %v and no more", got, want)
		}
	})
}
