package query

import (
	"context"

	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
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

func (s stored) scan(r request) (stream, Access, error) {
	leaves, err := s.Table.LeavesOf(r.partitions...)
	if err != nil {
		return nil, Access{}, err
	}
	if len(r.columns) == 0 {
		return s.counted(leaves), Access{Method: Counted, Partitions: s.names(leaves)}, nil
	}
	q, access := s.choose(leaves, r)
	return func(ctx context.Context, emit consumer) error {
		if access.Method == NoRows {
			return nil
		}
		for record, err := range s.snapshot.Scan(ctx, s.name, q) {
			if err == nil && record.NumRows() > 0 {
				err = emit(batch{record.Columns(), int(record.NumRows())})
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, access, nil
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
