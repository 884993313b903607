//go:build !amd64 || purego

package simd

const hasVectors = false

func find(*uint32, []byte, uint32, *[4]byte) int { return 0 }

func fetch([]byte) {}
