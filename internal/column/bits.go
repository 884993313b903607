package column

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// Bits is a set of rows, laid out as Arrow's bitmaps are.
type Bits []uint64

// Reset makes the set an empty one for n rows, and returns it.
func (b *Bits) Reset(n int) Bits {
	clear(Resize((*[]uint64)(b), (n+63)/64))
	return *b
}

// Bytes returns the set's own memory.
func (b Bits) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b))), 8*len(b))
}

// Add adds a row if wanted, with no branch on that.
func (b Bits) Add(row int, wanted bool) {
	var bit uint64
	if wanted {
		bit = 1
	}
	b[uint(row)/64] |= bit << (uint(row) % 64)
}

// Fill adds the rows below n.
func (b Bits) Fill(n int) { bitutil.SetBitsTo(b.Bytes(), 0, int64(n), true) }

// Count returns how many rows the set has.
func (b Bits) Count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the rows in order.
func (b Bits) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Present returns the rows that are not null, in *scratch.
func (v *View) Present(scratch *Bits) Bits {
	present := scratch.Reset(v.Len)
	if v.validity == nil {
		present.Fill(v.Len)
	} else {
		bitutil.CopyBitmap(v.validity, v.firstBit, v.Len, present.Bytes(), 0)
	}
	return present
}

// KeepOnly makes null the values that are not in present, and leaves their bytes alone. None may be null yet.
func (b *Builder) KeepOnly(present Bits) {
	if b.nulls = b.Len - present.Count(); b.nulls > 0 {
		b.validity = Allocate(b.mem, (b.Len+7)/8)
		copy(b.validity.Bytes(), present.Bytes())
	}
}
