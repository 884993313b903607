// Package defaults gives the values of columns that an input lacks.
package defaults

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// Of returns a column's default as an array of one value, which needs no release.
func Of(c table.Column, now time.Time, options value.Options) (arrow.Array, error) {
	switch {
	case c.DefaultNow:
		unit := time.Second
		for range c.Type.Scale {
			unit /= 10
		}
		instant, err := value.Timestamp.Array(value.OfTime(now.Truncate(unit)))
		if err != nil {
			return nil, err
		}
		a, _, err := c.Type.Cast(memory.DefaultAllocator, instant, options)
		return a, err
	case c.Type.Kind == value.KindEnum && c.NotNull && c.Default.IsNull():
		return c.Type.Array(value.Of(c.Type.Members[0]))
	}
	return c.Type.Array(c.Default)
}
