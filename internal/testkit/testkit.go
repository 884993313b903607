// Package testkit holds what the tests of several packages need.
package testkit

import (
	"flag"
	"os"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"
)

// Main runs a package's tests, and fails them if a goroutine is left. Property
// tests get a fixed seed, unless -rapid.seed or $RAPID_SEED gives another.
func Main(m *testing.M, overlooked ...goleak.Option) {
	if flag.Lookup("rapid.seed") != nil && os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.nofailfile", "true")
	}
	goleak.VerifyTestMain(m, overlooked...)
}

// Bubble is synctest.Test for code that writes SSTables. Pebble pools channels, which must
// not pass into or out of a bubble, and two collections empty a pool.
func Bubble(t *testing.T, f func(t *testing.T)) {
	emptyPools := func() { runtime.GC(); runtime.GC() }
	emptyPools()
	defer emptyPools()
	synctest.Test(t, f)
}

// A T is a *testing.T or a *rapid.T.
type T interface {
	Helper()
	Fatal(args ...any)
	Errorf(format string, args ...any)
	Cleanup(func())
}

// Allocator returns one that fails the test if a buffer is not released by its end.
func Allocator(t T) *memory.CheckedAllocator {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

// Check ends the test if there is an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Numbers returns a batch with one column, id, that holds the given values.
func Numbers(mem memory.Allocator, ids ...int64) arrow.RecordBatch {
	b := array.NewRecordBuilder(mem, arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil))
	defer b.Release()
	b.Field(0).(*array.Int64Builder).AppendValues(ids, nil)
	return b.NewRecordBatch()
}

// NumbersOf returns the values of the first column of a batch, which must be Int64.
func NumbersOf(record arrow.RecordBatch) []int64 {
	return record.Column(0).(*array.Int64).Int64Values()
}
