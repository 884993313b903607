package expr

import (
	"math"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	define("+", 2, 2, func(c *compiler, args []term) term { return c.sum(args[0], args[1], 1) })
	define("-", 2, 2, func(c *compiler, args []term) term { return c.sum(args[0], args[1], -1) })
	define("*", 2, 2, func(c *compiler, args []term) term { return c.product(args[0], args[1]) })
	define("/", 2, 2, func(c *compiler, args []term) term { return c.quotient(args[0], args[1]) })
	define("DIV", 2, 2, func(c *compiler, args []term) term { return c.wholeQuotient(args[0], args[1]) })
	define("%,MOD", 2, 2, func(c *compiler, args []term) term { return c.modulo(args[0], args[1]) })
	define(OpNegate, 1, 1, func(c *compiler, args []term) term { return c.negate(args[0]) })
	define("ABS", 1, 1, func(c *compiler, args []term) term {
		return c.let(c.asNumber(args[0]), func(x term) term {
			if isFloat(x.typ) {
				return c.floats(func(x, _ float64) float64 { return math.Abs(x) }, x)
			}
			return c.result(c.exact(multiply, x, c.sign(x), x.scale), x.digits(), scaleOf(x.typ), x)
		})
	})
	define("SIGN", 1, 1, func(c *compiler, args []term) term { return c.sign(args[0]) })
	define("ROUND", 1, 2, func(c *compiler, args []term) term { return c.round(halfAway, args) })
	define("TRUNCATE", 2, 2, func(c *compiler, args []term) term { return c.round(towardZero, args) })
	define("FLOOR", 1, 1, func(c *compiler, args []term) term { return c.roundWhole(down, args) })
	define("CEIL,CEILING", 1, 1, func(c *compiler, args []term) term { return c.roundWhole(up, args) })
	define("POW,POWER", 2, 2, func(c *compiler, args []term) term { return c.floats(math.Pow, args...) })
	for name, fn := range map[string]func(float64) float64{"SQRT": math.Sqrt, "EXP": math.Exp, "LN": math.Log, "LOG2": math.Log2, "LOG10": math.Log10} {
		define(name, 1, 1, func(c *compiler, args []term) term {
			return c.floats(func(x, _ float64) float64 { return fn(x) }, args...)
		})
	}
	for name, op := range map[string]func(x, y uint64) uint64{
		"&":  func(x, y uint64) uint64 { return x & y },
		"|":  func(x, y uint64) uint64 { return x | y },
		"^":  func(x, y uint64) uint64 { return x ^ y },
		"<<": func(x, y uint64) uint64 { return x << y },
		">>": func(x, y uint64) uint64 { return x >> y },
	} {
		define(name, 2, 2, func(c *compiler, args []term) term { return c.words(value.Uint64, op, args...) })
	}
	define("~", 1, 1, func(c *compiler, args []term) term {
		return c.words(value.Uint64, func(x, _ uint64) uint64 { return ^x }, args...)
	})
}

// floats applies fn to one or two numbers as DOUBLEs. Outside fn's domain the result is NULL.
func (c *compiler) floats(fn func(x, y float64) float64, args ...term) term {
	return c.strict(value.Float64, each(args, c.asFloat), func(f *frame, in []vector, out *vector) {
		x, y := in[0].floats, in[len(in)-1].floats
		out.floats = f.floats.take(f.size)
		for i := range out.rows {
			z := fn(x[i], y[i])
			if out.floats[i] = z; math.Abs(z) <= math.MaxFloat64 {
				continue
			}
			if len(in) == 1 && (math.IsNaN(z) || z < 0) {
				f.fail(out, i, noValue)
			} else {
				f.fail(out, i, failure(loaderr.ValueOutOfRange, "Out of range value for double", nil))
			}
		}
	})
}

