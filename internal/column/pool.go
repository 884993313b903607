package column

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Pool is an Arrow allocator that reuses released buffers while they are still
// in the processor's cache. A buffer that is never released is garbage collected.
var Pool memory.Allocator = &pool{}

const (
	smallestClass = 6
	largestClass  = 23
	// LargestKept is the size above which a buffer is not worth keeping for reuse.
	LargestKept = 1 << largestClass
)

// A pool keeps buffers by the power of two of their capacity.
type pool [largestClass + 1]sync.Pool

// Allocate returns a buffer of size bytes whose contents are undefined.
func Allocate(mem memory.Allocator, size int) *memory.Buffer {
	if p, ok := mem.(*pool); ok {
		return memory.NewBufferWithAllocator(p.take(size), mem)
	}
	return memory.NewBufferWithAllocator(mem.Allocate(size), mem)
}

func (p *pool) take(size int) []byte {
	class := max(bits.Len(uint(max(size, 1)-1)), smallestClass)
	if class > largestClass {
		return make([]byte, size)
	}
	if first, ok := p[class].Get().(*byte); ok {
		return unsafe.Slice(first, 1<<class)[:size]
	}
	return make([]byte, size, 1<<class)
}

func (p *pool) Allocate(size int) []byte {
	b := p.take(size)
	clear(b)
	return b
}

func (p *pool) Reallocate(size int, b []byte) []byte {
	resized := p.Allocate(size)
	copy(resized, b)
	p.Free(b)
	return resized
}

func (p *pool) Free(b []byte) {
	if class := bits.Len(uint(cap(b))) - 1; class >= smallestClass && class <= largestClass {
		p[class].Put(unsafe.SliceData(b))
	}
}
