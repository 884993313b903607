// Package expr holds expressions as trees that can be stored, and evaluates
// them on whole Arrow batches.
package expr

import (
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// A Node is a column, a literal, or an operator or function with its arguments.
// It marshals to JSON, and the catalog stores it so.
type Node struct {
	// Op is OpColumn, OpLiteral, or the name of an operator or function in upper case.
	Op string `json:"op"`
	// Name is the column of OpColumn.
	Name string `json:"name,omitempty"`
	// Value is the value of OpLiteral.
	Value value.Datum `json:"value,omitzero"`
	// Type is the type of a literal, or the target of a cast.
	Type value.Type `json:"type,omitzero"`
	Args []*Node    `json:"args,omitempty"`
}

// The leaves of a tree.
const (
	OpColumn  = "COLUMN"
	OpLiteral = "LITERAL"
)

// Column refers to a column by name.
func Column(name string) *Node { return &Node{Op: OpColumn, Name: name} }

// Literal is a constant.
func Literal(v value.Datum, t value.Type) *Node { return &Node{Op: OpLiteral, Value: v, Type: t} }

// Call applies an operator or function, such as "+" or "YEAR".
func Call(op string, args ...*Node) *Node { return &Node{Op: op, Args: args} }

// Columns lists the names of the columns that n reads, with repeats.
func (n *Node) Columns() []string {
	if n.Op == OpColumn {
		return []string{n.Name}
	}
	var names []string
	for _, arg := range n.Args {
		names = append(names, arg.Columns()...)
	}
	return names
}

// Equal reports whether two trees are written alike.
func (n *Node) Equal(m *Node) bool {
	return n.Op == m.Op && n.Name == m.Name && n.Value == m.Value && n.Type.Equal(m.Type) && slices.EqualFunc(n.Args, m.Args, (*Node).Equal)
}

// The limits of a tree.
const (
	maxDepth = 1000
	maxNodes = 1 << 20
)

// Check reports a tree that is too large to walk, or that lacks a node. Compile calls it.
func (n *Node) Check() error {
	budget := maxNodes
	return n.check(maxDepth, &budget)
}

func (n *Node) check(depth int, budget *int) error {
	if n == nil {
		return loaderr.New(loaderr.BadArgument, "An expression lacks one of its parts")
	}
	if *budget--; depth == 0 || *budget < 0 {
		return loaderr.New(loaderr.NotSupported, "An expression of more than %d levels or %d parts is not supported", maxDepth, maxNodes)
	}
	for _, arg := range n.Args {
		if err := arg.check(depth-1, budget); err != nil {
			return err
		}
	}
	return nil
}
