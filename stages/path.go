package stages

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// PathColumns returns the stage that fills the columns which decoded text lacks
// from the key=value folders of its file, as in sales/day=2024-01-31/part-0.csv.
// It goes after the decoder and any Compute. Parquet and JSON Lines need no such stage.
func PathColumns(t *table.Table, options value.Options) pipeline.Stage {
	process := func(_ context.Context, in *pipeline.Batch, out *pipeline.Output) error {
		file, _ := out.Place(in.Ordinal(0))
		has := func(column int) bool {
			return slices.ContainsFunc(in.Record().Schema().Fields(), func(f arrow.Field) bool { return match.Column(t, f.Name) == column })
		}
		constants, err := match.Path(t, file, has, options)
		if err != nil {
			return err
		}
		if len(constants) == 0 {
			return out.Emit(in)
		}
		record := constants.Extend(out.Allocator(), t, in.Record())
		defer record.Release()
		extended := pipeline.NewBatch(record, pipeline.Marks{Phase: min(in.Marks().Phase, pipeline.Typed), Ordinals: in.Marks().Ordinals})
		defer extended.Release()
		return out.Emit(extended)
	}
	return pipeline.Stage{Name: "path columns", Workers: pipeline.AllWorkers, Accounts: true, Process: process}
}
