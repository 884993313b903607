package expr

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/table/value"
)

// A Range is the values from Low to High. An end that is NULL is open.
type Range struct {
	Low, High    value.Datum
	ExcludesHigh bool
	// The range is the keys from the first up to the second.
	from, below []byte
}

// IsPoint reports whether the range holds a single value.
func (r Range) IsPoint() bool { return !r.Low.IsNull() && bytes.Equal(r.below, successor(r.from)) }

// successor follows every key that starts with the given one.
func successor(key []byte) []byte { return append(slices.Clip(key), 0xff) }

// Ranges returns ranges, in order and apart, that hold the subject's value in
// every row for which the condition is true. They may hold more. If it finds no
// such limit, or the value may be NULL, it reports false.
func (s Scope) Ranges(condition, subject *Node) ([]Range, bool) {
	f := rangeFinder{compiler: newCompiler(s), subject: subject}
	if condition == nil {
		return nil, false
	}
	if f.typ = f.compile(subject).typ; f.err != nil || f.typ.Members != nil || f.typ.Kind == value.KindBit || f.typ.Kind == value.KindJSON {
		return nil, false
	}
	f.encoder = value.NewKeyEncoder([]value.Type{f.typ}, value.NullsFirst)
	return f.find(condition)
}

type rangeFinder struct {
	*compiler
	subject *Node
	typ     value.Type
	encoder *value.KeyEncoder
}

func (f *rangeFinder) isSubject(n, subject *Node) bool {
	if n.Op == OpColumn && subject.Op == OpColumn {
		return f.Find(n.Name) == f.Find(subject.Name)
	}
	return n.Op == subject.Op && n.Value == subject.Value && n.Type.Equal(subject.Type) && slices.EqualFunc(n.Args, subject.Args, f.isSubject)
}

func (f *rangeFinder) find(n *Node) (ranges []Range, limited bool) {
	r, isRelation := relations[n.Op]
	switch {
	case n.Op == "AND":
		for _, arg := range n.Args {
			if more, ok := f.find(arg); ok && limited {
				ranges = intersect(ranges, more)
			} else if ok {
				ranges, limited = more, true
			}
		}
		return ranges, limited
	case n.Op == "OR":
		return unite(n.Args, f.find)
	case len(n.Args) < 2:
	case isRelation && f.isSubject(n.Args[1], f.subject):
		return f.related(relation{r[2], r[1], r[0]}, n.Args[0])
	case !f.isSubject(n.Args[0], f.subject):
	case isRelation:
		return f.related(r, n.Args[1])
	case n.Op == OpIn:
		return unite(n.Args[1:], func(entry *Node) ([]Range, bool) { return f.related(equal, entry) })
	case n.Op == OpBetween && len(n.Args) == 3:
		low, hasLow := f.related(greaterOrEqual, n.Args[1])
		high, hasHigh := f.related(lessOrEqual, n.Args[2])
		return intersect(low, high), hasLow && hasHigh
	}
	return nil, false
}

func unite(nodes []*Node, find func(*Node) ([]Range, bool)) (united []Range, limited bool) {
	var ranges []Range
	for _, n := range nodes {
		more, ok := find(n)
		if !ok {
			return nil, false
		}
		ranges = append(ranges, more...)
	}
	slices.SortFunc(ranges, func(a, b Range) int { return bytes.Compare(a.from, b.from) })
	for _, r := range ranges {
		if last := len(united) - 1; last < 0 || bytes.Compare(r.from, united[last].below) > 0 {
			united = append(united, r)
		} else if bytes.Compare(r.below, united[last].below) > 0 {
			r.Low, r.from = united[last].Low, united[last].from
			united[last] = r
		}
	}
	return united, true
}

func intersect(a, b []Range) (common []Range) {
	for len(a) > 0 && len(b) > 0 {
		if bytes.Compare(a[0].below, b[0].below) > 0 {
			a, b = b, a
		}
		r := a[0]
		if a = a[1:]; bytes.Compare(b[0].from, r.from) > 0 {
			r.Low, r.from = b[0].Low, b[0].from
		}
		if bytes.Compare(r.from, r.below) < 0 {
			common = append(common, r)
		}
	}
	return common
}

