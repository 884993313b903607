package expr

import (
	"math"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A claim is how firmly text holds to its collation when it meets other text.
type claim uint8

const (
	literalClaim claim = iota
	columnClaim
	explicitClaim
)

// A term is a compiled Node.
type term struct {
	// typ is zero only for the literal NULL.
	typ value.Type
	// scale is the number of digits after the point that an exact number
	// carries.
	// It can differ from the type's, which has a limit, or for a NUMBER always 38.
	scale int
	claim claim
	// hex marks a literal of bytes, which in arithmetic is a number.
	hex bool
	// truth marks a term whose values are only 1, 0 and NULL.
	truth bool
	// input is set if the term is just that column.
	input *int
	// constant holds the one value of a term that reads no column and does not fail.
	constant *vector
	eval     func(*frame) vector
}

// as gives t's values another type, which must hold them as they are.
func (t term) as(typ value.Type) term {
	t.typ, t.input, t.hex = typ, nil, false
	return t
}

// A compiler keeps its first error and carries on with NULL, so that functions need not check for one.
type compiler struct {
	Scope
	slots int
	err   error
}

func newCompiler(scope Scope) *compiler {
	scope.Options.EmptyIsNull = false
	return &compiler{Scope: scope}
}

func (c *compiler) refuse(err error) term {
	if c.err == nil {
		c.err = err
	}
	return null(value.Type{})
}

// A function builds the term of a call.
type function struct {
	least, most int
	build       func(c *compiler, args []term) term
}

const unlimited = math.MaxInt

var functions = map[string]function{}

// define adds a function under names that commas separate. It takes from least to most arguments.
func define(names string, least, most int, build func(c *compiler, args []term) term) {
	for name := range strings.SplitSeq(names, ",") {
		functions[name] = function{least, most, build}
	}
}

func (c *compiler) compile(n *Node) term {
	t := c.build(n)
	if c.Oracle && isText(t.typ) {
		return c.emptyAsNull(t)
	}
	return t
}

func (c *compiler) build(n *Node) term {
	fn, known := functions[n.Op]
	switch {
	case n.Op == OpColumn:
		return c.column(n.Name)
	case n.Op == OpLiteral:
		return c.literal(n.Value, n.Type)
	case n.Op == OpCast:
		fn = function{1, 1, func(c *compiler, args []term) term { return c.cast(args[0], n.Type) }}
	case n.IsAggregate():
		return c.refuse(loaderr.New(loaderr.MisplacedAggregate, "Invalid use of %s: an aggregate belongs in the select list, HAVING or ORDER BY, and not in another", n.Op))
	case !known:
		return c.refuse(loaderr.New(loaderr.NotSupported, "Function %s is not supported", loaderr.Quote(n.Op)))
	}
	if len(n.Args) < fn.least || len(n.Args) > fn.most {
		return c.refuse(loaderr.New(loaderr.ArgumentCount, "Incorrect number of arguments to %s: %d", n.Op, len(n.Args)))
	}
	args := make([]term, len(n.Args))
	for i, arg := range n.Args {
		args[i] = c.compile(arg)
	}
	return fn.build(c, args)
}

// Find returns the place among the Inputs of the column that a name means, or -1.
func (s Scope) Find(name string) int {
	for i, in := range s.Inputs {
		if in.Name == name || (!s.Oracle || strings.HasPrefix(name, "@")) && strings.EqualFold(in.Name, name) {
			return i
		}
	}
	return -1
}

func (c *compiler) column(name string) term {
	i := c.Find(name)
	if i < 0 {
		return c.refuse(loaderr.New(loaderr.UnknownColumn, "Unknown column %s", loaderr.Quote(name)))
	}
	typ := c.Inputs[i].Type
	return term{typ: typ, scale: scaleOf(typ), claim: columnClaim, input: &i, eval: func(f *frame) vector { return f.load(f.columns[i], typ) }}
}

func (c *compiler) literal(d value.Datum, typ value.Type) term {
	if typ.Kind == "" && d.IsNull() {
		return null(typ)
	}
	if err := typ.Check(); err != nil {
		return c.refuse(err)
	}
	if typ.Equal(value.String) {
		typ = c.textType()
	} else if c.Oracle && typ.Kind == value.KindDecimal {
		typ = c.decimalType(typ.Length-typ.Scale, typ.Scale)
	}
	a, err := typ.Array(d)
	if err != nil {
		return c.refuse(err)
	}
	f := &frame{size: 1}
	t := constant(typ, f.load(a, typ))
	t.hex = typ.Class() == value.ClassBytes
	return t
}

func constant(typ value.Type, one vector) term {
	return term{typ: typ, scale: scaleOf(typ), constant: &one, eval: func(f *frame) vector { return f.broadcast(&one) }}
}

func null(typ value.Type) term {
	return constant(typ, vector{nulls: []bool{true}, ints: []int64{0}, floats: []float64{0}, Texts: value.Texts{Spans: []value.Span{{}}}})
}

func integer(n int64) term {
	return constant(value.Int64, vector{nulls: []bool{false}, ints: []int64{n}})
}

func (t term) isNull() bool { return t.constant != nil && t.constant.nulls[0] }

// constantText returns the text of an argument that must be the same for all rows.
func (c *compiler) constantText(t term, role string) string {
	if t = c.asText(t); t.constant == nil || t.isNull() {
		c.refuse(loaderr.New(loaderr.NotSupported, "%s that is NULL or not a constant is not supported", role))
		return ""
	}
	return string(t.constant.text(0))
}

// derive makes a term of a function of args, and computes it now if they are all constant.
func (c *compiler) derive(typ value.Type, args []term, eval func(*frame) vector) term {
	t, fixed := term{typ: typ, scale: scaleOf(typ), eval: eval}, c.err == nil
	for _, arg := range args {
		fixed = fixed && arg.constant != nil
		if isText(arg.typ) {
			t.claim = max(t.claim, arg.claim)
		}
	}
	if fixed {
		f := new(frame)
		f.start(garbageCollected, nil, 1, c.slots)
		if one := eval(f); len(f.bad) == 0 {
			t.constant, t.eval = &one, constant(typ, one).eval
		}
	}
	return t
}

// strict makes a term that is NULL where any of args is. The kernel fills in the other rows of out.
func (c *compiler) strict(typ value.Type, args []term, kernel func(f *frame, in []vector, out *vector)) term {
	return c.derive(typ, args, func(f *frame) vector {
		in, out := make([]vector, len(args)), vector{nulls: f.union(f.skipped)}
		for i, arg := range args {
			in[i] = arg.eval(f)
			include(out.nulls, in[i].nulls)
		}
		kernel(f, in, &out)
		return out
	})
}

// ints is strict for a function that gives an integer or a time for each row.
func (c *compiler) ints(typ value.Type, args []term, row func(in []vector, i int) (int64, *loaderr.Error)) term {
	return c.strict(typ, args, func(f *frame, in []vector, out *vector) {
		out.ints = eachRow(f, &f.ints, in, out, row)
	})
}

func eachRow[T int64 | float64](f *frame, a *arena[T], in []vector, out *vector, row func([]vector, int) (T, *loaderr.Error)) []T {
	results := a.take(f.size)
	for i := range out.rows {
		var err *loaderr.Error
		if results[i], err = row(in, i); err != nil {
			f.fail(out, i, err)
		}
	}
	return results
}

// let computes t once, however often the term that body builds uses it.
func (c *compiler) let(t term, body func(term) term) term {
	if t.constant != nil {
		return body(t)
	}
	slot, reference := c.slots, t
	c.slots++
	reference.eval = func(f *frame) vector { return f.bound[slot] }
	result := body(reference)
	inner := result.eval
	result.input, result.constant = nil, nil
	result.eval = func(f *frame) vector {
		f.bound[slot] = t.eval(f)
		return inner(f)
	}
	return result
}

// each applies a conversion to all of args.
func each(args []term, convert func(term) term) []term {
	converted := make([]term, len(args))
	for i, arg := range args {
		converted[i] = convert(arg)
	}
	return converted
}

// failure is the error of a row, which names the text at fault.
func failure(code loaderr.Code, message string, text []byte) *loaderr.Error {
	return &loaderr.Error{Code: code, Message: message, Value: string(text)}
}
