// Package osmem allocates large blocks outside the garbage-collected heap where
// the system allows. They cost no headroom for the collector, go back to the
// system when freed, and on Linux lie in huge pages, which are several times
// cheaper to fault in.
package osmem

// smallestMapping is the size below which a block comes from the heap.
const smallestMapping = 1 << 20

// Allocate returns size bytes, which the caller must Free.
func Allocate(size int) ([]byte, error) {
	if size < smallestMapping {
		return make([]byte, size), nil
	}
	return mapBlock(size)
}

// Free releases a whole block from Allocate. Any later use of it may crash the program.
func Free(block []byte) {
	if len(block) >= smallestMapping {
		unmapBlock(block)
	}
}
