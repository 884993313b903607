package expr

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A relation holds its result for less, equal and greater.
type relation [3]int64

var (
	less           = relation{1, 0, 0}
	lessOrEqual    = relation{1, 1, 0}
	equal          = relation{0, 1, 0}
	notEqual       = relation{1, 0, 1}
	greaterOrEqual = relation{0, 1, 1}
	greater        = relation{0, 0, 1}

	relations = map[string]relation{"<": less, "<=": lessOrEqual, "=": equal, "<>": notEqual, ">=": greaterOrEqual, ">": greater}
)

func init() {
	for name, r := range relations {
		define(name, 2, 2, func(c *compiler, args []term) term { return c.relate(args[0], args[1], r) })
	}
	define("<=>", 2, 2, func(c *compiler, args []term) term { return c.same(args[0], args[1]) })
	define("STRCMP", 2, 2, func(c *compiler, args []term) term { return c.order(c.comparable(each(args, c.asText)...)) })
	define(OpBetween, 3, 3, func(c *compiler, args []term) term {
		args = c.comparable(args...)
		return c.let(args[0], func(x term) term {
			return c.connect(0, c.test(greaterOrEqual, x, args[1]), c.test(lessOrEqual, x, args[2]))
		})
	})
	define(OpIn, 2, unlimited, (*compiler).in)
	define("LEAST", 2, unlimited, func(c *compiler, args []term) term { return c.extreme(greater, args) })
	define("GREATEST", 2, unlimited, func(c *compiler, args []term) term { return c.extreme(less, args) })
}

// comparable converts args to one form that orders as their values do.
func (c *compiler) comparable(args ...term) []term {
	switch {
	case some(args, isMoment):
		instants := true
		for _, arg := range args {
			instants = instants && (arg.constant != nil || arg.typ.Kind == value.KindTimestamp)
		}
		if instants && some(args, func(t value.Type) bool { return t.Kind == value.KindTimestamp }) {
			return each(args, c.asInstant)
		}
		return each(args, c.asMoment)
	case some(args, isClock):
		return each(args, c.asClock)
	case all(args, isText):
		collation := c.textType(args...).Collation
		return each(args, func(t term) term { return c.sortKey(c.asText(t), collation) })
	}
	years := some(args, func(t value.Type) bool { return t.Kind == value.KindYear })
	args = each(args, func(t term) term {
		if t = c.asNumber(c.exactIfConstant(t)); years && isInteger(t.typ) && t.constant != nil && t.digits() <= 2 && t.constant.ints[0] > 0 {
			return c.convert(t, value.Type{Kind: value.KindYear})
		}
		return t
	})
	if some(args, isFloat) {
		return each(args, c.asFloat)
	}
	scale := 0
	for _, arg := range args {
		scale = max(scale, arg.scale)
	}
	return each(args, func(t term) term { return c.rescale(t, scale) })
}

// exactIfConstant reads constant text as the number that it would be without its quotes.
func (c *compiler) exactIfConstant(t term) term {
	if t.typ.Class() == value.ClassText && t.constant != nil && !t.isNull() {
		if n, err := Number(strings.TrimSpace(string(t.constant.text(0)))); err == nil {
			return c.literal(n.Value, n.Type)
		}
	}
	return t
}

func (c *compiler) sortKey(text term, collation value.Collation) term {
	if collation == value.Exact {
		return text
	}
	return c.texts(value.Bytes, []term{text}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		return collation.AppendKey(dst, in[0].text(i)), nil
	})
}

// order is -1, 0 or 1 for a pair of comparable terms.
func (c *compiler) order(pair []term) term { return c.rank(relation{-1, 0, 1}, pair) }

func (c *compiler) rank(r relation, pair []term) term {
	text, float := some(pair, isText), some(pair, isFloat)
	return c.strict(value.Int64, pair, func(f *frame, in []vector, out *vector) {
		a, b := &in[0], &in[1]
		switch out.ints = f.ints.take(f.size); {
		case text:
			for i := range out.rows {
				out.ints[i] = r[1+bytes.Compare(a.text(i), b.text(i))]
			}
		case float:
			rankNumbers(out.ints, a.floats, b.floats, r)
		case a.bigs == nil && b.bigs == nil:
			rankNumbers(out.ints, a.ints, b.ints, r)
		default:
			x, y := f.widen(a), f.widen(b)
			for i := range out.rows {
				out.ints[i] = r[1+x[i].Cmp(&y[i])]
			}
		}
	})
}

// rankNumbers has no branch that depends on the data.
func rankNumbers[T int64 | float64](out []int64, a, b []T, r relation) {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = r[bit(a[i] >= b[i])+bit(a[i] > b[i])]
	}
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// test applies a relation to comparable terms.
func (c *compiler) test(r relation, a, b term) term { return truth(c.rank(r, []term{a, b})) }

// relate applies a relation to any terms.
func (c *compiler) relate(a, b term, r relation) term { return truth(c.rank(r, c.comparable(a, b))) }

// same is equality in which NULL equals NULL.
func (c *compiler) same(a, b term) term {
	return c.let(a, func(a term) term {
		return c.let(b, func(b term) term {
			return truth(c.coalesce(c.relate(a, b, equal), c.connect(0, c.isNull(a), c.isNull(b))))
		})
	})
}

// in looks a value up in a set of the list's constants, and then compares it with the other entries.
func (c *compiler) in(args []term) term {
	args = c.comparable(args...)
	return c.let(args[0], func(x term) term {
		var others []term
		set, key := map[string]bool{}, keyFunc(x.typ)
		for _, entry := range args[1:] {
			if entry.constant == nil || entry.isNull() {
				others = append(others, c.test(equal, x, entry))
			} else {
				set[string(key(nil, entry.constant, 0))] = true
			}
		}
		found := c.strict(value.Int64, []term{x}, func(f *frame, in []vector, out *vector) {
			var room []byte
			out.ints = f.ints.take(f.size)
			for i := range out.rows {
				room = key(room[:0], &in[0], i)
				out.ints[i] = bit(set[string(room)])
			}
		})
		return c.connect(1, append([]term{truth(found)}, others...)...)
	})
}

// keyFunc returns a function that appends bytes which are equal only for equal comparable values.
func keyFunc(t value.Type) func(dst []byte, v *vector, i int) []byte {
	text, float := isText(t), isFloat(t)
	return func(dst []byte, v *vector, i int) []byte {
		switch {
		case text:
			return append(dst, v.text(i)...)
		case float:
			return binary.LittleEndian.AppendUint64(dst, math.Float64bits(cmp.Or(v.floats[i], 0)))
		case v.bigs == nil:
			return binary.LittleEndian.AppendUint64(dst, uint64(v.ints[i]))
		case v.bigs[i].IsInt64():
			return binary.LittleEndian.AppendUint64(dst, uint64(v.bigs[i].Int64()))
		}
		return v.bigs[i].Append(dst, 16)
	}
}

// extreme is the first of args that none of the others beats. The best so far loses where it has that relation to another.
func (c *compiler) extreme(loses relation, args []term) term {
	if some(args, isMoment) && some(args, isText) {
		args = each(args, c.asMoment)
	}
	args = c.unify(args)
	best := args[0]
	for _, next := range args[1:] {
		best = c.let(best, func(best term) term {
			return c.let(next, func(next term) term {
				return c.let(c.relate(best, next, loses), func(lost term) term {
					unknown := null(best.typ)
					unknown.scale = best.scale
					return c.choose([]term{c.isNull(lost), lost}, []term{unknown, next, best})
				})
			})
		})
	}
	return best
}
