package expr

import (
	"bytes"
	"cmp"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = 24 * microsPerHour
	// daysBefore1970 counts from 0000-01-01. Moments lie from then up to endOfTime.
	daysBefore1970 = 719528
	startOfTime    = -daysBefore1970 * microsPerDay
	endOfTime      = 2932897 * microsPerDay
	longestClock   = 839*microsPerHour - microsPerSecond
)

// dateParts are the functions of a moment that give an integer.
var dateParts = map[string]func(micros int64) int64{
	"YEAR":       func(m int64) int64 { return int64(calendar(m).Year()) },
	"QUARTER":    func(m int64) int64 { return int64(calendar(m).Month()+2) / 3 },
	"MONTH":      func(m int64) int64 { return int64(calendar(m).Month()) },
	"DAY":        func(m int64) int64 { return int64(calendar(m).Day()) },
	"DAYOFMONTH": func(m int64) int64 { return int64(calendar(m).Day()) },
	"DAYOFYEAR":  func(m int64) int64 { return int64(calendar(m).YearDay()) },
	"DAYOFWEEK":  func(m int64) int64 { return int64(calendar(m).Weekday()) + 1 },
	"WEEKDAY":    func(m int64) int64 { return int64(calendar(m).Weekday()+6) % 7 },
	"WEEKOFYEAR": func(m int64) int64 { _, week := calendar(m).ISOWeek(); return int64(week) },
	"YEAR_MONTH": func(m int64) int64 { year, month, _ := calendar(m).Date(); return int64(100*year + int(month)) },
	"TO_DAYS":    func(m int64) int64 { return (m - startOfTime) / microsPerDay },
	"TO_SECONDS": func(m int64) int64 { return (m - startOfTime) / microsPerSecond },
}

// clockParts are the functions of a time of day that give an integer.
var clockParts = map[string]func(micros int64) int64{
	"HOUR":        func(m int64) int64 { return max(m, -m) / microsPerHour },
	"MINUTE":      func(m int64) int64 { return max(m, -m) / microsPerMinute % 60 },
	"SECOND":      func(m int64) int64 { return max(m, -m) / microsPerSecond % 60 },
	"MICROSECOND": func(m int64) int64 { return max(m, -m) % microsPerSecond },
	"TIME_TO_SEC": func(m int64) int64 { return m / microsPerSecond },
}

