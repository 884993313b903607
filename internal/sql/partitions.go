package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

func badPartitioning(format string, args ...any) error {
	return loaderr.New(loaderr.BadPartitioning, format, args...)
}

// A level is a scheme, with the types of the values that it compares.
type level struct {
	table.Scheme
	types []value.Type
}

func levelOf(t *table.Table, scheme table.Scheme) (level, error) {
	if scheme.Expr != nil {
		return level{scheme, []value.Type{value.Int64}}, nil
	}
	columns, err := t.ColumnIndexes(scheme.Columns)
	return level{scheme, t.Types(columns)}, err
}

// levelsOf is levelOf for the partitioning that t has, which cannot be wrong.
func levelsOf(t *table.Table, p table.Partitioning) (first, second level) {
	first, _ = levelOf(t, p.By)
	second, _ = levelOf(t, p.Sub)
	return first, second
}

// partitioning translates PARTITION BY for a table that has its columns already.
func (x *execution) partitioning(t *table.Table, clause *syntax.Partitioning) (p table.Partitioning, _ error) {
	first, err := x.level(t, &clause.By)
	if err != nil {
		return p, err
	}
	second, err := x.level(t, clause.Sub)
	if err != nil {
		return p, err
	}
	if clause.Sub == nil && (clause.SubCount != nil || clause.Template != nil) {
		return p, badPartitioning("Subpartitions need SUBPARTITION BY")
	}
	written, err := x.listed(first, "partition", clause.Count, len(clause.Partitions))
	if err != nil {
		return p, err
	}
	partitions := slices.Clone(clause.Partitions)
	for _, part := range written {
		partitions = append(partitions, &syntax.Partition{Part: *part})
	}
	p = table.Partitioning{By: first.Scheme, Sub: second.Scheme}
	leaves := 0
	for _, written := range partitions {
		partition, err := x.partition(first, second, written)
		if err == nil && clause.Sub != nil {
			err = x.fillSubpartitions(&partition, second, clause)
		}
		if err != nil {
			return p, err
		}
		p.Partitions = append(p.Partitions, partition)
		if leaves += len(partition.Subpartitions); leaves > table.MaxOracleLeaves {
			break // table.New refuses so many, and more would only take memory.
		}
	}
	return p, nil
}

// listed checks PARTITIONS n against the partitions that are written out. If none is, it makes p0, p1, ....
func (x *execution) listed(l level, what string, count *syntax.Count, written int) (generated []*syntax.Part, _ error) {
	switch {
	case written > 0 && count != nil && int64(*count) != int64(written):
		return nil, badPartitioning("The number of %ss is given as %d, but the list has %d", what, *count, written)
	case written > 0:
		return nil, nil
	case !l.Method.Hashes():
		return nil, badPartitioning("For %s, each %s must be listed with its VALUES", l.Method, what)
	case count == nil:
		count = new(syntax.Count(1))
	}
	for i := range min(*count, table.MaxOracleLeaves+1) {
		generated = append(generated, &syntax.Part{Name: syntax.Name(x.generatedName(fmt.Sprint("p", i)))})
	}
	return generated, nil
}

func (s *Session) generatedName(name string) string {
	if s.oracle() {
		return strings.ToUpper(name)
	}
	return name
}

// fillSubpartitions gives a partition that lists no subpartitions those of the template, or numbered ones.
func (x *execution) fillSubpartitions(p *table.Partition, l level, clause *syntax.Partitioning) error {
	template, written := clause.Template, len(p.Subpartitions)
	if written == 0 {
		written = len(template)
	}
	generated, err := x.listed(l, "subpartition", clause.SubCount, written)
	if err != nil || len(p.Subpartitions) > 0 {
		return err
	}
	for _, part := range slices.Concat(template, generated) {
		sub, err := x.part(l, part)
		if err != nil {
			return err
		}
		sub.Name = p.Name + x.generatedName("s") + sub.Name
		p.Subpartitions = append(p.Subpartitions, sub)
	}
	return nil
}

// level translates a method, or its absence.
func (x *execution) level(t *table.Table, method *syntax.Method) (level, error) {
	if method == nil {
		return level{}, nil
	}
	scheme := table.Scheme{Method: table.Method(strings.ToUpper(string(method.Name)))}
	switch {
	case x.oracle() && (method.Columns || scheme.Method == table.Key):
		return level{}, loaderr.New(loaderr.Syntax, "Syntax error: Oracle mode has RANGE, LIST and HASH, each with a list of columns and without COLUMNS")
	case method.Columns && scheme.Method.Hashes():
		return level{}, loaderr.New(loaderr.Syntax, "Syntax error: COLUMNS goes only with RANGE and LIST")
	}
	byColumns := x.oracle() || method.Columns || scheme.Method == table.Key
	if !byColumns && len(method.Args) != 1 {
		return level{}, badPartitioning("%s takes one expression; for several columns use RANGE COLUMNS, LIST COLUMNS or KEY", scheme.Method)
	}
	for _, arg := range method.Args {
		switch {
		case arg.Node.Op == expr.OpColumn:
			scheme.Columns = append(scheme.Columns, arg.Node.Name)
		case byColumns:
			return level{}, badPartitioning("%s takes only columns here, not %s", scheme.Method, loaderr.Quote(x.parsed.Source(arg)))
		default:
			if err := checkStorable(arg.Node, 0); err != nil {
				return level{}, err
			}
			b := binder{execution: x, table: t.Name()}
			if scheme.Expr = b.bind(arg.Node); b.err != nil {
				return level{}, b.err
			}
		}
	}
	l, err := levelOf(t, scheme)
	if err == nil && !byColumns && scheme.Expr == nil && l.types[0].Class() != value.ClassInteger {
		err = loaderr.New(loaderr.BadPartitionType, "%s needs an integer, which column %s is not; use RANGE COLUMNS, LIST COLUMNS or KEY",
			scheme.Method, loaderr.Quote(scheme.Columns[0]))
	}
	return l, err
}

