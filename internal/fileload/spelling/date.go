package spelling

import (
	"bytes"
	"strings"
	"time"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/loaderr"
)

// A Moment is a date, a time of day or both, that has been read.
type Moment struct {
	// Plain is YYYY-MM-DD HH:MM:SS, with the parts that the value has.
	Plain   []byte
	HasTime bool
	// Scale counts the digits after the second's point, and Places those that the value needs.
	Scale, Places int
	// Zoned is set if a zone was written, and Offset if that is not UTC.
	Zoned, Offset bool
}

// A writtenDate is the three parts of a date in the order written, and what follows them.
type writtenDate struct {
	parts, digits [3]int
	// named is the place of a month's name, or -1.
	named int
	rest  []byte
}

func cutLetters(text []byte) (word, rest []byte) {
	n := 0
	for n < len(text) && (text[n]|0x20)-'a' < 26 {
		n++
	}
	return text[:n], text[n:]
}

// abbreviates reports whether word is three letters or more of an English name.
func abbreviates(word []byte, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(string(word), name[:len(word)])
}

func scanDate(text []byte) (d writtenDate, ok bool) {
	d.named, text = -1, Trim(text)
	word, rest := cutLetters(text)
	for day := time.Sunday; len(word) > 0 && day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			text = bytes.TrimLeft(rest, ",. ")
		}
	}
	for i := range d.parts {
		var digits []byte
		digits, text = ascii.CutDigits(text)
		d.parts[i], d.digits[i] = atoi(digits), len(digits)
		word, rest := cutLetters(text)
		for month := time.January; len(digits) == 0 && d.named < 0 && month <= time.December; month++ {
			if abbreviates(word, month.String()) {
				d.parts[i], d.named, text = int(month), i, rest
			}
		}
		if len(digits) == 0 && d.named != i || len(digits) == 3 || len(digits) > 4 {
			return d, false
		}
		if suffix := string(word); len(digits) > 0 && (suffix == "st" || suffix == "nd" || suffix == "rd" || suffix == "th") {
			text = rest
		}
		if text = bytes.TrimPrefix(text, []byte("年月日"[3*i:3*i+3])); i < 2 {
			if len(text) > 0 && strings.IndexByte("-/.,", text[0]) >= 0 {
				text = text[1:]
			} else if len(text) > 0 && text[0] == ' ' && d.named < 0 && i == 1 {
				return d, false
			}
			text = bytes.TrimPrefix(text, []byte(" "))
		}
	}
	d.rest = text
	return d, true
}

// uncompact puts separators in a date that starts with six or eight digits.
func (c Convention) uncompact(text []byte) []byte {
	digits, rest := ascii.CutDigits(text)
	if len(digits) == 14 {
		digits, rest = digits[:8], []byte{' ', digits[8], digits[9], ':', digits[10], digits[11], ':', digits[12], digits[13]}
		rest = append(rest, text[14:]...)
	}
	if len(digits) != 8 && (len(digits) != 6 || !c.OrderStated) {
		return text
	}
	first := len(digits) - 4
	if c.OrderStated && c.Order != YearFirst {
		first = 2
	}
	return append(bytes.Join([][]byte{digits[:first], digits[first : first+2], digits[first+2:]}, []byte("-")), rest...)
}

// Date reads a date with an optional time, which it spells in dst.
func (c Convention) Date(dst, text []byte) (m Moment, _ *loaderr.Error) {
	d, ok := scanDate(text)
	if !ok {
		return m, notDate(text)
	}
	year, month, day, err := c.arrange(d)
	if err != nil {
		return m, err
	}
	if t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC); int(t.Month()) != month || t.Day() != day {
		return m, c.noSuchDay(d)
	}
	m.Plain = appendPair(appendPair(dst, year/100), year%100)
	m.Plain = appendPair(append(appendPair(append(m.Plain, '-'), month), '-'), day)
	if len(d.rest) > 0 {
		if m.Plain = append(m.Plain, ' '); !m.appendClock(bytes.TrimLeft(d.rest, ", T")) {
			return m, loaderr.New(loaderr.BadTime, "Incorrect time of day: expected one such as 13:05, 1:05:30 PM or 13:05:30+02:00")
		}
	}
	return m, nil
}

