package spill_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/spill"
)

func TestALargeSortCompressesWhatDoesNotHalve(t *testing.T) {
	const areaSize, count, noise, zeros = 256 << 10, 40_000, 650, 350
	random, input := rand.NewChaCha8([32]byte{}), generate(1, count, 1, 0, "random")
	for i := range input {
		input[i].payload = make([]byte, noise+zeros)
		_, _ = random.Read(input[i].payload[:noise])
	}
	s := spill.NewArea(areaSize, vfs.NewMem(), "").NewSorter(1, nil)
	testkit.Check(t, addAll(s, 1, input))
	if share := float64(s.Spilled()) / (count * (noise + zeros)); share > 0.9 {
		t.Errorf("it spilled %.2f of its payloads", share)
	}
	got, err := readAll(s)
	testkit.Check(t, cmp.Or(err, s.Close()))
	checkSorted(t, got, input, bytes.Compare)
}
