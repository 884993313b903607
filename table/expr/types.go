package expr

import (
	"math/big"
	"slices"

	"github.com/directload/directload/table/value"
)

// The limits of a computed DECIMAL, and of each side of the point in Oracle mode's NUMBER.
const (
	maxPrecision = 65
	maxScale     = 30
	numberDigits = 38
)

func isText(t value.Type) bool { return t.Class() == value.ClassText || t.Class() == value.ClassBytes }

func isExact(t value.Type) bool {
	return t.Class() == value.ClassInteger || t.Class() == value.ClassDecimal
}

func isFloat(t value.Type) bool { return t.Class() == value.ClassFloat }

func isInteger(t value.Type) bool { return t.Class() == value.ClassInteger }

func isBytes(t value.Type) bool { return t.Class() == value.ClassBytes }

func isClock(t value.Type) bool { return t.Class() == value.ClassTime }

// isMoment is true of dates, with or without a time of day.
func isMoment(t value.Type) bool {
	return t.Class() == value.ClassDate || t.Class() == value.ClassDatetime
}

func isUnsigned(t value.Type) bool {
	return isInteger(t) && (t.Unsigned || t.Kind == value.KindBit || t.Kind == value.KindYear)
}

func some(args []term, is func(value.Type) bool) bool {
	return slices.ContainsFunc(args, func(t term) bool { return is(t.typ) })
}

// all ignores the literal NULL, which suits any type.
func all(args []term, is func(value.Type) bool) bool {
	return !some(args, func(t value.Type) bool { return t.Kind != "" && !is(t) })
}

// scaleOf returns the digits after the point with which a type stores its numbers or seconds.
func scaleOf(t value.Type) int {
	if t.Kind == value.KindNumber && t.Length == 0 {
		return numberDigits
	}
	return t.Scale
}

var integerBits = map[value.Kind]int{
	value.KindTinyInt: 8, value.KindSmallInt: 16, value.KindMediumInt: 24, value.KindInt: 32, value.KindBigInt: 64, value.KindYear: 12,
}

// limits returns the least and the greatest value of an exact type, as counts of its last digit.
func limits(t value.Type) (least, most *big.Int) {
	least, most = new(big.Int), new(big.Int)
	if !isInteger(t) {
		if most.Sub(pow10(wholeDigits(t)+scaleOf(t)), pow10(0)); !t.Unsigned {
			least.Neg(most)
		}
		return least, most
	}
	bits := max(integerBits[t.Kind], t.Length)
	if !isUnsigned(t) {
		bits--
		least.Lsh(big.NewInt(-1), uint(bits))
	}
	return least, most.Not(most.Lsh(big.NewInt(-1), uint(bits)))
}

// wholeDigits returns the most digits that an exact type has before the point.
func wholeDigits(t value.Type) int {
	switch {
	case t.Kind == "":
		return 0
	case isInteger(t):
		_, most := limits(t)
		return len(most.String())
	case t.Length == 0:
		return numberDigits
	}
	return t.Length - t.Scale
}

// digits is wholeDigits for a term. A constant integer counts only those it has.
func (t term) digits() int {
	if v := t.constant; v != nil && v.bigs == nil && isInteger(t.typ) {
		return len(new(big.Int).Abs(big.NewInt(v.ints[0])).String())
	}
	return wholeDigits(t.typ)
}

// decimalType returns the mode's exact type with that many digits before and after the point, or as near as there is.
func (c *compiler) decimalType(whole, scale int) value.Type {
	whole = max(whole, 1)
	switch {
	case !c.Oracle:
		scale = min(scale, maxScale)
		return value.Decimal(min(whole+scale, maxPrecision), scale)
	case whole+scale > numberDigits:
		return value.Type{Kind: value.KindNumber}
	}
	return value.Type{Kind: value.KindNumber, Length: whole + scale, Scale: scale}
}

// textType returns the type of text computed from args. Bytes among them make
// it bytes; the firmest claim decides the collation, and then the stricter one.
func (c *compiler) textType(args ...term) value.Type {
	if some(args, isBytes) {
		return value.Bytes
	}
	t, firmest := value.String, literalClaim
	if !c.Oracle {
		t.Collation = value.GeneralCI
	}
	for _, arg := range args {
		collation := arg.typ.Collation
		strict := arg.claim != literalClaim && (collation == value.Bin || collation == value.Exact)
		if isText(arg.typ) && (arg.claim > firmest || arg.claim == firmest && strict) {
			t.Collation, firmest = collation, arg.claim
		}
	}
	return t
}

// datetimeType returns the mode's wall-clock type with that many digits of a second.
func (c *compiler) datetimeType(scale int) value.Type {
	switch {
	case !c.Oracle:
		return value.Type{Kind: value.KindDatetime, Scale: scale}
	case scale == 0:
		return value.Type{Kind: value.KindOracleDate}
	}
	return value.Type{Kind: value.KindOracleTimestamp, Scale: scale}
}

// unify converts args to one type that holds them all, as the branches of a CASE need.
func (c *compiler) unify(args []term) []term {
	var first value.Type
	whole, scale, carried := 0, 0, 0
	for _, arg := range args {
		if first.Kind == "" {
			first = arg.typ
		}
		if scale, carried = max(scale, scaleOf(arg.typ)), max(carried, arg.scale); isExact(arg.typ) {
			whole = max(whole, arg.digits())
		}
	}
	var to value.Type
	switch {
	case first.Kind == "":
		return args
	case all(args, first.Equal) && !isText(first):
		to = first
	case all(args, isUnsigned):
		to = value.Uint64
	case all(args, isInteger) && !some(args, func(t value.Type) bool { return wholeDigits(t) > 19 }):
		to = value.Int64
	case all(args, isExact):
		to = c.decimalType(whole, scale)
	case all(args, func(t value.Type) bool { return isExact(t) || isFloat(t) }):
		to = value.Float64
	case all(args, isMoment):
		to = c.datetimeType(scale)
	case all(args, isClock):
		to = value.Type{Kind: value.KindTime, Scale: scale}
	default:
		args = each(args, c.asText)
		to = c.textType(args...)
		return each(args, func(t term) term { return t.as(to) })
	}
	return each(args, func(t term) term {
		if isExact(to) {
			return c.rescale(c.asNumber(t), carried).as(to)
		}
		return c.convert(t, to)
	})
}
