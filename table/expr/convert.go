package expr

import (
	"bytes"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// shown makes t fit to be stored: it gets a type, and no more digits than that type has.
func (c *compiler) shown(t term) term {
	switch {
	case t.typ.Kind == "":
		return null(c.textType())
	case isExact(t.typ) && t.scale != scaleOf(t.typ):
		return c.bounded(c.rescale(t, scaleOf(t.typ)), t.typ, loaderr.ValueOutOfRange)
	}
	return t
}

// assign turns t into the value that a column stores for it. Text is read under the given options.
func (c *compiler) assign(t term, to value.Type, o value.Options) term {
	switch from := t.typ; {
	case isText(from) && !from.Equal(to) && (isText(to) || !t.hex && from.Members == nil):
		return c.parse(t, to, o)
	case to.Members != nil && (isExact(from) || isFloat(from)):
		return c.numberedMembers(t, to)
	case to.Class() == value.ClassDate && isMoment(from):
		return c.dateOf(t)
	}
	return c.convert(t, to)
}

// numberedMembers is the reverse of memberNumber. It holds even where a member spells another's number.
func (c *compiler) numberedMembers(t term, to value.Type) term {
	t = c.asInteger(t)
	return c.texts(to, []term{c.asText(c.bounded(t, t.typ, loaderr.Truncated))}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		n, err := strconv.ParseUint(string(in[0].text(i)), 10, 64)
		switch count := len(to.Members); {
		case err == nil && to.Kind == value.KindEnum && n-1 < uint64(count):
			return append(dst, to.Members[n-1]...), nil
		case err == nil && to.Kind == value.KindSet && n>>count == 0:
			var members []string
			for ; n != 0; n &= n - 1 {
				members = append(members, to.Members[bits.TrailingZeros64(n)])
			}
			return append(dst, strings.Join(members, ",")...), nil
		}
		return nil, failure(loaderr.Truncated, "Unknown member: the "+string(to.Kind)+" has none with that number", in[0].text(i))
	})
}

// convert turns t into a value of a type.
func (c *compiler) convert(t term, to value.Type) term {
	switch from := t.typ; {
	case from.Kind == "":
		return null(to)
	case from.Equal(to):
		return c.shown(t)
	case isText(to):
		// Storing the result checks it against the type.
		return c.asText(t).as(to)
	case isText(from) && !t.hex && from.Members == nil:
		return c.parse(t, to, c.Options)
	case to.Kind == value.KindYear:
		// The number 0 is the year 0000, where the text '0' is 2000.
		return c.let(c.asNumber(t), func(t term) term {
			return c.choose([]term{c.asTruth(t)}, []term{c.parse(c.asText(t), to, c.Options), integer(0).as(to)})
		})
	case to.Kind == value.KindBit:
		return c.recast(c.convert(t, value.Uint64), to, c.Options)
	case isExact(to):
		if t = c.asNumber(t); isFloat(t.typ) && isInteger(to) {
			t = c.asInteger(t)
		} else if isFloat(t.typ) {
			t = c.roundFloat(t, scaleOf(to))
		}
		return c.bounded(c.rescale(t, scaleOf(to)), to, loaderr.OutOfRange)
	case isFloat(to):
		if t = c.asFloat(t); t.typ.Equal(to) {
			return t
		}
	case isClock(to) && isMoment(from):
		t = c.asClock(t)
	case isMoment(from) && to.Class() == value.ClassDatetime && to.Kind != value.KindTimestamp && to.Scale >= from.Scale:
		return c.asMoment(t).as(to)
	}
	return c.recast(c.shown(t), to, c.Options)
}