func init() {
	for name, part := range dateParts {
		define(name, 1, 1, func(c *compiler, args []term) term { return c.mapInts(value.Int64, c.asMoment(args[0]), part) })
	}
	for name, part := range clockParts {
		define(name, 1, 1, func(c *compiler, args []term) term { return c.mapInts(value.Int64, c.asClock(args[0]), part) })
	}
	define("EXTRACT", 2, 2, func(c *compiler, args []term) term {
		unit := c.unit(args[0])
		if dateParts[unit] == nil && clockParts[unit] == nil {
			return c.refuseUnit(unit)
		}
		if isClock(args[1].typ) && clockParts[unit] != nil {
			return c.mapInts(value.Int64, args[1], func(m int64) int64 { return int64(cmp.Compare(m, 0)) * clockParts[unit](m) })
		}
		return functions[unit].build(c, args[1:])
	})
	define("DATE", 1, 1, func(c *compiler, args []term) term { return c.dateOf(args[0]) })
	define("TIME", 1, 1, func(c *compiler, args []term) term { return c.asClock(args[0]) })
	define("TIMESTAMP", 1, 1, func(c *compiler, args []term) term {
		t := c.asMoment(args[0])
		return t.as(c.datetimeType(t.typ.Scale))
	})
	define("LAST_DAY", 1, 1, func(c *compiler, args []term) term {
		last := c.mapInts(c.datetimeType(0), c.asMoment(args[0]), func(m int64) int64 { return lastDay(m) + timeOfDay(m)/microsPerSecond*microsPerSecond })
		if c.Oracle {
			return last
		}
		return c.dateOf(last)
	})
	define("FROM_DAYS", 1, 1, func(c *compiler, args []term) term {
		return c.shift(integer(startOfTime).as(value.Date), args[0], "DAY", 1)
	})
	define("SEC_TO_TIME", 1, 1, func(c *compiler, args []term) term {
		return c.shift(integer(0).as(value.Type{Kind: value.KindTime}), args[0], "SECOND", 1)
	})
	define("CONVERT_TZ", 3, 3, (*compiler).convertZone)
	define("UNIX_TIMESTAMP", 0, 1, (*compiler).unixTimestamp)
	define("FROM_UNIXTIME", 1, 2, (*compiler).fromUnixTime)
	define("NOW,CURRENT_TIMESTAMP,LOCALTIME,LOCALTIMESTAMP,SYSDATE", 0, 1, func(c *compiler, args []term) term { return c.now(c.Options.Zone, args) })
	define("SYSTIMESTAMP", 0, 0, func(c *compiler, _ []term) term { return c.now(c.Options.Zone, []term{integer(6)}) })
	define("UTC_TIMESTAMP", 0, 1, func(c *compiler, args []term) term { return c.now(time.UTC, args) })
	define("UTC_DATE", 0, 0, func(c *compiler, _ []term) term { return c.dateOf(c.now(time.UTC, nil)) })
	define("UTC_TIME", 0, 1, func(c *compiler, args []term) term { return c.asClock(c.now(time.UTC, args)) })
	define("CURTIME,CURRENT_TIME", 0, 1, func(c *compiler, args []term) term { return c.asClock(c.now(c.Options.Zone, args)) })
	define("CURDATE,CURRENT_DATE", 0, 0, func(c *compiler, _ []term) term {
		now := c.now(c.Options.Zone, nil)
		if c.Oracle {
			return now
		}
		return c.dateOf(now)
	})
}

