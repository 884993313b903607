package value

import (
	"encoding/binary"
	"math/bits"
	"time"
)

const asciiZeros = 0x3030303030303030

// eightDigits spreads a number below 10^8 over the bytes of a word, its first digit lowest.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x7f0000007f
	twos := high | (fours-100*high)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// appendDigits appends a number, with zeros before it if it has fewer digits than least, which is 1 or more.
func appendDigits(dst []byte, n uint64, least int) []byte {
	if n >= 1e8 || least > 8 {
		return binary.LittleEndian.AppendUint64(appendDigits(dst, n/1e8, max(least-8, 1)), eightDigits(n%1e8)|asciiZeros)
	}
	digits := eightDigits(n)
	zeros := min(bits.TrailingZeros64(digits)/8, 8-least)
	return binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*zeros&63))[:len(dst)+8-zeros]
}

// appendSign returns the magnitude that is left to append.
func appendSign(dst []byte, n int64) (_ []byte, magnitude uint64) {
	if n < 0 {
		return append(dst, '-'), -uint64(n)
	}
	return dst, uint64(n)
}

func (c counted) format(dst, raw []byte, _ *Options) []byte {
	n := c.read(raw)
	magnitude := uint64(n)
	if !c.unsigned {
		dst, magnitude = appendSign(dst, n)
	}
	return appendDigits(dst, magnitude, 1)
}

func (c shortDecimal) format(dst, raw []byte, _ *Options) []byte {
	dst, magnitude := appendSign(dst, int64(binary.LittleEndian.Uint64(raw)))
	return c.placePoint(appendDigits(dst, magnitude, c.scale+1))
}

// placePoint puts the decimal point among the last digits of text, which are more than the scale.
func (c *decimal) placePoint(text []byte) []byte {
	if c.scale == 0 {
		return text
	}
	point := len(text) - c.scale
	text = append(text, 0)
	for i := len(text) - 1; i > point; i-- {
		text[i] = text[i-1]
	}
	text[point] = '.'
	for c.trimZeros && len(text) > point && (text[len(text)-1] == '0' || len(text) == point+1) {
		text = text[:len(text)-1]
	}
	return text
}

// appendDate appends the day that is so many after 1970-01-01.
func appendDate(dst []byte, days int64) []byte {
	const year0, year10000 = -719528, 2932897
	if days < year0 || days >= year10000 {
		return time.Unix(days*86400, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	// This undoes daysOfValidDate, by the method of Neri and Schneider.
	quarters := 4*uint32(days+719468+146097) + 3
	inCentury := quarters%146097 | 3
	year, dayOfYear := 100*(quarters/146097)+inCentury/1461-400, inCentury%1461/4
	monthAndDay := 2141*dayOfYear + 197913
	month, day := monthAndDay>>16, monthAndDay&0xffff/2141+1
	if month > 12 {
		year, month = year+1, month-12
	}
	digits := eightDigits(uint64(year*10000+month*100+day)) | asciiZeros
	dst = binary.LittleEndian.AppendUint64(dst, digits&0xffffffff|'-'<<32|digits>>32&0xffff<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(digits>>48))
}
