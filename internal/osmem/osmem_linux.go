package osmem

import (
	"fmt"
	"syscall"
)

func mapBlock(size int) ([]byte, error) {
	block, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE) // Only a hint.
	return block, nil
}

func unmapBlock(block []byte) { _ = syscall.Munmap(block) }
