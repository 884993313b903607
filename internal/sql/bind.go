package sql

import (
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A binder replaces the parts of an expression that the evaluator knows
// nothing of: variables, functions of the session, and the tables before columns.
// It keeps the first error, so that a statement can bind all its parts and check once.
type binder struct {
	*execution
	// table is the name by which the statement knows its table.
	table string
	// fields are the user variables that LOAD DATA fills, with their at signs.
	fields []string
	// perRow lists the sequences whose values come as columns.
	perRow []sequence
	err    error
}

func (b *binder) bind(n *expr.Node) *expr.Node {
	bound, err := b.replace(n)
	if err != nil {
		if b.err == nil {
			b.err = err
		}
		return expr.Null()
	}
	return bound
}

// optional binds a clause that may be absent.
func (b *binder) optional(e *syntax.Expr) *expr.Node {
	if e == nil {
		return nil
	}
	return b.bind(e.Node)
}

func (b *binder) replace(n *expr.Node) (*expr.Node, error) {
	switch n.Op {
	case expr.OpColumn, expr.OpLiteral:
		return n, nil
	case syntax.OpQualified:
		if !b.sameName(n.Value.String(), b.table) {
			return nil, loaderr.New(loaderr.UnknownColumn, "Unknown column %s: the statement reads no such table", loaderr.Quote(n.Value.String()+"."+n.Name))
		}
		return expr.Column(n.Name), nil
	case syntax.OpUserVariable:
		if slices.Contains(b.fields, "@"+n.Name) {
			return expr.Column("@" + n.Name), nil
		}
		if literal, ok := b.userVariables[n.Name]; ok {
			return literal, nil
		}
		return expr.Null(), nil
	case syntax.OpSystemVariable:
		return b.systemVariable(n.Name)
	case syntax.OpDefault, syntax.OpMaxValue:
		return nil, loaderr.New(loaderr.Syntax, "Syntax error: %s cannot be part of an expression", n.Op)
	case syntax.OpRow:
		return nil, syntax.NotSupported("A row of values in an expression")
	case "LAST_INSERT_ID":
		if len(n.Args) > 0 {
			return nil, syntax.NotSupported("LAST_INSERT_ID with an argument")
		}
	case "ROWNUM":
		return nil, syntax.NotSupported("ROWNUM, other than as the limit of a plain query (use FETCH FIRST n ROWS ONLY),")
	}
	if readsSequence(n) {
		return b.sequenceValue(n)
	}
	if literal := b.sessionFunction(n); literal != nil {
		return literal, nil
	}
	bound := *n
	bound.Args = make([]*expr.Node, len(n.Args))
	for i, arg := range n.Args {
		bound.Args[i] = b.bind(arg)
	}
	return &bound, nil
}

// sessionFunction returns nil unless n calls a function whose value only the session knows.
func (s *Session) sessionFunction(n *expr.Node) *expr.Node {
	call := n.Op
	if call != "SYS_CONTEXT" && len(n.Args) > 0 {
		return nil
	}
	for _, arg := range n.Args {
		call += " " + strings.ToUpper(arg.Value.String())
	}
	switch call {
	case "DATABASE", "SCHEMA", "SYS_CONTEXT USERENV CURRENT_SCHEMA":
		return textOrNull(s.database)
	case "USER", "CURRENT_USER", "SESSION_USER", "SYSTEM_USER", "SYS_CONTEXT USERENV SESSION_USER":
		if s.oracle() {
			return expr.Text("SYS")
		}
		return expr.Text("root@localhost")
	case "VERSION":
		return expr.Text(Version)
	case "LAST_TRACE_ID":
		return textOrNull(s.lastTraceID)
	case "CONNECTION_ID":
		return integer(s.id)
	case "LAST_INSERT_ID":
		return unsigned(s.lastInsertID)
	case "ROW_COUNT":
		return integer(s.lastAffected)
	}
	return nil
}

func textOrNull(text string) *expr.Node {
	if text == "" {
		return expr.Null()
	}
	return expr.Text(text)
}

func integer(n int64) *expr.Node { return expr.Literal(value.Of(n), value.Int64) }

// scope is what expressions that read no column are compiled against.
func (x *execution) scope() expr.Scope {
	return expr.Scope{Oracle: x.oracle(), Options: x.settings.spelling, Now: x.start}
}

// evaluate returns the literal that an expression without columns comes to.
func (x *execution) evaluate(n *expr.Node, scope expr.Scope) (*expr.Node, error) {
	b := binder{execution: x}
	if n = b.bind(n); b.err != nil || n.Op == expr.OpLiteral {
		return n, b.err
	}
	return expr.Evaluate(n, scope)
}

// evaluateAs returns the value that a column of a type stores for such an expression.
func (x *execution) evaluateAs(to value.Type, n *expr.Node, scope expr.Scope) (value.Datum, error) {
	b := binder{execution: x}
	if n = b.bind(n); b.err != nil {
		return value.Null, b.err
	}
	literal, err := expr.EvaluateFor(to, n, scope)
	if err != nil {
		return value.Null, err
	}
	return literal.Value, nil
}

// isNumber is false of BIT, which is written as bytes.
func isNumber(t value.Type) bool {
	class := t.Class()
	return t.Kind != value.KindBit && (class == value.ClassInteger || class == value.ClassDecimal || class == value.ClassFloat)
}
