// Package spelling reads numbers, dates and booleans as people write them, and
// rewrites them as package value reads them. A value that can be read in two
// ways is read only once its column's Convention settles which.
package spelling

import (
	"bytes"
	"errors"
	"strings"
	"unicode"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// ErrUnsettled is the Cause of the error of a value that can be read in two ways.
var ErrUnsettled = errors.New("the column does not settle how to read the value")

// An Order is that of the parts of a date. The zero value leaves it open.
type Order uint8

// The orders.
const (
	DayFirst Order = iota + 1
	MonthFirst
	YearFirst
)

// OrderOf returns the order that a format such as DD/MM/YYYY, %m/%d/%y or dmy states.
func OrderOf(format string) (Order, error) {
	letters := strings.NewReplacer("%e", "d", "%c", "m", "%b", "m").Replace(strings.ToLower(format))
	day, month, year := strings.IndexByte(letters, 'd'), strings.IndexByte(letters, 'm'), strings.IndexByte(letters, 'y')
	switch {
	case min(day, month, year) < 0:
	case day < month && month < year:
		return DayFirst, nil
	case month < day && day < year:
		return MonthFirst, nil
	case year < month && month < day:
		return YearFirst, nil
	}
	return 0, loaderr.New(loaderr.BadArgument, "The date format %s must give a day, a month and a year, as DD/MM/YYYY, MM/DD/YYYY and YY-MM-DD do", loaderr.Quote(format))
}

// A Convention is how one column of one file writes its values.
type Convention struct {
	// Mark is the decimal mark: '.', ',' or, if it is not settled, 0.
	Mark byte
	// UsuallyPoint takes a point for the decimal mark while Mark is not settled.
	UsuallyPoint bool
	Order        Order
	// MarkStated and OrderStated are set if the user gave them. Only a stated order
	// reads dates that have years of two digits, or a day first and no separators.
	MarkStated, OrderStated bool

	commaSeen bool
}

// Evidence is what values that can be read in just one way say about their column.
type Evidence struct {
	point, comma, dayFirst, monthFirst bool
	// written is set if the comma was seen, and not just implied by points between thousands.
	written bool
}

// Add takes in a value, of any kind.
func (e *Evidence) Add(text []byte) {
	if bytes.ContainsAny(text, ".,") {
		var room [64]byte
		_, point := readNumber(room[:0], text, '.')
		_, comma := readNumber(room[:0], text, ',')
		e.point, e.comma = e.point || point && !comma, e.comma || comma && !point
		if e.written = e.written || comma && !point && bytes.IndexByte(text, ',') >= 0; point || comma {
			return
		}
	}
	if len(text) < len("1/1/2000") || text[4] == '-' && ascii.IsDigit(text[1]) && ascii.IsDigit(text[2]) {
		return
	}
	if d, ok := scanDate(text); ok && d.named < 0 && d.digits[0] <= 2 && d.digits[2] == 4 {
		first, second := d.parts[0], d.parts[1]
		e.dayFirst = e.dayFirst || first > 12 && first <= 31 && second <= 12
		e.monthFirst = e.monthFirst || second > 12 && second <= 31 && first <= 12
	}
}

// AddAll is Add for the values of a column that is of the given class.
func (e *Evidence) AddAll(texts value.Texts, class value.Class) {
	isNumber := IsNumber(class)
	for _, s := range texts.Spans {
		// Whole numbers say nothing, and nor does one more point that cannot part thousands.
		if s.Start == s.End || isNumber && isUnremarkable(texts.Data[s.Start:s.End], e.point) {
			continue
		}
		e.Add(texts.Data[s.Start:s.End])
	}
}

func isUnremarkable(text []byte, pointSeen bool) bool {
	for _, c := range text {
		if c == ',' || c == '.' && !pointSeen {
			return false
		}
	}
	return true
}

// Merge adds other's evidence to e.
func (e *Evidence) Merge(other Evidence) {
	*e = Evidence{e.point || other.point, e.comma || other.comma, e.dayFirst || other.dayFirst, e.monthFirst || other.monthFirst, e.written || other.written}
}

// HasDecimalComma reports whether some value had one.
func (e Evidence) HasDecimalComma() bool { return e.written }

// Settle fills in what c leaves open, where the evidence points one way only.
// Evidence that points both ways keeps it open, whatever a later call brings.
func (c Convention) Settle(evidence ...Evidence) Convention {
	var all Evidence
	for _, e := range evidence {
		all.Merge(e)
		if c.Mark == 0 && all.point != all.comma {
			c.Mark = map[bool]byte{true: '.', false: ','}[all.point]
		}
		if c.Order == 0 && all.dayFirst != all.monthFirst {
			c.Order = map[bool]Order{true: DayFirst, false: MonthFirst}[all.dayFirst]
		}
	}
	c.UsuallyPoint, c.commaSeen = c.UsuallyPoint && !all.comma, all.written
	return c
}

// IsNumber reports whether a class is one of numbers.
func IsNumber(class value.Class) bool {
	return class == value.ClassInteger || class == value.ClassDecimal || class == value.ClassFloat
}

// IsDate reports whether a class is that of dates, with or without a time.
func IsDate(class value.Class) bool { return class == value.ClassDate || class == value.ClassDatetime }

func unsettled(code loaderr.Code, message string) *loaderr.Error {
	return &loaderr.Error{Code: code, Message: message, Cause: ErrUnsettled}
}

// Trim drops the spaces round a value, no-break ones too.
func Trim(text []byte) []byte {
	if n := len(text); n > 0 && text[0]-'!' < 0x5e && text[n-1]-'!' < 0x5e {
		return text
	}
	return bytes.TrimFunc(text, unicode.IsSpace)
}

func atoi(digits []byte) (n int) {
	for _, c := range digits {
		n = min(n*10+int(c-'0'), 1<<27)
	}
	return n
}

// Boolean reads true, false, yes and no, in any case; and with short, also t, f, y, n, on and off.
func Boolean(text []byte, short bool) (truth, ok bool) {
	words := []string{"false", "true", "no", "yes", "f", "t", "n", "y", "off", "on"}
	for i, word := range words {
		if (short || i < 4) && len(text) == len(word) && strings.EqualFold(string(text), word) {
			return i%2 == 1, true
		}
	}
	return false, false
}
