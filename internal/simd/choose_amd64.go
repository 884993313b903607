//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var (
	hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	// Processors with these parts of AVX-512 do not slow down to run it.
	hasWideVectors = hasVectors && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ &&
		cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
)
