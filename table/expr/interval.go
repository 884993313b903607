package expr

import (
	"strings"
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// The units of an interval, by their length.
var (
	unitMicros = map[string]int64{
		"MICROSECOND": 1, "SECOND": microsPerSecond, "MINUTE": microsPerMinute, "HOUR": microsPerHour, "DAY": microsPerDay, "WEEK": 7 * microsPerDay,
	}
	unitMonths = map[string]int64{"MONTH": 1, "QUARTER": 3, "YEAR": 12}
)

func init() {
	for names, sign := range map[string]int64{"DATE_ADD,ADDDATE": 1, "DATE_SUB,SUBDATE": -1} {
		define(names, 2, 3, func(c *compiler, args []term) term {
			t, unit := args[0], "DAY"
			if len(args) > 2 {
				unit = c.unit(args[2])
			}
			if !isClock(t.typ) || unitMicros[unit]%microsPerDay == 0 {
				t = c.asMoment(t)
			}
			return c.shift(t, args[1], unit, sign)
		})
	}
	define("TIMESTAMPADD", 3, 3, func(c *compiler, args []term) term { return c.shift(c.asMoment(args[2]), args[1], c.unit(args[0]), 1) })
	define("DATEDIFF", 2, 2, func(c *compiler, args []term) term {
		return c.elapsed(c.dateOf(args[1]), c.dateOf(args[0]), "DAY")
	})
	define("TIMESTAMPDIFF", 3, 3, func(c *compiler, args []term) term { return c.elapsed(args[1], args[2], c.unit(args[0])) })
}

func (c *compiler) unit(t term) string { return strings.ToUpper(c.constantText(t, "A unit of time")) }

func (c *compiler) refuseUnit(unit string) term {
	return c.refuse(loaderr.New(loaderr.NotSupported, "The unit of time %s is not supported here", loaderr.Quote(unit)))
}

// shift adds an interval to a date or time, or with a sign of -1 subtracts it.
func (c *compiler) shift(t, amount term, unit string, sign int64) term {
	typ, micros, months := t.typ, unitMicros[unit], unitMonths[unit]
	if micros == 0 && months == 0 {
		return c.refuseUnit(unit)
	}
	if typ.Class() == value.ClassDate && micros%microsPerDay != 0 {
		typ = c.datetimeType(0)
	}
	switch unit {
	case "MICROSECOND":
		typ.Scale = 6
	case "SECOND":
		if amount = c.asNumber(c.exactIfConstant(amount)); !isInteger(amount.typ) {
			scale := 6
			if isExact(amount.typ) {
				scale = min(scaleOf(amount.typ), 6)
			}
			typ.Scale = max(typ.Scale, scale)
			amount, micros = c.convert(amount, value.Decimal(maxPrecision, 6)), 1
			amount.scale = 0
		}
	}
	least, most := int64(startOfTime), int64(endOfTime-1)
	if isClock(typ) {
		least, most = -longestClock, longestClock
	}
	longest := (endOfTime - startOfTime) / max(micros, months*28*microsPerDay)
	return c.ints(typ, []term{t, c.asCount(amount)}, func(in []vector, i int) (int64, *loaderr.Error) {
		at, n := in[0].ints[i], min(max(sign*in[1].ints[i], -longest-1), longest+1)
		if at += n * micros; months > 0 {
			at = addMonths(at, n*months)
		}
		if at < least || at > most {
			return 0, failure(loaderr.ValueOutOfRange, "Out of range value for "+typ.String(), nil)
		}
		return at, nil
	})
}

// addMonths keeps the day of the month, or goes to the last if there is no such day.
func addMonths(micros, n int64) int64 {
	year, month, day := calendar(micros).Date()
	month += time.Month(n)
	return min(dateMicros(year, month, day), dateMicros(year, month+1, 0)) + timeOfDay(micros)
}

// elapsed counts the whole units from one moment to another.
func (c *compiler) elapsed(from, to term, unit string) term {
	micros, months := unitMicros[unit], unitMonths[unit]
	if micros == 0 && months == 0 {
		return c.refuseUnit(unit)
	}
	return c.ints(value.Int64, []term{c.asMoment(from), c.asMoment(to)}, func(in []vector, i int) (int64, *loaderr.Error) {
		from, to := in[0].ints[i], in[1].ints[i]
		if micros > 0 {
			return (to - from) / micros, nil
		}
		return (monthPosition(to) - monthPosition(from)) / (months * longestMonth), nil
	})
}

const longestMonth = 31 * microsPerDay

// monthPosition places a moment in a calendar whose months are all equally long.
func monthPosition(micros int64) int64 {
	year, month, day := calendar(micros).Date()
	return int64(12*year+int(month))*longestMonth + int64(day)*microsPerDay + timeOfDay(micros)
}
