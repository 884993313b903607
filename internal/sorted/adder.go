package sorted

import (
	"context"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table/value"
)

// An Adder sorts records that have no payload, a batch at a time. It serves one goroutine.
type Adder struct {
	batch  spill.Batch
	places [256]uint32
}

// Add adds keys that share an ordinal. They share a group too, unless groups has one for each.
func (a *Adder) Add(ctx context.Context, to *spill.Writer, keys value.Keys, ordinal uint64, groups ...uint16) error {
	b, n := &a.batch, keys.Len()
	b.Keys, b.KeyOffsets = keys.Data, keys.Offsets
	column.Resize(&b.PayloadSizes, n)
	for i := range column.Resize(&b.Ordinals, n) {
		b.Ordinals[i] = ordinal
	}
	for i := copy(column.Resize(&b.Groups, n), groups); i < n; i++ {
		b.Groups[i] = groups[0]
	}
	for done := 0; done < n; {
		_, added, err := to.AddMany(ctx, b, done, a.places[:min(n-done, len(a.places))])
		if done += len(added); err != nil {
			return err
		}
	}
	return nil
}
