package parquet

import "encoding/binary"

// runs reads levels or dictionary codes, which Parquet stores as runs that are either repeated or bit-packed.
type runs struct {
	data []byte
	// stream, if set, has what follows data.
	stream *pageStream
	width  uint
	// The current run has left values: repeats of value, or if packed is set, those from a bit of it on.
	left   int
	value  uint32
	packed []byte
	bit    uint
}

// advance makes sure that the current run has a value left, and reports whether it could.
func (r *runs) advance() bool {
	for r.left == 0 {
		r.data = r.stream.fill(r.data, binary.MaxVarintLen64+4)
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header >= 1<<32 || r.width > 32 {
			return false
		}
		r.data, r.left, r.value, r.packed, r.bit = r.data[n:], int(header>>1), 0, nil, 0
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
		if !r.advance() {
			return false
		}
		some := out[:min(len(out), r.left)]
		if out, r.left = out[len(some):], r.left-len(some); r.packed != nil {
			r.unpack(some)
			continue
		}
		for i := range some {
			some[i] = r.value
		}
	}
	return true
}

func (r *runs) unpack(out []uint32) {
	packed, bit, width, mask := r.packed, r.bit, r.width, uint64(1)<<r.width-1
	for i := range out {
		word := packed[bit/8:]
		if len(word) < 8 {
			word = append(word[:len(word):len(word)], 0, 0, 0, 0, 0, 0, 0, 0)
		}
		out[i], bit = uint32(binary.LittleEndian.Uint64(word)>>(bit%8)&mask), bit+width
	}
	r.bit = bit
}
