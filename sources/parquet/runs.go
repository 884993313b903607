package parquet

import (
	"encoding/binary"
	"unsafe"

	"github.com/directload/directload/internal/simd"
)

// runs reads levels or dictionary codes, which Parquet stores as runs that are either repeated or bit-packed.
type runs struct {
	data []byte
	// stream, if set, has what follows data.
	stream *pageStream
	width  uint
	// The current run has left values: repeats of value, or if packed is set, those that follow the ones taken from it.
	left   int
	value  uint32
	packed []byte
	taken  int
}

// advance makes sure that the current run has a value left, and reports whether it could.
func (r *runs) advance() bool {
	for r.left == 0 {
		r.data = r.stream.fill(r.data, binary.MaxVarintLen64+4)
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header >= 1<<32 || r.width > 32 {
			return false
		}
		r.data, r.left, r.value, r.packed, r.taken = r.data[n:], int(header>>1), 0, nil, 0
		size := int(r.width+7) / 8
		if header&1 == 1 {
			r.data = r.stream.fill(r.data, r.left*int(r.width))
			// Some writers leave out the padding of the last run.
			size, r.left = min(r.left*int(r.width), len(r.data)), r.left*8
			if r.width > 0 {
				r.packed, r.left = r.data, min(r.left, size*8/int(r.width))
			}
		} else if size > len(r.data) {
			return false
		} else {
			for i, b := range r.data[:size] {
				r.value |= uint32(b) << (8 * i)
			}
		}
		r.data = r.data[size:]
	}
	return true
}

// skip passes over n values if they are all of one run that repeats value.
func (r *runs) skip(n int, value uint32) bool {
	if !r.advance() || r.packed != nil || r.value != value || r.left < n {
		return false
	}
	r.left -= n
	return true
}

// read fills out, and reports whether there were that many values.
func (r *runs) read(out []uint32) bool {
	for len(out) > 0 {
		if r.left == 0 && r.width >= 1 && r.width <= 8 {
			if out = out[r.readShortRepeats(out):]; len(out) == 0 {
				break
			}
		}
		if !r.advance() {
			return false
		}
		some := out[:min(len(out), r.left)]
		if out, r.left = out[len(some):], r.left-len(some); r.packed != nil {
			simd.UnpackBits(unsafe.Slice((*int32)(unsafe.Pointer(&some[0])), len(some)), r.packed, r.taken, 0, r.width)
			r.taken += len(some)
			continue
		}
		for i := range some {
			some[i] = r.value
		}
	}
	return true
}

// readShortRepeats takes, far faster than advance, the runs of a byte of header and a byte
// of value, which are all that some writers make of codes. It returns how many values they gave.
func (r *runs) readShortRepeats(out []uint32) (n int) {
	const longest = 4
	data := r.data
	for ; len(data) >= 2 && n+longest <= len(out) && data[0]&0x81 == 0; data = data[2:] {
		count, value := int(data[0]>>1), uint32(data[1])
		if n+count > len(out) {
			break
		}
		*(*[longest]uint32)(out[n:]) = [longest]uint32{value, value, value, value}
		for i := longest; i < count; i++ {
			out[n+i] = value
		}
		n += count
	}
	r.data = data
	return n
}
