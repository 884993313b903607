package spill_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/spill"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type record struct {
	group        uint16
	key, payload []byte
	ordinal      uint64
}

var keyShapes = map[string]func(r *rand.Rand, i int) []byte{
	"random":      func(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "%x", r.Uint64()) },
	"rising":      func(_ *rand.Rand, i int) []byte { return fmt.Appendf(nil, "%09d", i) },
	"all equal":   func(*rand.Rand, int) []byte { return []byte("same") },
	"long prefix": func(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "%040d%d", 0, r.IntN(5000)) },
	"zeros": func(r *rand.Rand, _ int) []byte {
		return append(make([]byte, r.IntN(20)), []byte{0, 1, 255}[r.IntN(3):]...)[r.IntN(2):]
	},
	"skewed": func(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "%020d", r.Uint64()>>r.IntN(64)) },
}

func generate(seed uint64, n, groups, payload int, shape string) []record {
	r := rand.New(rand.NewPCG(seed, 0))
	records := make([]record, n)
	for i, ordinal := range r.Perm(n) {
		records[i] = record{uint16(r.IntN(groups)), keyShapes[shape](r, i), bytes.Repeat([]byte{byte(i)}, r.IntN(payload+1)), uint64(ordinal)}
	}
	return records
}

func addAll(s *spill.Sorter, writers int, records []record) error {
	for i, r := range records {
		payload, err := s.Writer(i/100%writers).Add(context.Background(), r.group, r.key, r.ordinal, len(r.payload))
		if err != nil {
			return err
		}
		copy(payload, r.payload)
	}
	return nil
}

func readAll(s *spill.Sorter) (sorted []record, _ error) {
	var promised []byte
	for piece, err := range s.Pieces(context.Background()) {
		if err != nil {
			return nil, err
		}
		err = piece.Read(func(records []spill.Record) error {
			if len(records) > 0 && promised != nil && !bytes.Equal(records[0].Key(), promised) {
				return fmt.Errorf("NextKey promised %q, and %q came", promised, records[0].Key())
			}
			for _, r := range records {
				sorted = append(sorted, record{r.Group(), slices.Clone(r.Key()), slices.Clone(r.Payload()), r.Ordinal()})
			}
			return nil
		})
		if promised, _ = piece.NextKey(); err != nil {
			return nil, err
		}
	}
	return sorted, nil
}

func checkSorted(t testkit.T, got, input []record, compare func(a, b []byte) int) {
	t.Helper()
	want := slices.SortedFunc(slices.Values(input), func(a, b record) int {
		return cmp.Or(cmp.Compare(a.group, b.group), compare(a.key, b.key), cmp.Compare(a.ordinal, b.ordinal))
	})
	if !slices.EqualFunc(got, want, func(a, b record) bool {
		return a.group == b.group && a.ordinal == b.ordinal && bytes.Equal(a.key, b.key) && bytes.Equal(a.payload, b.payload)
	}) {
		t.Errorf("%d records came out of %d, not all in their places", len(got), len(want))
	}
}

func checkEmpty(t testkit.T, area *spill.Area, fs vfs.FS) {
	t.Helper()
	if left, _ := fs.List(""); len(left) > 0 || area.Usage().InUse != 0 {
		t.Errorf("files %v are left, and %d bytes in use", left, area.Usage().InUse)
	}
}

