// Package oracletime reads and prints times by Oracle's format models, such as
// DD-MON-RR or YYYY-MM-DD HH24:MI:SS.FF.
package oracletime

import (
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// The models that Oracle mode starts with.
const (
	DefaultDate      = "DD-MON-RR"
	DefaultTimestamp = "DD-MON-RR HH.MI.SSXFF AM"
)

// A field is the part of a time that an element stands for.
type field uint8

const (
	literal field = iota
	year
	nearYear // RR: a year of two digits lies between 1950 and 2049
	month
	day
	dayOfYear
	weekday
	quarter
	hour24
	hour12
	meridian
	minute
	second
	fraction
	fillMode
	fieldCount
)

// An element is one part of a model.
type element struct {
	// text is the element as the model writes it, or a literal's characters.
	text  string
	field field
	// width is the number of digits, or the length that a name is padded to.
	width int
	names []string
}

var (
	monthNames   = strings.Fields("JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER")
	weekdayNames = strings.Fields("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY")
)

// elements lists a longer spelling before any that it starts with.
var elements = []element{
	{"YYYY", year, 4, nil}, {"YY", year, 2, nil}, {"RRRR", nearYear, 4, nil}, {"RR", nearYear, 2, nil},
	{"MONTH", month, 9, monthNames}, {"MON", month, 3, abbreviate(monthNames)}, {"MM", month, 2, nil},
	{"DAY", weekday, 9, weekdayNames}, {"DY", weekday, 3, abbreviate(weekdayNames)},
	{"DDD", dayOfYear, 3, nil}, {"DD", day, 2, nil}, {"D", weekday, 1, nil}, {"Q", quarter, 1, nil},
	{"HH24", hour24, 2, nil}, {"HH12", hour12, 2, nil}, {"HH", hour12, 2, nil}, {"MI", minute, 2, nil}, {"SS", second, 2, nil},
	{"AM", meridian, 2, []string{"AM", "PM"}}, {"PM", meridian, 2, []string{"AM", "PM"}},
	{"A.M.", meridian, 4, []string{"A.M.", "P.M."}}, {"P.M.", meridian, 4, []string{"A.M.", "P.M."}},
	{"FF", fraction, 6, nil}, {"FM", fillMode, 0, nil},
}

func abbreviate(names []string) (short []string) {
	for _, name := range names {
		short = append(short, name[:3])
	}
	return short
}

type layout struct {
	model    string
	elements []element
}

// Compile checks a format model.
func Compile(model string) (value.TimeLayout, error) {
	l := &layout{model: model}
	for rest := model; rest != ""; {
		e, size := firstElement(rest)
		if size == 0 {
			return nil, loaderr.New(loaderr.BadArgument, "Date format %s is not recognized at %s", loaderr.Quote(model), loaderr.Quote(rest))
		}
		l.elements, rest = append(l.elements, e), rest[size:]
	}
	return l, nil
}

func firstElement(model string) (_ element, size int) {
	for _, e := range elements {
		if size = len(e.text); len(model) < size || !strings.EqualFold(model[:size], e.text) {
			continue
		}
		if e.field == fraction && len(model) > size && model[size]-'1' <= 8 {
			e.width, size = int(model[size]-'0'), size+1
		}
		e.text, e.names = model[:size], inCaseOf(model[:size], e.names)
		return e, size
	}
	switch c := model[0]; {
	case c == 'X' || c == 'x':
		return element{text: "."}, 1
	case c == '"':
		if quoted, _, closed := strings.Cut(model[1:], `"`); closed {
			return element{text: quoted}, len(quoted) + 2
		}
	case isPunctuation(c):
		return element{text: model[:1]}, 1
	}
	return element{}, 0
}

// inCaseOf capitalises names as their element is: MON, Mon or mon.
func inCaseOf(written string, names []string) (cased []string) {
	for _, name := range names {
		if written[0] >= 'a' {
			name = strings.ToLower(name)
		} else if written[1] >= 'a' {
			name = name[:1] + strings.ToLower(name[1:])
		}
		cased = append(cased, name)
	}
	return cased
}

func isPunctuation(c byte) bool { return c < 0x7f && c-'0' > 9 && (c|0x20)-'a' >= 26 }

// Append prints t. Numbers are padded with zeros and names with spaces, except after FM.
func (l *layout) Append(dst []byte, t time.Time) []byte {
	y, m, d := t.Date()
	hour, mi, s := t.Clock()
	values := [fieldCount]int{
		year: y, nearYear: y, month: int(m), day: d, dayOfYear: t.YearDay(), weekday: int(t.Weekday()) + 1, quarter: int(m+2) / 3,
		hour24: hour, hour12: (hour+11)%12 + 1, meridian: hour/12 + 1, minute: mi, second: s,
	}
	padded := true
	for _, e := range l.elements {
		switch {
		case e.field == literal:
			dst = append(dst, e.text...)
		case e.field == fillMode:
			padded = !padded
		case e.field == fraction:
			dst = appendDigits(dst, t.Nanosecond(), 9, true)[:len(dst)+e.width]
		case e.names == nil:
			dst = appendDigits(dst, values[e.field], e.width, padded)
		default:
			name := e.names[values[e.field]-1]
			if dst = append(dst, name...); padded {
				dst = append(dst, "      "[:e.width-len(name)]...)
			}
		}
	}
	return dst
}

// appendDigits writes the last width digits of n.
func appendDigits(dst []byte, n, width int, padded bool) []byte {
	var room [9]byte
	digits := room[:width]
	for i := width - 1; i >= 0; i, n = i-1, n/10 {
		digits[i] = byte('0' + n%10)
	}
	for !padded && len(digits) > 1 && digits[0] == '0' {
		digits = digits[1:]
	}
	return append(dst, digits...)
}
