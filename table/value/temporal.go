package value

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/ascii"
	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
	"github.com/directload/directload/loaderr"
)

// The kinds of dates and times. KindDatetime is a wall-clock time, and
// KindTimestamp an instant. Oracle mode's two are wall-clock times that are
// spelled by the layouts in Options.
var (
	KindDate            = define("DATE", kind{class: ClassDate, codec: func(Type) codec { return date{dayCount} }})
	KindDatetime        = defineDatetime("DATETIME", 0, datetime{})
	KindTimestamp       = defineDatetime("TIMESTAMP", 0, datetime{instant: true})
	KindOracleDate      = defineDatetime("ORACLE DATE", 0, datetime{layout: func(o *Options) TimeLayout { return o.OracleDate }})
	KindOracleTimestamp = defineDatetime("ORACLE TIMESTAMP", 6, datetime{layout: func(o *Options) TimeLayout { return o.OracleTimestamp }})
	KindTime            = defineFractional("TIME", ClassTime, 0, func(t Type) codec { return duration{durationCount, t.Scale} })
)

// The types of dates and times, the last three to the microsecond. Arrow holds
// them as Date32, Timestamp without a zone, Timestamp in UTC, and Duration.
var (
	Date      = Type{Kind: KindDate}
	Datetime  = Type{Kind: KindDatetime, Scale: 6}
	Timestamp = Type{Kind: KindTimestamp, Scale: 6}
	Time      = Type{Kind: KindTime, Scale: 6}
)

const longestTime = (839*3600 - 1) * microsPerSecond

var (
	dayCount      = counted{width: 4, least: firstDay, most: lastDay}
	microCount    = counted{width: 8, least: firstDay * microsPerDay, most: (lastDay+1)*microsPerDay - 1}
	durationCount = counted{width: 8, least: -longestTime, most: longestTime}

	hasTimeOfDay = &fault{loaderr.BadTime, "Incorrect value", "it has a time of day; use a DATETIME, or drop the time with DATE(...)"}
	notTime      = &fault{loaderr.BadTime, "Incorrect value", "expected hours:minutes:seconds, up to 838:59:59"}
	skippedTime  = &fault{loaderr.BadTime, "Incorrect value", "the clocks of the time zone skipped that time"}
)

func defineFractional(name Kind, class Class, usualScale int, codec func(Type) codec) Kind {
	return define(name, kind{
		class:   class,
		declare: func(t *Type, args []int) { t.Scale = argOr(args, 0, usualScale) },
		args: func(t Type) []int {
			if t.Scale == 0 && usualScale == 0 {
				return nil
			}
			return []int{t.Scale}
		},
		check: func(t Type) error { return within(t, "precision", t.Scale, 0, 6) },
		codec: codec,
	})
}

func defineDatetime(name Kind, usualScale int, c datetime) Kind {
	return defineFractional(name, ClassDatetime, usualScale, func(t Type) codec {
		return datetime{microCount, t.Scale, c.instant, c.layout}
	})
}

type date struct{ counted }

func (date) arrowType() arrow.DataType { return arrow.FixedWidthTypes.Date32 }

func (c date) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	m, fault := scanMoment(text, 6)
	if fault != nil {
		return nil, fault
	}
	if m.micros%microsPerDay != 0 || m.micros/microsPerDay > lastDay {
		return nil, hasTimeOfDay
	}
	return c.append(dst, m.micros/microsPerDay), nil
}

func (c date) format(dst, raw []byte, _ *Options) []byte {
	return appendDate(dst, c.read(raw))
}

func (date) parseAll(p *parsing) {
	out := column.As[int32](p.out.Data)
	p.rest(simd.ParseDates(p.out.Data, p.filled, p.left, p.Data, p.spans()), func(from, to int) {
		for i := from; i < to; i++ {
			if i += isoDates(out[i:to], p.Data, p.Spans[i:to], 10); i < to {
				p.one(i)
			}
		}
	})
}

// isoDates converts fields until one does not have the given length or does
// not start with a YYYY-MM-DD other than a leap day, and returns how many.
func isoDates(out []int32, data []byte, spans []Span, length uint32) int {
	const dashes, dashPlaces = '-'<<32 | '-'<<56, 0xff<<32 | 0xff<<56
	limit := quickLimit(data)
	out = out[:len(spans)]
	for i, s := range spans {
		if s.End-s.Start != length || s.Start >= limit {
			return i
		}
		head, tail := *(*uint64)(column.At(data, int(s.Start))), *(*uint16)(column.At(data, int(s.Start)+8))
		w := (head&0xffffffff | head>>8&(0xffff<<32) | uint64(tail)<<48) ^ zeroDigits
		pairs := w * (10<<8 + 1) >> 8
		year, month, day := uint32(byte(pairs))*100+uint32(byte(pairs>>16)), uint32(byte(pairs>>32)), uint32(byte(pairs>>48))
		if nonDigits(w)|(head&dashPlaces^dashes) != 0 || month > 12 || day-1 >= daysInMonth[month&15] {
			return i
		}
		out[i] = daysOfValidDate(year, month, day)
	}
	return len(spans)
}

type datetime struct {
	counted
	scale   int
	instant bool
	layout  func(*Options) TimeLayout
}

func (c datetime) arrowType() arrow.DataType {
	if c.instant {
		return arrow.FixedWidthTypes.Timestamp_us
	}
	return &arrow.TimestampType{Unit: arrow.Microsecond}
}

func (c datetime) layoutIn(o *Options) TimeLayout {
	if c.layout == nil {
		return nil
	}
	return c.layout(o)
}

