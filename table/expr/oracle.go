package expr

import (
	"strings"
	"time"

	"github.com/directload/directload/internal/oracletime"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	for name, typ := range map[string]value.Type{"TO_DATE": {Kind: value.KindOracleDate}, "TO_TIMESTAMP": {Kind: value.KindOracleTimestamp, Scale: 6}} {
		define(name, 1, 2, func(c *compiler, args []term) term {
			if isMoment(args[0].typ) {
				return c.convert(args[0], typ)
			}
			return c.parse(c.asText(args[0]), typ, c.withModel(args[1:]))
		})
	}
	define("TO_CHAR", 1, 2, func(c *compiler, args []term) term {
		t := args[0]
		if len(args) > 1 && t.typ.Kind != "" {
			if !isMoment(t.typ) {
				return c.refuse(loaderr.New(loaderr.NotSupported, "TO_CHAR with a format is not supported for %s, only for dates", t.typ))
			}
			t = c.asMoment(t).as(value.Type{Kind: value.KindOracleTimestamp, Scale: 6})
		}
		return c.format(t, c.withModel(args[1:]))
	})
	// The last day of a month goes to the last day of another.
	define("ADD_MONTHS", 2, 2, func(c *compiler, args []term) term {
		return c.let(c.convert(c.asMoment(args[0]), c.datetimeType(0)), func(from term) term {
			shifted := c.shift(from, c.round(towardZero, args[1:]), "MONTH", 1)
			return c.ints(from.typ, []term{from, shifted}, func(in []vector, i int) (int64, *loaderr.Error) {
				from, to := in[0].ints[i], in[1].ints[i]
				if from >= lastDay(from) {
					to = lastDay(to) + timeOfDay(to)
				}
				return to, nil
			})
		})
	})
	define("TO_NUMBER", 1, 1, func(c *compiler, args []term) term { return c.convert(args[0], value.Type{Kind: value.KindNumber}) })
	define("TRUNC", 1, 2, func(c *compiler, args []term) term {
		if isMoment(args[0].typ) {
			return c.truncateDate(args)
		}
		return c.round(towardZero, args)
	})
}

// withModel returns the options under which dates are spelled by an optional format model.
func (c *compiler) withModel(model []term) value.Options {
	o := c.Options
	if len(model) > 0 {
		layout, err := oracletime.Compile(c.constantText(model[0], "A date format"))
		if o.OracleDate, o.OracleTimestamp = layout, layout; err != nil {
			c.refuse(err)
		}
	}
	return o
}

// truncateDate goes back to the start of the day, or of the month or year that args[1] names.
func (c *compiler) truncateDate(args []term) term {
	unit := "DD"
	if len(args) > 1 {
		unit = c.unit(args[1])
	}
	toYear := unit == "YYYY" || unit == "YY" || unit == "YEAR"
	toMonth := toYear || unit == "MM" || strings.HasPrefix(unit, "MON")
	if !toMonth && unit != "DD" {
		return c.refuseUnit(unit)
	}
	return c.mapInts(c.datetimeType(0), c.asMoment(args[0]), func(m int64) int64 {
		year, month, day := calendar(m).Date()
		if toYear {
			month = time.January
		}
		if toMonth {
			day = 1
		}
		return dateMicros(year, month, day)
	})
}

// sumOfDays adds a number of days to a date, or gives the days between two.
func (c *compiler) sumOfDays(a, b term, sign int) term {
	switch {
	case isMoment(a.typ) && isMoment(b.typ) && sign < 0:
		return c.quotient(c.elapsed(b, a, "MICROSECOND"), integer(microsPerDay))
	case isMoment(b.typ) && (sign < 0 || isMoment(a.typ)):
		return c.refuse(loaderr.New(loaderr.BadArgument, "A date can only be added to a number, or subtracted from a date"))
	case isMoment(b.typ):
		a, b = b, a
	}
	seconds := c.asCount(c.product(b, integer(microsPerDay/microsPerSecond)))
	return c.shift(c.asMoment(a), seconds, "SECOND", int64(sign))
}
