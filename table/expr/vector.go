package expr

import (
	"math/big"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A vector holds a value for each row, in the field that suits its type. What
// lies under a null is undefined. Only the code that makes a vector writes to it.
type vector struct {
	nulls []bool
	// ints holds exact numbers as counts of their last digit, and times as microseconds.
	ints []int64
	// bigs stands in for ints in a batch where some number does not fit them.
	bigs   []big.Int
	floats []float64
	value.Texts
}

// rows yields each row that is not null.
func (v *vector) rows(yield func(int) bool) {
	for i, null := range v.nulls {
		if !null && !yield(i) {
			return
		}
	}
}

func (v *vector) text(i int) []byte { return v.Data[v.Spans[i].Start:v.Spans[i].End] }

// A frame is one evaluation of a batch. It owns the memory of all the vectors.
type frame struct {
	mem     memory.Allocator
	columns []arrow.Array
	size    int
	// skipped marks the rows that do not take the branch being computed.
	skipped []bool
	// bound holds the values of the terms that are used more than once.
	bound  []vector
	bad    []value.Bad
	arrays []arrow.Array

	flags  arena[bool]
	ints   arena[int64]
	bigs   arena[big.Int]
	floats arena[float64]
	spans  arena[value.Span]
	bytes  arena[byte]
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func (f *frame) start(mem memory.Allocator, columns []arrow.Array, size, slots int) {
	f.mem, f.columns, f.size = mem, columns, size
	f.skipped = f.union()
	column.Resize(&f.bound, slots)
}

func (f *frame) recycle() {
	f.rewind(mark{})
	clear(f.bound)
	f.columns, f.bad = nil, nil
	frames.Put(f)
}

// An arena lends out slices, which it keeps for the next batch.
type arena[T any] struct {
	slices []*[]T
	used   int
}

func (a *arena[T]) next() *[]T {
	if a.used == len(a.slices) {
		a.slices = append(a.slices, new([]T))
	}
	a.used++
	return a.slices[a.used-1]
}

func (a *arena[T]) take(n int) []T { return column.Resize(a.next(), n) }

// A mark is how much of a frame's memory is in use.
type mark struct{ flags, ints, bigs, floats, spans, bytes, arrays int }

func (f *frame) mark() mark {
	return mark{f.flags.used, f.ints.used, f.bigs.used, f.floats.used, f.spans.used, f.bytes.used, len(f.arrays)}
}

// rewind frees the vectors made since the mark.
func (f *frame) rewind(m mark) {
	f.flags.used, f.ints.used, f.bigs.used, f.floats.used, f.spans.used, f.bytes.used = m.flags, m.ints, m.bigs, m.floats, m.spans, m.bytes
	column.Release(f.arrays[m.arrays:])
	clear(f.arrays[m.arrays:])
	f.arrays = f.arrays[:m.arrays]
}

// own makes the frame release an array.
func (f *frame) own(a arrow.Array) arrow.Array {
	f.arrays = append(f.arrays, a)
	return a
}

// union returns new flags, set for the rows that any of the others marks.
func (f *frame) union(others ...[]bool) []bool {
	flags := f.flags.take(f.size)
	clear(flags)
	for _, other := range others {
		include(flags, other)
	}
	return flags
}

// include sets the flags that are set in other, eight at a time.
func include(flags, other []bool) {
	words := func(flags []bool) [][8]bool {
		return unsafe.Slice((*[8]bool)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags)/8)
	}
	to, from := words(flags), words(other[:len(flags)])
	for i := range to {
		*(*uint64)(unsafe.Pointer(&to[i])) |= *(*uint64)(unsafe.Pointer(&from[i]))
	}
	for i := 8 * len(to); i < len(flags); i++ {
		flags[i] = flags[i] || other[i]
	}
}

// noValue is the failure of a row whose result is simply NULL.
var noValue = new(loaderr.Error)

// fail makes a row of out null, and records why.
func (f *frame) fail(out *vector, row int, err *loaderr.Error) {
	if out.nulls[row] = true; err != noValue {
		f.bad = append(f.bad, value.Bad{Row: row, Err: err})
	}
}

// only evaluates t for the rows that skipped does not mark. The others cannot
// fail, and their values are undefined.
func (f *frame) only(t term, skipped []bool) vector {
	outer := f.skipped
	f.skipped = skipped
	v := t.eval(f)
	f.skipped = outer
	return v
}

func repeated[T any](a *arena[T], one []T, n int) []T {
	if one == nil {
		return nil
	}
	all := a.take(n)
	for done := copy(all, one); done < n; done *= 2 {
		copy(all[done:], all[:done])
	}
	return all
}

// broadcast repeats a vector of one row.
func (f *frame) broadcast(one *vector) vector {
	v := vector{
		nulls:  repeated(&f.flags, one.nulls, f.size),
		ints:   repeated(&f.ints, one.ints, f.size),
		floats: repeated(&f.floats, one.floats, f.size),
		Texts:  value.Texts{Data: one.Data, Spans: repeated(&f.spans, one.Spans, f.size)},
	}
	if one.bigs != nil {
		v.bigs = f.bigs.take(f.size)
		for i := range v.bigs {
			v.bigs[i].Set(&one.bigs[0])
		}
	}
	return v
}
