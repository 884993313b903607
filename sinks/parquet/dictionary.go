package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/directload/directload/internal/column"
)

// A dictionary numbers the distinct values of a column chunk.
type dictionary struct {
	// plain is the values as a page holds them.
	plain []byte
	// slots is a hash table of 1 + a code, or 0, that is at most a quarter full.
	slots []uint32
	shift uint
	// keys has each value if it fits, and otherwise its hash, with its place in starts.
	keys   []uint64
	starts []int
}

const (
	// hashed marks the key of a value of more than 7 bytes.
	hashed      = 1 << 63
	fewestSlots = 64
)

var seed = maphash.MakeSeed()

func (d *dictionary) reset() {
	d.plain, d.keys, d.starts = d.plain[:0], d.keys[:0], d.starts[:0]
	d.resize(fewestSlots)
}

func (d *dictionary) resize(slots int) {
	clear(column.Resize(&d.slots, slots))
	d.shift = uint(64 - bits.TrailingZeros(uint(slots)))
	for code, key := range d.keys {
		slot := d.slotOf(key)
		for d.slots[slot] != 0 {
			slot = d.next(slot)
		}
		d.slots[slot] = uint32(code + 1)
	}
}

func (d *dictionary) slotOf(key uint64) int { return int(key * 0x9e3779b97f4a7c15 >> (d.shift & 63)) }

func (d *dictionary) next(slot int) int { return (slot + 1) & (len(d.slots) - 1) }

// add takes in value i at an empty slot, and returns 1 + its code.
func (d *dictionary) add(slot int, key uint64, v *column.View, i int) uint32 {
	d.plain = appendPlain(d.plain, v.Slice(i, i+1))
	d.keys, d.starts = append(d.keys, key), append(d.starts, len(d.plain)-len(v.Bytes(i)))
	if d.slots[slot] = uint32(len(d.keys)); 4*len(d.keys) > len(d.slots) {
		d.resize(4 * len(d.slots))
	}
	return uint32(len(d.keys))
}

// encode sets the code of each value.
func (d *dictionary) encode(codes []uint32, v *column.View) {
	switch v.Width {
	case 4:
		encodeNumbers(d, codes, column.As[uint32](v.Data), v)
	case 8:
		encodeNumbers(d, codes, column.As[uint64](v.Data), v)
	default:
		d.encodeBytes(codes, v)
	}
}

func encodeNumbers[T uint32 | uint64](d *dictionary, codes []uint32, numbers []T, v *column.View) {
	for i, number := range numbers {
		key := uint64(number)
		slot := d.slotOf(key)
		for d.slots[slot] != 0 && d.keys[d.slots[slot]-1] != key {
			slot = d.next(slot)
		}
		found := d.slots[slot]
		if found == 0 {
			found = d.add(slot, key, v, i)
		}
		codes[i] = found - 1
	}
}

func (d *dictionary) encodeBytes(codes []uint32, v *column.View) {
	for i := range codes {
		value := v.Bytes(i)
		key := keyOf(value)
		slot := d.slotOf(key)
		found := d.slots[slot]
		for found != 0 && (d.keys[found-1] != key || key >= hashed && !bytes.HasPrefix(d.plain[d.starts[found-1]:], value)) {
			slot = d.next(slot)
			found = d.slots[slot]
		}
		if found == 0 {
			found = d.add(slot, key, v, i)
		}
		codes[i] = found - 1
	}
}

// keyOf returns equal keys only for values of equal length.
func keyOf(value []byte) uint64 {
	if len(value) >= 8 {
		return hashed | uint64(len(value))<<32 | maphash.Bytes(seed, value)>>32
	}
	word := value[:min(cap(value), 8)]
	if len(word) < 8 {
		word = append(value[:len(value):len(value)], 0, 0, 0, 0, 0, 0, 0, 0)
	}
	return uint64(len(value))<<56 | binary.LittleEndian.Uint64(word)&(1<<(8*len(value))-1)
}