// related returns the range of the values that have a relation to a constant.
func (f *rangeFinder) related(r relation, n *Node) ([]Range, bool) {
	f.err = nil
	t := f.compile(n)
	if t.constant == nil || f.err != nil || r == notEqual {
		return nil, false
	}
	if t.isNull() {
		return nil, true
	}
	bound, exact := f.nearest(t)
	if bound.constant == nil || bound.isNull() || f.err != nil {
		return nil, false
	}
	strict := exact && r[1] == 0
	if next := f.neighbour(bound, r[2]-r[0]); strict && next.constant != nil {
		bound, strict = next, false
	}
	frame := new(frame)
	frame.start(garbageCollected, nil, 1, 0)
	a := frame.store(bound.constant, f.typ)
	if len(frame.bad) > 0 {
		return nil, false
	}
	d, key := f.typ.Datum(a, 0), slices.Clone(f.encoder.Encode([]arrow.Array{a}).At(0))
	found := Range{below: successor(nil)}
	if r[0] == 0 {
		found.Low, found.from = d, key
	}
	if r[2] == 0 {
		if found.High, found.below, found.ExcludesHigh = d, key, strict; !strict {
			found.below = successor(key)
		}
	}
	return []Range{found}, true
}

// nearest converts a constant to a value of the subject's type with no other
// between the two. The result is not constant if there is none.
func (f *rangeFinder) nearest(t term) (bound term, exact bool) {
	switch {
	case isMoment(f.typ):
		t = f.asMoment(t)
	case isClock(f.typ):
		t = f.asClock(t)
	case isText(f.typ):
		if !isText(t.typ) || t.claim == explicitClaim || isBytes(t.typ) && !isBytes(f.typ) {
			return term{}, false
		}
	default:
		if t = f.exactIfConstant(t); !isExact(t.typ) && (!isFloat(t.typ) || !isFloat(f.typ)) {
			return term{}, false
		}
	}
	if isText(f.typ) {
		bound = f.parse(t, f.typ, f.Options)
		bound.claim = columnClaim
	} else {
		bound = f.cast(t, f.typ)
	}
	same := f.relate(bound, t, equal)
	exact = same.constant != nil && !same.isNull() && same.constant.ints[0] == 1
	// These conversions change a value by more than rounding.
	if !exact && (isText(f.typ) || f.typ.Kind == value.KindYear || isInteger(t.typ) && isInteger(f.typ)) {
		return term{}, false
	}
	return bound, exact
}

// neighbour is the value one step above or below a constant, in a type that has steps.
func (f *rangeFinder) neighbour(t term, direction int64) term {
	switch {
	case isExact(f.typ) && f.typ.Kind != value.KindYear:
		return f.bounded(f.exact(add, t, integer(direction), t.scale), f.typ, 0)
	case f.typ.Class() == value.ClassDate:
		return f.shift(t, integer(direction), "DAY", 1)
	case isMoment(f.typ):
		return f.shift(t, f.power(integer(int64(6-f.typ.Scale))), "MICROSECOND", direction)
	}
	return term{}
}

// Ascends reports whether n is a function of one column that never falls as
// the column rises, provided that the column is a number or a date.
func (n *Node) Ascends() bool {
	switch n.Op {
	case OpColumn:
		return true
	case "YEAR", "TO_DAYS", "TO_SECONDS", "UNIX_TIMESTAMP", "FLOOR", "CEIL", "CEILING":
		return len(n.Args) == 1 && n.Args[0].Ascends()
	case "+", "-", "*", "DIV":
		if len(n.Args) != 2 || n.Args[1].Op != OpLiteral || !isInteger(n.Args[1].Type) {
			return false
		}
		return n.Args[0].Ascends() && n.Args[1].Value.String()[0] != '-'
	}
	return false
}
