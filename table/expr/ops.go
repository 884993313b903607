package expr

import (
	"slices"
	"strconv"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// The constructs whose Op is not simply what SQL writes. The others are the
// operators + - * / DIV % = <=> <> < <= > >= AND OR XOR NOT & | ^ ~ << >> and
// Oracle mode's ||, and every function's name in upper case. AND and OR take
// two or more arguments. A negated form such as NOT IN is wrapped in NOT.
//
//	DATE_ADD, DATE_SUB    (date, amount, unit as a text literal)
//	EXTRACT               (unit as a text literal, date)
//	TRIM, LTRIM, RTRIM    (text[, what to remove])
//	CURRENT_DATE, SYSDATE () though SQL writes no parentheses
const (
	OpNegate  = "NEG"      // (number)
	OpIsNull  = "IS NULL"  // (value)
	OpIsTrue  = "IS TRUE"  // (value)
	OpIsFalse = "IS FALSE" // (value)
	OpIn      = "IN"       // (value, list...)
	OpBetween = "BETWEEN"  // (value, low, high)
	OpLike    = "LIKE"     // (text, pattern[, escape])
	OpRegexp  = "REGEXP"   // (text, pattern)
	OpCase    = "CASE"     // (when, then, ...[, else]); a simple CASE is rewritten with =
	// OpCast converts its argument to Node.Type. SIGNED is value.Int64,
	// UNSIGNED value.Uint64, CHAR value.String and BINARY value.Bytes.
	// Text with a Collation stands for COLLATE.
	OpCast = "CAST"
)

// The aggregates, which a query computes and Compile refuses. COUNT(*) has no arguments.
const (
	OpCount         = "COUNT"
	OpCountDistinct = "COUNT DISTINCT"
	OpSum           = "SUM"
	OpMin           = "MIN"
	OpMax           = "MAX"
	OpAvg           = "AVG"
	OpBitXor        = "BIT_XOR"
)

// IsAggregate reports whether n itself is a call of an aggregate.
func (n *Node) IsAggregate() bool {
	return slices.Contains([]string{OpCount, OpCountDistinct, OpSum, OpMin, OpMax, OpAvg, OpBitXor}, n.Op)
}

// HasAggregate reports whether n or any part of it is a call of an aggregate.
func (n *Node) HasAggregate() bool {
	return n.IsAggregate() || slices.ContainsFunc(n.Args, (*Node).HasAggregate)
}

// Null is the literal NULL, which has no type.
func Null() *Node { return &Node{Op: OpLiteral} }

// Text is a literal in quotes. It takes the collation of what it is compared with.
func Text(s string) *Node { return Literal(value.Of(s), value.String) }

// Bytes is a literal such as X'ff'.
func Bytes(b []byte) *Node { return Literal(value.Of(b), value.Bytes) }

// Cast converts n to a type.
func Cast(n *Node, to value.Type) *Node { return &Node{Op: OpCast, Type: to, Args: []*Node{n}} }

// Number is the literal that text spells. Its type is the first of BIGINT,
// BIGINT UNSIGNED, DECIMAL and DOUBLE that holds it; an exponent means DOUBLE.
func Number(text string) (*Node, error) {
	t := numberType(text)
	a, err := t.Array(value.Of(text))
	if err != nil {
		return nil, loaderr.New(loaderr.CodeOf(err), "%s is not a number that any type holds", loaderr.Quote(text))
	}
	return Literal(t.Datum(a, 0), t), nil
}

func numberType(text string) value.Type {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Int64
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return value.Uint64
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-0"), ".")
	t := value.Decimal(max(len(whole)+len(fraction), 1), len(fraction))
	if strings.ContainsAny(text, "eE") || t.Check() != nil {
		return value.Float64
	}
	return t
}
