package stages

import (
	"context"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
)

// Kept is the rows of a sort, for later pipelines to read again, one at a time and with as many workers.
type Kept struct {
	sorter *sorter
	inputs []pipeline.Input
}

// SortAndKeep is Sort for rows that may be needed again. The caller must Close them once the run has ended.
func SortAndKeep(t *table.Table, area *spill.Area) (pipeline.Stage, *Kept) {
	k := &Kept{sorter: newSorter(t, area)}
	stage := k.sorter.stage()
	stage.Close, stage.Finish = nil, func(ctx context.Context, out *pipeline.Output) error {
		k.inputs = out.Inputs()
		return k.emit(ctx, out)
	}
	return stage, k
}

// Again starts a pipeline with the sorted rows, and their files and lines.
func (k *Kept) Again() *pipeline.Pipeline {
	return pipeline.From(pipeline.Source{Name: SortName, Workers: pipeline.AllWorkers, Produce: func(ctx context.Context, out *pipeline.Output) error {
		for _, in := range k.inputs {
			if _, err := out.AddInput(in); err != nil {
				return err
			}
		}
		return k.emit(ctx, out)
	}})
}

func (k *Kept) emit(ctx context.Context, out *pipeline.Output) error {
	if err := k.sorter.emitAll(ctx, out); err != nil {
		return err
	}
	return k.sorter.records.Rewind(ctx)
}

// Close frees the rows.
func (k *Kept) Close() error { return k.sorter.close() }