func calendar(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

func dateMicros(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMicro()
}

func lastDay(micros int64) int64 {
	year, month, _ := calendar(micros).Date()
	return dateMicros(year, month+1, 0)
}

func timeOfDay(micros int64) int64 { return (micros - startOfTime) % microsPerDay }

// mapInts applies a function that cannot fail to a time.
func (c *compiler) mapInts(typ value.Type, t term, fn func(int64) int64) term {
	return c.strict(typ, []term{t}, func(f *frame, in []vector, out *vector) {
		out.ints = f.ints.take(f.size)
		for i := range out.rows {
			out.ints[i] = fn(in[0].ints[i])
		}
	})
}

// writtenScale returns the digits of a second in constant text. Text that varies may have all six.
func writtenScale(text term) int {
	if text.constant == nil || text.isNull() {
		return 6
	}
	_, fraction, _ := bytes.Cut(text.constant.text(0), []byte("."))
	return min(len(fraction), 6)
}

// asMoment returns a date, or a date and time as the session's clocks show it.
func (c *compiler) asMoment(t term) term {
	switch {
	case t.typ.Kind == value.KindTimestamp:
		return c.mapInts(c.datetimeType(t.typ.Scale), t, func(m int64) int64 { return value.WallClock(m, c.Options.Zone) })
	case isMoment(t.typ):
		return t
	case isClock(t.typ):
		return c.refuse(loaderr.New(loaderr.NotSupported, "A TIME in place of a date is not supported"))
	case c.Oracle:
		return c.parse(c.asText(t), c.datetimeType(0), c.Options)
	}
	text := c.asText(t)
	if text.constant != nil && (text.isNull() || len(text.constant.text(0)) <= len(time.DateOnly)) {
		return c.parse(text, value.Date, c.Options)
	}
	return c.parse(text, c.datetimeType(writtenScale(text)), c.Options)
}

// asInstant returns a TIMESTAMP.
func (c *compiler) asInstant(t term) term {
	if t.typ.Kind == value.KindTimestamp {
		return t
	}
	t = c.asMoment(t)
	return c.recast(t.as(value.Datetime), value.Type{Kind: value.KindTimestamp, Scale: t.typ.Scale}, c.Options)
}

// asClock returns a TIME. Of a date and time, written or not, it takes the time of day.
func (c *compiler) asClock(t term) term {
	switch {
	case isClock(t.typ):
		return t
	case isMoment(t.typ):
		return c.mapInts(value.Type{Kind: value.KindTime, Scale: t.typ.Scale}, c.asMoment(t), timeOfDay)
	}
	return c.let(c.asText(t), func(text term) term {
		typ := value.Type{Kind: value.KindTime, Scale: writtenScale(text)}
		dated := c.ints(value.Int64, []term{text}, func(in []vector, i int) (int64, *loaderr.Error) {
			text := in[0].text(i)
			return bit(len(text) > 7 && bytes.ContainsAny(text[4:5], "-/")), nil
		})
		ofDay := c.mapInts(typ, c.parse(text, value.Datetime, c.Options), timeOfDay)
		return c.choose([]term{dated}, []term{ofDay, c.parse(text, typ, c.Options)})
	})
}

func (c *compiler) dateOf(t term) term {
	return c.mapInts(value.Date, c.asMoment(t), func(m int64) int64 { return m - timeOfDay(m) })
}

func (c *compiler) now(zone *time.Location, args []term) term {
	if c.Now.IsZero() {
		return c.refuse(loaderr.New(loaderr.NotSupported, "The current time is not supported here: the result must depend only on the row"))
	}
	scale := "0"
	if len(args) > 0 {
		scale = c.constantText(args[0], "A precision")
	}
	if len(scale) != 1 || scale[0]-'0' > 6 {
		return c.refuse(loaderr.New(loaderr.BadLength, "The precision of the current time must be from 0 to 6, not %s", loaderr.Quote(scale)))
	}
	typ := c.datetimeType(int(scale[0] - '0'))
	micros := value.WallClock(c.Now.UnixMicro(), zone)
	return integer(micros - micros%pow10(6-typ.Scale).Int64()).as(typ)
}

// unixTimestamp is 0 before 1970, as in MySQL.
func (c *compiler) unixTimestamp(args []term) term {
	if len(args) == 0 {
		args = []term{c.now(time.UTC, nil).as(value.Type{Kind: value.KindTimestamp})}
	}
	instant, typ := c.asInstant(args[0]), value.Int64
	if instant.typ.Scale > 0 {
		typ = c.decimalType(12, instant.typ.Scale)
	}
	unit := pow10(6 - instant.typ.Scale).Int64()
	return c.mapInts(typ, instant, func(m int64) int64 { return max(m, 0) / unit })
}

// fromUnixTime is NULL before 1970, as in MySQL.
func (c *compiler) fromUnixTime(args []term) term {
	moment := c.let(c.asNumber(args[0]), func(seconds term) term {
		seconds = c.nullWhere(c.relate(seconds, integer(0), less), seconds)
		return c.asMoment(c.shift(integer(0).as(value.Type{Kind: value.KindTimestamp}), seconds, "SECOND", 1))
	})
	if len(args) > 1 {
		return c.formatDate(moment, args[1])
	}
	return moment
}

// convertZone gives what the clocks of one zone show when those of another show args[0].
func (c *compiler) convertZone(args []term) term {
	var zones [2]*time.Location
	for i, arg := range args[1:] {
		var err error
		if zones[i], err = value.ZoneNamed(c.constantText(arg, "A time zone")); err != nil {
			return c.refuse(loaderr.New(loaderr.CodeOf(err), "Unknown time zone in CONVERT_TZ: %w", err))
		}
	}
	moment := c.asMoment(args[0])
	instant := c.recast(moment.as(value.Datetime), value.Timestamp, value.Options{Zone: zones[0]})
	shown := c.mapInts(value.Datetime, instant, func(m int64) int64 { return value.WallClock(m, zones[1]) })
	return c.convert(shown, c.datetimeType(moment.typ.Scale))
}
