package expr

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	define("DATE_FORMAT", 2, 2, func(c *compiler, args []term) term { return c.formatDate(args[0], args[1]) })
	define("MONTHNAME", 1, 1, func(c *compiler, args []term) term { return c.formatDate(args[0], c.text("%M")) })
	define("DAYNAME", 1, 1, func(c *compiler, args []term) term { return c.formatDate(args[0], c.text("%W")) })
	define("STR_TO_DATE", 2, 2, (*compiler).readDate)
}

// A field is the part of a time that a specifier stands for.
type field uint8

const (
	literalField field = iota
	yearField
	monthField
	dayField
	dayOfYearField
	weekdayField
	hourField
	hour12Field
	meridianField
	minuteField
	secondField
	microField
	fieldCount
)

// A specifier is one part of a format of MySQL: a % and a letter, or a byte that stands for itself.
type specifier struct {
	field field
	// most is the number of digits read, and least the number written.
	least, most int
	// names spell the values from first on.
	names   []string
	first   int
	ordinal bool
	char    byte
}

var (
	monthNames   = strings.Fields("January February March April May June July August September October November December")
	weekdayNames = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")

	specifiers = map[byte]specifier{
		'Y': {field: yearField, least: 4, most: 4},
		'y': {field: yearField, least: 2, most: 2},
		'm': {field: monthField, least: 2, most: 2},
		'c': {field: monthField, most: 2},
		'M': {field: monthField, names: monthNames, first: 1},
		'b': {field: monthField, names: abbreviated(monthNames), first: 1},
		'd': {field: dayField, least: 2, most: 2},
		'e': {field: dayField, most: 2},
		'D': {field: dayField, most: 2, ordinal: true},
		'j': {field: dayOfYearField, least: 3, most: 3},
		'w': {field: weekdayField, most: 1},
		'W': {field: weekdayField, names: weekdayNames},
		'a': {field: weekdayField, names: abbreviated(weekdayNames)},
		'H': {field: hourField, least: 2, most: 2},
		'k': {field: hourField, most: 2},
		'h': {field: hour12Field, least: 2, most: 2},
		'I': {field: hour12Field, least: 2, most: 2},
		'l': {field: hour12Field, most: 2},
		'p': {field: meridianField, names: []string{"AM", "PM"}},
		'i': {field: minuteField, least: 2, most: 2},
		's': {field: secondField, least: 2, most: 2},
		'S': {field: secondField, least: 2, most: 2},
		'f': {field: microField, least: 6, most: 6},
	}
	shorthands = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%h:%i:%s %p")
)

func abbreviated(names []string) (short []string) {
	for _, name := range names {
		short = append(short, name[:3])
	}
	return short
}

func (c *compiler) dateFormat(text string) (format []specifier) {
	for rest := shorthands.Replace(text); rest != ""; rest = rest[1:] {
		if rest[0] == '%' && len(rest) > 1 {
			if rest = rest[1:]; strings.IndexByte("UuVvXx", rest[0]) >= 0 {
				c.refuse(loaderr.New(loaderr.NotSupported, "The week number %%%c is not supported in a date format", rest[0]))
			}
			if s, known := specifiers[rest[0]]; known {
				format = append(format, s)
				continue
			}
		}
		format = append(format, specifier{char: rest[0]})
	}
	return format
}

func (c *compiler) formatDate(t, pattern term) term {
	format := c.dateFormat(c.constantText(pattern, "A date format"))
	return c.texts(c.textType(), []term{c.asMoment(t)}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		t := calendar(in[0].ints[i])
		year, month, day := t.Date()
		hour, minute, second := t.Clock()
		values := [fieldCount]int{
			yearField: year, monthField: int(month), dayField: day, dayOfYearField: t.YearDay(), weekdayField: int(t.Weekday()),
			hourField: hour, hour12Field: (hour+11)%12 + 1, meridianField: hour / 12, minuteField: minute, secondField: second, microField: t.Nanosecond() / 1000,
		}
		for at := range format {
			dst = format[at].append(dst, values[format[at].field])
		}
		return dst, nil
	})
}

