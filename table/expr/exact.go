package expr

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// An exactOp is an operation on whole numbers, in two sizes.
type exactOp struct {
	// small reports false if the result does not fit.
	small func(a, b int64) (int64, bool)
	// large sets z, and may use spare.
	large func(z, a, b, spare *big.Int)
}

var (
	add = exactOp{
		func(a, b int64) (int64, bool) { z := a + b; return z, (z^a)&(z^b) >= 0 },
		func(z, a, b, _ *big.Int) { z.Add(a, b) },
	}
	subtract = exactOp{
		func(a, b int64) (int64, bool) { z := a - b; return z, (a^b)&(z^a) >= 0 },
		func(z, a, b, _ *big.Int) { z.Sub(a, b) },
	}
	multiply = exactOp{
		func(a, b int64) (int64, bool) {
			high, low := bits.Mul64(magnitude(a), magnitude(b))
			return a * b, high|low>>63 == 0
		},
		func(z, a, b, _ *big.Int) { z.Mul(a, b) },
	}
	remainder = exactOp{
		func(a, b int64) (int64, bool) { return a % b, true },
		func(z, a, b, spare *big.Int) { spare.QuoRem(a, b, z) },
	}
)

func magnitude(x int64) uint64 { return uint64(max(x, -x)) }

// A rounding says which way an inexact quotient goes.
type rounding int

const (
	towardZero rounding = iota
	halfAway
	down
	up
)

// step returns what to add to a truncated quotient, given the sign of the part cut off.
func (r rounding) step(sign int, atLeastHalf bool) int64 {
	if r == halfAway && atLeastHalf || r == down && sign < 0 || r == up && sign > 0 {
		return int64(sign)
	}
	return 0
}

// divide needs a divisor other than zero, and a positive one unless it rounds toward zero.
func (r rounding) divide() exactOp {
	return exactOp{
		func(a, b int64) (int64, bool) {
			q, rest := a/b, a%b
			return q + r.step(int(rest>>63|int64(uint64(-rest)>>63)), 2*magnitude(rest) >= uint64(b)), a != math.MinInt64
		},
		func(z, a, b, rest *big.Int) {
			z.QuoRem(a, b, rest)
			z.Add(z, rest.SetInt64(r.step(rest.Sign(), rest.Lsh(rest, 1).CmpAbs(b) >= 0)))
		},
	}
}

var powersOfTen = func() (powers [4 * maxPrecision]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

// pow10 returns a number that the caller must not change.
func pow10(n int) *big.Int { return powersOfTen[n] }

// power is 10 to an exponent, which it keeps from 0 up to more digits than any number has.
func (c *compiler) power(exponent term) term {
	return c.strict(value.Int64, []term{exponent}, func(f *frame, in []vector, out *vector) {
		out.bigs = f.bigs.take(f.size)
		for i := range out.rows {
			out.bigs[i].Set(pow10(int(min(max(in[0].ints[i], 0), int64(len(powersOfTen)-1)))))
		}
		f.narrow(out)
	})
}

// exact applies op to the counts that a and b hold. The result has a's type and the given scale.
func (c *compiler) exact(op exactOp, a, b term, scale int) term {
	t := c.strict(a.typ, []term{a, b}, func(f *frame, in []vector, out *vector) {
		if in[0].bigs == nil && in[1].bigs == nil {
			x, y, z, allFit := in[0].ints, in[1].ints, f.ints.take(f.size), true
			for i := range out.rows {
				var fits bool
				z[i], fits = op.small(x[i], y[i])
				allFit = allFit && fits
			}
			if allFit {
				out.ints = z
				return
			}
		}
		x, y, spare := f.widen(&in[0]), f.widen(&in[1]), new(big.Int)
		out.bigs = f.bigs.take(f.size)
		for i := range out.rows {
			op.large(&out.bigs[i], &x[i], &y[i], spare)
		}
		f.narrow(out)
	})
	t.scale = scale
	return t
}

// widen returns the numbers of v as bigs.
func (f *frame) widen(v *vector) []big.Int {
	if v.bigs != nil {
		return v.bigs
	}
	bigs := f.bigs.take(f.size)
	for i := range v.rows {
		bigs[i].SetInt64(v.ints[i])
	}
	return bigs
}

// narrow moves the numbers of v from bigs to ints if they all fit.
func (f *frame) narrow(v *vector) {
	ints := f.ints.take(f.size)
	for i := range v.rows {
		if !v.bigs[i].IsInt64() {
			return
		}
		ints[i] = v.bigs[i].Int64()
	}
	v.ints, v.bigs = ints, nil
}

func saturate(x *big.Int) int64 {
	switch {
	case x.IsInt64():
		return x.Int64()
	case x.Sign() < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

// rescale changes the digits after the point that an exact number carries, rounding half away from zero.
func (c *compiler) rescale(t term, scale int) term {
	switch {
	case scale > t.scale:
		return c.exact(multiply, t, c.power(integer(int64(scale-t.scale))), scale)
	case scale < t.scale:
		return c.exact(halfAway.divide(), t, c.power(integer(int64(t.scale-scale))), scale)
	}
	return t
}

// bounded gives an exact number a type, and fails the rows that lie outside it.
func (c *compiler) bounded(t term, typ value.Type, code loaderr.Code) term {
	least, most := limits(typ)
	if extra := t.scale - scaleOf(typ); extra > 0 {
		least.Mul(least, pow10(extra))
		most.Mul(most, pow10(extra))
	} else {
		least.Quo(least, pow10(-extra))
		most.Quo(most, pow10(-extra))
	}
	outside := func(x *big.Int) *loaderr.Error {
		text := new(big.Rat).SetFrac(x, pow10(t.scale)).FloatString(t.scale)
		return failure(code, "Out of range value for "+typ.String(), []byte(text))
	}
	low, high := saturate(least), saturate(most)
	checked := c.strict(typ, []term{t}, func(f *frame, in []vector, out *vector) {
		if out.ints, out.bigs = in[0].ints, in[0].bigs; out.bigs == nil {
			for i, x := range out.ints {
				if (x < low || x > high) && !out.nulls[i] {
					f.fail(out, i, outside(big.NewInt(x)))
				}
			}
			return
		}
		for i := range out.rows {
			if x := &out.bigs[i]; x.Cmp(least) < 0 || x.Cmp(most) > 0 {
				f.fail(out, i, outside(x))
			}
		}
		f.narrow(out)
	})
	checked.scale = t.scale
	return checked
}
