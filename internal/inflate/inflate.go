// Package inflate reads gzip and zlib streams (RFC 1950 to 1952).
//
// Decompression is most of the time of a load from such files. Go's libraries
// take their input a byte at a time; this takes a word at a time from a buffer
// of its own, and copies matches by words too.
package inflate

import (
	"encoding/binary"
	"errors"
	"io"
)

// ErrCorrupt means that the compressed data breaks the format's rules.
var ErrCorrupt = errors.New("the compressed data is damaged")

const (
	// The sizes are powers of two, so that a mask takes the place of a bounds check.
	inSize, outSize = 1 << 17, 1 << 18
	windowSize      = 32 << 10
	// lookAhead is more than a block's header can take. So many zeros follow the end of the input.
	lookAhead = 1 << 10
	// longestStep is more than one turn of the inner loop writes.
	longestStep = 320
)

// A decoder reads raw DEFLATE streams, and the bytes around them.
type decoder struct {
	progress
	// fixed says that the codes are the format's fixed ones.
	fixed               bool
	literals, distances code
	in                  [inSize + 8]byte
	out                 [outSize + 16]byte
}

// progress is what a decoder that is used again must forget.
type progress struct {
	source io.Reader
	// in[at:end] is unread, and so are the lowest count of bits. ended is why the source has no more.
	at, end int
	bits    uint64
	count   uint
	ended   error

	// out[:filled] ends with the stream's latest bytes.
	filled int
	// A block under way is coded, or has so many stored bytes left.
	coded, last bool
	stored      int
}

// fill makes lookAhead bytes readable, and fails if more has been taken than the source had.
func (d *decoder) fill() error {
	if d.end-d.at < lookAhead && d.ended == nil {
		// The bytes that bits holds are kept, since align goes back to them.
		from := max(d.at-8, 0)
		d.at, d.end = d.at-from, copy(d.in[:], d.in[from:d.end])
		for n := 0; d.end-d.at < lookAhead && d.ended == nil; d.end += n {
			n, d.ended = d.source.Read(d.in[d.end : inSize-lookAhead])
		}
		clear(d.in[d.end:][:lookAhead])
	}
	return d.overrun()
}

func (d *decoder) overrun() error {
	if d.at-int(d.count/8) <= d.end {
		return nil
	} else if d.ended == io.EOF { //nolint:errorlint // Only a bare io.EOF is the end.
		return io.ErrUnexpectedEOF
	}
	return d.ended
}

// peek returns at least the next 56 bits.
func (d *decoder) peek() uint64 {
	d.bits |= binary.LittleEndian.Uint64(d.in[d.at:]) << d.count
	d.at, d.count = d.at+int(63-d.count)/8, d.count|56
	return d.bits
}

func (d *decoder) take(n uint) int {
	taken := d.peek() & (1<<n - 1)
	d.bits, d.count = d.bits>>n, d.count-n
	return int(taken)
}

// align drops what is left of a byte.
func (d *decoder) align() { d.at, d.bits, d.count = d.at-int(d.count/8), 0, 0 }

// bytes returns the next n whole bytes, which are at most lookAhead and last until the next call.
func (d *decoder) bytes(n int) ([]byte, error) {
	d.align()
	if err := d.fill(); err != nil {
		return nil, err
	}
	d.at += n
	return d.in[d.at-n : d.at], d.overrun()
}

// restart begins another stream, which may not refer to the one before.
func (d *decoder) restart() { d.filled, d.last = 0, false }

func (d *decoder) done() bool { return d.last && !d.coded && d.stored == 0 }

// next returns more of the stream, which lasts until the next call.
func (d *decoder) next() (_ []byte, err error) {
	if d.filled > outSize/2 {
		d.filled = copy(d.out[:], d.out[d.filled-windowSize:d.filled])
	}
	start := d.filled
	for err == nil && !d.done() && d.filled < outSize-longestStep {
		if err = d.fill(); err != nil {
			return nil, err
		}
		switch {
		case d.coded:
			err = d.decodeSymbols()
		case d.stored > 0:
			// Taking one byte too many lets overrun say why there are none.
			n := copy(d.out[d.filled:outSize], d.in[d.at:][:min(d.stored, max(d.end-d.at, 1))])
			d.at, d.filled, d.stored = d.at+n, d.filled+n, d.stored-n
		default:
			err = d.startBlock()
		}
		// The zeros after a stream that is cut short are no damage.
		if short := d.overrun(); short != nil {
			return nil, short
		}
	}
	return d.out[start:d.filled], err
}

func (d *decoder) startBlock() error {
	d.last = d.take(1) == 1
	switch d.take(2) {
	case 0:
		d.align()
		size, complement := d.take(16), d.take(16)
		if d.align(); size^complement != 0xffff {
			return ErrCorrupt
		}
		d.stored = size
		return nil
	case 1:
		d.coded = true
		d.useFixedCodes()
		return nil
	case 2:
		d.coded = true
		return d.readCodes()
	}
	return ErrCorrupt
}

// decodeSymbols goes on to the end of the block, of the input or of the room.
func (d *decoder) decodeSymbols() (err error) {
	at, bits, count, filled := d.at, d.bits, d.count, d.filled
	limit := d.end - 16
	if d.ended != nil {
		limit = d.end + 8
	}
	for at <= limit && filled < outSize-longestStep {
		// A length and a distance take at most 48 bits.
		bits |= binary.LittleEndian.Uint64(d.in[at&(inSize-1):][:8]) << (count & 63)
		at, count = at+int((63-count)>>3), count|56
		e := d.literals.table[bits&tableMask]
		if e&isLiteral != 0 {
			d.out[filled&(outSize-1)] = byte(e.base())
			filled, bits, count = filled+1, bits>>e.size(), count-e.size()
			if e = d.literals.table[bits&tableMask]; e&isLiteral != 0 {
				d.out[filled&(outSize-1)] = byte(e.base())
				filled, bits, count = filled+1, bits>>e.size(), count-e.size()
				continue
			}
			bits |= binary.LittleEndian.Uint64(d.in[at&(inSize-1):][:8]) << (count & 63)
			at, count = at+int((63-count)>>3), count|56
		}
		if e&isRare != 0 {
			if e = d.literals.search(bits); e&isLiteral != 0 {
				d.out[filled&(outSize-1)] = byte(e.base())
				filled, bits, count = filled+1, bits>>e.size(), count-e.size()
				continue
			} else if e&isRare != 0 {
				if bits, count, d.coded = bits>>e.size(), count-e.size(), false; e.base() != endOfBlock {
					err = ErrCorrupt
				}
				break
			}
		}
		length := e.value(bits)
		bits, count = bits>>e.size(), count-e.size()
		if e = d.distances.table[bits&tableMask]; e&isRare != 0 {
			if e = d.distances.search(bits); e&isRare != 0 {
				err = ErrCorrupt
				break
			}
		}
		distance := e.value(bits)
		if bits, count = bits>>e.size(), count-e.size(); distance > filled {
			err = ErrCorrupt
			break
		}
		end := filled + length
		if distance >= 16 {
			for ; filled < end; filled += 16 {
				*(*[16]byte)(d.out[filled&(outSize-1):]) = [16]byte(d.out[(filled-distance)&(outSize-1):])
			}
		} else {
			for ; filled < end; filled++ {
				d.out[filled&(outSize-1)] = d.out[(filled-distance)&(outSize-1)]
			}
		}
		filled = end
	}
	d.at, d.bits, d.count, d.filled = at, bits, count, filled
	return err
}