// words applies fn to the 64 bits of one or two integers, and reads the result as a type of BIGINT.
func (c *compiler) words(typ value.Type, fn func(x, y uint64) uint64, args ...term) term {
	return c.strict(typ, each(args, c.asWord), func(f *frame, in []vector, out *vector) {
		x, y := in[0].ints, in[len(in)-1].ints
		out.ints = f.ints.take(f.size)
		for i := range out.rows {
			out.ints[i] = int64(fn(uint64(x[i]), uint64(y[i])))
		}
		if typ.Unsigned {
			f.readAsUnsigned(out)
		}
	})
}

func (c *compiler) asWord(t term) term {
	return c.ints(value.Int64, []term{c.asInteger(t)}, func(in []vector, i int) (int64, *loaderr.Error) {
		switch v := &in[0]; {
		case v.bigs == nil:
			return v.ints[i], nil
		case v.bigs[i].IsInt64():
			return v.bigs[i].Int64(), nil
		case v.bigs[i].IsUint64():
			return int64(v.bigs[i].Uint64()), nil
		}
		return 0, failure(loaderr.ValueOutOfRange, "Out of range value for 64 bits", in[0].bigs[i].Append(nil, 10))
	})
}

// result types an exact number computed from operands: as a BIGINT if they are
// integers, unsigned if one is, and otherwise as a decimal with the given digits.
func (c *compiler) result(t term, whole, scale int, operands ...term) term {
	typ := c.decimalType(whole, scale)
	if !c.Oracle && all(operands, isInteger) {
		typ = value.Type{Kind: value.KindBigInt, Unsigned: some(operands, isUnsigned)}
	}
	return c.bounded(c.rescale(t, min(t.scale, maxPrecision)), typ, loaderr.ValueOutOfRange)
}

// numbers converts two operands, and reports whether they must be computed as DOUBLEs.
func (c *compiler) numbers(a, b *term) (inexact bool) {
	*a, *b = c.asNumber(*a), c.asNumber(*b)
	return isFloat(a.typ) || isFloat(b.typ)
}

// aligned applies op to two exact numbers at the greater of their scales.
func (c *compiler) aligned(op exactOp, a, b term) term {
	scale := max(a.scale, b.scale)
	return c.exact(op, c.rescale(a, scale), c.rescale(b, scale), scale)
}

func (c *compiler) sum(a, b term, sign int) term {
	if c.Oracle && (isMoment(a.typ) || isMoment(b.typ)) {
		return c.sumOfDays(a, b, sign)
	}
	if c.numbers(&a, &b) {
		return c.floats(func(x, y float64) float64 { return x + float64(sign)*y }, a, b)
	}
	op := add
	if sign < 0 {
		op = subtract
	}
	return c.result(c.aligned(op, a, b), max(a.digits(), b.digits())+1, max(scaleOf(a.typ), scaleOf(b.typ)), a, b)
}

func (c *compiler) product(a, b term) term {
	if c.numbers(&a, &b) {
		return c.floats(func(x, y float64) float64 { return x * y }, a, b)
	}
	return c.result(c.exact(multiply, a, b, a.scale+b.scale), a.digits()+b.digits(), scaleOf(a.typ)+scaleOf(b.typ), a, b)
}

// divisor makes zero NULL or, in Oracle mode, an error.
func (c *compiler) divisor(t term) term {
	return c.let(t, func(t term) term {
		checked := c.strict(t.typ, []term{t, c.sign(t)}, func(f *frame, in []vector, out *vector) {
			in[0].nulls = out.nulls
			*out = in[0]
			for i := range out.rows {
				if in[1].ints[i] == 0 && c.Oracle {
					f.fail(out, i, failure(loaderr.DivisionByZero, "Division by zero", nil))
				} else if in[1].ints[i] == 0 {
					f.fail(out, i, noValue)
				}
			}
		})
		checked.scale = t.scale
		return checked
	})
}

// divisionDigits is how many more digits after the point a quotient has than its dividend.
const divisionDigits = 4