func (s *specifier) append(dst []byte, n int) []byte {
	switch {
	case s.field == literalField:
		return append(dst, s.char)
	case s.names != nil:
		return append(dst, s.names[n-s.first]...)
	case s.least > 0:
		dst = append(dst, "000000"[:s.least]...)
		for at := 1; at <= s.least; at, n = at+1, n/10 {
			dst[len(dst)-at] += byte(n % 10)
		}
		return dst
	}
	if dst = strconv.AppendInt(dst, int64(n), 10); !s.ordinal {
		return dst
	}
	if n/10 == 1 || n%10 > 3 {
		return append(dst, "th"...)
	}
	return append(dst, [...]string{"th", "st", "nd", "rd"}[n%10]...)
}

// readDate gives a DATE, a TIME or a DATETIME, by the fields that the format has.
func (c *compiler) readDate(args []term) term {
	pattern := c.constantText(args[1], "A date format")
	r := dateReader{format: c.dateFormat(pattern)}
	for _, s := range r.format {
		r.has[s.field] = true
	}
	has := &r.has
	r.dated = has[yearField] || has[monthField] || has[dayField] || has[dayOfYearField]
	typ := value.Date
	if scale := 6 * int(bit(has[microField])); !r.dated {
		typ = value.Type{Kind: value.KindTime, Scale: scale}
	} else if has[hourField] || has[hour12Field] || has[minuteField] || has[secondField] || has[microField] {
		typ = c.datetimeType(scale)
	}
	if r.dated && (!has[yearField] || !has[dayOfYearField] && (!has[monthField] || !has[dayField])) {
		return c.refuse(loaderr.New(loaderr.BadArgument, "The format %s lacks a year, a month or a day; add it to the text with CONCAT", loaderr.Quote(pattern)))
	}
	mismatch := "Incorrect value for STR_TO_DATE: expected a real date or time in the format " + loaderr.Quote(pattern)
	return c.ints(typ, []term{c.asText(args[0])}, func(in []vector, i int) (int64, *loaderr.Error) {
		var values [fieldCount]int
		if r.scan(in[0].text(i), &values) {
			if micros, exists := r.micros(&values); exists {
				return micros, nil
			}
		}
		return 0, failure(loaderr.BadTime, mismatch, in[0].text(i))
	})
}

type dateReader struct {
	format []specifier
	has    [fieldCount]bool
	dated  bool
}

// scan skips spaces before each part. The text may end before the format does.
func (r *dateReader) scan(text []byte, values *[fieldCount]int) bool {
	at := 0
	for i := range r.format {
		for at < len(text) && text[at] == ' ' {
			at++
		}
		if at == len(text) {
			return i > 0 && len(bytes.TrimLeft(text, " ")) > 0
		}
		switch s := &r.format[i]; {
		case s.field != literalField:
			n, size := s.read(text[at:])
			if values[s.field], at = n, at+size; size == 0 {
				return false
			}
		case s.char == text[at]:
			at++
		case s.char != ' ':
			return false
		}
	}
	return at == len(text) || len(bytes.TrimLeft(text[at:], " ")) == 0
}

// read returns a size of 0 if the text does not start with the field.
func (s *specifier) read(text []byte) (n, size int) {
	for i, name := range s.names {
		if len(text) >= len(name) && bytes.EqualFold(text[:len(name)], []byte(name)) {
			return s.first + i, len(name)
		}
	}
	for ; size < s.most && size < len(text) && text[size]-'0' <= 9; size++ {
		n = n*10 + int(text[size]-'0')
	}
	switch {
	case size == 0:
	case s.field == yearField && size <= 2:
		n += 1900 + 100*int(bit(n < 70))
	case s.field == microField:
		n *= int(pow10(6 - size).Int64())
	case s.ordinal:
		size = min(size+len("th"), len(text))
	}
	return n, size
}

func (r *dateReader) micros(v *[fieldCount]int) (_ int64, exists bool) {
	hour := v[hourField]
	if r.has[hour12Field] {
		if hour = v[hour12Field]%12 + 12*v[meridianField]; v[hour12Field] < 1 || v[hour12Field] > 12 {
			return 0, false
		}
	}
	clock := int64(hour*3600+v[minuteField]*60+v[secondField])*microsPerSecond + int64(v[microField])
	exists = hour < 24 && v[minuteField] < 60 && v[secondField] < 60
	if !r.dated {
		return clock, exists
	}
	year, month, day, months := v[yearField], time.Month(v[monthField]), v[dayField], time.Month(1)
	if r.has[dayOfYearField] {
		month, day, months = time.January, v[dayOfYearField], 12
	}
	date := dateMicros(year, month, day)
	return date + clock, exists && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || date < dateMicros(year, month+months, 1))
}
