//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// find takes whole blocks of 64 bytes, and may write 64 positions more than it finds.
func find(out *uint32, data []byte, base uint32, wanted *[4]byte) int {
	return findAVX2(out, data, base, wanted)
}

func fetch(data []byte) { prefetch(data) }
