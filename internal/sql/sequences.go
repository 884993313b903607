package sql

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

func (x *execution) createSequence(statement *syntax.CreateSequence) error {
	name, err := x.tableName(statement.Name)
	if err != nil {
		return err
	}
	series, err := table.Series(statement.Series).Complete()
	if err != nil {
		return err
	}
	store, err := x.changeCatalog()
	if err != nil {
		return err
	}
	return x.excuse(statement.IfNotExists, loaderr.TableExists, store.CreateSequence(name, series))
}

func (x *execution) dropSequence(statement *syntax.DropSequence) error {
	name, err := x.tableName(statement.Name)
	if err == nil {
		err = x.commit()
	}
	if err == nil {
		err = x.engine.reader().Store().DropSequence(name)
	}
	return x.excuse(statement.IfExists, loaderr.UnknownSequence, err)
}

func readsSequence(n *expr.Node) bool {
	return (n.Op == syntax.OpNextValue || n.Op == syntax.OpCurrentValue) && n.Name != ""
}

// A sequence is one that a statement reads.
type sequence struct {
	name partitionswap.Name
	ids  *partitionswap.IDs
}

// findSequence returns the sequence of a NEXTVAL or a CURRVAL, under a folded name.
func (s *Session) findSequence(n *expr.Node) (found sequence, err error) {
	written := syntax.TableName{Name: syntax.Name(s.mode.Fold(n.Name))}
	if !n.Value.IsNull() {
		written.Database = syntax.Name(n.Value.String())
	}
	if found.name, err = s.tableName(written); err == nil {
		found.ids, err = s.engine.reader().Store().Sequence(found.name)
	}
	return found, err
}

// drawn collects the sequences of which some expressions take the next value.
func (s *Session) drawn(nodes ...*expr.Node) (sequences []sequence, _ error) {
	for nodes = slices.Clip(nodes); len(nodes) > 0; {
		n := nodes[0]
		if nodes = append(nodes[1:], n.Args...); !readsSequence(n) || n.Op != syntax.OpNextValue {
			continue
		}
		found, err := s.findSequence(n)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sequences, func(other sequence) bool { return other.name == found.name }) {
			sequences = append(sequences, found)
		}
	}
	return sequences, nil
}

// column is the name under which a query or a SET clause reads the sequence's values. No user can write it.
func (q sequence) column() string {
	return fmt.Sprintf("@\x00%x", q.name.Database.Name+"\x00"+q.name.Table)
}

// currentValues are a session's CURRVALs. The stages of a load set them too.
type currentValues struct {
	mu     sync.Mutex
	values map[partitionswap.Name]int64
}

func (c *currentValues) get(name partitionswap.Name) (current int64, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	current, known = c.values[name]
	return current, known
}

func (c *currentValues) set(name partitionswap.Name, current int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil {
		c.values = map[partitionswap.Name]int64{}
	}
	c.values[name] = current
}

// draw fills ids with next values, the last of which becomes the session's CURRVAL.
func (s *Session) draw(q sequence, ids []int64) error {
	_, err := q.ids.Fill(ids, nil)
	if err == nil {
		s.currentValues.set(q.name, ids[len(ids)-1])
	}
	return err
}

func (s *Session) serials(sequences []sequence) (serials []query.Serial) {
	for _, q := range sequences {
		serials = append(serials, query.Serial{Name: q.column(), Draw: func(ids []int64) error { return s.draw(q, ids) }})
	}
	return serials
}

// advance takes the next value of each sequence that the expressions of one row ask it of.
func (x *execution) advance(nodes ...*expr.Node) (err error) {
	x.advanced, err = x.drawn(nodes...)
	for i := 0; i < len(x.advanced) && err == nil; i++ {
		err = x.draw(x.advanced[i], make([]int64, 1))
	}
	return err
}

// sequenceValue binds NEXTVAL and CURRVAL. As in Oracle, a row advances a sequence once, however often it reads it.
func (b *binder) sequenceValue(n *expr.Node) (*expr.Node, error) {
	q, err := b.findSequence(n)
	if err != nil {
		return nil, err
	}
	isIt := func(other sequence) bool { return other.name == q.name }
	current, known := b.currentValues.get(q.name)
	switch {
	case slices.ContainsFunc(b.perRow, isIt):
		return expr.Column(q.column()), nil
	case n.Op == syntax.OpNextValue && !slices.ContainsFunc(b.advanced, isIt):
		return nil, syntax.NotSupported("NEXTVAL outside a select list, VALUES, the SET of a load and a column's default")
	case !known:
		return nil, loaderr.New(loaderr.NoCurrentValue, "Sequence %s has no CURRVAL in this session yet: use NEXTVAL first", loaderr.Quote(n.Name))
	}
	return integer(current), nil
}

// withSerials returns the stage that adds a field for each serial to typed rows, in input order.
func withSerials(serials []query.Serial) pipeline.Stage {
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		fields, arrays := in.Record().Schema().Fields(), slices.Clone(in.Record().Columns())
		for _, serial := range serials {
			ids, err := serial.Array(out.Allocator(), in.Len())
			if err != nil {
				return err
			}
			defer ids.Release()
			fields, arrays = append(fields, serialColumn(serial).Field()), append(arrays, ids)
		}
		record := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(in.Len()))
		defer record.Release()
		extended := pipeline.NewBatch(record, pipeline.Marks{Phase: in.Marks().Phase, Ordinals: in.Marks().Ordinals})
		defer extended.Release()
		return out.Emit(extended)
	}
	return pipeline.Stage{Name: "sequences", Accounts: true, Process: process}
}

func serialColumn(serial query.Serial) table.Column {
	return table.Column{Name: serial.Name, Type: value.Int64}
}

var sequencesColumns = viewColumns("SEQUENCE_CATALOG SEQUENCE_SCHEMA SEQUENCE_NAME START_VALUE# MINIMUM_VALUE# MAXIMUM_VALUE# INCREMENT# CYCLE_OPTION")

func (x *execution) sequenceRows(snapshot *partitionswap.Snapshot) (rows []row, _ error) {
	sequences, err := snapshot.Sequences(x.mode)
	for _, q := range sequences {
		s := q.Series
		rows = append(rows, row{
			datum(catalogName), datum(q.Database.Name), datum(q.Name), value.Of(*s.Start), value.Of(*s.Min), value.Of(*s.Max), value.Of(s.Increment), yesOrNo(s.Cycle),
		})
	}
	return rows, err
}
