// Package lz compresses byte strings of any length as MinLZ blocks, each after its packed size.
package lz

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/minio/minlz"
)

// A Level trades speed for size.
type Level int

// The levels.
const (
	Fastest Level = minlz.LevelSuperFast
	Fast    Level = minlz.LevelFastest
)

// ErrCorrupt means that the input is not what Append wrote for that many bytes.
var ErrCorrupt = errors.New("compressed data is damaged")

// Append appends raw, compressed.
func Append(dst, raw []byte, level Level) []byte {
	// No block grows by more than a few bytes.
	dst = slices.Grow(dst, len(raw)+(len(raw)/minlz.MaxBlockSize+1)*(4+minlz.MaxEncodedLen(1)))
	for block := range slices.Chunk(raw, minlz.MaxBlockSize) {
		at := len(dst) + 4
		// Encode fails only for a level or a size that cannot occur here, and has room to work in place.
		packed, _ := minlz.Encode(dst[at:cap(dst)], block, int(level))
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(packed))), packed...)
	}
	return dst
}

// Decode fills all of raw from all of packed.
func Decode(raw, packed []byte) error {
	for block := range slices.Chunk(raw, minlz.MaxBlockSize) {
		if len(packed) < 4 || uint64(binary.LittleEndian.Uint32(packed)) > uint64(len(packed)-4) {
			return ErrCorrupt
		}
		end := 4 + int(binary.LittleEndian.Uint32(packed))
		if n, err := minlz.DecodedLen(packed[4:end]); err != nil || n != len(block) {
			return ErrCorrupt
		}
		decoded, err := minlz.Decode(block, packed[4:end])
		if err != nil {
			return ErrCorrupt
		}
		copy(block, decoded)
		packed = packed[end:]
	}
	if len(packed) > 0 {
		return ErrCorrupt
	}
	return nil
}
