package sql

import (
	"cmp"
	"strconv"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/query"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// noteIDs sets LAST_INSERT_ID() and the statement's insert id after a load that succeeded.
func (x *execution) noteIDs(into target, result directload.Result) {
	if result.Stored == 0 {
		return
	}
	first := result.IDs.First
	if first != 0 && result.Skipped+result.Rejected > 0 {
		// The rows are in, so a failure to look must not fail the statement.
		if stored, err := x.firstStoredID(into, first, result.IDs.Last); err == nil {
			first = stored
		}
	}
	x.lastInsertID, x.outcome.InsertID = cmp.Or(first, x.lastInsertID), cmp.Or(first, result.IDs.Given)
}

// firstStoredID returns the lowest id of a range that a table has, or 0.
func (x *execution) firstStoredID(into target, first, last uint64) (id uint64, _ error) {
	snapshot := x.snapshot()
	defer snapshot.Close()
	source, err := query.Stored(snapshot, into.name)
	if err != nil {
		return 0, err
	}
	at, _ := into.table.AutoIncrement()
	ids := expr.Column(into.table.Columns()[at].Name)
	plan, err := x.prepare(query.Select{
		Items: []query.Item{{Expr: expr.Call("MIN", ids)}}, Where: expr.Call(expr.OpBetween, ids, unsigned(first), unsigned(last)),
	}, source)
	if err != nil {
		return 0, err
	}
	for batch, err := range plan.Rows(x.ctx) {
		if err != nil {
			return 0, err
		}
		id, _ = strconv.ParseUint(plan.Columns()[0].Type.Datum(batch.Column(0), 0).String(), 10, 64) // NULL is 0.
	}
	return id, nil
}

func unsigned(n uint64) *expr.Node { return expr.Literal(value.Of(n), value.Uint64) }