func (c *compiler) quotient(a, b term) term {
	if c.numbers(&a, &b) {
		return c.floats(func(x, y float64) float64 { return x / y }, a, c.divisor(b))
	}
	typ := c.decimalType(a.digits()+scaleOf(b.typ), scaleOf(a.typ)+divisionDigits)
	if c.Oracle {
		typ = value.Type{Kind: value.KindNumber}
	}
	// One digit more decides the rounding.
	scale := scaleOf(typ) + 1
	q := c.exact(towardZero.divide(), c.rescale(a, scale+b.scale), c.divisor(b), scale)
	return c.bounded(c.rescale(q, scale-1), typ, loaderr.ValueOutOfRange)
}

func (c *compiler) wholeQuotient(a, b term) term {
	c.numbers(&a, &b)
	typ := value.Type{Kind: value.KindBigInt, Unsigned: isUnsigned(a.typ) || isUnsigned(b.typ)}
	exact := each([]term{a, b}, func(t term) term {
		if isFloat(t.typ) {
			return c.convert(t, value.Decimal(maxPrecision, maxScale))
		}
		return t
	})
	q := c.aligned(towardZero.divide(), exact[0], c.divisor(exact[1]))
	q.scale = 0
	return c.bounded(q, typ, loaderr.ValueOutOfRange)
}

func (c *compiler) modulo(a, b term) term {
	if c.numbers(&a, &b) {
		return c.floats(math.Mod, a, c.divisor(b))
	}
	rest := c.aligned(remainder, a, c.divisor(b))
	if isInteger(a.typ) && isInteger(b.typ) {
		return c.result(rest, a.digits(), 0, a)
	}
	return c.result(rest, a.digits(), max(scaleOf(a.typ), scaleOf(b.typ)), a, b)
}

func (c *compiler) negate(t term) term {
	if t = c.asNumber(t); isFloat(t.typ) {
		return c.floats(func(x, _ float64) float64 { return -x }, t)
	}
	negated := c.exact(multiply, t, integer(-1), t.scale)
	if isInteger(t.typ) && (negated.constant == nil || negated.constant.bigs == nil) {
		return c.result(negated, t.digits(), 0)
	}
	return negated.as(c.decimalType(t.digits(), scaleOf(t.typ)))
}

func (c *compiler) sign(t term) term { return c.order(c.comparable(c.asNumber(t), integer(0))) }

// round rounds args[0] to args[1] digits after the point, or to none.
func (c *compiler) round(r rounding, args []term) term {
	x, places := c.asNumber(args[0]), integer(0)
	if len(args) > 1 {
		places = c.asCount(args[1])
	}
	if isFloat(x.typ) {
		return c.floats(r.float, x, places)
	}
	cut := c.power(c.exact(subtract, integer(int64(x.scale)), places, 0))
	rounded := c.let(cut, func(cut term) term { return c.exact(multiply, c.exact(r.divide(), x, cut, 0), cut, x.scale) })
	scale := scaleOf(x.typ)
	if places.constant != nil && !places.isNull() {
		scale = int(min(max(places.constant.ints[0], 0), int64(scale)))
		rounded = c.rescale(rounded, scale)
	}
	return c.result(rounded, x.digits()+1, scale, x)
}

// roundWhole is round for FLOOR and CEIL, whose result is an integer where one can hold it.
func (c *compiler) roundWhole(r rounding, args []term) term {
	t := c.round(r, args)
	if isExact(t.typ) && !isInteger(t.typ) && wholeDigits(t.typ) <= 18 {
		return t.as(value.Int64)
	}
	return t
}

// float rounds a DOUBLE. Its halves go to the even side, as in MySQL.
func (r rounding) float(x, places float64) float64 {
	whole := [...]func(float64) float64{towardZero: math.Trunc, halfAway: math.RoundToEven, down: math.Floor, up: math.Ceil}[r]
	unit := math.Pow10(int(math.Abs(places)))
	switch {
	case places < 0 && math.IsInf(unit, 0):
		return 0
	case places < 0:
		return whole(x/unit) * unit
	case math.IsInf(unit, 0) || math.IsInf(x*unit, 0):
		return x
	}
	return whole(x*unit) / unit
}
