package query

import (
	"context"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// shortDigits is the most digits of a decimal that is held in 8 bytes.
const shortDigits = 18

// sumType holds the sum of any number of values of a type, unless those have almost the most digits there can be.
func sumType(t value.Type) value.Type {
	switch {
	case t.Class() == value.ClassFloat:
		return value.Float64
	case t.Class() == value.ClassInteger:
		return value.Decimal(38, 0)
	case t.Length == 0:
		return t
	case t.Length <= shortDigits:
		return value.Type{Kind: t.Kind, Length: 38, Scale: t.Scale}
	}
	return value.Decimal(65, t.Scale)
}

func sumOutOfRange(t value.Type) error {
	return loaderr.New(loaderr.ValueOutOfRange, "The SUM is out of range for %s", t)
}

type floatSum struct{ perGroup[total[float64]] }

func (s *floatSum) add(_ context.Context, args []arrow.Array, groups []int32) (int, error) {
	view := column.Of(args[0])
	for row, x := range column.As[float64](view.Data) {
		if sum := &s.states[groups[row]]; !view.Null(row) {
			*sum = total[float64]{sum.value + x, true}
		}
	}
	return 0, nil
}

func (s *floatSum) finish(_ context.Context, out *column.Builder) error {
	for group, sum := range s.states {
		if column.As[float64](out.Data)[group] = sum.value; !sum.valid {
			out.MarkNull(group)
		} else if math.IsInf(sum.value, 0) {
			return sumOutOfRange(value.Float64)
		}
	}
	return nil
}

// A wide is a 256-bit integer, least significant word first.
type wide [4]uint64

// add reports whether the sum overflowed.
func (w *wide) add(x0, x1, x2, x3 uint64) bool {
	var carry uint64
	before := w[3]
	w[0], carry = bits.Add64(w[0], x0, 0)
	w[1], carry = bits.Add64(w[1], x1, carry)
	w[2], carry = bits.Add64(w[2], x2, carry)
	w[3], _ = bits.Add64(w[3], x3, carry)
	return int64((w[3]^before)&(w[3]^x3)) < 0
}

type exactSum struct {
	perGroup[total[wide]]
	result  value.Type
	scratch []int64
}

func (s *exactSum) add(_ context.Context, args []arrow.Array, groups []int32) (int, error) {
	view := column.Of(args[0])
	if view.Width <= 8 {
		s.addShort(&view, arrow.IsUnsignedInteger(args[0].DataType().ID()), groups)
		return 0, nil
	}
	for row, group := range groups {
		if view.Null(row) {
			continue
		}
		words := column.As[uint64](view.Bytes(row))
		sign := uint64(int64(words[len(words)-1]) >> 63)
		x, sum := wide{sign, sign, sign, sign}, &s.states[group]
		copy(x[:], words)
		if sum.valid = true; sum.value.add(x[0], x[1], x[2], x[3]) {
			return 0, sumOutOfRange(s.result)
		}
	}
	return 0, nil
}

func (s *exactSum) addShort(view *column.View, unsigned bool, groups []int32) {
	signed := ^uint64(0)
	if unsigned {
		signed = 0
	}
	for row, x := range view.Int64s(unsigned, &s.scratch) {
		if sum, sign := &s.states[groups[row]], uint64(x>>63)&signed; !view.Null(row) {
			sum.valid = true
			sum.value.add(uint64(x), sign, sign, sign)
		}
	}
}

func (s *exactSum) finish(_ context.Context, out *column.Builder) error {
	words, each := column.As[uint64](out.Data), out.Width/8
	precision := s.result.Arrow().(arrow.DecimalType).GetPrecision()
	for group, sum := range s.states {
		w := sum.value
		if copy(words[group*each:], w[:each]); !sum.valid {
			out.MarkNull(group)
		} else if !decimal256.New(w[3], w[2], w[1], w[0]).FitsInPrecision(precision) {
			return sumOutOfRange(s.result)
		}
	}
	return nil
}
