package pebbledb_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/pebbledb"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// descending orders keys from the highest down. Pebble requires prefixes to
// compare as bytes, so all but the leading zero of a key is its suffix.
var descending = &pebble.Comparer{
	Name: "descending", Split: func(key []byte) int { return min(len(key), 1) },
	ComparePointSuffixes: descendingSuffixes, CompareRangeSuffixes: descendingSuffixes,
	AbbreviatedKey: func(key []byte) uint64 { return ^pebble.DefaultComparer.AbbreviatedKey(key) },
	Separator:      func(dst, a, _ []byte) []byte { return append(dst, a...) },
	Successor:      func(dst, a []byte) []byte { return append(dst, a...) },
}

// descendingSuffixes puts the empty suffix first, as Pebble requires.
func descendingSuffixes(a, b []byte) int {
	return cmp.Or(cmp.Compare(min(len(a), 1), min(len(b), 1)), bytes.Compare(b, a))
}

func keyOf(n int64) []byte { return fmt.Appendf(nil, "%06d", n) }

type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}

func contents(t testkit.T, db pebble.Reader) map[string]int64 {
	iter, err := db.NewIter(nil)
	testkit.Check(t, err)
	pairs := map[string]int64{}
	for iter.First(); iter.Valid(); iter.Next() {
		var row int64
		_, err := fmt.Sscan(string(iter.Value()[:8]), &row)
		testkit.Check(t, err)
		pairs[string(iter.Key())] = row
	}
	testkit.Check(t, iter.Close())
	return pairs
}

// A trial loads rows whose values hold their numbers, into a database that has some keys with the value -1.
type trial struct {
	pebbledb.Config
	keys      []int64
	valueSize int
}

func (tr trial) run(t testkit.T) {
	tr.Options.FS, tr.Options.Logger, tr.TempDir = vfs.NewMem(), quiet{pebble.DefaultLogger}, "temp"
	db, err := pebble.Open("db", tr.Options)
	testkit.Check(t, err)
	defer func() { testkit.Check(t, db.Close()) }()
	want, compare := map[string]int64{}, tr.Options.Comparer.EnsureDefaults().Compare
	for n := int64(0); n < 5000; n += 37 {
		testkit.Check(t, db.Set(keyOf(n), []byte("-1      "), pebble.NoSync))
		if r := tr.Replace; r == nil || compare(keyOf(n), r.Start) < 0 || compare(keyOf(n), r.End) >= 0 {
			want[string(keyOf(n))] = -1
		}
	}
	snapshot := db.NewSnapshot()
	defer func() { testkit.Check(t, snapshot.Close()) }()
	before, rows, duplicated := contents(t, db), make([]int64, len(tr.keys)), false
	for row, key := range tr.keys {
		earlier, seen := want[string(keyOf(key))]
		if rows[row], seen = int64(row), seen && earlier >= 0; !seen || tr.OnDuplicate == table.Replace {
			want[string(keyOf(key))] = int64(row)
		}
		duplicated = duplicated || seen
	}
	tr.Encode = func(batch arrow.RecordBatch, put func(int, []byte, []byte)) error {
		value := make([]byte, tr.valueSize)
		for i, row := range testkit.NumbersOf(batch) {
			put(i, keyOf(tr.keys[row]), fmt.Appendf(value[:0], "%-8d", row)[:tr.valueSize])
		}
		return nil
	}
	mem := testkit.Allocator(t)
	source := sources.Records(func(yield func(arrow.RecordBatch, error) bool) {
		for chunk := range slices.Chunk(rows, 500) {
			batch := testkit.Numbers(mem, chunk...)
			more := yield(batch, nil)
			if batch.Release(); !more {
				return
			}
		}
	})
	_, err = pipeline.From(source).To(pebbledb.Sink(db, tr.Config)).Run(context.Background(), &pipeline.Options{Workers: 3, Allocator: mem})
	if fails := duplicated && tr.OnDuplicate == table.Fail; fails != errors.Is(err, loaderr.DuplicateKey) || !fails && err != nil {
		t.Fatal("got error ", err)
	} else if fails {
		want = before
	}
	left, _ := tr.Options.FS.List("temp")
	if got := contents(t, db); !maps.Equal(got, want) || !maps.Equal(contents(t, snapshot), before) || len(left) > 0 {
		t.Errorf("the database has %d pairs, want %d; %v is left", len(got), len(want), left)
	}
}

func randomKeys(seed uint64, n int, below int64) (keys []int64) {
	r := rand.New(rand.NewPCG(seed, 0))
	for range n {
		keys = append(keys, r.Int64N(below))
	}
	return keys
}

func TestIngestionEqualsWritingInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tr := trial{valueSize: 500, Config: pebbledb.Config{
			Options:     &pebble.Options{FormatMajorVersion: rapid.SampledFrom([]pebble.FormatMajorVersion{pebble.FormatDefault, pebble.FormatNewest}).Draw(t, "format")},
			OnDuplicate: table.OnDuplicate(rapid.IntRange(0, 2).Draw(t, "mode")),
			Memory:      rapid.SampledFrom([]int64{0, 256 << 10}).Draw(t, "memory"),
		}}
		tr.keys = randomKeys(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{0, 20, 6000}).Draw(t, "rows"), rapid.SampledFrom([]int64{3, 5000}).Draw(t, "keys"))
		span := &pebble.KeyRange{Start: keyOf(1000), End: keyOf(4000)}
		if tr.Options.FormatMajorVersion == pebble.FormatDefault && rapid.Bool().Draw(t, "descending") {
			tr.Options.Comparer, span = descending, &pebble.KeyRange{Start: span.End, End: span.Start}
		}
		if rapid.Bool().Draw(t, "replace") {
			tr.Replace = span
		}
		tr.run(t)
	})
}

func TestEqualKeysAndTheSpanStraddleFiles(t *testing.T) {
	for _, memory := range []int64{0, 8 << 20} {
		span := &pebble.KeyRange{Start: keyOf(10), End: keyOf(3000)}
		trial{pebbledb.Config{Options: &pebble.Options{}, OnDuplicate: table.Ignore, Replace: span, Memory: memory}, randomKeys(1, 8000, 200), 10_000}.run(t)
	}
}
