package value

import (
	"bytes"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/loaderr"
)

const (
	microsPerSecond = 1_000_000
	microsPerDay    = 86400 * microsPerSecond
	// firstDay and lastDay are 0000-01-01 and 9999-12-31, in days from 1970.
	firstDay, lastDay = -719528, 2932896
)

var (
	notDate   = &fault{loaderr.BadTime, "Incorrect value", "expected a four-digit year first, as in 2024-01-31 10:20:30; for another form use SET column = STR_TO_DATE(@field, format)"}
	noSuchDay = &fault{loaderr.BadTime, "Incorrect value", "there is no such day or time"}
	farYear   = &fault{loaderr.BadTime, "Incorrect value", "years go from 0000 to 9999"}
	zeroDate  = &fault{loaderr.BadTime, "Incorrect value", "there is no zero date; to load it as NULL use SET column = NULLIF(@field, '0000-00-00'), spelled as in the file"}
)

var daysInMonth = [16]uint32{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// civilDays returns the days from 1970 to a date of the years 0 to 9999, if it exists.
func civilDays(year, month, day uint32) (days int32, ok bool) {
	if month > 12 || day-1 >= daysInMonth[month&15] {
		if month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0 {
			return 0, false
		}
	}
	return daysOfValidDate(year, month, day), true
}

// daysOfValidDate counts years from March, so that a leap day comes last.
func daysOfValidDate(year, month, day uint32) int32 {
	beforeMarch := (month - 3) >> 31
	y, m := year+400-beforeMarch, month+12*beforeMarch-3
	return int32(y*1461/4-y/100+y/400+(979*m+15)>>5+day) - (719469 + 146097)
}

// A moment is a date and time as written.
type moment struct {
	// micros counts wall-clock time from 1970.
	micros int64
	// offset is the written distance from UTC, in seconds, if zoned.
	offset int64
	zoned  bool
}

func digitsInt(digits []byte) (n uint32) {
	for _, c := range digits {
		n = n*10 + uint32(c-'0')
	}
	return n
}

func isPunctuation(c byte) bool {
	return c > ' ' && c < 0x7f && !ascii.IsDigit(c) && (c|0x20)-'a' >= 26
}

// scanMoment reads MySQL's forms of a date with an optional time. It refuses a
// year of two digits, which could as well be a day.
func scanMoment(text []byte, scale int) (m moment, _ *fault) {
	var parts [6]uint32
	count := 1
	digits, rest := ascii.CutDigits(trimSpace(text))
	switch len(digits) {
	case 8, 14:
		for ; 2+2*count < len(digits); count++ {
			parts[count] = digitsInt(digits[2+2*count : 4+2*count])
		}
	case 4:
	default:
		if year, rest := ascii.CutDigits(bytes.TrimPrefix(trimSpace(text), []byte("-"))); len(year) >= 4 && bytes.HasPrefix(rest, []byte("-")) {
			return m, farYear
		}
		return m, notDate
	}
	parts[0] = digitsInt(digits[:4])
	for ; count < len(parts) && len(rest) > 0; count++ {
		if count == 3 && (rest[0] == ' ' || rest[0] == 'T') {
			rest = bytes.TrimLeft(rest[1:], " ")
		} else if count == 5 && rest[0] != ':' && rest[0] != '.' {
			break
		} else if count != 3 && isPunctuation(rest[0]) {
			rest = rest[1:]
		}
		if digits, rest = ascii.CutDigits(rest); len(digits) == 0 || len(digits) > 2 {
			return m, notDate
		}
		parts[count] = digitsInt(digits)
	}
	fraction, rest := scanFraction(rest, scale)
	if count < 3 || !m.scanOffset(rest) {
		return m, notDate
	}
	if parts == [6]uint32{} {
		return m, zeroDate
	}
	days, ok := civilDays(parts[0], parts[1], parts[2])
	if !ok || parts[3] > 23 || parts[4] > 59 || parts[5] > 59 {
		return m, noSuchDay
	}
	m.micros = int64(days)*microsPerDay + int64(parts[3]*3600+parts[4]*60+parts[5])*microsPerSecond + fraction
	return m, nil
}

// scanOffset reads nothing, Z, ±HH, ±HHMM or ±HH:MM.
func (m *moment) scanOffset(text []byte) bool {
	text = trimSpace(text)
	if m.zoned = len(text) > 0; !m.zoned || string(text) == "Z" || string(text) == "UTC" {
		return true
	}
	negative, unsigned := cutSign(text)
	digits, rest := ascii.CutDigits(bytes.Replace(unsigned, []byte(":"), nil, 1))
	if len(unsigned) == len(text) || len(rest) > 0 || len(digits) != 2 && len(digits) != 4 {
		return false
	}
	hours, minutes := digitsInt(digits[:2]), digitsInt(digits[2:])
	if m.offset = int64(hours*3600 + minutes*60); negative {
		m.offset = -m.offset
	}
	return hours <= 14 && minutes <= 59
}

// scanFraction reads an optional fraction of a second, in microseconds rounded to scale digits.
func scanFraction(text []byte, scale int) (micros int64, rest []byte) {
	if len(text) == 0 || text[0] != '.' {
		return 0, text
	}
	digits, rest := ascii.CutDigits(text[1:])
	kept := min(len(digits), 6)
	micros = int64(digitsInt(digits[:kept])) * int64(pow10(6-kept))
	// MySQL rounds to microseconds first, and then to the column.
	if len(digits) > 6 && digits[6] >= '5' {
		micros++
	}
	return roundMicros(micros, scale), rest
}

func roundMicros(micros int64, scale int) int64 {
	if scale == 6 {
		return micros
	}
	unit := int64(pow10(6 - scale))
	micros += unit / 2
	return micros - (micros%unit+unit)%unit
}

// appendClock writes a length of time as H:MM:SS, with at least two digits of hours.
func appendClock(dst []byte, micros int64, scale int) []byte {
	seconds := uint64(micros / microsPerSecond)
	dst = append(appendDigits(dst, min(seconds/3600, 999999), 2), ':')
	dst = append(appendDigits(dst, seconds/60%60, 2), ':')
	dst = appendDigits(dst, seconds%60, 2)
	if scale > 0 {
		dst = appendDigits(append(dst, '.'), uint64(micros%microsPerSecond)/pow10(6-scale), scale)
	}
	return dst
}