func (c Convention) arrange(d writtenDate) (year, month, day int, _ *loaderr.Error) {
	order, fourDigits := c.Order, d.digits[0] == 4 || d.digits[2] == 4
	switch p := d.parts; {
	case !fourDigits && !c.OrderStated:
		return 0, 0, 0, loaderr.New(loaderr.BadTime, "Incorrect date: with no year of four digits its order is open; give it as in --date-format DD/MM/YY")
	case d.digits[0] == 4:
		order = YearFirst
	case d.named == 0:
		order = MonthFirst
	case d.named == 1 && (fourDigits || order != YearFirst):
		order = DayFirst
	case order == DayFirst || order == MonthFirst || !fourDigits:
	case p[0] > 12 || p[0] == p[1]:
		order = DayFirst
	case p[1] > 12:
		order = MonthFirst
	default:
		return 0, 0, 0, unsettled(loaderr.BadTime, "Cannot tell whether the day or the month comes first: give --date-format DD/MM/YYYY or --date-format MM/DD/YYYY")
	}
	at := [...][3]int{DayFirst: {2, 1, 0}, MonthFirst: {2, 0, 1}, YearFirst: {0, 1, 2}}[order]
	if d.named >= 0 && d.named != at[1] || d.digits[at[0]] < 2 || max(d.digits[at[1]], d.digits[at[2]]) > 2 {
		return 0, 0, 0, notDate(nil)
	}
	// Years of two digits are from 1970 to 2069, as in MySQL.
	if year = d.parts[at[0]]; !fourDigits {
		year = 1970 + (year+30)%100
	}
	return year, d.parts[at[1]], d.parts[at[2]], nil
}

func (c Convention) noSuchDay(d writtenDate) *loaderr.Error {
	advice := "correct it, or if it stands for none give it to --null"
	if first := map[Order]string{DayFirst: "day", MonthFirst: "month"}[c.Order]; first != "" && d.named < 0 && d.digits[0] <= 2 {
		advice = "this column puts the " + first + " first; correct the value, or give --date-format"
	}
	return loaderr.New(loaderr.BadTime, "Incorrect date, since there is no such day: %s", advice)
}

func notDate(text []byte) *loaderr.Error {
	if digits, rest := ascii.CutDigits(text); len(digits) == 5 && (len(rest) == 0 || rest[0] == '.' || rest[0] == ',') {
		return loaderr.New(loaderr.BadTime, "Incorrect date: it seems to be a spreadsheet's serial number, so format the cells as dates and save again")
	}
	return loaderr.New(loaderr.BadTime, "Incorrect date: expected one such as 2024-01-31, 31/01/2024 or Jan 31, 2024; if this value stands for none, give it to --null")
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// Clock reads a time of day, which it spells in dst.
func Clock(dst, text []byte) (m Moment, ok bool) {
	m.Plain = dst
	ok = m.appendClock(Trim(text))
	return m, ok && !m.Zoned
}

// appendClock reads H:MM[:SS[.fraction]], and then AM or PM and a zone if they are there.
func (m *Moment) appendClock(text []byte) bool {
	var parts [3]int
	count := 0
	for more := true; more && count < len(parts); count++ {
		digits, rest := ascii.CutDigits(text)
		if len(digits) != 2 && (len(digits) != 1 || count > 0) {
			return false
		}
		if parts[count], text = atoi(digits), rest; count < 2 {
			text, more = bytes.CutPrefix(text, []byte(":"))
		}
	}
	var fraction []byte
	if count == 3 && len(text) > 0 && (text[0] == '.' || text[0] == ',') {
		fraction, text = ascii.CutDigits(text[1:])
	}
	text = Trim(text)
	if word, rest := cutLetters(text); len(word) == 2 && word[1]|0x20 == 'm' && (word[0]|0x20 == 'a' || word[0]|0x20 == 'p') && parts[0] >= 1 && parts[0] <= 12 {
		if parts[0], text = parts[0]%12, Trim(rest); word[0]|0x20 == 'p' {
			parts[0] += 12
		}
	}
	m.Plain = appendPair(append(appendPair(append(appendPair(m.Plain, parts[0]), ':'), parts[1]), ':'), parts[2])
	if m.HasTime, m.Scale, m.Places = true, len(fraction), len(bytes.TrimRight(fraction, "0")); m.Scale > 0 {
		m.Plain = append(append(m.Plain, '.'), fraction...)
	}
	return count > 1 && parts[0] < 24 && parts[1] < 60 && parts[2] < 60 && m.appendZone(text)
}

func (m *Moment) appendZone(text []byte) bool {
	if m.Zoned = len(text) > 0; !m.Zoned {
		return true
	}
	if zone := string(text); zone == "Z" || zone == "UTC" || zone == "GMT" {
		m.Plain = append(m.Plain, 'Z')
		return true
	}
	m.Plain, m.Offset = append(m.Plain, text...), len(bytes.Trim(text[1:], "0:")) > 0
	return (text[0] == '+' || text[0] == '-') && len(text) >= 3 && len(bytes.Trim(text[1:], "0123456789:")) == 0
}
