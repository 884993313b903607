package expr

import (
	"cmp"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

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
	root  term
	slots int
}

// Compile checks an expression against a scope. Its constant parts are computed once, here.
func Compile(n *Node, scope Scope) (*Program, error) {
	return compile(n, scope, (*compiler).shown)
}

// CompileFor is Compile for a value that goes into a column of the given type.
// A value that the type cannot hold fails its row. Only that last conversion
// heeds the scope's Options.EmptyIsNull.
func CompileFor(to value.Type, n *Node, scope Scope) (*Program, error) {
	return compile(n, scope, func(c *compiler, t term) term { return c.assign(t, to, scope.Options) })
}

// CompileCondition is Compile for a WHERE clause. The result is a BIGINT: 1, 0 or NULL.
func CompileCondition(n *Node, scope Scope) (*Program, error) {
	return compile(n, scope, (*compiler).asTruth)
}

func compile(n *Node, scope Scope, finish func(*compiler, term) term) (*Program, error) {
	if err := n.Check(); err != nil {
		return nil, err
	}
	c := newCompiler(scope)
	root := finish(c, c.compile(n))
	if c.err != nil {
		return nil, c.err
	}
	return &Program{root, c.slots}, nil
}

// Type returns the type of the program's results.
func (p *Program) Type() value.Type { return p.root.typ }

// Eval computes one value for each of the rows of columns, which match the
// scope's Inputs; a column that the program does not read may be nil. The
// caller releases the result. A row that cannot be computed is null and is
// listed, in order of rows.
func (p *Program) Eval(mem memory.Allocator, columns []arrow.Array, rows int) (arrow.Array, []value.Bad) {
	if input := p.root.input; input != nil {
		columns[*input].Retain()
		return columns[*input], nil
	}
	f := frames.Get().(*frame)
	defer f.recycle()
	f.start(mem, columns, rows, p.slots)
	v := p.root.eval(f)
	if len(f.bad) > 0 {
		v.nulls = f.union(v.nulls)
		for _, bad := range f.bad {
			v.nulls[bad.Row] = true
		}
	}
	result := f.store(&v, p.root.typ)
	slices.SortStableFunc(f.bad, func(a, b value.Bad) int { return cmp.Compare(a.Row, b.Row) })
	return result, slices.CompactFunc(f.bad, func(a, b value.Bad) bool { return a.Row == b.Row })
}

// Evaluate computes an expression that reads no column, and returns it as a literal.
func Evaluate(n *Node, scope Scope) (*Node, error) {
	scope.Inputs = nil
	return literalOf(Compile(n, scope))
}

// EvaluateFor is Evaluate for a value that goes into a column of the given type.
func EvaluateFor(to value.Type, n *Node, scope Scope) (*Node, error) {
	scope.Inputs = nil
	return literalOf(CompileFor(to, n, scope))
}

func literalOf(p *Program, err error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	result, bad := p.Eval(garbageCollected, nil, 1)
	if len(bad) > 0 {
		return nil, bad[0].Err
	}
	return Literal(p.Type().Datum(result, 0), p.Type()), nil
}

var garbageCollected = memory.NewGoAllocator()