// checkStorable refuses a partitioning expression that SHOW CREATE TABLE could not give back as it is meant.
func checkStorable(n *expr.Node, depth int) error {
	const deepest = 50
	if depth > deepest {
		return badPartitioning("A partitioning expression can be at most %d operators deep", deepest)
	}
	if n.Op == syntax.OpUserVariable || n.Op == syntax.OpSystemVariable {
		return syntax.NotSupported("A variable in a partitioning expression")
	}
	for _, arg := range n.Args {
		if err := checkStorable(arg, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// partition translates a partition with the subpartitions that are written under it.
func (x *execution) partition(first, second level, written *syntax.Partition) (table.Partition, error) {
	p, err := x.part(first, &written.Part)
	if err != nil {
		return p, err
	}
	if second.Method == "" && len(written.Subpartitions) > 0 {
		return p, badPartitioning("Partition %s has subpartitions, but the table has no SUBPARTITION BY", loaderr.Quote(p.Name))
	}
	for _, part := range written.Subpartitions {
		sub, err := x.part(second, part)
		if err != nil {
			return p, err
		}
		p.Subpartitions = append(p.Subpartitions, sub)
	}
	return p, nil
}

func (x *execution) part(l level, written *syntax.Part) (p table.Partition, err error) {
	p.Name = string(written.Name)
	switch {
	case (l.Method == table.Range) != (written.Below != nil):
		err = badPartitioning("VALUES LESS THAN goes with each RANGE partition, and with no other")
	case (l.Method == table.List) != (written.In != nil):
		err = badPartitioning("a list of VALUES goes with each LIST partition, and with no other")
	case l.Method == table.Range:
		p.Below, err = x.rangeBound(l, written.Below)
	case l.Method == table.List:
		p.In, err = x.listValues(l, written.In)
	}
	if err != nil {
		return p, loaderr.New(loaderr.CodeOf(err), "Partition %s: %w", loaderr.Quote(p.Name), err)
	}
	return p, nil
}

func nodesOf(written []syntax.Expr) []*expr.Node {
	nodes := make([]*expr.Node, len(written))
	for i, e := range written {
		nodes[i] = e.Node
	}
	return nodes
}

func (x *execution) rangeBound(l level, written []syntax.Expr) ([]value.Datum, error) {
	nodes := nodesOf(written)
	if len(nodes) == 1 && nodes[0].Op == syntax.OpMaxValue {
		return nil, nil
	}
	if len(nodes) != len(l.types) {
		return nil, errTupleSize(l)
	}
	if end := slices.IndexFunc(nodes, func(n *expr.Node) bool { return n.Op == syntax.OpMaxValue }); end >= 0 {
		nodes = nodes[:end]
	}
	return x.tuple(l, nodes)
}

func (x *execution) listValues(l level, written []syntax.Expr) (tuples [][]value.Datum, _ error) {
	nodes := nodesOf(written)
	if len(nodes) == 1 && nodes[0].Op == syntax.OpDefault {
		return nil, nil
	}
	if len(l.types) > 1 && nodes[0].Op != syntax.OpRow {
		nodes = []*expr.Node{expr.Call(syntax.OpRow, nodes...)} // A lone tuple needs no parentheses of its own.
	}
	for _, node := range nodes {
		parts := []*expr.Node{node}
		if node.Op == syntax.OpRow {
			parts = node.Args
		}
		if len(parts) != len(l.types) {
			return nil, errTupleSize(l)
		}
		tuple, err := x.tuple(l, parts)
		if err != nil {
			return nil, err
		}
		tuples = append(tuples, tuple)
	}
	return tuples, nil
}

func errTupleSize(l level) error {
	return badPartitioning("a bound needs as many values as there are partitioning columns (%d)", len(l.types))
}

func (x *execution) tuple(l level, nodes []*expr.Node) (tuple []value.Datum, _ error) {
	for i, node := range nodes {
		literal, err := x.evaluate(node, x.timelessScope())
		if err != nil {
			return nil, err
		}
		if l.types[i].Class() == value.ClassInteger && strings.Contains(literal.Value.String(), ".") && isNumber(literal.Type) {
			return nil, loaderr.New(loaderr.BadPartitionType, "the bound must be an integer, not %s", literal.Value)
		}
		datum, err := x.evaluateAs(l.types[i].Widest(), literal, x.timelessScope())
		if err != nil {
			return nil, err
		}
		tuple = append(tuple, datum)
	}
	return tuple, nil
}

// addedPartitions translates ADD PARTITION. A partition that lists no
// subpartitions gets those of the table's last, if a template or a count made them.
func (x *execution) addedPartitions(t *table.Table, written []*syntax.Partition) (added []table.Partition, _ error) {
	existing := t.Definition().Partitioning
	first, second := levelsOf(t, existing)
	last := existing.Partitions[len(existing.Partitions)-1]
	for _, w := range written {
		p, err := x.partition(first, second, w)
		if err != nil {
			return nil, err
		}
		if len(p.Subpartitions) == 0 {
			for _, sub := range last.Subpartitions {
				suffix, generated := strings.CutPrefix(sub.Name, last.Name+x.generatedName("s"))
				if !generated {
					return nil, badPartitioning("Partition %s must list its subpartitions, as the table's others do", loaderr.Quote(p.Name))
				}
				sub.Name = p.Name + x.generatedName("s") + suffix
				p.Subpartitions = append(p.Subpartitions, sub)
			}
		}
		added = append(added, p)
	}
	return added, nil
}
