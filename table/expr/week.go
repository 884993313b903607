package expr

import (
	"time"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// The bits of a mode of WEEK.
const (
	// startsMonday also makes week 1 the first with four days in the year, and not the first whole one.
	startsMonday = 1 << iota
	// borrowsWeek counts the days before week 1 to the year before, and not as week 0.
	borrowsWeek
	// otherFirstWeek swaps the two rules for week 1.
	otherFirstWeek
)

func init() {
	define("WEEK", 1, 2, func(c *compiler, args []term) term {
		return c.weeks(args, 0, func(_, week int) int { return week })
	})
	define("YEARWEEK", 1, 2, func(c *compiler, args []term) term {
		return c.weeks(args, borrowsWeek, func(year, week int) int { return 100*year + week })
	})
}

// weeks takes a date and an optional mode, to which it adds the bits of always.
func (c *compiler) weeks(args []term, always int64, result func(year, week int) int) term {
	mode := append(each(args[1:], c.asCount), integer(0))[0]
	return c.ints(value.Int64, []term{c.asMoment(args[0]), mode}, func(in []vector, i int) (int64, *loaderr.Error) {
		return int64(result(weekOf(in[0].ints[i], in[1].ints[i]|always))), nil
	})
}

func weekOf(micros, mode int64) (year, week int) {
	const microsPerWeek = 7 * microsPerDay
	monday := mode & startsMonday
	// Week 1 is the one that holds this day of January.
	anchor := 7
	if (monday != 0) != (mode&otherFirstWeek != 0) {
		anchor = 4
	}
	start := func(year int) int64 {
		day := dateMicros(year, time.January, anchor)
		return day - (int64(calendar(day).Weekday())+7-monday)%7*microsPerDay
	}
	year = calendar(micros).Year()
	if mode&borrowsWeek != 0 {
		for year++; micros < start(year); {
			year--
		}
	}
	return year, int((micros - start(year) + microsPerWeek) / microsPerWeek)
}
