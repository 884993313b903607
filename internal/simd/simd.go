// Package simd holds the loops that gain most from special instructions. Each
// has a portable twin, used on other processors and under the build tag purego.
package simd

import "slices"

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../stubs_amd64.go -pkg simd

// AppendPositions appends the index of each byte of data, from index from on, that is one of wanted.
func AppendPositions(positions []uint32, data []byte, from int, wanted [4]byte) []uint32 {
	const block, window = 64, 16 << 10
	for hasVectors && len(data)-from >= block {
		size := min((len(data)-from)/block*block, window)
		positions = slices.Grow(positions, size+block)
		room := positions[len(positions):cap(positions)]
		// Each takes whole blocks, and may write a block of positions more than it finds.
		find := findAVX2
		if hasWideVectors {
			find = findWide
		}
		positions = positions[:len(positions)+find(&room[0], data[from:from+size], uint32(from), &wanted)]
		from += size
	}
	return appendPositionsPortably(positions, data, from, wanted)
}

func appendPositionsPortably(positions []uint32, data []byte, from int, wanted [4]byte) []uint32 {
	var isWanted [256]uint8
	for _, b := range wanted {
		isWanted[b] = 1
	}
	for window := range slices.Chunk(data[from:], 4<<10) {
		n := len(positions)
		positions = slices.Grow(positions, len(window))[:n+len(window)]
		for i, b := range window {
			positions[n] = uint32(from + i)
			n += int(isWanted[b])
		}
		positions, from = positions[:n], from+len(window)
	}
	return positions
}

// Prefetch asks for data to be brought into the cache.
func Prefetch(data []byte) {
	if hasVectors && len(data) > 0 {
		prefetch(data)
	}
}
