// Package sorted reads the output of a sort on the workers of a stage.
package sorted

import (
	"context"
	"iter"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/value"
)

// Each forks a call of use for each piece of a sorter's output, and waits for
// all. A piece may have no records. Only Produce and Finish may call it.
func Each(ctx context.Context, out *pipeline.Output, s *spill.Sorter, use func(ctx context.Context, out *pipeline.Output, records []spill.Record) error) error {
	for piece, err := range s.Pieces(ctx) {
		if err != nil {
			return err
		}
		err = out.Fork(func(ctx context.Context, out *pipeline.Output) error {
			return piece.Read(func(records []spill.Record) error { return use(ctx, out, records) })
		})
		if err != nil {
			return err
		}
	}
	return out.Join()
}

// Groups yields the records of each group.
func Groups(records []spill.Record) iter.Seq2[int, []spill.Record] {
	return func(yield func(int, []spill.Record) bool) {
		for len(records) > 0 {
			group, n := records[0].Group(), len(records)
			if records[n-1].Group() != group {
				for n = 1; records[n].Group() == group; {
					n++
				}
			}
			if !yield(int(group), records[:n]) {
				return
			}
			records = records[n:]
		}
	}
}

// Keys copies the keys of records, each from byte skip on, into keys' memory.
func Keys(keys *value.Keys, records []spill.Record, skip int) value.Keys {
	keys.Reset()
	for _, r := range records {
		keys.Add(r.Key()[skip:])
	}
	return *keys
}