// cast is convert, except that it may drop a time of day or reread an integer's sign bit.
func (c *compiler) cast(t term, to value.Type) term {
	if err := to.Check(); err != nil {
		return c.refuse(err)
	}
	switch {
	case isText(to):
		claim := literalClaim
		if to.Collation != value.Exact && to.Kind == value.KindLongText {
			claim = explicitClaim
		} else if to.Collation == value.Exact && to.Class() == value.ClassText && to.Kind != value.KindJSON {
			to.Collation = c.textType().Collation
		}
		t = c.parse(c.asText(t), to, c.Options)
		t.claim = claim
		return t
	case to.Class() == value.ClassDate:
		return c.dateOf(t)
	case isClock(to):
		t = c.asClock(t)
	case to.Kind == value.KindBigInt && isInteger(t.typ):
		return c.words(to, func(x, _ uint64) uint64 { return x }, t)
	}
	return c.convert(t, to)
}

// parse reads text as a column of the type would.
func (c *compiler) parse(text term, to value.Type, o value.Options) term {
	return c.strict(to, []term{text}, func(f *frame, in []vector, out *vector) {
		in[0].nulls = out.nulls
		*out = f.load(f.own(f.parse(&in[0], to, o)), to)
	})
}

// recast converts between types that are not text, by the rules for Arrow input.
func (c *compiler) recast(t term, to value.Type, o value.Options) term {
	return c.strict(to, []term{t}, func(f *frame, in []vector, out *vector) {
		in[0].nulls = out.nulls
		a, bad, _ := to.Cast(f.mem, f.own(f.store(&in[0], t.typ)), o) // Cast fails only for nested types.
		f.bad = append(f.bad, bad...)
		*out = f.load(f.own(a), to)
	})
}

// asText returns text or bytes.
func (c *compiler) asText(t term) term { return c.format(t, c.Options) }

func (c *compiler) format(t term, o value.Options) term {
	if t = c.shown(t); isText(t.typ) {
		return t
	}
	to := c.textType()
	if t.typ.Kind == value.KindBit {
		to = value.Bytes
	}
	return c.strict(to, []term{t}, func(f *frame, in []vector, out *vector) {
		in[0].nulls = out.nulls
		spell := t.typ.Formatter(f.own(f.store(&in[0], t.typ)), o)
		f.write(out, func(dst []byte, i int) ([]byte, *loaderr.Error) { return spell(dst, i), nil })
	})
}

// asNumber returns an exact or a floating-point number, as arithmetic reads each type.
func (c *compiler) asNumber(t term) term {
	switch {
	case t.typ.Kind == "":
		return null(value.Int64)
	case t.hex:
		return c.parse(t, value.Type{Kind: value.KindBit, Length: 64}, c.Options).as(value.Uint64)
	case t.typ.Members != nil:
		return c.memberNumber(t)
	case isText(t.typ) && c.Oracle:
		return c.parse(t, value.Type{Kind: value.KindNumber}, c.Options)
	case isText(t.typ):
		return c.parse(t, value.Float64, c.Options)
	case isMoment(t.typ), isClock(t.typ):
		return c.timeDigits(t)
	}
	return t
}

// memberNumber is the place of an ENUM's value, or the mask of a SET's.
func (c *compiler) memberNumber(t term) term {
	numbers, isSet := map[string]int64{}, t.typ.Kind == value.KindSet
	for i, member := range t.typ.Members {
		if numbers[member] = int64(i + 1); isSet {
			numbers[member] = 1 << i
		}
	}
	return c.ints(value.Int64, []term{t}, func(in []vector, i int) (mask int64, _ *loaderr.Error) {
		if !isSet {
			return numbers[string(in[0].text(i))], nil
		}
		for member := range bytes.SplitSeq(in[0].text(i), []byte(",")) {
			mask |= numbers[string(member)]
		}
		return mask, nil
	})
}

// timeDigits reads a time as the number YYYYMMDDhhmmss.ffffff, or the part of that which its type has.
func (c *compiler) timeDigits(t term) term {
	if isMoment(t.typ) {
		t = c.asMoment(t)
	}
	to := value.Int64
	if t.typ.Scale > 0 {
		to = c.decimalType(14, t.typ.Scale)
	}
	digits := c.texts(value.String, []term{c.format(t, value.Options{})}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		for at, char := range in[0].text(i) {
			if at == 0 || !strings.ContainsRune("-: ", rune(char)) {
				dst = append(dst, char)
			}
		}
		return dst, nil
	})
	return c.parse(digits, to, c.Options)
}