func TestSortsAsTheStandardLibraryDoes(t *testing.T) {
	backwards := &spill.Order{
		Compare:    func(a, b []byte) int { return bytes.Compare(b, a) },
		Abbreviate: func(key []byte) uint64 { return ^(uint64(append(key[:len(key):len(key)], 0)[0]) << 56) },
	}
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int64{32 << 10, 200 << 10, 3 << 20, 1 << 30}).Draw(t, "area")
		n := rapid.SampledFrom([]int{0, 1, 30, 2000, 25000}).Draw(t, "records")
		payload := rapid.SampledFrom([]int{0, 200, 6_000_000 / max(n, 30)}).Draw(t, "payload")
		shape := rapid.SampledFrom([]string{"random", "rising", "all equal", "long prefix", "zeros", "skewed"}).Draw(t, "keys")
		input := generate(rapid.Uint64().Draw(t, "seed"), n, rapid.SampledFrom([]int{1, 3, 60000}).Draw(t, "groups"), payload, shape)
		order, compare := (*spill.Order)(nil), bytes.Compare
		if rapid.Bool().Draw(t, "backwards") {
			order, compare = backwards, backwards.Compare
		}
		fs, writers := vfs.NewMem(), rapid.IntRange(1, 4).Draw(t, "writers")
		area := spill.NewArea(size, fs, "")
		s := area.NewSorter(writers, order)
		testkit.Check(t, addAll(s, writers, input))
		got, err := readAll(s)
		testkit.Check(t, cmp.Or(err, s.Close()))
		checkSorted(t, got, input, compare)
		checkEmpty(t, area, fs)
		if u := area.Usage(); u.Peak > size || size == 1<<30 && u.Spilled > 0 || size < 1<<20 && n == 25000 && u.Spilled == 0 {
			t.Errorf("usage %+v", u)
		}
	})
}

func TestSortersShareTheArea(t *testing.T) {
	fs := vfs.NewMem()
	area := spill.NewArea(1<<20, fs, "")
	input := generate(1, 30000, 1, 100, "random")
	first := area.NewSorter(1, nil)
	testkit.Check(t, addAll(first, 1, input))
	alone := area.Usage().InUse
	second := area.NewSorter(1, nil)
	testkit.Check(t, addAll(second, 1, input))
	testkit.Check(t, addAll(first, 1, input[:15000]))
	if u := area.Usage(); alone < 3<<18 || u.InUse > 3<<18 || u.Peak > u.Size {
		t.Errorf("one sorter held %d, and after giving way the usage is %+v", alone, u)
	}
	got, err := readAll(second)
	testkit.Check(t, cmp.Or(err, first.Close(), second.Close()))
	checkSorted(t, got, input, bytes.Compare)
	checkEmpty(t, area, fs)
}

func TestEachFileFaultIsAnError(t *testing.T) {
	input := generate(2, 3000, 2, 60, "random")
	for n := int32(0); ; n += 1 + n/10 {
		mem := vfs.NewMem()
		area := spill.NewArea(32<<10, errorfs.Wrap(mem, errorfs.ErrInjected.If(errorfs.OnIndex(n))), "")
		s := area.NewSorter(1, nil)
		var got []record
		err := addAll(s, 1, input)
		if err == nil {
			got, err = readAll(s)
		}
		if closeErr := s.Close(); err == nil && closeErr == nil {
			if checkSorted(t, got, input, bytes.Compare); n < 50 {
				t.Errorf("fault %d went unnoticed", n)
			}
			return
		} else if !strings.Contains(cmp.Or(err, closeErr).Error(), "injected") {
			t.Fatalf("fault %d: %v", n, err)
		} else if err != nil && !strings.Contains(err.Error(), "spill") {
			t.Errorf("fault %d does not say what failed: %v", n, err)
		}
	}
}

func TestAFlippedBitIsAnError(t *testing.T) {
	input, r := generate(3, 3000, 2, 60, "random"), rand.New(rand.NewPCG(3, 3))
	for range 200 {
		fs := vfs.NewMem()
		s := spill.NewArea(128<<10, fs, "").NewSorter(1, nil)
		testkit.Check(t, addAll(s, 1, input))
		names, _ := fs.List("")
		file, err := fs.OpenReadWrite(names[0], vfs.WriteCategoryUnspecified)
		testkit.Check(t, err)
		info, _ := file.Stat()
		b, at := []byte{0}, r.Int64N(info.Size())
		_, _ = file.ReadAt(b, at)
		b[0] ^= 1 << r.IntN(8)
		_, err = file.WriteAt(b, at)
		testkit.Check(t, cmp.Or(err, file.Close()))
		if _, err := readAll(s); !errors.Is(err, loaderr.Corrupt) {
			t.Errorf("a bit of byte %d: %v", at, err)
		}
		testkit.Check(t, s.Close())
	}
}
