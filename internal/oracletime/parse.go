package oracletime

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/directload/directload/loaderr"
)

// A reading holds the fields that a text gave.
type reading struct {
	values [fieldCount]int
	given  [fieldCount]bool
}

// Parse reads text as leniently as Oracle does: any punctuation stands for any
// other, numbers need no padding, and the time of day may be left off. Oracle
// takes a missing year or month from the clock; here that is an error.
func (l *layout) Parse(text []byte) (time.Time, error) {
	var r reading
	text = bytes.TrimRight(text, " ")
	for i, e := range l.elements {
		if text = bytes.TrimLeft(text, " "); len(text) == 0 {
			break
		}
		// A year of two digits may have four, unless another number follows at once.
		if e.width == 2 && e.field <= nearYear && (i+1 == len(l.elements) || l.elements[i+1].field == literal) {
			e.width = 4
		}
		size, ok := r.read(e, text)
		if !ok {
			return time.Time{}, l.mismatch()
		}
		text = text[size:]
	}
	if len(text) > 0 || !r.given[year] || !r.given[month] && !r.given[dayOfYear] {
		return time.Time{}, l.mismatch()
	}
	return r.time()
}

func (l *layout) mismatch() error {
	return fmt.Errorf("expected a date in the format %s", loaderr.Quote(l.model))
}

func (r *reading) read(e element, text []byte) (size int, ok bool) {
	var n int
	switch {
	case e.field == fillMode, e.text == " ":
		return 0, true
	case e.field == literal && len(e.text) == 1 && isPunctuation(e.text[0]):
		if isPunctuation(text[0]) {
			size = 1
		}
		return size, true
	case e.field == literal:
		return len(e.text), startsWith(text, e.text)
	case e.field == month && text[0]-'0' > 9:
		n, size = readName(text, monthNames)
	case e.names != nil:
		n, size = readName(text, e.names)
	case e.field == fraction:
		n, size = readDigits(text, 9)
		for range 9 - size {
			n *= 10
		}
		r.values[fraction] = n
		return size, true
	default:
		n, size = readDigits(text, e.width)
	}
	if e.field <= nearYear {
		if size <= 2 && e.field == nearYear && n >= 50 {
			n += 1900
		} else if size <= 2 && (e.field == nearYear || len(e.text) == 2) {
			n += 2000
		}
		e.field = year
	}
	r.values[e.field], r.given[e.field] = n, true
	return size, size > 0
}

func startsWith(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix))
}

// readName returns the place, from 1, of the name or abbreviation that text starts with.
func readName(text []byte, names []string) (place, size int) {
	for i, name := range names {
		if short := name[:min(len(name), 3)]; startsWith(text, short) {
			if startsWith(text, name) {
				return i + 1, len(name)
			}
			return i + 1, len(short)
		}
	}
	return 0, 0
}

func readDigits(text []byte, most int) (n, size int) {
	for ; size < min(len(text), most) && text[size]-'0' <= 9; size++ {
		n = n*10 + int(text[size]-'0')
	}
	return n, size
}

var errNoSuchTime = errors.New("there is no such day or time")

func (r *reading) time() (time.Time, error) {
	v := &r.values
	if r.given[hour12] {
		if v[hour12] < 1 || v[hour12] > 12 {
			return time.Time{}, errNoSuchTime
		}
		if v[hour24] = v[hour12]; r.given[meridian] {
			v[hour24] = v[hour12]%12 + 12*(v[meridian]-1)
		}
	}
	if !r.given[day] {
		v[day] = 1
	}
	if r.given[dayOfYear] {
		v[month], v[day] = 1, v[dayOfYear]
	}
	t := time.Date(v[year], time.Month(v[month]), v[day], v[hour24], v[minute], v[second], v[fraction], time.UTC)
	y, m, _ := t.Date()
	if y != v[year] || y == 0 || int(m) != v[month] && !r.given[dayOfYear] || v[hour24] > 23 || v[minute] > 59 || v[second] > 59 {
		return time.Time{}, errNoSuchTime
	}
	return t, nil
}