// asFloat returns a DOUBLE.
func (c *compiler) asFloat(t term) term {
	if t = c.asNumber(t); t.typ.Kind == value.KindFloat && t.typ.Length > 0 {
		// A FLOAT(7,2) that shows 1.24 must equal 1.24.
		return c.floats(halfAway.float, t.as(value.Float64), integer(int64(t.typ.Scale)))
	} else if isFloat(t.typ) {
		return t.as(value.Float64)
	}
	unit := math.Pow10(t.scale)
	return c.strict(value.Float64, []term{t}, func(f *frame, in []vector, out *vector) {
		out.floats = f.floats.take(f.size)
		var ratio big.Rat
		for i := range out.rows {
			switch v := &in[0]; {
			case v.bigs != nil:
				out.floats[i], _ = ratio.SetFrac(&v.bigs[i], pow10(t.scale)).Float64()
			// One operation on exact operands rounds correctly.
			case t.scale == 0 || t.scale <= 22 && uint64(v.ints[i]+1<<53) < 1<<54:
				out.floats[i] = float64(v.ints[i]) / unit
			default:
				out.floats[i], _ = ratio.SetFrac(big.NewInt(v.ints[i]), pow10(t.scale)).Float64()
			}
		}
	})
}

// roundFloat rounds the shortest decimal that reads back as a DOUBLE to an exact number of any size.
func (c *compiler) roundFloat(t term, scale int) term {
	unit := math.Pow10(scale)
	return c.strict(value.Decimal(maxPrecision, scale), []term{t}, func(f *frame, in []vector, out *vector) {
		ints, short := f.ints.take(f.size), scale <= 22
		for i := range out.rows {
			// A halfway point of up to 15 digits is the shortest decimal of its own DOUBLE, so the two compare alike.
			x := in[0].floats[i]
			below := math.Floor(math.Abs(x) * unit)
			ints[i], short = int64(math.Copysign(below+float64(bit(math.Abs(x) >= (below+0.5)/unit)), x)), short && below < 1e14
		}
		if short {
			out.ints = ints
			return
		}
		out.bigs = f.bigs.take(f.size)
		var exact big.Rat
		for i := range out.rows {
			exact.SetString(strconv.FormatFloat(in[0].floats[i], 'e', -1, 64))
			halfAway.divide().large(&out.bigs[i], new(big.Int).Mul(exact.Num(), pow10(scale)), exact.Denom(), new(big.Int))
		}
		f.narrow(out)
	})
}

// asInteger rounds t to an exact whole number of any size.
func (c *compiler) asInteger(t term) term {
	if isText(t.typ) && !t.hex && t.typ.Members == nil {
		return c.convert(t, value.Decimal(maxPrecision, 0))
	}
	if t = c.asNumber(t); isFloat(t.typ) {
		t = c.roundFloat(c.floats(func(x, _ float64) float64 { return math.RoundToEven(x) }, t), 0)
	}
	return c.rescale(t, 0).as(value.Decimal(maxPrecision, 0))
}

// largestCount is beyond any length or position, and leaves room to compute with.
const largestCount = 1 << 60

// asCount returns a length, position or amount, which is always held in ints.
func (c *compiler) asCount(t term) term {
	return c.ints(value.Int64, []term{c.asInteger(t)}, func(in []vector, i int) (int64, *loaderr.Error) {
		if in[0].bigs != nil {
			return min(max(saturate(&in[0].bigs[i]), -largestCount), largestCount), nil
		}
		return min(max(in[0].ints[i], -largestCount), largestCount), nil
	})
}

// asTruth returns 1 for a number other than zero, and otherwise 0.
func (c *compiler) asTruth(t term) term {
	if t.truth {
		return t
	}
	return c.relate(c.asNumber(t), integer(0), notEqual)
}
