package pebbledb

import (
	"context"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/sstfile"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/table"
)

// piecesPerFile makes files of about 32 MB before compression.
const piecesPerFile = 32

// A stretch is the sorted pieces that make one file, and the keys that it lies between.
type stretch struct {
	pieces []*spill.Piece
	low    []byte
	hasLow bool
}

// finish writes the stretches in parallel.
func (s *sink) finish(ctx context.Context, out *pipeline.Output) error {
	var next stretch
	for piece, err := range s.records.Pieces(ctx) {
		if err != nil {
			return err
		}
		next.pieces = append(next.pieces, piece)
		if high, more := piece.NextKey(); len(next.pieces) == piecesPerFile || !more {
			whole := next
			if err := out.Fork(func(ctx context.Context, out *pipeline.Output) error { return s.write(ctx, whole, out) }); err != nil {
				return err
			}
			next = stretch{low: high, hasLow: true}
		}
	}
	out.Count(pipeline.Counts{SpilledBytes: s.records.Spilled()})
	if err := out.Join(); err != nil {
		return err
	}
	for _, series := range s.series {
		paths, err := series.Finish()
		if err != nil {
			return err
		}
		s.paths = append(s.paths, paths...)
	}
	return nil
}

func (s *sink) write(ctx context.Context, st stretch, out *pipeline.Output) error {
	series := sstfile.NewSeries(s.tables, func() (vfs.FS, string) { return s.area.TempFile(".sst") })
	s.mu.Lock()
	s.series = append(s.series, series)
	s.mu.Unlock()
	for _, piece := range st.pieces {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := piece.Read(func(records []spill.Record) error { return s.writePiece(series, piece, records, out) }); err != nil {
			return err
		}
	}
	// Each file deletes its own part of the span, since ingested files must not overlap.
	if s.Replace != nil {
		compare, start, end := s.Options.Comparer.Compare, s.Replace.Start, s.Replace.End
		if st.hasLow {
			start = slices.MaxFunc([][]byte{start, st.low}, compare)
		}
		if high, more := st.pieces[len(st.pieces)-1].NextKey(); more {
			end = slices.MinFunc([][]byte{end, high}, compare)
		}
		if compare(start, end) < 0 {
			if err := series.DeleteRange(start, end); err != nil {
				return err
			}
		}
	}
	series.Cut()
	return nil
}

// writePiece writes the last record of each key.
func (s *sink) writePiece(series *sstfile.Series, piece *spill.Piece, records []spill.Record, out *pipeline.Output) error {
	var counts pipeline.Counts
	for i, r := range records {
		following, more := piece.NextKey()
		if i+1 < len(records) {
			following, more = records[i+1].Key(), true
		}
		switch {
		case !more || !s.Options.Comparer.Equal(r.Key(), following):
			if err := series.Set(r.Key(), r.Payload()); err != nil {
				return err
			}
			counts.Stored++
		case s.OnDuplicate == table.Replace:
			counts.Replaced++
		case s.OnDuplicate == table.Ignore:
			counts.Skipped++
		default:
			out.Reject(pipeline.Ordinal(s.rank(r.Ordinal())), &loaderr.Error{
				Code: loaderr.DuplicateKey, Value: string(r.Key()),
				Message: "Duplicate key: an earlier row has it; set OnDuplicate to keep the later or the earlier",
			})
		}
	}
	out.Count(counts)
	return nil
}
