//go:build !linux

package osmem

func mapBlock(size int) ([]byte, error) { return make([]byte, size), nil }

func unmapBlock([]byte) {}
