package table

import (
	"cmp"
	"math"
	"reflect"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A Series is the values of a sequence or of an identity column. The zero value is 1, 2, 3 and so on.
type Series struct {
	// Increment defaults to 1.
	Increment int64 `json:"increment,omitempty"`
	// Min and Max default to 1 and the highest int64, or in a falling series to the lowest and -1.
	Min *int64 `json:"min,omitempty"`
	Max *int64 `json:"max,omitempty"`
	// Start defaults to the bound that the series moves away from. Cycle goes on from that bound after the other.
	Start *int64 `json:"start,omitempty"`
	Cycle bool   `json:"cycle,omitempty"`
}

// Complete checks a series, and returns it with its defaults filled in.
func (s Series) Complete() (Series, error) {
	if s.Increment = cmp.Or(s.Increment, 1); s.Increment > 0 {
		s.Min, s.Max = new(*cmp.Or(s.Min, new(int64(1)))), new(*cmp.Or(s.Max, new(int64(math.MaxInt64))))
		s.Start = new(*cmp.Or(s.Start, s.Min))
	} else {
		s.Min, s.Max = new(*cmp.Or(s.Min, new(int64(math.MinInt64)))), new(*cmp.Or(s.Max, new(int64(-1))))
		s.Start = new(*cmp.Or(s.Start, s.Max))
	}
	if *s.Min >= *s.Max || *s.Start < *s.Min || *s.Start > *s.Max {
		return s, loaderr.New(loaderr.BadSequence, "The least value (%d) must be below the greatest (%d), and the start (%d) within them", *s.Min, *s.Max, *s.Start)
	}
	return s, nil
}

// At returns the value of a complete series after n steps, where n is below its Len.
func (s Series) At(n uint64) int64 {
	near, last := *s.Min, s.stepsFrom(*s.Start)
	if n <= last {
		return *s.Start + int64(n)*s.Increment
	}
	if s.Increment < 0 {
		near = *s.Max
	}
	if n -= last + 1; n > s.stepsFrom(near) {
		n %= s.stepsFrom(near) + 1
	}
	return near + int64(n)*s.Increment
}

// Len returns how many values a complete series has, or the highest uint64 if it has more.
func (s Series) Len() uint64 {
	if s.Cycle {
		return math.MaxUint64
	}
	return min(s.stepsFrom(*s.Start), math.MaxUint64-1) + 1
}

// stepsFrom counts the steps from a value that stay within the bounds.
func (s Series) stepsFrom(v int64) uint64 {
	if s.Increment < 0 {
		return uint64(v-*s.Min) / uint64(-s.Increment)
	}
	return uint64(*s.Max-v) / uint64(s.Increment)
}

// An Identity gives a column a series of its own. Values that an input gives do not move it.
type Identity struct {
	Series
	// Always makes a bad row of each row that has a value for the column.
	Always bool `json:"always,omitempty"`
}

// A SequenceName names a sequence of the store. Database defaults to the table's own.
type SequenceName struct {
	Database string `json:"database,omitempty"`
	Name     string `json:"name"`
}

// Numbered reports whether the column gives the next id to a row that has no value for it, or NULL.
func (c Column) Numbered() bool { return c.AutoIncrement || c.Identity != nil || c.Sequence.Name != "" }

// NumberedAs reports whether two columns get their ids in the same way.
func (c Column) NumberedAs(other Column) bool {
	return c.AutoIncrement == other.AutoIncrement && c.Sequence == other.Sequence && reflect.DeepEqual(c.Identity, other.Identity)
}

// FirstID returns that of the Definition.
func (t *Table) FirstID() uint64 { return t.def.FirstID }

// Numbered lists the columns that give ids, which the caller must not change.
// If there are any, the rows of a load must reach them in input order.
func (t *Table) Numbered() []int { return t.numbered }

// AutoIncrement returns the AutoIncrement column, if there is one.
func (t *Table) AutoIncrement() (column int, ok bool) {
	for _, i := range t.numbered {
		if t.def.Columns[i].AutoIncrement {
			return i, true
		}
	}
	return 0, false
}

// HighestID returns the highest value of a type that AutoIncrement can count in, or else 0.
func HighestID(t value.Type) uint64 {
	size := map[value.Kind]int{value.KindTinyInt: 8, value.KindSmallInt: 16, value.KindMediumInt: 24, value.KindInt: 32, value.KindBigInt: 64}[t.Kind]
	if t.Unsigned {
		return math.MaxUint64 >> (64 - size)
	}
	return math.MaxUint64 >> (65 - size)
}

func (t *Table) checkNumbered() error {
	sequences := map[string]bool{}
	for i := range t.def.Columns {
		c := &t.def.Columns[i]
		if !c.Numbered() {
			continue
		}
		if _, has := t.AutoIncrement(); has && c.AutoIncrement {
			return loaderr.New(loaderr.SeveralIDs, "Incorrect table definition: there can be only one AUTO_INCREMENT column")
		}
		if name := t.def.Mode.Fold(c.Sequence.Name); name != "" {
			if sequences[name] {
				return loaderr.New(loaderr.NotSupported, "Two columns that default to sequence %s are not supported", loaderr.Quote(c.Sequence.Name))
			}
			sequences[name] = true
		}
		if err := c.checkNumbering(); err != nil {
			return loaderr.New(loaderr.CodeOf(err), "Column %s: %w", loaderr.Quote(c.Name), err)
		}
		c.NotNull, t.numbered = true, append(t.numbered, i)
	}
	return nil
}

func (c *Column) checkNumbering() (err error) {
	class, whole := c.Type.Class(), HighestID(c.Type) > 0
	switch {
	case c.AutoIncrement && c.Identity != nil, c.Sequence.Name != "" && (c.AutoIncrement || c.Identity != nil), !c.Default.IsNull():
		return loaderr.New(loaderr.BadDefault, "Invalid default: choose one of a default, AUTO_INCREMENT, an identity and a sequence")
	case c.AutoIncrement && !whole:
		return loaderr.New(loaderr.BadIDType, "AUTO_INCREMENT needs an integer type, not %s", c.Type)
	case !whole && class != value.ClassDecimal && (c.Identity != nil || class != value.ClassText || c.Type.Members != nil):
		return loaderr.New(loaderr.BadIDType, "Generated ids need an integer or decimal type, not %s", c.Type)
	case c.Identity != nil:
		c.Identity.Series, err = c.Identity.Complete()
	}
	return err
}
