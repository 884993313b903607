package query

import (
	"context"
	"slices"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// Stored is a table of a snapshot, which must stay open while it is read.
func Stored(snapshot *partitionswap.Snapshot, name partitionswap.Name) (Source, error) {
	info, err := snapshot.Info(name)
	if err != nil {
		return nil, err
	}
	return stored{snapshot, name, info}, nil
}

type stored struct {
	snapshot *partitionswap.Snapshot
	name     partitionswap.Name
	partitionswap.TableInfo
}

func (s stored) columns() []table.Column { return s.Table.Columns() }

func (s stored) scan(r request) (stream, error) {
	leaves, err := s.Table.LeavesOf(r.partitions...)
	if err != nil {
		return nil, err
	}
	if len(r.columns) == 0 {
		return s.counted(leaves), nil
	}
	queries := s.queries(leaves, r)
	return func(ctx context.Context, emit consumer) error {
		for _, q := range queries {
			for record, err := range s.snapshot.Scan(ctx, s.name, q) {
				if err == nil && record.NumRows() > 0 {
					err = emit(batch{record.Columns(), int(record.NumRows())})
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	}, nil
}

// counted gives rows without columns, as many as the catalog says there are.
func (s stored) counted(leaves []int) stream {
	return func(ctx context.Context, emit consumer) error {
		for _, leaf := range leaves {
			if err := emit.inParts(ctx, batch{rows: int(s.Leaves[leaf].Rows)}); err != nil {
				return err
			}
		}
		return nil
	}
}

// queries returns scans that do not overlap, and that together hold every row that a request needs.
func (s stored) queries(leaves []int, r request) []partitionswap.Query {
	if leaves = s.Table.Prune(leaves, r.where, r.scope); len(leaves) == 0 {
		return nil
	}
	common := partitionswap.Query{Allocator: r.mem}
	for _, leaf := range leaves {
		if name := s.Table.Leaves()[leaf].Name; name != "" {
			common.Partitions = append(common.Partitions, name)
		}
	}
	for _, i := range r.columns {
		common.Columns = append(common.Columns, s.columns()[i].Name)
	}
	queries := []partitionswap.Query{common}
	for _, i := range s.Table.Key() {
		ranges, limited := r.scope.Ranges(r.where, expr.Column(s.columns()[i].Name))
		if !limited {
			break
		}
		if len(queries)*len(ranges) > mostScans {
			last := ranges[len(ranges)-1]
			ranges = []expr.Range{{Low: ranges[0].Low, High: last.High, ExcludesHigh: last.ExcludesHigh}}
		}
		queries = refine(queries, ranges)
		if slices.ContainsFunc(ranges, func(r expr.Range) bool { return !r.IsPoint() }) {
			break
		}
	}
	return queries
}

// mostScans is how many ranges of keys are read one by one, before one scan across them is cheaper.
const mostScans = 256

// refine splits queries for single values of the key's first columns by ranges of the next.
func refine(queries []partitionswap.Query, ranges []expr.Range) (refined []partitionswap.Query) {
	extend := func(prefix []value.Datum, d value.Datum) []value.Datum {
		if d.IsNull() {
			return prefix
		}
		return append(slices.Clip(prefix), d)
	}
	for _, whole := range queries {
		for _, r := range ranges {
			q := whole
			if q.From = extend(whole.From, r.Low); r.ExcludesHigh {
				q.Below = extend(whole.From, r.High)
			} else {
				q.Through = extend(whole.From, r.High)
			}
			refined = append(refined, q)
		}
	}
	return refined
}
