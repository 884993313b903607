package value

import (
	"encoding/binary"
	"math/bits"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/loaderr"
)

var (
	notNumber    = &fault{loaderr.BadValue, "Incorrect value", "expected a number"}
	trailingJunk = &fault{loaderr.Truncated, "Incorrect value", "expected only a number, with no unit or thousands separator"}
	outOfRange   = &fault{loaderr.OutOfRange, "Out of range value", "correct it or use a wider type"}
)

// A numeral is a number as written: ±whole.fraction × 10^exponent.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func trimSpace(text []byte) []byte {
	space := func(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }
	for len(text) > 0 && space(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && space(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func (n *numeral) scan(text []byte) *fault {
	n.negative, text = cutSign(trimSpace(text))
	n.whole, text = ascii.CutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = ascii.CutDigits(text[1:])
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return notNumber
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		negative, rest := cutSign(text[1:])
		digits, rest := ascii.CutDigits(rest)
		for _, c := range digits {
			n.exponent = min(n.exponent*10+int(c-'0'), 1<<27)
		}
		if negative {
			n.exponent = -n.exponent
		}
		if len(digits) > 0 {
			text = rest
		}
	}
	if len(text) > 0 {
		return trailingJunk
	}
	return nil
}

// A wide is a 256-bit integer, least significant word first.
type wide [4]uint64

// mulAdd sets w to w*m + a and reports whether that fits.
func (w *wide) mulAdd(m, a uint64) bool {
	for i := range w {
		hi, lo := bits.Mul64(w[i], m)
		var carry uint64
		w[i], carry = bits.Add64(lo, a, 0)
		a = hi + carry
	}
	return a == 0
}

func (w *wide) less(v *wide) bool {
	var borrow uint64
	for i := range w {
		_, borrow = bits.Sub64(w[i], v[i], borrow)
	}
	return borrow == 1
}

func (w *wide) negate() {
	var borrow uint64
	for i := range w {
		w[i], borrow = bits.Sub64(0, w[i], borrow)
	}
}

// append writes the low bytes of w, little end first.
func (w *wide) append(dst []byte, size int) []byte {
	end := len(dst) + size
	for _, word := range w[:(size+7)/8] {
		dst = binary.LittleEndian.AppendUint64(dst, word)
	}
	return dst[:end]
}

var powersOfTen = func() (powers [77]wide) {
	powers[0][0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1]
		powers[i].mulAdd(10, 0)
	}
	return powers
}()

func pow10(n int) uint64 { return powersOfTen[n][0] }

// magnitude returns |n| × 10^scale, rounded half away from zero.
func (n *numeral) magnitude(scale int) (w wide, fits bool) {
	digit := func(i int) uint64 {
		if i < len(n.whole) {
			return uint64(n.whole[i] - '0')
		}
		if i -= len(n.whole); i < len(n.fraction) {
			return uint64(n.fraction[i] - '0')
		}
		return 0
	}
	kept, written := len(n.whole)+n.exponent+scale, len(n.whole)+len(n.fraction)
	// Past this many zeros, any value but zero has overflowed.
	kept = min(kept, written+2*len(powersOfTen))
	for i := 0; i < kept; {
		group, count := uint64(0), min(kept-i, 19)
		for end := i + count; i < end; i++ {
			group = group*10 + digit(i)
		}
		if !w.mulAdd(pow10(count), group) {
			return w, false
		}
	}
	if kept >= 0 && digit(kept) >= 5 {
		return w, w.mulAdd(1, 1)
	}
	return w, true
}

const (
	eachByte   = 0x0101010101010101
	zeroDigits = '0' * eachByte
)

// alignDigits keeps the first n bytes of a word of text, 1 to 8, as digit
// values at the word's end.
func alignDigits(text uint64, n uint32) uint64 { return (text ^ zeroDigits) << ((64 - 8*n) & 63) }

// nonDigits is 0 if every byte of an aligned word is a digit value.
func nonDigits(w uint64) uint64 { return (w | (w + 0x76*eachByte)) & (0x80 * eachByte) }

// digitsValue adds up the eight digits of an aligned word.
func digitsValue(w uint64) uint64 {
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

func word(data []byte, at uint32) uint64 {
	return binary.LittleEndian.Uint64(data[at : uint(at)+8 : uint(at)+8])
}

// longDigits reads up to 18 digits; at least 24 bytes must follow start.
func longDigits(data []byte, start, n uint32) (v uint64, ok bool) {
	if n-1 >= 18 {
		return 0, false
	}
	first := (n-1)%8 + 1
	w := alignDigits(word(data, start), first)
	bad, v := nonDigits(w), digitsValue(w)
	for at := first; at < n; at += 8 {
		w = word(data, start+at) ^ zeroDigits
		bad, v = bad|nonDigits(w), v*1e8+digitsValue(w)
	}
	return v, bad == 0
}

// quickScaled reads [-]digits[.digits] as a count of 10^-scale, provided that
// it needs no rounding and at most 18 digits. At least 48 bytes must follow start.
func quickScaled(data []byte, s Span, scale uint32) (v int64, ok bool) {
	if s.End-s.Start-1 >= 20 {
		return 0, false
	}
	var sign uint32
	if data[s.Start] == '-' {
		sign = 1
	}
	start, point := s.Start+sign, s.End
	for back := uint32(2); back <= scale+1 && back < s.End-start; back++ {
		if data[s.End-back] == '.' {
			point = s.End - back
		}
	}
	units, ok := longDigits(data, start, point-start)
	if !ok || point-start+scale > 18 {
		return 0, false
	}
	units *= pow10(int(scale))
	if point < s.End {
		places := s.End - point - 1
		fraction, ok := longDigits(data, point+1, places)
		if !ok {
			return 0, false
		}
		units += fraction * pow10(int(scale-places))
	}
	return (int64(units) ^ -int64(sign)) + int64(sign), true
}

// quickLimit is the offset below which a field has room for the quick parsers after it.
func quickLimit(data []byte) uint32 { return uint32(max(len(data)-48, 0)) }
