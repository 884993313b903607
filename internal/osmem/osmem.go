// Package osmem allocates large blocks outside the garbage-collected heap where
// the system allows. They cost no headroom for the collector, go back to the
// system when freed, and on Linux lie in huge pages, which are several times
// cheaper to fault in.
package osmem

import "github.com/KimMachineGun/automemlimit/memlimit"

// Limit returns the memory that the process may use: its cgroup's limit, or else the machine's.
func Limit() int64 {
	limit, err := memlimit.FromSystem()
	if err != nil {
		limit = 4 << 30
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, group)
	}
	return int64(limit)
}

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