func (o *Options) inUTC() bool { return o.Zone == nil || o.Zone == time.UTC }

func (c datetime) parse(dst, text []byte, o *Options) ([]byte, *fault) {
	var m moment
	var failed *fault
	if layout := c.layoutIn(o); layout == nil {
		m, failed = scanMoment(text, c.scale)
	} else if t, err := layout.Parse(text); err != nil {
		failed = &fault{loaderr.BadTime, "Incorrect value", err.Error()}
	} else {
		m.micros = roundMicros(t.Round(time.Microsecond).UnixMicro(), c.scale)
	}
	if failed != nil {
		return nil, failed
	}
	micros := m.micros - m.offset*microsPerSecond
	switch {
	case m.zoned && !c.instant:
		micros = WallClock(micros, o.Zone)
	case !m.zoned && c.instant && !o.inUTC():
		t := time.UnixMicro(micros).UTC()
		year, month, day := t.Date()
		micros = time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), o.Zone).UnixMicro()
		if WallClock(micros, o.Zone) != m.micros {
			return nil, skippedTime
		}
	}
	if !c.covers(micros, false) {
		return nil, noSuchDay
	}
	return c.append(dst, micros), nil
}

func (c datetime) parseAll(p *parsing) {
	if c.layoutIn(&p.options) != nil || c.instant && !p.options.inUTC() {
		p.each()
		return
	}
	out := column.As[int64](p.out.Data)
	for i, s := range p.Spans {
		var day [1]int32
		if n := s.End - s.Start; n >= 19 && n <= uint32(20+c.scale) && isoDates(day[:], p.Data, p.Spans[i:i+1], n) == 1 {
			if clock, ok := isoClock(p.Data, s.Start+10, n-10); ok {
				out[i] = int64(day[0])*microsPerDay + clock
				continue
			}
		}
		p.one(i)
	}
}

// isoClock reads n bytes as " HH:MM:SS" and up to six digits of fraction.
func isoClock(data []byte, at, n uint32) (micros int64, ok bool) {
	const colons, colonPlaces = (':'^'0')<<16 | (':'^'0')<<40, 0xff<<16 | 0xff<<40
	w := word(data, at+1) ^ zeroDigits ^ colons
	pairs := w * (10<<8 + 1) >> 8
	hour, minute, second := int64(byte(pairs)), int64(byte(pairs>>24)), int64(byte(pairs>>48))
	ok = nonDigits(w)|w&colonPlaces == 0 && hour < 24 && minute < 60 && second < 60 && (data[at] == ' ' || data[at] == 'T')
	micros = (hour*3600 + minute*60 + second) * microsPerSecond
	if n > 9 {
		fraction, isNumber := longDigits(data, at+10, n-10)
		return micros + int64(fraction*pow10(int(16-n))), ok && isNumber && data[at+9] == '.'
	}
	return micros, ok
}

func (c datetime) holds(raw []byte) bool {
	return c.counted.holds(raw) && roundMicros(c.read(raw), c.scale) == c.read(raw)
}

func (c datetime) format(dst, raw []byte, o *Options) []byte {
	micros := c.read(raw)
	if c.instant {
		micros = WallClock(micros, o.Zone)
	}
	if layout := c.layoutIn(o); layout != nil {
		return layout.Append(dst, time.UnixMicro(micros).UTC())
	}
	days, clock := micros/microsPerDay, micros%microsPerDay
	if clock < 0 {
		days, clock = days-1, clock+microsPerDay
	}
	return appendClock(append(appendDate(dst, days), ' '), clock, c.scale)
}

type duration struct {
	counted
	scale int
}

func (duration) arrowType() arrow.DataType { return arrow.FixedWidthTypes.Duration_us }

// parse reads [-][days ]H:M[:S][.fraction] and [-]HHMMSS[.fraction].
func (c duration) parse(dst, text []byte, _ *Options) ([]byte, *fault) {
	negative, rest := cutSign(trimSpace(text))
	var days uint32
	var parts [3]uint32
	digits, rest := ascii.CutDigits(rest)
	withDays := len(rest) > 0 && rest[0] == ' ' && len(digits) > 0 && len(digits) <= 2
	if withDays {
		days = digitsInt(digits)
		digits, rest = ascii.CutDigits(rest[1:])
	}
	ok := len(digits) > 0 && len(digits) <= 7
	parts[0] = digitsInt(digits)
	count := 1
	for ; count < len(parts) && len(rest) > 0 && rest[0] == ':'; count++ {
		digits, rest = ascii.CutDigits(rest[1:])
		parts[count], ok = digitsInt(digits), ok && len(digits) > 0 && len(digits) <= 2
	}
	if count == 1 && !withDays {
		parts = [3]uint32{parts[0] / 10000, parts[0] / 100 % 100, parts[0] % 100}
	}
	fraction, rest := scanFraction(rest, c.scale)
	micros := (int64(days*24+parts[0])*3600+int64(parts[1]*60+parts[2]))*microsPerSecond + fraction
	if !ok || len(rest) > 0 || parts[1] > 59 || parts[2] > 59 || micros > longestTime {
		return nil, notTime
	}
	if negative {
		micros = -micros
	}
	return c.append(dst, micros), nil
}

func (c duration) holds(raw []byte) bool {
	return c.counted.holds(raw) && roundMicros(c.read(raw), c.scale) == c.read(raw)
}

func (c duration) format(dst, raw []byte, _ *Options) []byte {
	micros := c.read(raw)
	if micros < 0 {
		dst, micros = append(dst, '-'), -max(micros, -1<<62)
	}
	return appendClock(dst, micros, c.scale)
}
