package expr

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// An Input is a column that expressions may read.
type Input struct {
	Name string
	Type value.Type
}

// A Scope is what an expression is compiled against.
type Scope struct {
	// Inputs describes the columns of the batches, in order.
	Inputs []Input
	// Oracle selects Oracle mode, where names match exactly and empty text is NULL.
	Oracle  bool
	Options value.Options
	// Now is the time of NOW() and its like. If it is zero, functions whose
	// result depends on anything but their arguments are refused.
	Now time.Time
}

// A Program is a compiled expression. Several goroutines may use it at once.
type Program struct {
	input int
	typ   value.Type
}

// Compile checks an expression against a scope.
func Compile(n *Node, scope Scope) (*Program, error) {
	for i, in := range scope.Inputs {
		if n.Op == OpColumn && in.Name == n.Name {
			return &Program{i, in.Type}, nil
		}
	}
	return nil, loaderr.New(loaderr.NotSupported, "Only plain columns are supported")
}

// Type returns the type of the program's results.
func (p *Program) Type() value.Type { return p.typ }

// Eval computes one value for each of the rows of columns, which match the
// scope's Inputs; a column that the program does not read may be nil. The
// caller releases the result. A row that cannot be computed is null and is
// listed, in order of rows.
func (p *Program) Eval(_ memory.Allocator, columns []arrow.Array, _ int) (arrow.Array, []value.Bad) {
	columns[p.input].Retain()
	return columns[p.input], nil
}

// Evaluate computes an expression that reads no column, and returns it as a literal.
func Evaluate(n *Node, _ Scope) (*Node, error) {
	if n.Op == OpLiteral {
		return n, nil
	}
	return nil, loaderr.New(loaderr.NotSupported, "Only literals are supported")
}
