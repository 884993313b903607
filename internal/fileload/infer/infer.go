// Package infer chooses column types from sample values. A type is chosen only
// if it loses nothing of any of them; text always serves.
package infer

import (
	"errors"
	"strconv"

	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/table/value"
)

// A Guess is a type, and for text that is nearly all of another type, the first value that is not.
type Guess struct {
	Type     value.Type
	Obstacle string
}

// A profile sums up values by what they can be read as.
type profile struct {
	booleans, numbers, dates, clocks int
	// other is the first value that is none of those.
	other string

	whole, scale                      int
	exponent, odd, long, beyondDouble bool
	timed, zoned, unzoned             bool
}

// Column returns the type for some values, read by a convention. Blank ones say nothing.
func Column(values []string, c spelling.Convention) Guess {
	var p profile
	count := 0
	for _, v := range values {
		if text := spelling.Trim([]byte(v)); len(text) > 0 {
			if count++; !p.add(text, c) && p.other == "" {
				p.other = v
			}
		}
	}
	switch count {
	case 0:
	case p.booleans:
		return Guess{Type: value.Bool}
	case p.numbers:
		return Guess{Type: p.number()}
	case p.dates:
		return Guess{Type: p.date()}
	case p.clocks:
		return Guess{Type: value.Type{Kind: value.KindTime, Scale: p.secondScale()}}
	}
	if 2*max(p.booleans, p.numbers, p.dates, p.clocks) > count {
		return Guess{value.String, p.other}
	}
	return Guess{Type: value.String}
}

func (p *profile) add(text []byte, c spelling.Convention) bool {
	if _, ok := spelling.Boolean(text, false); ok {
		p.booleans++
		return true
	}
	// Whichever way an unsettled value is read, it is a number or a date; the load will ask which.
	n, err := c.Number(nil, text)
	if err != nil && errors.Is(err, spelling.ErrUnsettled) {
		n, err = spelling.Convention{Mark: ','}.Number(nil, text)
		n.Odd = false
	}
	if err == nil {
		return p.addNumber(n)
	}
	m, err := c.Date(nil, text)
	if err != nil && errors.Is(err, spelling.ErrUnsettled) {
		m, err = spelling.Convention{Order: spelling.DayFirst}.Date(nil, text)
	}
	counter := &p.dates
	if err != nil {
		var ok bool
		// 10:20 could as well be minutes and seconds, or a score.
		if m, ok = spelling.Clock(nil, text); !ok || len(text) < len("1:00:00") {
			return false
		}
		counter = &p.clocks
	}
	if m.Offset || m.Places > value.Datetime.Scale {
		return false
	}
	*counter++
	p.scale, p.timed, p.zoned, p.unzoned = max(p.scale, m.Scale), p.timed || m.HasTime, p.zoned || m.Zoned, p.unzoned || !m.Zoned
	return true
}

func (p *profile) addNumber(n spelling.Number) bool {
	if n.Padded {
		return false
	}
	if n.Scale == 0 && !n.Exponent {
		_, err := strconv.ParseInt(string(n.Plain), 10, 64)
		p.long = p.long || err != nil
	}
	p.numbers++
	p.whole, p.scale = max(p.whole, n.Whole), max(p.scale, n.Scale)
	p.exponent, p.odd, p.beyondDouble = p.exponent || n.Exponent, p.odd || n.Odd, p.beyondDouble || !n.FitsDouble()
	return true
}

func (p *profile) number() value.Type {
	// More places than mostPlaces are the mark of a number that was floating-point.
	const quickDigits, mostPlaces, mostDigits = 18, 9, 38
	switch digits := p.whole + p.scale; {
	case p.scale == 0 && (p.odd || p.long):
	case p.scale == 0 && !p.exponent:
		return value.Int64
	case !p.exponent && digits <= quickDigits && p.scale <= mostPlaces:
		return value.Decimal(quickDigits, p.scale)
	case !p.beyondDouble:
		return value.Float64
	case !p.exponent && digits <= mostDigits:
		return value.Decimal(mostDigits, p.scale)
	}
	return value.String
}

func (p *profile) date() value.Type {
	switch {
	case p.zoned && p.unzoned:
		return value.String
	case p.zoned:
		return value.Type{Kind: value.KindTimestamp, Scale: p.secondScale()}
	case p.timed:
		return value.Type{Kind: value.KindDatetime, Scale: p.secondScale()}
	}
	return value.Date
}

// secondScale rounds up to milliseconds or microseconds.
func (p *profile) secondScale() int { return min((p.scale+2)/3*3, value.Datetime.Scale) }
